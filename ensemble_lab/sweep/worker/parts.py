"""Compute a job's share of a fit's parts. Whichever job finds that all are done combines them."""

import random
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ensemble_lab.models.supervisor import supervised_by
from ensemble_lab.studies.base import Cell, Part
from ensemble_lab.sweep.plan import PlannedJob
from ensemble_lab.sweep.store import Store
from ensemble_lab.sweep.worker.progress import JobProgress
from ensemble_lab.sweep.worker.steps import StoredSteps
from ensemble_lab.threads import map_sharing_threads

_SAVE_SECONDS = 1.0  # Finished parts wait at most this long, and for the part in hand, to be saved.
_SMALL_BYTES = 64 * 2**20


class SharedFit:
    """The `cells` of the fit that `store` knows by `key`. Each comes with its own key."""

    def __init__(
        self, store: Store, key: str, cells: dict[str, Cell], progress: JobProgress
    ) -> None:
        self._store, self._key, self._cells = store, key, cells
        self._progress, self._steps = progress, StoredSteps(store, key, list(cells), progress)
        first = next(iter(cells.values()))
        self._study, self._parts = first.study, first.study.parts(first)

    def advance(self, job: PlannedJob, threads: int) -> None:
        """Do the job's parts, and store every cell that then has all of its pieces."""
        with supervised_by(self._steps):
            self._advance(job, threads)

    def _advance(self, job: PlannedJob, threads: int) -> None:
        keys, count = list(self._cells), len(self._parts)
        if count == 1 and job.first == 0:
            self._progress.begin_parts(0, 1, 1)
            self._combine(keys, ([piece] for piece in self._pieces(self._parts[0], threads)))
            return
        unsaved = self._compute(job, threads)
        if len(unsaved) == count:
            by_part = [unsaved[number] for number in range(count)]
            self._combine(keys, map(list, zip(*by_part, strict=True)))
            return
        if unsaved:
            self._save(unsaved)
        stored = self._store.stored_parts(self._key, keys)
        if ready := [key for key in keys if len(stored[key]) == count]:
            self._combine(ready, self._store.load_pieces(self._key, ready, count))

    def _compute(self, job: PlannedJob, threads: int) -> dict[int, Iterable[Any]]:
        """Compute the job's parts that are not stored, and give those that are not yet saved."""
        keys = list(self._cells)
        done = set.intersection(*self._store.stored_parts(self._key, keys).values())
        numbers = [n for n in range(job.first, len(self._parts), job.step) if n not in done]
        # Later refits have more rows. Mixed, the share of parts done is also the share of time.
        random.Random(0).shuffle(numbers)
        if job.disk > _SMALL_BYTES:  # Each piece goes to the disk as soon as it is made.
            for count, number in enumerate(numbers):
                self._progress.begin_parts(count, 1, len(numbers))
                pieces = self._pieces(self._parts[number], threads)
                self._save({number: pieces})
            return {}

        def compute(number: int, share: int) -> list[Any]:
            return list(self._pieces(self._parts[number], share))

        unsaved: dict[int, Iterable[Any]] = {}
        saved_at = time.monotonic()
        at_once = threads if job.memory < _SMALL_BYTES else 1
        for start in range(0, len(numbers), at_once):
            if time.monotonic() - saved_at > _SAVE_SECONDS and unsaved:
                self._save(unsaved)
                unsaved, saved_at = {}, time.monotonic()
            batch = numbers[start : start + at_once]
            self._progress.begin_parts(start, len(batch), len(numbers))
            unsaved |= zip(batch, map_sharing_threads(compute, batch, threads), strict=True)
        return unsaved

    def _save(self, parts: dict[int, Iterable[Any]]) -> None:
        self._store.save_parts(self._key, list(self._cells), parts)
        self._steps.forget()

    def _pieces(self, part: Part, threads: int) -> Iterator[Any]:
        cells = list(self._cells.values())
        return _one_each(cells, self._study.compute(cells, part, threads))

    def _combine(self, keys: list[str], pieces: Iterable[list[Any]]) -> None:
        cells = [self._cells[key] for key in keys]
        self._store.save(self._key, keys, _one_each(cells, self._study.combine(cells, pieces)))
        self._store.tidy(self._key, keys)


def _one_each(cells: Sequence[Cell], answers: Iterable[Any]) -> Iterator[Any]:
    count = 0
    for count, answer in enumerate(answers, 1):
        if count <= len(cells):
            yield answer
    if count != len(cells):
        raise ValueError(f"The study returned {count} results for {len(cells)} cells.")

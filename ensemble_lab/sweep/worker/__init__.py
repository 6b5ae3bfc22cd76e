"""Run a plan's jobs and put their results in the store. Every executor ends up here."""

import os
import sys
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from ensemble_lab.errors import InputError
from ensemble_lab.executors.base import Ended
from ensemble_lab.runs import Result
from ensemble_lab.studies.base import Cell
from ensemble_lab.sweep.building import Builder
from ensemble_lab.sweep.fingerprint import own_code
from ensemble_lab.sweep.fingerprint.user_code import UserCode, note_files
from ensemble_lab.sweep.folder import store_of
from ensemble_lab.sweep.outcome import Failure, Outcome, narrowed
from ensemble_lab.sweep.plan import Plan, PlannedFit, PlannedJob
from ensemble_lab.sweep.worker.parts import SharedFit
from ensemble_lab.sweep.worker.progress import JobProgress


def outcome_of(plan: Plan, ended: Ended) -> Outcome:
    """What an executor's word on a job means for its cells."""
    if ended.cause:
        return Outcome.lost(plan.jobs[ended.number].cells, ended.cause, ended.detail)
    return Outcome.from_json(ended.answer)


def changed_code(plan: Plan, user_code: UserCode) -> str | None:
    """Whose code here is not the code that `plan` was made with, if anyone's."""
    changed = [str(c) for c, code in plan.code.items() if not user_code.matches(c, code)]
    if own_code() != plan.manifest["code"]["ensemble_lab"]:
        changed.append("ensemble_lab or its libraries")
    return changed[0] if changed else None


@contextmanager
def as_planned(plan: Plan) -> Iterator[UserCode]:
    """Work in the plan's folder, or here if that is gone, with its modules and its variables."""
    home = plan.cwd if Path(plan.cwd).is_dir() else Path.cwd()
    with chdir(home), UserCode([*plan.module_folders, str(home)], plan.environment) as user_code:
        yield user_code


class Worker:
    """The `Work` of `plan`, which is saved in the folder `attempt`.

    If the code of `changed` is not what the plan was made with, every job fails.
    """

    def __init__(
        self, plan: Plan, attempt: Path, builder: Builder, changed: str | None = None
    ) -> None:
        self.plan, self.jobs = plan, plan.jobs
        self._attempt, self._builder, self._changed = attempt, builder, changed
        self._store = store_of(plan, attempt)
        self.on_progress: Callable[[], None] = lambda: None
        self._pools: tuple[int, Any] | None = None

    def __reduce__(self) -> tuple:
        return _in_new_process, (self._attempt, self._builder)

    def warm_up(self, numbers: Sequence[int]) -> None:
        """Read the first dataset, and import, compile and load what the models need."""
        configs = [self.plan.cells[self.jobs[number].cells[0]].config for number in numbers]
        # A job will meet any error again, and report it with its cells.
        with suppress(Exception), self._single_threaded():
            self._builder.cell(configs[0])
            for config in {each.components["estimator"].name: each for each in configs}.values():
                if (model := self._builder.model(config)) is not None:
                    model.warm_up()

    def run(self, number: int, threads: int) -> Outcome:
        """Do one job. Failures and warnings are reported, not raised."""
        job, began = self.jobs[number], time.perf_counter()
        if self._changed:
            cause = f"The code of {self._changed} changed since the sweep began."
            return Outcome.lost(job.cells, cause)
        warned: Counter[str] = Counter()
        progress = JobProgress(self._attempt, number, job, self.on_progress)

        def attempt(places: list[int]) -> Failure | None:
            nonlocal warned
            with _counted_warnings() as counts:
                failure = self._advance(job, places, threads, progress)
            warned |= counts  # A warning does not count again when cells are attempted again.
            return failure

        failures = []
        if failure := attempt(job.cells):
            parameters = {p: self.plan.cells[p].parameters(self.plan.keys) for p in job.cells}
            failures = narrowed(failure, attempt, parameters)
        progress.end()
        return Outcome(job.cells, time.perf_counter() - began, failures, dict(warned), time.time())

    def alone(self, fit: PlannedFit, place: int, threads: int) -> Result:
        """The result of the cell at `place`, computed afresh and without the store."""
        (cell,) = self._cells(fit, [place]).values()
        with self._single_threaded():
            (result,) = cell.study.run([cell], threads)
        return result

    def _advance(
        self, job: PlannedJob, places: list[int], threads: int, progress: JobProgress
    ) -> Failure | None:
        fit = self.plan.fits[job.fit]
        try:
            if places := self._not_stored(fit, places):
                cells = self._cells(fit, places)
                configs = [self.plan.cells[place].config for place in places]
                code = {c: self.plan.code[c] for each in configs for c in each.components.values()}
                self._store.before_saving = partial(note_files, self._store.folder, code)
                with self._single_threaded():
                    SharedFit(self._store, fit.key, cells, progress).advance(job, threads)
        except Exception as error:
            # Another job may have combined the parts meanwhile, and removed them from under us.
            if places := self._not_stored(fit, places):
                kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
                return Failure(places, kind + _line(error), traceback.format_exc())
        return None

    def _not_stored(self, fit: PlannedFit, places: list[int]) -> list[int]:
        stored = self._store.stored(fit.key, [self.plan.cells[place].key for place in places])
        return [place for place in places if self.plan.cells[place].key not in stored]

    def _cells(self, fit: PlannedFit, places: list[int]) -> dict[str, Cell]:
        """The cells by their keys. Those with one model are neighbours, as studies expect."""
        by_model: dict[int, dict[str, Cell]] = {}
        with self._single_threaded():
            for planned in (self.plan.cells[place] for place in places):
                cell = self._builder.cell(planned.config)
                by_model.setdefault(id(cell.model), {})[planned.key] = cell
        if fit.data is not None and cell.data.fingerprint != fit.data:
            raise InputError("The data changed since the sweep began.")
        return {key: cell for cells in by_model.values() for key, cell in cells.items()}

    def _single_threaded(self) -> Any:
        """Pin BLAS and OpenMP to one thread: the order of their sums depends on the count."""
        # Finding the pools takes milliseconds, and only an import can add one.
        if self._pools is None or self._pools[0] != len(sys.modules):
            self._pools = len(sys.modules), ThreadpoolController()
        return self._pools[1].limit(limits=1)


def _in_new_process(attempt: Path, builder: Builder) -> Worker:
    """The worker for a process that was started for it, and may thus be set up for good."""
    plan = Plan.load(attempt)
    os.chdir(plan.cwd)
    user_code = UserCode(plan.module_folders, plan.environment).__enter__()
    return Worker(plan, attempt, builder, changed_code(plan, user_code))


def _line(message: object) -> str:
    return " ".join(str(message).split())[:500]


@contextmanager
def _counted_warnings() -> Iterator[Counter[str]]:
    counts: Counter[str] = Counter()

    def count(message: Any, category: type, *_: Any, **__: Any) -> None:
        counts[f"{category.__name__}: {_line(message)}"] += 1

    with warnings.catch_warnings():
        warnings.simplefilter("always")
        for category in (DeprecationWarning, PendingDeprecationWarning, ResourceWarning):
            warnings.simplefilter("ignore", category)
        warnings.showwarning = count
        yield counts

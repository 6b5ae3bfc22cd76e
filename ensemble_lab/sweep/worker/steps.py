"""Keep the slow steps within a part, such as tuning's candidates, until the part is saved."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pickle import PicklingError
from typing import Any, TypeVar

import joblib

from ensemble_lab.models.supervisor import Supervisor
from ensemble_lab.runs.manifest import Damaged
from ensemble_lab.sweep.store import Store
from ensemble_lab.sweep.worker.progress import JobProgress

T = TypeVar("T")
_SLOW_SECONDS = 0.2


class StoredSteps(Supervisor):
    """Supervises one job on the `cells` of a `fit`."""

    def __init__(self, store: Store, fit: str, cells: Sequence[str], progress: JobProgress) -> None:
        self._store, self._progress = store, progress
        self._folder = store.steps_folder(fit, cells)
        self._resumes = self._folder.exists()
        self._names: list[str] = []

    def count_fit(self) -> None:
        self._progress.count_fit()

    def step(self, compute: Callable[[], T], inputs: Callable[[], Any]) -> T:
        # Hashing the inputs takes time, so quick steps in a fresh job go without.
        if self._resumes and (name := self._name(inputs)):
            with suppress(Damaged):
                return self._store.load_step(self._folder / name)
        began = time.monotonic()
        value = compute()
        if time.monotonic() - began >= _SLOW_SECONDS and (name := self._name(inputs)):
            with suppress(OSError):  # The job can go on without it.
                self._store.save_step(self._folder / name, value)
        return value

    def forget(self) -> None:
        """Remove the steps so far, whose parts have been saved."""
        while self._names:
            (self._folder / self._names.pop()).unlink(missing_ok=True)

    def _name(self, inputs: Callable[[], Any]) -> str | None:
        try:
            name = joblib.hash(inputs(), "sha1")
        except (PicklingError, TypeError, AttributeError):  # A user's model may hold anything.
            return None
        self._names.append(name)
        return name

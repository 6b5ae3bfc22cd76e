"""Compute one fit and put its cells in the store. Every launcher ends up here."""

import sys
import time
import traceback
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from threadpoolctl import ThreadpoolController

from ensemble_lab.errors import InputError
from ensemble_lab.runs import Result
from ensemble_lab.sweep.building import Builder
from ensemble_lab.sweep.fingerprint import UserCode, own_code
from ensemble_lab.sweep.plan import Plan, PlannedFit
from ensemble_lab.sweep.store import Store


class Failure(NamedTuple):
    """Cells that failed together, as positions in the plan."""

    cells: list[int]
    cause: str
    detail: str = ""


class Outcome(NamedTuple):
    """What became of the `cells` of one fit. The results themselves are in the store."""

    cells: list[int]
    seconds: float
    failures: list[Failure]
    warnings: dict[str, int]

    @classmethod
    def lost(cls, fit: PlannedFit, cause: str, detail: str = "") -> "Outcome":
        """The outcome of a fit that never finished."""
        return cls(fit.cells, float("nan"), [Failure(fit.cells, cause, detail)], {})

    @classmethod
    def refused(cls, fit: PlannedFit, changed: str) -> "Outcome":
        """The outcome of a fit whose worker found that the code of `changed` had changed."""
        return cls.lost(fit, f"The code of {changed} changed since the sweep began.")


def missing(plan: Plan, fits: list[PlannedFit]) -> list[PlannedFit]:
    """What is left of `fits` once the stored cells are taken out."""
    store, left = Store(plan.store), []
    for fit in fits:
        stored = store.stored(fit.key, {plan.cells[place].key for place in fit.cells})
        if cells := [place for place in fit.cells if plan.cells[place].key not in stored]:
            left.append(fit._replace(cells=cells))
    return left


def changed_code(plan: Plan, user_code: UserCode) -> str | None:
    """Whose code here is not the code that `plan` was made with, if anyone's."""
    changed = [str(c) for c, code in plan.code.items() if user_code.fingerprint(c.options) != code]
    if own_code() != plan.manifest["code"]["ensemble_lab"]:
        changed.append("ensemble_lab or its libraries")
    return changed[0] if changed else None


class Worker:
    """Computes the fits of `plan`."""

    def __init__(self, plan: Plan, builder: Builder) -> None:
        self.plan, self._builder = plan, builder
        self._pools: tuple[int, Any] | None = None

    def results(self, fit: PlannedFit, threads: int) -> list[Result]:
        """Compute the cells of `fit`."""
        with self._single_threaded():
            cells = [self._builder.cell(self.plan.cells[place].config) for place in fit.cells]
        if fit.data is not None and cells[0].data.fingerprint != fit.data:
            raise InputError("The data changed since the sweep began.")
        with self._single_threaded():  # Again, for the libraries that building imported.
            results = list(cells[0].study.run(cells, threads))
        if len(results) != len(cells):
            raise ValueError(f"The study returned {len(results)} results for {len(cells)} cells.")
        return results

    def compute(self, fit: PlannedFit, threads: int) -> Outcome:
        """Compute and store the cells of `fit`. Failures and warnings are reported, not raised."""
        began = time.perf_counter()
        with _counted_warnings() as counts:
            failures = self._attempt(fit, threads)
            parts = self._by_choice(fit) if failures else []
            if len(parts) > 1:
                # One broken weighting scheme should not take its neighbours' cells with it.
                failures = [failure for part in parts for failure in self._attempt(part, threads)]
        return Outcome(fit.cells, time.perf_counter() - began, failures, dict(counts))

    def _attempt(self, fit: PlannedFit, threads: int) -> list[Failure]:
        keys = [self.plan.cells[place].key for place in fit.cells]
        try:
            results = dict(zip(keys, self.results(fit, threads), strict=True))
            Store(self.plan.store).save(fit.key, results)
        except Exception as error:
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            return [Failure(fit.cells, kind + _line(error), traceback.format_exc())]
        return []

    def _by_choice(self, fit: PlannedFit) -> list[PlannedFit]:
        """Divide a fit's cells by their named choices: schemes, rules and the like."""
        parts = defaultdict(list)
        for place in fit.cells:
            values = self.plan.cells[place].config.parameters().values()
            parts[tuple(value for value in values if isinstance(value, str))].append(place)
        return [fit._replace(cells=cells) for cells in parts.values()]

    def _single_threaded(self) -> Any:
        """Pin BLAS and OpenMP to one thread: the order of their sums depends on the count."""
        # Finding the pools takes milliseconds, and only an import can add one.
        if self._pools is None or self._pools[0] != len(sys.modules):
            self._pools = len(sys.modules), ThreadpoolController()
        return self._pools[1].limit(limits=1)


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

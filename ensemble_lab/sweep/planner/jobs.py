"""Estimate what each fit takes, and divide what the store lacks into jobs.

::

    2 workers, 3 fits of 1 part      3 jobs
    2 workers, 1 fit of 100 parts    8 jobs: parts 0, 8, 16, ...; parts 1, 9, 17, ...; and so on
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ensemble_lab.executors.base import Executor
from ensemble_lab.studies.base import Cell
from ensemble_lab.sweep.plan import PlannedCell, PlannedFit, PlannedJob
from ensemble_lab.sweep.store import Store

_JOBS_PER_WORKER = 4  # More than one, so that a wrong estimate leaves no worker idle for long.
_FEW_WORKERS = 4  # However little work there seems to be, it is spread over this many.
_SIZES_COSTED = 12
_SECONDS_WITHOUT_MODEL = 0.05
_SECONDS_PER_TEST_ROW = 5e-7  # To forecast and score it, and some training rows with it.
_BYTES_PER_TEST_ROW = 16  # Its number and its target.
_MOST_FORECAST_BYTES = 2**28  # Beyond this, models forecast for their cells in turns.


class Workload(NamedTuple):
    """A guess at what the cells of one shared fit take.

    Attributes
    ----------
    fits
        How many models are really fitted, over all its `parts`.
    seconds
        On one core.
    memory
        The most bytes that one part holds at once.
    disk
        The bytes of its forecasts.
    """

    parts: int
    fits: int
    seconds: float
    memory: float
    disk: float


def workload(cells: Sequence[Cell]) -> Workload:
    """What it takes to compute these cells, which share a fit."""
    data, parts = cells[0].data, cells[0].study.parts(cells[0])
    if cells[0].model is None or data is None:
        return Workload(len(parts), len(parts), _SECONDS_WITHOUT_MODEL * len(parts), 0, 0)
    sizes = [len(data) if part.rows is None else part.rows for part in parts]
    models = list({id(cell.model): cell.model for cell in cells}.values())
    largest = max(models, key=lambda model: model.cost(data, max(sizes)).seconds)
    # A tuned model is slow to cost, so thousands of refits are costed by a few of their sizes.
    anchors = _some_of(sorted(set(sizes)))
    seconds, memory, fits = zip(*(largest.cost(data, rows) for rows in anchors), strict=True)
    repeats = np.array([part.fits for part in parts])
    tested = len(models) * sum(part.tested for part in parts)
    width = 8 * max(1, data.n_classes)
    held = min(width * len(models) * len(data), _MOST_FORECAST_BYTES)
    return Workload(
        parts=len(parts),
        fits=round((repeats * np.interp(sizes, anchors, fits)).sum()),
        seconds=float((repeats * np.interp(sizes, anchors, seconds)).sum())
        + _SECONDS_PER_TEST_ROW * tested,
        memory=max(memory) + 8 * data.X.size + held,
        disk=width * tested + _BYTES_PER_TEST_ROW * tested / len(models),
    )


def _some_of(values: list[int]) -> list[int]:
    """The last of `values`, and a few that are evenly spaced before it."""
    return [*values[: -1 : math.ceil(len(values) / _SIZES_COSTED)], values[-1]]


class _Missing(NamedTuple):
    fit: int
    cells: list[int]
    parts: set[int]
    workload: Workload

    @property
    def seconds(self) -> float:
        return self.workload.seconds * len(self.parts) / self.workload.parts


def make_jobs(
    cells: Sequence[PlannedCell],
    fits: Sequence[tuple[PlannedFit, Workload]],
    store: Store | None,
    executor: Executor,
) -> list[PlannedJob]:
    """The jobs that compute what `store` lacks, sized for the executor's workers."""
    missing = []
    for number, (fit, load) in enumerate(fits):
        left, parts = fit.cells, set(range(load.parts))
        if store is not None:
            stored = store.stored(fit.key, [cells[place].key for place in left])
            left = [place for place in left if cells[place].key not in stored]
        if store is not None and left and load.parts > 1:
            by_cell = store.stored_parts(fit.key, [cells[place].key for place in left])
            parts -= set.intersection(*by_cell.values())
        if left:
            missing.append(_Missing(number, left, parts, load))
    size = _job_seconds(sum(each.seconds for each in missing), executor)
    return [job for each in missing for job in _divided(each, size, len(fits[each.fit][0].cells))]


def _job_seconds(total: float, executor: Executor) -> float:
    """How long a job should be."""
    if executor.workers == 1 or not total:
        return math.inf
    least = min(executor.least_seconds, total / min(executor.workers, _FEW_WORKERS))
    return max(least, total / (_JOBS_PER_WORKER * executor.workers))


def _divided(missing: _Missing, size: float, sharing: int) -> list[PlannedJob]:
    """The jobs of one fit. One is left to combine the parts even if all are stored."""
    load = missing.workload
    step = max(1, min(load.parts, math.ceil(round(missing.seconds / size, 6))))
    counts = Counter(number % step for number in missing.parts) or {0: 0}
    disk = load.disk * len(missing.cells) / sharing
    return [
        PlannedJob(
            missing.fit,
            missing.cells,
            first,
            step,
            fits=load.fits * count / load.parts,
            seconds=load.seconds * count / load.parts,
            memory=load.memory,
            disk=disk * count / load.parts,
        )
        for first, count in sorted(counts.items())
    ]

"""One metric's values by cell and fold, from the results or else from the stored predictions."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ensemble_lab.evaluation import pooling
from ensemble_lab.evaluation.metrics import Metric, standard_for
from ensemble_lab.inference import migration, samples
from ensemble_lab.inference.periods import PeriodTables
from ensemble_lab.inference.samples import Sample
from ensemble_lab.runs import Predictions, Run

_CELLS_KEPT = 10  # Enough for one setting's seeds, whose predictions are needed several times.


class CellScores(NamedTuple):
    """A cell's value in each fold. If `pooled`, every fold holds that of all of them together."""

    values: dict[int, float]
    pooled: bool = False


class Scores:
    """Reads `metric` in `partition`, a cell at a time."""

    def __init__(self, run: Run, metric: Metric, partition: str) -> None:
        self.run, self.metric, self.partition = run, metric, partition
        self.tables = PeriodTables(run)
        self.errors = self._stored(metric.error)
        self.shared_errors = self._stored(metric.shared_error)
        self._results = self._stored(metric.name)
        self._cells: dict[str, CellScores] = {}
        self.predictions = lru_cache(_CELLS_KEPT)(self._read_predictions)

    def of(self, cell: str) -> CellScores:
        """The cell's scores, which are none if it failed or does not have the metric."""
        if cell not in self._cells:
            self._cells[cell] = self._read(cell)
        return self._cells[cell]

    def counted(self, cell: str) -> list[int]:
        """The folds of `cell` in which the metric is defined."""
        return [fold for fold, value in self.of(cell).values.items() if not math.isnan(value)]

    def sample(self, cell: str, chosen: Sequence[int]) -> Sample | None:
        """The observations behind the chosen folds; None if their influence cannot be had."""
        metric, (values, pooled) = self.metric, self.of(cell)
        if self.partition != "test":
            return None
        if metric.periods and self.tables.has(cell, metric.periods):
            table = self.tables.of_cell(cell, metric.periods)
            total = sum(values[fold] for fold in chosen)
            return samples.of_periods(metric, table, total, self.predictions(cell))
        if not metric.of_forecasts:
            return None
        folds = [fold for fold in self.predictions(cell) if fold.fold in chosen]
        if len(folds) != len(chosen):
            return None
        return samples.of_forecasts(metric, folds, values, pooled)

    def jackknife(self, cell: str, chosen: Sequence[int]) -> dict[int, np.ndarray] | None:
        """Each fold's scores without each group of members, if its fit has any.

        None if the fit is random and nothing measures how much that matters to this metric.
        """
        folds = [fold for fold in self.predictions(cell) if fold.fold in chosen]
        stored = {fold.fold: fold.jackknife for fold in folds}
        if None in stored.values():
            of_format_1 = not any(fold.trained or fold.refit is not None for fold in folds)
            if of_format_1 and not migration.was_random(self.run.manifest["configs"][cell]):
                return {}
            return None
        found = {
            fold: np.array(of.get(self.metric.name, np.nan)) for fold, of in stored.items() if of
        }
        return found if all(np.isfinite(each).all() for each in found.values()) else None

    def _read(self, cell: str) -> CellScores:
        metric, values = self.metric, self._results.get(cell, {})
        if self.partition != "test" or len(values) == 1 or cell in self.errors:
            return CellScores(values)
        if values and metric.periods and self.tables.has_folds(cell, metric.periods):
            of_dates = self.tables.pooled(cell, metric.periods, values)
            return CellScores(dict.fromkeys(values, of_dates), pooled=True)
        folds = self.predictions(cell) if metric.of_forecasts else []
        if not folds:
            return CellScores(values)
        whole = folds[0].pooled.get(metric.name)
        if metric is standard_for(folds[0].forecast).get(metric.name):
            if pooling.follow_in_time(folds):
                whole = metric(*pooling.pooled_arguments(folds))
            elif not values:
                values = {fold.fold: metric(fold.y, fold.forecast, fold.weight) for fold in folds}
        if whole is None:
            return CellScores(values)
        return CellScores({fold.fold: whole for fold in folds}, pooled=True)

    def _read_predictions(self, cell: str) -> list[Predictions]:
        return list(self.run.fold_predictions(cell))

    def _stored(self, name: str | None) -> dict[str, dict[int, float]]:
        if name is None:
            return {}
        if name == "seconds":
            done = self.run.cells[self.run.cells["status"] == "done"]
            rows = done.assign(fold=0, value=done["seconds"])
        else:
            rows = self.run.results[["cell", "fold", "partition", "metric", "value"]]
            rows = rows[(rows["metric"] == name) & (rows["partition"] == self.partition)]
        values: dict[str, dict[int, float]] = {}
        for cell, fold, value in rows[["cell", "fold", "value"]].to_numpy():
            values.setdefault(cell, {})[fold] = value
        return values


def computable(run: Run) -> list[str]:
    """The standard metrics that the run's stored test predictions can give, with no refit."""
    done = run.cells[run.cells["status"] == "done"]
    of_data = [key for key in run.keys if key.partition(".")[0] in ("study", "dataset")]
    names: dict[str, Metric] = {}
    for cell in done.drop_duplicates(of_data)["cell"]:
        if folds := run.fold_predictions(cell):
            names |= standard_for(folds[0].forecast)
    return list(names)

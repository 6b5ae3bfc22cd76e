"""The observations behind one cell's score, and how each of them sways it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ensemble_lab.evaluation import influence
from ensemble_lab.evaluation.metrics import Metric
from ensemble_lab.evaluation.pooling import joined, pooled_arguments
from ensemble_lab.runs import Predictions


class Sample(NamedTuple):
    """One cell's observations, over all its folds.

    Attributes
    ----------
    data
        Names the dataset. Equal `data` and `row` mean the same observation.
    influence
        Each observation's influence on the sum of the folds' scores.
    basis, position
        What is independent ("rows", "groups" or "dates"), and each observation's one of those.
    span
        With dates, the number of them that each label covers.
    fit
        The number of the fit that made each observation's forecast.
    trained
        How many distinct observations its fits learned from; infinite if it fitted nothing.
    rarest
        The number of observations of the rarest class, where the metric rests on that.
    """

    data: str
    row: np.ndarray
    influence: np.ndarray
    basis: str
    position: np.ndarray
    span: np.ndarray | int
    fit: np.ndarray
    trained: float
    rarest: float = np.inf


def of_forecasts(
    metric: Metric, folds: Sequence[Predictions], values: Mapping[int, float], pooled: bool
) -> Sample | None:
    """From the folds' predictions and their `values`; None if the influences cannot be had."""
    first = folds[0]
    if metric.name not in first.influence and metric.exact_influence is None:
        return None
    if pooled:
        influences = len(folds) * _influence(metric, folds)
    else:
        # Centred within their folds, the rows would hide how much the folds differ.
        centre = np.mean([values[fold.fold] for fold in folds])
        influences = np.concatenate(
            [_influence(metric, [f]) + _shares(f) * (values[f.fold] - centre) for f in folds]
        )
    row = joined(folds, "row")
    if first.date is not None:
        basis, position = "dates", joined(folds, "date")
    elif first.group is not None:
        basis, position = "groups", joined(folds, "group")
    else:
        basis, position = "rows", row
    span = joined(folds, "date_end") - position if basis == "dates" else 1
    fit = joined(folds, "refit")
    if fit is None:
        fit = np.repeat([fold.fold for fold in folds], [len(fold.y) for fold in folds])
    sample = Sample(first.data, row, influences, basis, position, span, fit, _trained(folds, row))
    if metric.rests_on_rarest_class:
        counts = np.bincount(joined(folds, "y"))
        return sample._replace(rarest=counts[counts > 0].min())
    return sample


def of_periods(
    metric: Metric, table: pd.DataFrame, total: float, folds: Sequence[Predictions]
) -> Sample:
    """From a cell's rows of a table of periods. `total` is the sum of its folds' scores."""
    assert metric.periods is not None
    date = table.index.to_numpy()
    own = influence.of_periods(metric.periods.statistic, table["value"].to_numpy(), total)
    span: np.ndarray | int = 1
    if metric.periods.overlapping and folds and folds[0].date is not None:
        span = folds[0].date_end - folds[0].date
    # Refits through time learn from about as many dates as they are tested on.
    trained = len(date) if folds else np.inf
    fit = table["fold"].to_numpy()
    if folds and folds[0].refit is not None:
        by_date = folds[0].refit[np.unique(joined(folds, "date"), return_index=True)[1]]
        fit = by_date[np.minimum(date - date[:1], len(by_date) - 1)]
    elif len(folds) > 1 and not fit.any():  # Every date averages several combinatorial folds.
        fit = np.arange(len(date)) * len(folds) // len(date)
    return Sample(metric.periods.table, date, own, "dates", date, span, fit, trained)


def _influence(metric: Metric, folds: Sequence[Predictions]) -> np.ndarray:
    if metric.name in folds[0].influence:
        return np.concatenate([fold.influence[metric.name] for fold in folds])
    assert metric.exact_influence is not None
    return metric.exact_influence(*pooled_arguments(folds))


def _shares(fold: Predictions) -> np.ndarray | float:
    return 1 / len(fold.y) if fold.weight is None else fold.weight / fold.weight.sum()


def _trained(folds: Sequence[Predictions], row: np.ndarray) -> float:
    """The distinct training rows: those of all the folds, up to the rows outside one test fold."""
    rows, known = int(row.max()) + 1, [fold.trained for fold in folds]
    if all(known):
        return min(sum(known), max(rows - len(row) / len(folds), *known))
    tested = len(np.unique(row))
    return max(rows - tested, tested)

"""Score folds that follow one another in time as one series of forecasts.

A month's R² measures its forecasts against that month's own mean, which nobody knew in advance.
So the mean of such scores is far below the score of the same forecasts taken together.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ensemble_lab.evaluation.metrics import Metric
from ensemble_lab.runs import Predictions


def follow_in_time(folds: Sequence[Predictions]) -> bool:
    """Whether there are several folds, and they are blocks of dates and not random rows."""
    if len(folds) < 2 or folds[0].date is None:
        return False
    if folds[0].path is not None:  # Combinatorial folds join into whole paths through time.
        return True
    dates: list[Any] = [fold.date for fold in folds]
    ranges = sorted((date.min(), date.max()) for date in dates)
    return all(earlier[1] < later[0] for earlier, later in pairwise(ranges))


def joined(folds: Sequence[Predictions], name: str) -> Any:
    """One of the folds' arrays, end to end; None if they have none."""
    arrays = [getattr(fold, name) for fold in folds]
    return None if arrays[0] is None else np.concatenate(arrays)


def pooled_arguments(folds: Sequence[Predictions]) -> tuple[np.ndarray, np.ndarray, Any]:
    """The targets, forecasts and weights of all the folds, as a metric takes them."""
    return joined(folds, "y"), joined(folds, "forecast"), joined(folds, "weight")


def with_pooled(
    metrics: Mapping[str, Metric], folds: Sequence[Predictions]
) -> Sequence[Predictions]:
    """The folds with the pooled values of the user's own `metrics`, which a report cannot run."""
    if not metrics or not follow_in_time(folds):
        return folds
    arguments, place = pooled_arguments(folds), (joined(folds, "date"), joined(folds, "row"))
    ends = np.cumsum([len(fold.y) for fold in folds])[:-1]
    pooled = {name: metric(*arguments) for name, metric in metrics.items()}
    influence = {
        name: np.split(metric.influence(*arguments, *place), ends)
        for name, metric in metrics.items()
    }
    return [
        replace(fold, pooled=pooled, influence={name: of[i] for name, of in influence.items()})
        for i, fold in enumerate(folds)
    ]

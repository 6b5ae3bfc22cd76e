"""Diebold and Mariano's test of equal accuracy, for forecasts through time."""

import math
from functools import cache

import numpy as np
import pandas as pd

from ensemble_lab.evaluation import formulas, pooling
from ensemble_lab.evaluation.performance import newey_west_variance
from ensemble_lab.inference.settings import Settings

_FEWEST_SPANS = 3  # The test period must hold this many labels end to end.


class DateLosses:
    """Each setting's mean loss on each date, over its rows and seeds.

    The loss is the metric's own if that is a mean over rows, and otherwise the squared error.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._of = cache(self._read)

    def test(self, setting: int, baseline: int) -> tuple[float, float]:
        """The statistic, positive where `setting` has the smaller loss, and its degrees of freedom.

        As in Gu, Kelly and Xiu (2020), it is the Newey-West t of the dates' differences in loss.
        Both are NaN without dates, or with too few of them.
        """
        (ours, span), (theirs, _) = self._of(setting), self._of(baseline)
        if ours is None or theirs is None:
            return math.nan, math.nan
        gain = (theirs - ours).dropna().to_numpy()
        if len(gain) < _FEWEST_SPANS * span:
            return math.nan, math.nan
        # Bartlett's weights fall to 0, so they must reach well past the labels' overlap.
        variance = newey_west_variance(gain - gain.mean(), least_lags=2 * (span - 1))
        statistic = gain.mean() / math.sqrt(variance / len(gain)) if variance > 0 else math.nan
        return float(statistic), len(gain) - 1

    def _read(self, setting: int) -> tuple[pd.Series | None, int]:
        """The losses by date, and the number of dates that a label usually covers."""
        scores, metric = self._settings.scores, self._settings.scores.metric
        folds = [
            fold for cell in self._settings.folds[setting] for fold in scores.predictions(cell)
        ]
        if not folds or any(fold.date is None for fold in folds):
            return None, 1
        y, forecast, weight = pooling.pooled_arguments(folds)
        if metric.of_rows is not None:
            loss = metric.of_rows(y, forecast) * (-1.0 if metric.higher_is_better else 1.0)
        else:
            loss = (formulas.squared_errors if forecast.ndim == 1 else formulas.brier_losses)(
                y, forecast
            )
        date = pooling.joined(folds, "date")
        mass = np.bincount(date, weight)
        total = np.bincount(date, loss if weight is None else loss * weight)
        tested = np.flatnonzero(mass)
        span = math.ceil(np.quantile(pooling.joined(folds, "date_end") - date, 0.9))
        return pd.Series(total[tested] / mass[tested], tested), max(1, span)

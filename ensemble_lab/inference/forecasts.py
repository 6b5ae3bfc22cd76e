"""Diebold and Mariano's test of equal accuracy, for forecasts through time."""

import math
from functools import cache

import numpy as np
import pandas as pd

from ensemble_lab.evaluation import formulas, pooling
from ensemble_lab.evaluation.performance import newey_west_variance
from ensemble_lab.inference.intervals import t_test
from ensemble_lab.inference.settings import ScoredSettings

_FEWEST_SPANS = 3  # The test period must hold this many labels end to end.


class DieboldMariano:
    """Compares settings by their mean loss on each date, over its rows and seeds.

    The loss is the metric's own if that is a mean over rows, and otherwise the squared error.
    """

    def __init__(self, settings: ScoredSettings) -> None:
        self._settings = settings
        self._losses = cache(self._read)

    def test(self, setting: int, baseline: int, count: int) -> dict[str, float]:
        """The test's columns, for one of `count` comparisons; none without enough dates.

        As in Gu, Kelly and Xiu (2020), the statistic is the Newey-West t of the dates' differences
        in loss. It is positive where `setting` has the smaller loss. The raw p-value is about
        these forecasts, and the corrected one about the methods.
        """
        settings = self._settings
        if settings.means[setting].basis != "dates" or not settings.are_rivals(setting, baseline):
            return {}
        (ours, span), (theirs, _) = self._losses(setting), self._losses(baseline)
        gain = (theirs - ours).dropna().to_numpy()
        if len(gain) < _FEWEST_SPANS * span or np.ptp(gain) == 0:
            return {}
        # Bartlett's weights fall to 0, so they must reach well past the labels' overlap.
        variance = newey_west_variance(gain - gain.mean(), least_lags=2 * (span - 1))
        statistic = gain.mean() / np.sqrt(variance / len(gain))
        widening, freedom = self._widening(setting, baseline), len(gain) - 1
        return {
            "dm_statistic": statistic,
            "dm_p_value_raw": float(t_test(statistic, 1.0, freedom, count=1)[1]),
            "dm_p_value": float(t_test(statistic, widening, freedom, count)[1]),
        }

    def _widening(self, setting: int, baseline: int) -> float:
        """By how much the training rows and the seed widen the error of the forecasts' scores."""
        settings = self._settings
        if not settings.scores.metric.of_forecasts:
            forecast = settings.scores.predictions(next(iter(settings.folds[setting])))[0].forecast
            settings = settings.scored_by("rmse" if forecast.ndim == 1 else "brier")
        gap = settings.difference(setting, baseline)
        return gap.error / math.sqrt(gap.test_variance) if gap.test_variance > 0 else math.nan

    def _read(self, setting: int) -> tuple[pd.Series, int]:
        """The losses by date, and the number of dates that a label usually covers."""
        scores, metric = self._settings.scores, self._settings.scores.metric
        folds = [
            fold for cell in self._settings.folds[setting] for fold in scores.predictions(cell)
        ]
        if not folds or any(fold.date is None for fold in folds):
            return pd.Series(dtype=float), 1
        y, forecast, weight = pooling.pooled_arguments(folds)
        if metric.of_rows is not None:
            loss = metric.of_rows(y, forecast) * (-1.0 if metric.higher_is_better else 1.0)
        else:
            loss = formulas.quadratic_losses(y, forecast)
        date = pooling.joined(folds, "date")
        mass = np.bincount(date, weight)
        total = np.bincount(date, loss if weight is None else loss * weight)
        tested = np.flatnonzero(mass)
        span = math.ceil(np.quantile(pooling.joined(folds, "date_end") - date, 0.9))
        return pd.Series(total[tested] / mass[tested], tested), max(1, span)

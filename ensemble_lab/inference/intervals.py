"""Intervals and p-values from means and their standard errors."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr, stdtrit

from ensemble_lab.inference.means import Mean

ALPHA = 0.05


def interval(scale: str, mean: Mean) -> tuple[float, float]:
    """The 95% interval of a score, on a scale that keeps it within the metric's range.

    Examples
    --------
    >>> [round(end, 4) for end in interval("proportion", Mean(1.0, trials=100))]
    [0.963, 1.0]
    """
    value = mean.value
    critical = float(stdtrit(mean.freedom, 1 - ALPHA / 2))
    margin = critical * mean.error
    if math.isnan(margin):
        return math.nan, math.nan
    if scale == "proportion" and 0 < value < 1:
        return _wilson(value, margin**2 / (value * (1 - value)))
    if scale == "proportion":
        return _wilson(value, max(margin, critical**2 / mean.trials))
    if scale == "log" and value > 0:
        return _on_log_scale(value, margin)
    if scale == "log_complement" and value < 1:
        low, high = _on_log_scale(1 - value, margin)
        return 1 - high, 1 - low
    return value - margin, value + margin


def _wilson(value: float, pull: float) -> tuple[float, float]:
    """Wilson's interval, where `pull` is the squared critical value over the number of trials."""
    root = math.sqrt(pull * value * (1 - value) + pull**2 / 4)
    low, high = ((value + pull / 2 + side * root) / (1 + pull) for side in (-1, 1))
    return min(max(low, 0.0), value), max(min(high, 1.0), value)


def _on_log_scale(value: float, margin: float) -> tuple[float, float]:
    factor = math.exp(margin / value)
    return value / factor, value * factor


def simultaneous(differences: Sequence[Mean]) -> tuple[np.ndarray, np.ndarray]:
    """The margins of intervals that all hold with 95%, and the p-values that go with them.

    Šidák's correction holds whatever the correlation between the comparisons. Identical ones
    count once, and a difference that is known exactly does not count.
    """
    gap = np.array([each.value for each in differences])
    error = np.array([each.error for each in differences])
    freedom = np.array([each.freedom for each in differences])
    count = max(1, len(set(zip(gap[error > 0], error[error > 0], strict=True))))
    margin, p_value = _t_test(gap, error, freedom, count)
    # A few seeds measure the fits' variance only roughly, so a difference must also pass their own
    # t-test. On one degree of freedom, that would pass next to nothing.
    of_seeds = np.sqrt([each.seed_variance for each in differences])
    seeds = np.array([max(len(each.by_seed) - 1, 2) for each in differences])
    seeds_margin, seeds_p_value = _t_test(gap, of_seeds, seeds, count=1)
    return np.maximum(margin, seeds_margin), np.maximum(p_value, seeds_p_value * (of_seeds > 0))


def _t_test(
    gap: np.ndarray, error: np.ndarray, freedom: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Two-sided margins and p-values, corrected for `count` tests."""
    level = -math.expm1(math.log1p(-ALPHA) / count)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = np.where((gap == 0) & (error == 0), 0, np.abs(gap) / error)
        p_value = -np.expm1(count * np.log1p(-2 * stdtr(freedom, -statistic)))
    return -stdtrit(freedom, level / 2) * error, p_value

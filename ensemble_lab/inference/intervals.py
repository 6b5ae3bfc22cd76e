"""Intervals and p-values from means and their standard errors."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr, stdtrit

from ensemble_lab.inference.gaps import Gap
from ensemble_lab.inference.means import Mean

Numbers = np.ndarray | float
ALPHA = 0.05
_TRIALS_PER_RARE_ROW = 6  # About what a row is worth to an AUC of 0.97 on normal scores.


def interval(scale: str, mean: Mean) -> tuple[float, float]:
    """The 95% interval of a score, on a scale that keeps it within the metric's range.

    Examples
    --------
    >>> [round(end, 4) for end in interval("proportion", Mean(1.0, trials=100))]
    [0.963, 1.0]
    """
    value = mean.value
    critical = float(stdtrit(mean.freedom, 1 - ALPHA / 2))
    width = critical * mean.error
    if math.isnan(width):
        return math.nan, math.nan
    if scale == "proportion":
        spread = value * (1 - value)
        pull = width**2 / spread if spread > 0 else max(width, critical**2 / mean.trials)
        # A handful of rows of one class may all rank alike by chance.
        return _wilson(value, max(pull, critical**2 / (_TRIALS_PER_RARE_ROW * mean.rarest)))
    if scale == "log" and value > 0:
        return _on_log_scale(value, width)
    if scale == "log_complement" and value < 1:
        low, high = _on_log_scale(1 - value, width)
        return 1 - high, 1 - low
    return value - width, value + width


def _wilson(value: float, pull: float) -> tuple[float, float]:
    """Wilson's interval, where `pull` is the squared critical value over the number of trials."""
    root = math.sqrt(pull * value * (1 - value) + pull**2 / 4)
    low, high = ((value + pull / 2 + side * root) / (1 + pull) for side in (-1, 1))
    return min(max(low, 0.0), value), max(min(high, 1.0), value)


def _on_log_scale(value: float, width: float) -> tuple[float, float]:
    factor = math.exp(width / value)
    return value / factor, value * factor


def simultaneous(gaps: Sequence[Gap], count: int) -> tuple[np.ndarray, np.ndarray]:
    """The half-widths of intervals of which `count` hold together with 95%, and their p-values.

    Šidák's correction holds whatever the correlation between the comparisons.

    Examples
    --------
    >>> widths, p_values = simultaneous([Gap(1.96, own_variance=1.0)], count=1)
    >>> round(float(widths[0]), 2), round(float(p_values[0]), 3)
    (1.96, 0.05)
    """
    columns = [(g.value, g.error, g.freedom, g.fits_error, g.fits_freedom) for g in gaps]
    value, error, freedom, fits_error, fits_freedom = np.reshape(columns, (-1, 5)).T
    width, p_value = t_test(value, error, freedom, count)
    # A few fits measure their own spread only roughly, which their own t-test allows for.
    fits_width, fits_p_value = t_test(value, fits_error, fits_freedom, count=1)
    return np.maximum(width, fits_width), np.maximum(p_value, fits_p_value * (fits_error > 0))


def t_test(
    gap: Numbers, error: Numbers, freedom: Numbers, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Two-sided half-widths and p-values, corrected for `count` tests."""
    level = -math.expm1(math.log1p(-ALPHA) / count)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = np.where((gap == 0) & (error == 0), 0, np.abs(gap) / error)
        p_value = -np.expm1(count * np.log1p(-2 * stdtr(freedom, -statistic)))
    return -stdtrit(freedom, level / 2) * error, p_value


def verdict(gain: float, width: float, margin: float) -> str:
    """What a gain of ± `width` amounts to, when `margin` is the least that matters.

    Examples
    --------
    >>> [verdict(gain, 0.5, margin=1) for gain in (2, -2, 0.1, 0.9)]
    ['better', 'worse', 'equivalent', 'undecided']
    """
    if math.isnan(gain + width):
        return ""
    if abs(gain) + width <= margin:
        return "equivalent"
    if abs(gain) > max(width, margin):
        return "better" if gain > 0 else "worse"
    return "undecided"

"""Measures of a series of periodic returns. There is no risk-free rate: cash earns nothing."""

import math
from statistics import NormalDist

import numpy as np
import pandas as pd

_STANDARD_PERIODS = np.array([1, 2, 4, 12, 26, 52, 252, 365])
_ROUNDING = 1e-14  # Returns that vary by less than this are constant.


def wealth(returns: np.ndarray) -> np.ndarray:
    """What 1 has grown to after each period. Once everything is lost, it stays lost."""
    return np.cumprod(np.maximum(1 + returns, 0))


def drawdown(returns: np.ndarray) -> np.ndarray:
    """Wealth after each period relative to its peak so far, which is at least the initial 1.

    Examples
    --------
    >>> drawdown(np.array([-0.5, 3.0, -0.25])).tolist()
    [-0.5, 0.0, -0.25]
    """
    grown = wealth(returns)
    return grown / np.maximum.accumulate(np.maximum(grown, 1)) - 1


def summarize(returns: np.ndarray, periods_per_year: float | None) -> dict[str, float]:
    """Mean, volatility and Sharpe ratio per period and per year, and the deepest drawdown."""
    mean = float(returns.mean()) if len(returns) else math.nan
    volatility = float(returns.std(ddof=1)) if len(returns) > 1 else math.nan
    sharpe = _ratio(mean, volatility)
    figures = {"mean_return": mean, "volatility": volatility, "sharpe": sharpe}
    if periods_per_year is not None:
        figures["annual_return"] = mean * periods_per_year
        figures["annual_volatility"] = volatility * math.sqrt(periods_per_year)
        figures["annual_sharpe"] = sharpe * math.sqrt(periods_per_year)
    return figures | {"max_drawdown": abs(float(drawdown(returns).min(initial=0)))}


def newey_west_variance(centred: np.ndarray, least_lags: int = 0) -> float:
    """The long-run variance of a series with mean 0, after Newey and West.

    It weighs ``floor(4 (n / 100) ** (2 / 9))`` autocovariances, or `least_lags` if that is more,
    by Bartlett's kernel.
    """
    lags = max(least_lags, int(4 * (len(centred) / 100) ** (2 / 9)))
    products = sum(
        (1 - lag / (lags + 1)) * float((centred[lag:] * centred[:-lag]).sum())
        for lag in range(1, lags + 1)
    )
    return max(float(np.square(centred).sum()) + 2 * products, 0) / len(centred)


def newey_west_t(returns: np.ndarray) -> float:
    """The t-statistic of the mean, allowing for autocorrelation."""
    mean = float(returns.mean())
    return _ratio(mean, math.sqrt(newey_west_variance(returns - mean))) * math.sqrt(len(returns))


def mean_tests(excess: np.ndarray) -> dict[str, float]:
    """Two-sided tests that the mean is zero: Student's, and Newey and West's."""
    from scipy.special import stdtr

    n, mean = len(excess), float(excess.mean())
    student = _ratio(mean, float(excess.std(ddof=1))) * math.sqrt(n)
    figures = {"excess_return": mean}
    for suffix, t in {"": student, "_newey_west": newey_west_t(excess)}.items():
        figures |= {f"t_stat{suffix}": t, f"p_value{suffix}": float(2 * stdtr(n - 1, -abs(t)))}
    return figures


def regress(returns: np.ndarray, factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least-squares intercept and slopes, and their Newey-West t-statistics.

    Each comes from the part of its column that the others leave unexplained (Frisch, Waugh and
    Lovell). This needs no BLAS, whose last bits differ between processors.

    Examples
    --------
    >>> regress(np.array([1.0, 2.0, 6.0]), np.array([[0.0], [1.0], [2.0]]))[0].round(9).tolist()
    [0.5, 2.5]
    """
    columns = [np.ones(len(returns)), *factors.T]
    errors = _unexplained(returns, columns)
    estimates, t = np.full((2, len(columns)), np.nan)
    for at, column in enumerate(columns):
        own = _unexplained(column, columns[:at] + columns[at + 1 :])
        if (squares := np.square(own).mean()) > _ROUNDING * np.square(column).mean():
            estimates[at] = (own * returns).mean() / squares
            spread = math.sqrt(newey_west_variance(own * errors / squares))
            t[at] = _ratio(estimates[at], spread) * math.sqrt(len(returns))
    return estimates, t


def _unexplained(values: np.ndarray, columns: list[np.ndarray]) -> np.ndarray:
    """The residual of `values` on the columns, by Gram and Schmidt's method."""
    while columns:
        first, *others = columns
        if (squares := np.square(first).sum()) > _ROUNDING**2:
            values, *others = (x - first * (first * x).sum() / squares for x in (values, *others))
        columns = others
    return values


def infer_periods_per_year(dates: np.ndarray) -> float | None:
    """How many of these sorted dates fall in a year; None if they are plain numbers.

    Intraday bars count as the usual number a day, times the trading days in a year.
    """
    if dates.dtype.kind != "M":
        return None
    days, bars = np.unique(dates.astype("datetime64[D]"), return_counts=True)
    bars_a_day = np.sort(bars)[len(bars) // 2]
    if bars_a_day == 1:
        return _dates_per_year(dates)
    # A few bars on a Sunday evening, as currencies have, make no trading day.
    return float(bars_a_day) * _dates_per_year(days[2 * bars >= bars_a_day])


def _dates_per_year(dates: np.ndarray) -> float:
    """A rate within 5% of a customary one, such as 12 or 252, is taken to be that one."""
    gaps = np.diff(dates) / np.timedelta64(1, "D")
    if not len(gaps) or (gaps.sum() < 365 and np.mean(gaps.round() == 1) >= 0.5):
        # A few weeks of days have too few weekends and holidays to measure the rate.
        on_weekends = np.unique(pd.DatetimeIndex(dates).day_of_week) >= 5
        return 365.0 if on_weekends.sum() == 2 else 252.0
    rate = len(gaps) / ((dates[-1] - dates[0]) / np.timedelta64(1, "D") / 365.25)
    customary = _STANDARD_PERIODS[np.abs(rate / _STANDARD_PERIODS - 1) < 0.05]
    return float(customary[0] if len(customary) else rate)


def deflated_sharpe(returns: np.ndarray, winner: int | list[int] | None = None) -> float:
    """The confidence that the winner's true Sharpe ratio is positive, given the search for it.

    Follows Bailey and López de Prado (2014). The hurdle is the highest Sharpe ratio expected of
    as many trials without skill; the winner's skewness and kurtosis set its standard error.

    Parameters
    ----------
    returns
        Shape (periods, trials), NaN where a trial did not trade. Identical trials count once,
        and constant ones not at all.
    winner
        The column that was chosen; by default the one with the highest Sharpe ratio. Several
        columns, such as one setting's seeds, give their mean.
    """
    trials = [column[~np.isnan(column)] for column in np.asarray(returns, dtype=float).T]
    ratios = [_ratio(x.mean(), x.std(ddof=1)) if len(x) > 2 else math.nan for x in trials]
    distinct = {trial.tobytes(): ratio for trial, ratio in zip(trials, ratios, strict=True)}
    sharpes = np.array([ratio for ratio in distinct.values() if not math.isnan(ratio)])
    if not len(sharpes):
        return math.nan
    normal, count, hurdle = NormalDist(), len(sharpes), 0.0
    if count > 1:
        hurdle = sharpes.std(ddof=1) * (
            (1 - np.euler_gamma) * normal.inv_cdf(1 - 1 / count)
            + np.euler_gamma * normal.inv_cdf(1 - 1 / (count * math.e))
        )
    chosen = np.atleast_1d(np.nanargmax(ratios) if winner is None else winner)
    return float(np.mean([_clears(trials[i], ratios[i], hurdle) for i in chosen]))


def _clears(best: np.ndarray, sharpe: float, hurdle: float) -> float:
    """The confidence that the true Sharpe ratio behind these returns is above `hurdle`."""
    if math.isnan(sharpe):
        return math.nan
    z = (best - best.mean()) / best.std()
    variance = 1 - (z**3).mean() * sharpe + ((z**4).mean() - 1) / 4 * sharpe**2
    return NormalDist().cdf(_ratio(sharpe - hurdle, math.sqrt(max(variance, 0) / (len(best) - 1))))


def _ratio(mean: float, spread: float) -> float:
    return mean / spread if spread > _ROUNDING else math.nan

"""Each observation's part in a score's sampling error.

To first order, a score minus its expectation is the sum of its observations' influences. So the
error of any average or difference of scores follows from adding or subtracting them.
"""

import math
from collections.abc import Callable

import numpy as np

from ensemble_lab.evaluation import formulas


def on_mean(values: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    """The influence of each value on their weighted mean.

    Examples
    --------
    >>> on_mean(np.array([0.0, 4.0]), None)
    array([-1.,  1.])
    """
    share = 1 / len(values) if weight is None else weight / weight.sum()
    return share * (values - formulas.mean(values, weight))


def on_auc(y: np.ndarray, probability: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    """The influence of each row on the AUC, from its placement."""
    classes = formulas.ranked_classes(y, probability.shape[1], weight)
    influence = np.zeros(len(y))
    for label in classes:
        positive = y == label
        placement = formulas.placements(positive, probability[:, label], weight)
        # Each side's shares sum to 1, and its placements average to the AUC.
        side = positive.astype(np.intp)
        share = (1 if weight is None else weight) / np.bincount(side, weight)[side]
        influence += share * (placement - (share * placement).sum() / 2)
    return influence / len(classes)


def on_average_precision(
    y: np.ndarray, probability: np.ndarray, weight: np.ndarray | None
) -> np.ndarray:
    """The influence of each row on the average precision.

    A positive row brings its own precision. Every row also moves the precision of each positive
    that is ranked at or below it.
    """
    classes = formulas.ranked_classes(y, probability.shape[1], weight)
    weight = np.ones(len(y)) if weight is None else weight
    influence = np.zeros(len(y))
    for label in classes:
        positive, forecast = y == label, probability[:, label]
        precision, flagged = formulas.precisions(positive, forecast, weight)
        share = weight * positive / (weight * positive).sum()
        _, level = np.unique(forecast, return_inverse=True)
        raised = np.bincount(level, share / flagged).cumsum()[level]
        lowered = np.bincount(level, share * precision / flagged).cumsum()[level]
        influence += share * (precision - (share * precision).sum())
        influence += weight * (positive * raised - lowered)
    return influence / len(classes)


def on_rmse(y: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    """The influence of each row on the RMSE, by the delta method."""
    squares = formulas.squared_errors(y, forecast)
    return on_mean(squares, weight) / (2 * np.sqrt(formulas.mean(squares, weight)) or 1)


def on_r2(y: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    """The influence of each row on R², by the delta method."""
    return _on_explained(np.square(y - forecast), np.square(y - formulas.mean(y, weight)), weight)


def on_r2_zero(y: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    """The influence of each row on R² against a forecast of zero."""
    return _on_explained(np.square(y - forecast), np.square(y), weight)


def _on_explained(squares: np.ndarray, spread: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    error, variance = formulas.mean(squares, weight), formulas.mean(spread, weight)
    return on_mean(spread * (error / variance) - squares, weight) / variance


def statistic(name: str, values: np.ndarray) -> float:
    """The "mean", "volatility" or "sharpe" ratio of a series; NaN where it is undefined."""
    mean = float(values.mean()) if len(values) else math.nan
    volatility = float(values.std(ddof=1)) if len(values) > 1 else math.nan
    return {"mean": mean, "volatility": volatility, "sharpe": mean / (volatility or math.nan)}[name]


def of_periods(name: str, returns: np.ndarray, value: float) -> np.ndarray:
    """The influence of each period on the "mean", "volatility" or "sharpe" ratio of `returns`.

    `value` is the statistic as it was reported, per period or per year, and sets the scale.
    """
    if len(returns) == 0 or np.ptp(returns) == 0:
        return np.zeros(len(returns))
    mean, volatility = returns.mean(), returns.std(ddof=1)
    standard = (returns - mean) / volatility
    terms = {
        "mean": returns,
        "volatility": volatility * np.square(standard) / 2,
        "sharpe": standard - mean / volatility * np.square(standard) / 2,
    }[name]
    per_period = statistic(name, returns)
    return on_mean(terms, None) * (value / per_period if per_period else 1)


def by_jackknife(
    formula: Callable[..., float],
    y: np.ndarray,
    forecast: np.ndarray,
    weight: np.ndarray | None,
    group: np.ndarray,
) -> np.ndarray:
    """The influence of each row on any formula, from leaving out each `group` in turn.

    A group's whole influence is put on its middle row, so that no block of dates can divide it.
    """
    influence, share = np.zeros((2, len(y)))
    if len(y) == 0 or np.ptp(group) == 0:
        return influence
    whole = formula(y, forecast, weight)
    for label in np.unique(group):
        kept, members = group != label, np.flatnonzero(group == label)
        middle = members[len(members) // 2]
        try:
            rest = formula(y[kept], forecast[kept], None if weight is None else weight[kept])
        except (ValueError, ZeroDivisionError):  # For example, the group held the only positive.
            return np.full(len(y), np.nan)
        share[middle] = 1 - formulas.mean(kept, weight)
        influence[middle] = (1 - share[middle]) * (whole - rest)
    return influence - share * influence.sum()

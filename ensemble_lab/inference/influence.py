"""Each observation's part in a score's sampling error.

To first order, a score minus its expectation is the sum of its observations' influences. So the
error of any average or difference of scores follows from adding or subtracting them.
"""

import numpy as np

from ensemble_lab.evaluation import metrics


def of_rows(
    metric: str, y: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None = None
) -> np.ndarray:
    """The influence of each test row on a standard metric that is defined for these rows.

    Examples
    --------
    >>> of_rows("mae", np.array([0.0, 4.0]), np.zeros(2))
    array([-1.,  1.])
    """
    if metric == "auc":
        return _on_auc(y, forecast, weight)
    if metric == "accuracy":
        return _on_mean(metrics.hits(y, forecast), weight)
    if metric == "log_loss":
        return _on_mean(metrics.log_losses(y, forecast), weight)
    if metric == "brier":
        return _on_mean(metrics.brier_losses(y, forecast), weight)
    if metric == "mae":
        return _on_mean(np.abs(y - forecast), weight)
    squares = np.square(y - forecast)
    error = metrics.mean(squares, weight)
    if metric == "rmse":
        return _on_mean(squares, weight) / (2 * np.sqrt(error) or 1)
    spread = np.square(y - metrics.mean(y, weight))
    variance = metrics.mean(spread, weight)
    return _on_mean(spread * (error / variance) - squares, weight) / variance


def of_periods(statistic: str, returns: np.ndarray, value: float) -> np.ndarray:
    """The influence of each period on the "mean", "volatility" or "sharpe" ratio of `returns`.

    `value` is the statistic as it was reported, per period or per year, and sets the scale.
    """
    if np.ptp(returns) == 0:
        return np.zeros(len(returns))
    mean, volatility = returns.mean(), returns.std(ddof=1)
    standard = (returns - mean) / volatility
    per_period, terms = {
        "mean": (mean, returns),
        "volatility": (volatility, volatility * np.square(standard) / 2),
        "sharpe": (mean / volatility, standard - mean / volatility * np.square(standard) / 2),
    }[statistic]
    return _on_mean(terms, None) * (value / per_period if per_period else 1)


def _on_mean(values: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    share = 1 / len(values) if weight is None else weight / weight.sum()
    return share * (values - metrics.mean(values, weight))


def _on_auc(y: np.ndarray, probability: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    classes = metrics.ranked_classes(y, probability.shape[1], weight)
    influence = np.zeros(len(y))
    for label in classes:
        positive = y == label
        placement = metrics.placements(positive, probability[:, label], weight)
        # Each side's shares sum to 1, and its placements average to the AUC.
        side = positive.astype(np.intp)
        share = (1 if weight is None else weight) / np.bincount(side, weight)[side]
        influence += share * (placement - (share * placement).sum() / 2)
    return influence / len(classes)

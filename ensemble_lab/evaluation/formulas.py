"""The arithmetic of the standard metrics, equal to scikit-learn's at a fraction of its cost."""

import math

import numpy as np

_EPSILON = float(np.finfo(np.float64).eps)


def mean(values: np.ndarray, weight: np.ndarray | None) -> float:
    """A weighted mean. It avoids BLAS, whose sums depend on the number of threads."""
    if weight is None:
        return float(values.sum() / len(values))
    return float((values * weight).sum() / weight.sum())


def has_forecast(forecast: np.ndarray) -> np.ndarray:
    """Which rows have a forecast. A row that was never held out has NaN instead."""
    return ~np.isnan(forecast if forecast.ndim == 1 else forecast[:, 0])


def hits(y: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Whether each row's likeliest class is right. The first class wins a tie."""
    if probability.shape[1] == 2:
        return (probability[:, 1] > probability[:, 0]) == (y == 1)
    return probability.argmax(axis=1) == y


def log_losses(y: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Each row's negative log-likelihood, clipped as in scikit-learn to at most 36.04."""
    given = probability.ravel().take(np.arange(0, probability.size, probability.shape[1]) + y)
    return -np.log(given.clip(_EPSILON, 1 - _EPSILON, out=given), out=given)


def brier_losses(y: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Each row's squared error: of the positive class among two, or summed over more."""
    if probability.shape[1] == 2:
        return np.square(probability[:, 1] - y)
    return np.square(probability - (y[:, None] == np.arange(probability.shape[1]))).sum(axis=1)


def ranked_classes(y: np.ndarray, n_classes: int, weight: np.ndarray | None) -> list[int]:
    """The classes whose AUC against the rest is averaged; none unless two are present."""
    present = y if weight is None else y[weight > 0]
    if n_classes == 2:
        return [1] if 0 < np.count_nonzero(present) < len(present) else []
    classes = np.flatnonzero(np.bincount(present)).tolist()
    return classes if len(classes) > 1 else []


def placements(positive: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    """The share of the other class that each row is ranked rightly against; a tie counts half.

    Their mean over either class is the AUC (DeLong, DeLong and Clarke-Pearson, 1988).
    """
    _, level = np.unique(forecast, return_inverse=True)
    key = 2 * level + positive
    mass = np.bincount(key, weight, 2 * (level.max() + 1)).reshape(-1, 2)
    reached = mass.cumsum(axis=0)
    below = (reached - mass / 2) / reached[-1]
    return np.column_stack([1 - below[:, 1], below[:, 0]]).ravel()[key]


def auc(y: np.ndarray, probability: np.ndarray, weight: np.ndarray | None) -> float:
    """The area under the ROC curve; of several classes, the mean of each against the rest."""
    return ranking_scores(y, probability, weight)["auc"]


def average_precision(y: np.ndarray, probability: np.ndarray, weight: np.ndarray | None) -> float:
    """The mean precision at each positive row; of several classes, the mean over them."""
    return ranking_scores(y, probability, weight)["average_precision"]


def ranking_scores(
    y: np.ndarray, probability: np.ndarray, weight: np.ndarray | None
) -> dict[str, float]:
    """`auc` and `average_precision` together, since without weights one sort serves both."""
    classes = ranked_classes(y, probability.shape[1], weight)
    found = [_binary_ranking(y == label, probability[:, label], weight) for label in classes]
    means = [math.fsum(each) / len(each) for each in zip(*found, strict=True)] or [math.nan] * 2
    return dict(zip(("auc", "average_precision"), means, strict=True))


def _binary_ranking(
    positive: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None
) -> tuple[float, float]:
    if weight is not None:
        by_row = placements(positive, forecast, weight), precisions(positive, forecast, weight)[0]
        return mean(by_row[0], weight * positive), mean(by_row[1], weight * positive)
    # Sorting values is several times faster than sorting positions.
    everyone, chosen = np.sort(forecast), np.sort(forecast.compress(positive))
    below, count = everyone.searchsorted(chosen), len(chosen)
    ranks = int(below.sum() + everyone.searchsorted(chosen, "right").sum())
    found = count - chosen.searchsorted(chosen)
    area = (ranks - count**2) / (2 * count * (len(everyone) - count))
    return area, mean(found / (len(everyone) - below), None)


def precisions(
    positive: np.ndarray, forecast: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Among the rows forecast at least as high as each: the share of positives, and the weight."""
    _, level = np.unique(-forecast, return_inverse=True)
    found, flagged = (np.bincount(level, w).cumsum() for w in (weight * positive, weight))
    flagged[flagged == 0] = 1  # Only rows of weight 0 reach these levels.
    return (found / flagged)[level], flagged[level]


def r2_zero(y: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None) -> float:
    """R² against a forecast of zero, as in Gu, Kelly and Xiu (2020)."""
    size = mean(np.square(y), weight)
    return 1 - mean(np.square(y - forecast), weight) / size if size else math.nan


def r2(y: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None) -> float:
    """The share of the variance around these rows' own mean that the forecast explains."""
    if np.ptp(y if weight is None else y[weight > 0]) == 0:
        return math.nan
    return 1 - mean(np.square(y - forecast), weight) / mean(np.square(y - mean(y, weight)), weight)


def squared_errors(y: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    """Each row's squared error."""
    return np.square(y - forecast)


def quadratic_losses(y: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    """Each row's squared error, which for classes is its Brier score."""
    return squared_errors(y, forecast) if forecast.ndim == 1 else brier_losses(y, forecast)


def absolute_errors(y: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    """Each row's absolute error."""
    return np.abs(y - forecast)


def rmse(y: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None) -> float:
    """The root of the mean squared error."""
    return math.sqrt(mean(squared_errors(y, forecast), weight))

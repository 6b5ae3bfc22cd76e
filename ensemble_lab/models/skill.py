"""A member's c: its accuracy, or for regression its correlation with the target."""

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.models.voting import Reader, likeliest, slabs
from ensemble_lab.trees.ranges import safe_scale


def accuracy(read: Reader, outcomes: np.ndarray, y: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The share of the weight that each view classifies rightly; NaN if no row has weight."""
    hits = np.zeros(len(read(outcomes[:1])))
    for rows in slabs(len(y)):
        _add_hits(read(outcomes[rows]), y[rows], weight[rows], hits)
    total = _moments(y, weight)[0]
    return hits / (total or np.nan)


def correlation(
    read: Reader, outcomes: np.ndarray, y: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """Each view's correlation with the target, floored at 0; NaN if no row has weight."""
    y_scale = safe_scale(y)
    # Measured from one of its own values, a constant member has a variance of exactly 0.
    last = len(y) - 1 - (weight[::-1] > 0).argmax()
    origin = read(outcomes[last : last + 1]).ravel()
    y = y * y_scale
    total, mean, spread = _moments(y, weight)
    if not total:
        return np.full(len(origin), np.nan)
    sums = np.zeros((3, len(origin)))
    for rows in slabs(len(y)):
        _add_products(read(outcomes[rows]), origin, y_scale, y[rows], mean, weight[rows], sums)
    shift, square, product = sums
    scale = np.sqrt(np.maximum(square - shift * shift / total, 0)) * np.sqrt(spread)
    found = np.divide(product, scale, out=np.zeros_like(scale), where=scale > 0).clip(min=0)
    # Rounding must not decide between perfect members under the 1 − c² scheme.
    return np.where(found > 1 - 1e-12, 1.0, found)


@kernel()
def _moments(y: np.ndarray, weight: np.ndarray) -> tuple[float, float, float]:
    """The total weight, the target's mean, and its squared error about that mean."""
    total = mean = spread = 0.0
    for row in range(len(y)):
        total += weight[row]
        mean += weight[row] * y[row]
    mean /= total
    for row in range(len(y)):
        spread += weight[row] * (y[row] - mean) ** 2
    return total, mean, spread


@kernel()
def _add_hits(forecasts: np.ndarray, y: np.ndarray, weight: np.ndarray, hits: np.ndarray) -> None:
    for view in range(len(forecasts)):
        shares, total = forecasts[view], hits[view]
        for row in range(len(y)):
            total += weight[row] * (likeliest(shares, row) == y[row])
        hits[view] = total


@kernel()
def _add_products(
    forecasts: np.ndarray,
    origin: np.ndarray,
    y_scale: float,
    y: np.ndarray,
    mean: float,
    weight: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add each view's forecasts, their squares and their products with the target to `sums`."""
    for view in range(len(forecasts)):
        shift, square, product = sums[0, view], sums[1, view], sums[2, view]
        for row in range(len(y)):
            value = (forecasts[view, 0, row] - origin[view]) * y_scale
            shift += weight[row] * value
            square += weight[row] * value * value
            product += weight[row] * value * (y[row] - mean)
        sums[0, view], sums[1, view], sums[2, view] = shift, square, product

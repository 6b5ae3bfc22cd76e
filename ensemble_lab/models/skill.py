"""A member's c: its accuracy, or for regression its correlation with the target."""

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.models.voting import likeliest


@kernel()
def measure_skill(
    table: np.ndarray,
    entries: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    classifies: bool,
    out: np.ndarray,
) -> None:
    """Write c at each depth to `out`, from what `Member.consult` gave; NaN if no row has weight."""
    total = mean = spread = 0.0
    first = -1
    for row in range(len(y)):
        total += weight[row]
        mean += weight[row] * y[row]
        first = row if weight[row] > 0 else first
    mean /= total
    for row in range(0 if classifies else len(y)):
        spread += weight[row] * (y[row] - mean) ** 2

    for level in range(len(entries)):
        entry = entries[level]
        if classifies:
            hits = 0.0
            for row in range(len(y)):
                hits += weight[row] * (likeliest(table, entry[row]) == y[row])
            out[level] = hits / total
            continue
        # Measured from one of its own values, a constant member has a variance of exactly 0.
        origin = table[entry[first], 0]
        shift = square = product = 0.0
        for row in range(len(y)):
            value = table[entry[row], 0] - origin
            shift += weight[row] * value
            square += weight[row] * value * value
            product += weight[row] * value * (y[row] - mean)
        scale = np.sqrt(square - shift * shift / total) * np.sqrt(spread)
        correlation = max(product / scale, 0.0) if scale > 0 else 0.0
        # Rounding must not decide between perfect members under the 1 − c² scheme.
        out[level] = np.nan if first < 0 else 1.0 if correlation > 1 - 1e-12 else correlation

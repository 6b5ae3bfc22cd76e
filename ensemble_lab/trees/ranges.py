"""Keep sums of squares and of weights within what a float can hold and tell apart."""

import numpy as np

# A split is sought as if no row weighed less than this share of the node's heaviest row. A smaller
# one would be lost in the rounding of their sum, and the node would look pure.
LIGHTEST = 1e-12
_SAFE = 1e-90, 1e90


def safe_scale(values: np.ndarray) -> float:
    """1, or for values whose squares would overflow or vanish, a power of 2 that mends that.

    Examples
    --------
    >>> safe_scale(np.array([3e-8, -2e7])), safe_scale(np.array([2.0**-600])) == 2.0**599
    (1.0, True)
    """
    largest = max(values.max(), -values.min())
    if largest == 0 or _SAFE[0] < largest < _SAFE[1]:
        return 1.0
    return 2.0 ** min(-int(np.frexp(largest)[1]), 1000)


def relative_weights(weight: np.ndarray) -> tuple[np.ndarray, float, bool]:
    """The weights in multiples of a unit, that unit, and whether they are too far apart to add."""
    positive, weight = weight > 0, weight * safe_scale(weight)
    lightest = weight[positive].min()
    if lightest < LIGHTEST * weight.max():
        return np.maximum(weight, 1e-300 * positive), 1.0, True
    # Equal weights become exactly 1, so that rescaling them changes no bit.
    return weight / lightest, lightest, False

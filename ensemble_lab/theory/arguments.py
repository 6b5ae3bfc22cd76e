"""Check the formulas' arguments, which may be numbers or arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab.errors import InputError, require_number


def numbers(
    name: str, values: ArrayLike, low: float, high: float = math.inf, *, whole: bool = False
) -> np.ndarray:
    """`values` as floats, once each is known to be a finite (or whole) number in [low, high]."""
    array = np.asarray(values)
    suspects = array.ravel()
    if array.dtype.kind in "iuf":
        valid = np.isfinite(array) & (low <= array) & (array <= high)
        suspects = array[~(valid & (array == array.round()) if whole else valid)]
    for value in suspects.tolist():
        require_number(name, value, low, high, whole=whole)
    return array.astype(np.float64)


def correlations(values: ArrayLike, n_estimators: np.ndarray) -> np.ndarray:
    """`values` as floats, once each is known to be a mean correlation that N members can have."""
    correlation, n = np.broadcast_arrays(numbers("correlation", values, -1, 1), n_estimators)
    impossible = correlation < -1 / np.maximum(n - 1, 1)
    if impossible.any():
        first = impossible.argmax()
        raise InputError(
            f"correlation={correlation.flat[first]} is impossible among {n.flat[first]:,.0f} "
            f"members; give at least -1/(N - 1) = {-1 / (n.flat[first] - 1):.6g}."
        )
    return correlation


def plain(result: np.ndarray) -> Any:
    """A float if every argument was a number, and otherwise the array."""
    return float(result) if np.ndim(result) == 0 else result

"""Encode each feature once per training set as dense ranks, so that no tree sorts floats."""

from typing import NamedTuple

import numpy as np

from ensemble_lab.compiled import read_only
from ensemble_lab.threads import map_threads


class Encoding(NamedTuple):
    """A training set as the grower reads it.

    Attributes
    ----------
    values
        The matrix itself, (rows, features); thresholds are read from it.
    ranks
        (features, rows): each value's position among its column's distinct values. An unordered
        category keeps its code.
    missing
        Per feature, the rank of a missing value: one above all others.
    unordered
        Per feature, whether it is split by subsets.
    """

    values: np.ndarray
    ranks: np.ndarray
    missing: np.ndarray
    unordered: np.ndarray


def encode(X: np.ndarray, unordered: np.ndarray, threads: int = 1) -> Encoding:
    """Rank the columns of a C-ordered float64 matrix.

    Examples
    --------
    >>> encode(np.array([[2.5], [np.nan], [-1.0], [2.5]]), np.array([False])).ranks
    array([[1, 2, 0, 1]], dtype=uint32)
    """
    ranks = np.empty(X.shape[::-1], dtype=np.uint32)

    def rank(feature: int) -> int:
        column = np.ascontiguousarray(X[:, feature])
        known = ~np.isnan(column)
        column = column[known]
        codes = column if unordered[feature] else np.unique(column, return_inverse=True)[1]
        missing = int(codes.max(initial=-1)) + 1
        ranks[feature] = missing
        ranks[feature, known] = codes
        return missing

    missing = map_threads(rank, range(X.shape[1]), threads if X.size > 50_000 else 1)
    return Encoding(read_only(X), ranks, np.array(missing, dtype=np.int64), unordered)

"""Encode each feature once per training set as dense ranks, so that no tree sorts floats."""

from typing import NamedTuple

import numpy as np

from ensemble_lab.compiled import kernel, read_only
from ensemble_lab.threads import map_threads

NO_TABLE = read_only(np.empty((0, 0)))


class Encoding(NamedTuple):
    """A training set as the grower reads it. Features are exact, or else all in bins.

    Attributes
    ----------
    ranks
        (features, rows): each value's position among its column's distinct values, or its bins.
        An unordered category keeps its code.
    missing
        Per feature, the rank of a missing value: one above all others.
    unordered
        Per feature, whether it holds unordered categories.
    n_categories
        Per feature, how many unordered categories its rows hold. Codes may have gaps, left by
        categories of other rows, and no result may depend on those.
    values
        If exact, the matrix itself, (rows, features). Thresholds are read from it.
    lower, upper
        If binned, the least and greatest value in each bin, (features, bins), with NaN for the
        rank of missing values.
    """

    ranks: np.ndarray
    missing: np.ndarray
    unordered: np.ndarray
    n_categories: np.ndarray
    values: np.ndarray = NO_TABLE
    lower: np.ndarray = NO_TABLE
    upper: np.ndarray = NO_TABLE

    def column(self, feature: int) -> np.ndarray:
        """A feature's values; if binned, the greatest of each row's bin."""
        if len(self.values):
            return self.values[:, feature]
        return self.upper[feature, self.ranks[feature]]

    def least_in_bin(self, feature: int, values: np.ndarray) -> np.ndarray:
        """The least training value that each of `column`'s values stands for."""
        if len(self.values):
            return values
        bins = self.upper[feature, : self.missing[feature]].searchsorted(values)
        return np.where(np.isnan(values), np.nan, self.lower[feature, bins])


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
        if unordered[feature]:
            missing = int(np.fmax.reduce(column, initial=-1)) + 1
            ranks[feature] = np.fmin(column, missing)
            return missing
        # NaN would put NumPy's sort on a slower path.
        order = np.argsort(np.fmin(column, np.inf))
        return _rank_in_order(read_only(column), order, ranks[feature])

    missing = np.array(map_threads(rank, range(X.shape[1]), threads if X.size > 50_000 else 1))
    counts = count_categories(ranks, missing, unordered)
    return Encoding(ranks, missing, unordered, counts, read_only(X))


def count_categories(ranks: np.ndarray, missing: np.ndarray, unordered: np.ndarray) -> np.ndarray:
    """`Encoding.n_categories`."""
    counts = np.zeros(len(ranks), dtype=np.int64)
    for feature in np.flatnonzero(unordered):
        counts[feature] = np.count_nonzero(np.bincount(ranks[feature])[: missing[feature]])
    return counts


@kernel()
def _rank_in_order(column: np.ndarray, order: np.ndarray, ranks: np.ndarray) -> int:
    """Fill `ranks` from the rows in ascending order. Returns the rank of a missing value."""
    rank, previous = -1, np.nan
    for row in order:
        value = column[row]
        if value == value:
            rank += value != previous
            ranks[row], previous = rank, value
    for row in range(len(column)):
        if column[row] != column[row]:
            ranks[row] = rank + 1
    return rank + 1

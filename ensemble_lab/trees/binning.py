"""Encode features as bins of about equal size, a byte for each value, for `max_bins`."""

import numpy as np
import pandas as pd

from ensemble_lab.compiled import kernel, read_only
from ensemble_lab.threads import map_threads
from ensemble_lab.trees.encoding import Encoding, count_categories
from ensemble_lab.trees.features import Features

MAX_BINS = 255  # A byte's last code is for missing values.
_SAMPLE = 50_000
_VALUES_AT_ONCE = 2**21
_BLOCK = 512


def encode_in_bins(
    X: pd.DataFrame, features: Features, weight: np.ndarray, max_bins: int, threads: int = 1
) -> Encoding:
    """Bin the columns of a training set, without ever holding it all as one float matrix.

    The edges come from a fixed sample of its rows of positive weight. Unordered categories keep
    their codes, and a feature with more than 255 of them makes all codes four bytes wide.
    """
    n_rows, n_features = X.shape
    unordered, rows = features.unordered(n_features), np.flatnonzero(weight)
    if len(rows) > _SAMPLE:
        rows = np.sort(np.random.default_rng(0).choice(rows, _SAMPLE, replace=False))
    sample = features.coded(X.take(rows))

    def edges_of(feature: int) -> np.ndarray:
        if unordered[feature]:
            return np.arange(len(features.categories[feature].categories) - 1.0)
        return bin_edges(sample.iloc[:, feature].to_numpy(np.float64), max_bins)

    found = map_threads(edges_of, range(n_features), threads)
    missing = np.array([len(each) + 1 for each in found])
    edges = np.full((n_features, 2 ** int(missing.max()).bit_length()), np.inf)
    for line, each in zip(edges, found, strict=True):
        line[: len(each)] = each
    ranks = np.empty((n_features, n_rows), np.uint8 if missing.max() <= MAX_BINS else np.uint32)
    step = max(_BLOCK, _VALUES_AT_ONCE // n_features)

    def encode(starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lower, upper = np.full(edges.shape, np.inf), np.full(edges.shape, -np.inf)
        for start in starts:
            values = read_only(features.matrix(X.iloc[start : start + step]))
            _find_bins(
                values, edges, missing, start, ranks, lower, upper, np.empty(_BLOCK, np.uint32)
            )
        return lower, upper

    shares = np.array_split(np.arange(0, n_rows, step), threads)
    lowers, uppers = zip(*map_threads(encode, shares, threads), strict=True)
    lower, upper = np.min(lowers, axis=0), np.max(uppers, axis=0)
    upper[np.arange(n_features), missing] = np.nan
    counts = count_categories(ranks, missing, unordered)
    return Encoding(
        ranks, missing, unordered, counts, lower=read_only(lower), upper=read_only(upper)
    )


def bin_edges(values: np.ndarray, max_bins: int) -> np.ndarray:
    """The greatest value of each bin but the last. Few distinct values get a bin each.

    Examples
    --------
    >>> bin_edges(np.array([0, 0, 0, 0, 0, 0, 1, 2, 3, 4, np.nan]), 3)
    array([0., 2.])
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) <= max_bins:
        return distinct[:-1]
    # A value too common for one bin counts as one bin's worth, or the bins it covers would be lost.
    common = np.sort(counts[counts > 1])[::-1][: max_bins - 1]
    sizes = (counts.sum() - np.append(0, common.cumsum())) / (max_bins - np.arange(len(common) + 1))
    size = sizes.min()
    filled = np.minimum(counts, size).cumsum()
    last = np.unique(filled.searchsorted(size * np.arange(1, max_bins) - 1e-6))
    return distinct[last[last < len(distinct) - 1]]


@kernel()
def _find_bins(
    values: np.ndarray,
    edges: np.ndarray,
    missing: np.ndarray,
    offset: int,
    ranks: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    found: np.ndarray,
) -> None:
    """Write the bins of the rows from `offset` on, and widen each bin's range to hold its values.

    All rows of a block take one step of their binary search together, so that none waits.
    """
    for start in range(0, len(values), _BLOCK):
        for feature in range(values.shape[1]):
            column, own = values[start : start + _BLOCK, feature], edges[feature]
            for i in range(len(column)):
                found[i] = 0
            half = len(own) // 2
            while half:
                for i in range(len(column)):
                    found[i] += half * (own[np.uint32(found[i] + half - 1)] < column[i])
                half //= 2
            out = ranks[feature, offset + start :]
            for i in range(len(column)):
                value = column[i]
                out[i] = rank = found[i] if value == value else np.uint32(missing[feature])
                lower[feature, rank] = min(lower[feature, rank], value)
                upper[feature, rank] = max(upper[feature, rank], value)

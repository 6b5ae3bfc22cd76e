"""Tests on methods' ranks and differences over datasets, as in Demšar (2006).

`scipy.stats` is imported only when it is needed, since that takes half a second.
"""

import math

import numpy as np
from scipy.special import bdtr, chdtrc

from ensemble_lab.inference.intervals import ALPHA


def rank_test(ranks: np.ndarray) -> float:
    """Friedman's p-value of "all methods are equal", from ranks of shape (datasets, methods).

    Tied methods hold their mean rank. For two methods it is the exact sign test, since the
    chi-squared approximation would call four wins out of four significant.

    Examples
    --------
    >>> round(rank_test(np.array([[1, 2]] * 4)), 6)
    0.125
    """
    methods = ranks.shape[1]
    centred = ranks - (methods + 1) / 2
    if not centred.any():
        return 1.0
    if methods == 2:
        wins = np.count_nonzero(centred < 0, axis=0)
        return min(1.0, 2 * float(bdtr(wins.min(), wins.sum(), 0.5)))
    statistic = (methods - 1) * np.square(centred.sum(axis=0)).sum() / np.square(centred).sum()
    return float(chdtrc(methods - 1, statistic))


def critical_difference(ranks: np.ndarray) -> float:
    """The least gap in mean rank that tells two methods apart at 5%.

    It is Nemenyi's. For two methods it is the sign test's, so that it agrees with `rank_test`,
    and it exceeds 1 if there are too few datasets for any result to be significant.

    Examples
    --------
    >>> critical_difference(np.array([[1, 2]] * 10))  # Nine wins to one.
    0.8
    """
    datasets, methods = ranks.shape
    if methods == 2:
        decided = np.count_nonzero(ranks[:, 0] != ranks[:, 1])
        too_many = np.count_nonzero(2 * bdtr(np.arange(decided + 1), decided, 0.5) < ALPHA)
        return float((decided - 2 * (too_many - 1)) / datasets)
    from scipy.stats import studentized_range

    width = float(studentized_range.ppf(1 - ALPHA, methods, math.inf))
    return width * math.sqrt(methods * (methods + 1) / (12 * datasets))


def signed_rank_test(gains: np.ndarray) -> float:
    """Wilcoxon's two-sided p-value of "the gains are symmetric about 0"."""
    from scipy.stats import wilcoxon

    gains = gains[gains != 0]
    return float(wilcoxon(gains).pvalue) if len(gains) > 1 else 1.0


def holm(p_values: np.ndarray) -> np.ndarray:
    """The p-values with Holm's correction for their number.

    Examples
    --------
    >>> holm(np.array([0.04, 0.01, 0.03])).round(2).tolist()
    [0.06, 0.03, 0.06]
    """
    order, corrected = np.argsort(p_values, kind="stable"), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)

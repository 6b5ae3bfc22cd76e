"""Compare methods across datasets by their ranks, as in Demšar (2006)."""

import math

import numpy as np
from scipy.special import bdtr, chdtrc, ndtr

from ensemble_lab.inference.intervals import ALPHA


def friedman_test(ranks: np.ndarray) -> float:
    """The p-value of "all methods are equal", from ranks of shape (datasets, methods).

    Tied methods hold their mean rank. For two methods it is the exact sign test, since the
    chi-squared approximation would call four wins out of four significant.

    Examples
    --------
    >>> round(friedman_test(np.array([[1, 2]] * 4)), 6)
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


def critical_difference(methods: int, datasets: int) -> float:
    """The gap in mean rank beyond which Nemenyi's test tells two methods apart at 5%.

    Examples
    --------
    >>> round(critical_difference(2, datasets=1), 2)
    1.96
    """
    # The quantile of the range of normals, since importing scipy.stats takes half a second.
    z, step = np.linspace(-9, 9, 721, retstep=True)
    mass = np.exp(-np.square(z) / 2) / math.sqrt(2 * math.pi) * step
    low, high = 0.0, 16.0
    while high - low > 1e-10:
        width = (low + high) / 2
        within = methods * (mass * (ndtr(z) - ndtr(z - width)) ** (methods - 1)).sum()
        low, high = (width, high) if within < 1 - ALPHA else (low, width)
    return high * math.sqrt(methods * (methods + 1) / (12 * datasets))

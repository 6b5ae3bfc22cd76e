"""Ranks and rank correlations within each date of a panel.

Arrays have one entry per asset and date. `date` numbers the dates from 0.
"""

import numpy as np


class DateRanks:
    """Where each score stands on its date: how many are `below`, `equal` to and `above` it."""

    def __init__(self, score: np.ndarray, date: np.ndarray) -> None:
        self.score, self.date = score, date
        order = np.lexsort((score, date))
        opens_tie = np.ones(len(score), bool)
        opens_tie[1:] = (np.diff(score[order]) != 0) | (np.diff(date[order]) != 0)
        tie = np.empty(len(score), np.int64)
        tie[order] = np.cumsum(opens_tie) - 1
        sizes = np.bincount(date)
        self.assets = sizes[date]
        self.equal = np.bincount(tie)[tie]
        self.below = np.flatnonzero(opens_tie)[tie] - (np.cumsum(sizes) - sizes)[date]
        self.above = self.assets - self.below - self.equal


def rank_correlation(first: DateRanks, second: DateRanks, n_dates: int) -> np.ndarray:
    """Spearman's correlation on each date; NaN where either side has only ties."""
    x, y = first.below - first.above, second.below - second.above
    xy, xx, yy = (np.bincount(first.date, terms, n_dates) for terms in (x * y, x * x, y * y))
    return np.divide(xy, np.sqrt(xx * yy), out=np.full(n_dates, np.nan), where=xx * yy > 0)

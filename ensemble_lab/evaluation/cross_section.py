"""Ranks and rank correlations within each date of a panel.

Arrays have one entry per asset and date. `date` numbers the dates from 0.
"""

import numpy as np

from ensemble_lab.evaluation.metrics import Metric, Periods
from ensemble_lab.evaluation.performance import summarize


class DateRanks:
    """Where each score stands on its date: how many are `below`, `equal` to and `above` it."""

    def __init__(self, score: np.ndarray, date: np.ndarray) -> None:
        self.score, self.date = score, date
        # Several times faster than np.lexsort, since small integers get a radix sort.
        order = np.argsort(score)
        small = date.astype(np.min_scalar_type(date.max(initial=0)))
        order = order[np.argsort(small[order], kind="stable")]
        opens_tie = np.ones(len(score), bool)
        opens_tie[1:] = (np.diff(score[order]) != 0) | (np.diff(date[order]) != 0)
        tie = np.empty(len(score), np.int64)
        tie[order] = np.cumsum(opens_tie) - 1
        sizes = np.bincount(date)
        self.assets = sizes[date]
        self.equal = np.bincount(tie)[tie]
        self.below = np.flatnonzero(opens_tie)[tie] - (np.cumsum(sizes) - sizes)[date]
        self.above = self.assets - self.below - self.equal


class RankIC:
    """Spearman's correlation of any scores with these outcomes, date by date.

    Rows whose outcome is NaN are left out. A date on which either side has only ties gives NaN.
    """

    def __init__(self, outcome: np.ndarray, date: np.ndarray, n_dates: int) -> None:
        self._known = ~np.isnan(outcome)
        self._date, self._n_dates = date[self._known], n_dates
        self._outcome = self._centred_ranks(outcome)

    def __call__(self, score: np.ndarray) -> np.ndarray:
        x, y = self._centred_ranks(score), self._outcome
        xy, xx, yy = (
            np.bincount(self._date, each, self._n_dates) for each in (x * y, x * x, y * y)
        )
        return np.divide(xy, np.sqrt(xx * yy), out=np.full(len(xy), np.nan), where=xx * yy > 0)

    def _centred_ranks(self, values: np.ndarray) -> np.ndarray:
        ranks = DateRanks(values[self._known], self._date)
        return ranks.below - ranks.above


def summarize_ic(by_date: np.ndarray) -> dict[str, float]:
    """The mean rank IC, and its information ratio: that mean over the standard deviation."""
    figures = summarize(by_date[~np.isnan(by_date)], periods_per_year=None)
    return {"rank_ic": figures["mean_return"], "icir": figures["sharpe"]}


def ic_metrics(table: str) -> list[Metric]:
    """The records of what `summarize_ic` gives, for a study whose `table` has each date's IC."""
    by_date = Periods(table, "rank_ic", overlapping=True)
    return [
        Metric("rank_ic", True, label="rank IC", margin=0.005, periods=by_date),
        Metric(
            "icir", True, label="ICIR", margin=0.02, periods=by_date._replace(statistic="sharpe")
        ),
    ]

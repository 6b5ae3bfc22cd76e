"""The dates and assets that a backtest trades."""

from functools import cached_property

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Market
from ensemble_lab.evaluation.cross_section import DateRanks, rank_correlation
from ensemble_lab.evaluation.performance import infer_periods_per_year


class Universe:
    """The market's rows from one date to another, both included.

    Attributes
    ----------
    dates, next_dates
        The distinct times, and when the portfolio of each is next valued.
    date
        Each row's position in `dates`.
    edges
        Date i has the rows ``edges[i]:edges[i + 1]``.
    gain
        Each row's return to its asset's next price, however late that comes; NaN if none does.
    due
        The position of that price's date, or more than ``len(dates)`` if it is past the end.
    next_return
        The return to the next date; NaN where the asset has no price then.
    """

    def __init__(self, market: Market, first: np.generic, last: np.generic) -> None:
        rows = slice(market.time.searchsorted(first), market.time.searchsorted(last, "right"))
        self.X, self.time, self.entity = market.X.iloc[rows], market.time[rows], market.entity[rows]
        self.dates, self.date, self.sizes = np.unique(
            self.time, return_inverse=True, return_counts=True
        )
        self.edges = np.cumulative_sum(self.sizes, include_initial=True)
        calendar = np.unique(market.time)
        self.periods_per_year = infer_periods_per_year(calendar)
        calendar = calendar[calendar >= first]
        self.next_dates = calendar[1 : len(self.dates) + 1]
        self.gain = market.next_return[rows]
        due = calendar.searchsorted(market.next_time[rows])
        self.due = np.where(due > self.date, due, len(self.dates) + 1)
        self.next_return = np.where(self.due == self.date + 1, self.gain, np.nan)

    def find(self, time: np.ndarray, entity: np.ndarray | None) -> np.ndarray:
        """The row of each pair of time and asset, or -1. A single series needs no `entity`."""
        if entity is None:
            return pd.Index(self.time).get_indexer(time)
        rows = pd.MultiIndex.from_arrays([self.time, self.entity])
        return rows.get_indexer(pd.MultiIndex.from_arrays([time, entity]))

    def equal_weights(self) -> np.ndarray:
        """The weights of the benchmark, which holds every asset on offer."""
        return 1 / self.sizes[self.date]

    def rank_ic(self, ranks: DateRanks) -> np.ndarray:
        """Each date's rank correlation of scores with the next returns that are known."""
        known = ~np.isnan(self.next_return)
        if not known.all():
            ranks = DateRanks(ranks.score[known], self.date[known])
        return rank_correlation(ranks, self._return_ranks, len(self.dates))

    @cached_property
    def next_row(self) -> np.ndarray:
        """The same asset's next row, or -1."""
        rows = pd.Series(np.arange(len(self.date)))
        return rows.groupby(self.entity, sort=False).shift(-1, fill_value=-1).to_numpy()

    @cached_property
    def _return_ranks(self) -> DateRanks:
        known = ~np.isnan(self.next_return)
        return DateRanks(self.next_return[known], self.date[known])

"""The dates and assets that a backtest trades, and what holding them earns."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Market
from ensemble_lab.evaluation.performance import infer_periods_per_year
from ensemble_lab.studies.backtest.portfolios import Ranking, rank_correlation


class Ledger(NamedTuple):
    """A portfolio's returns after costs and its turnover, per date; and its assumed returns."""

    returns: np.ndarray
    turnover: np.ndarray
    assumed: int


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
    priced
        Whether each row's asset has a price on the next date.
    """

    def __init__(self, market: Market, first: np.generic, last: np.generic) -> None:
        rows = slice(market.time.searchsorted(first), market.time.searchsorted(last, "right"))
        self.X, self.time, self.entity = market.X.iloc[rows], market.time[rows], market.entity[rows]
        self.next_return = market.next_return[rows]
        self.priced = ~np.isnan(self.next_return)
        self.dates, self.date, self.sizes = np.unique(
            self.time, return_inverse=True, return_counts=True
        )
        self.edges = np.cumulative_sum(self.sizes, include_initial=True)
        self.next_dates = market.next_time[rows][self.edges[:-1]]
        self.periods_per_year = infer_periods_per_year(np.unique(market.time))

    def find(self, time: np.ndarray, entity: np.ndarray | None) -> np.ndarray:
        """The row of each pair of time and asset, or -1. A single series needs no `entity`."""
        if entity is None:
            return pd.Index(self.time).get_indexer(time)
        rows = pd.MultiIndex.from_arrays([self.time, self.entity])
        return rows.get_indexer(pd.MultiIndex.from_arrays([time, entity]))

    def equal_weights(self) -> np.ndarray:
        """The weights of the benchmark, which holds every asset on offer."""
        return 1 / self.sizes[self.date]

    def trade(self, weight: np.ndarray, cost: float, missing_return: float) -> Ledger:
        """Hold each date's weights until the next date.

        Turnover is the sum of purchases and sales as a share of wealth. It is measured from the
        weights to which the previous portfolio has drifted, starting from cash.
        """
        returns = np.where(self.priced, self.next_return, missing_return)
        gross = np.bincount(self.date, weight * returns)
        grown = (1 + gross)[self.date]
        drifted = np.divide(weight * (1 + returns), grown, np.zeros(len(weight)), where=grown > 0)
        stays = self._next_row >= 0
        trades = weight.copy()
        trades[self._next_row[stays]] -= drifted[stays]
        turnover = np.bincount(self.date, np.abs(trades))
        turnover[1:] += np.bincount(self.date, np.abs(drifted) * ~stays)[:-1]
        assumed = int(np.count_nonzero(weight[~self.priced]))
        return Ledger(gross - cost * turnover, turnover, assumed)

    def rank_ic(self, ranking: Ranking) -> np.ndarray:
        """Each date's rank correlation of scores with the next returns that are known."""
        if not self.priced.all():
            ranking = Ranking(ranking.score[self.priced], self.date[self.priced])
        return rank_correlation(ranking, self._return_ranking, len(self.dates))

    @cached_property
    def _return_ranking(self) -> Ranking:
        return Ranking(self.next_return[self.priced], self.date[self.priced])

    @cached_property
    def _next_row(self) -> np.ndarray:
        """The same asset's row on the next date, or -1."""
        asset, names = pd.factorize(self.entity)
        key = pd.Index(self.date * len(names) + asset)
        return key.get_indexer(key + len(names))

"""The dates and assets that a backtest trades."""

from functools import cached_property

import numpy as np
import pandas as pd

from ensemble_lab.compiled import kernel
from ensemble_lab.data.dataset import Dataset, Market
from ensemble_lab.data.io.names import name_key
from ensemble_lab.errors import InputError, suggest
from ensemble_lab.evaluation.performance import infer_periods_per_year
from ensemble_lab.spans.times import time_text


def market_of(data: Dataset) -> Market:
    """The dataset's market, which a backtest cannot do without."""
    if data.market is None:
        raise InputError(
            f"study=backtest needs returns to trade, but {data.no_market} For an example, try "
            "dataset=factor_panel."
        )
    return data.market


class Universe:
    """The market's rows on a run of its dates. Dates are counted from the first of them.

    Attributes
    ----------
    rows
        Where these rows are in the market.
    dates, next_dates
        The distinct times, and when the portfolio of each is next valued.
    date
        Each row's position in `dates`.
    edges
        Date i has the rows ``edges[i]:edges[i + 1]``.
    gain
        Each row's return to its asset's next price, however late that comes; NaN if none does.
    due
        The date of that price, which may lie past the last of `dates`.
    next_return
        The return to the next date; NaN where the asset has no price then.
    """

    def __init__(self, market: Market, first: np.generic, last: np.generic) -> None:
        rows = slice(market.time.searchsorted(first), market.time.searchsorted(last, "right"))
        self.market, self.rows = market, rows
        self.X, self.time, self.entity = market.X.iloc[rows], market.time[rows], market.entity[rows]
        calendar = pd.unique(market.time)
        self.periods_per_year = infer_periods_per_year(calendar)
        self._calendar = calendar[calendar >= first]
        self.date = self.date_of(self.time)
        self.sizes = np.bincount(self.date)
        self.edges = np.cumulative_sum(self.sizes, include_initial=True)
        self.dates = self._calendar[: len(self.sizes)]
        self.next_dates = self._calendar[1 : len(self.sizes) + 1]
        self.gain = market.next_return[rows]
        due = self.date_of(market.next_time[rows])
        self.due = np.where(due > self.date, due, len(self._calendar) + 1)
        self.next_return = np.where(self.due == self.date + 1, self.gain, np.nan)
        self._later = {0: self}

    def __len__(self) -> int:
        return len(self.date)

    def date_of(self, times: np.ndarray) -> np.ndarray:
        """The market's first date on or after each of these times."""
        return self._calendar.searchsorted(times)

    def after(self, n_dates: int) -> "Universe":
        """This universe without its first dates."""
        if n_dates not in self._later:
            self._later[n_dates] = Universe(self.market, self.dates[n_dates], self.dates[-1])
        return self._later[n_dates]

    def find(self, time: np.ndarray, entity: np.ndarray | None) -> np.ndarray:
        """The row of each pair of time and asset, or -1. A single series needs no `entity`."""
        if entity is None:
            return pd.Index(self.time).get_indexer(time)
        rows = pd.MultiIndex.from_arrays([self.time, self.entity])
        return rows.get_indexer(pd.MultiIndex.from_arrays([time, entity]))

    def column(self, key: str, name: str) -> pd.Series:
        """The source's column that the option `key` names, as it was before any ranking."""
        names = {name_key(known): known for known in self.market.columns}
        if name_key(name) not in names:
            raise InputError(f"{key}={name} is not a column. {suggest(name, names.values())}")
        return self.market.columns[names[name_key(name)]].iloc[self.rows]

    def place(self, row: int) -> str:
        """A row in words, for a message."""
        return f"{self.entity[row]} on {time_text(self.time[row])}"

    def held_until(self, amount: np.ndarray, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """Add each row's `amount` to its asset's rows from the date `first` to before `stop`."""
        return _held_until(self.next_row, self.date, amount, first, stop)

    @cached_property
    def next_row(self) -> np.ndarray:
        """The same asset's next row, or -1."""
        rows = pd.Series(np.arange(len(self)))
        return rows.groupby(self.entity, sort=False).shift(-1, fill_value=-1).to_numpy()

    @cached_property
    def label_end(self) -> np.ndarray:
        """The date on which each row's label ends; -1 where `dataset.label_end` is blank."""
        if self.market.label_end is None:
            return self.date + self.market.horizon
        end = self.market.label_end[self.rows]
        return np.where(pd.isna(end), -1, np.maximum(self.date_of(end), self.date + 1))

    @cached_property
    def label_return(self) -> np.ndarray:
        """The return from each row to its label's end; NaN where the asset has no price then."""
        if (self.label_end == self.date + 1).all():
            return self.next_return
        rest = Universe(self.market, self.time[0], self.market.time[-1])
        return _compounded(rest.next_row, rest.date, rest.due, rest.gain, self.label_end)


@kernel(allocates=True)
def _held_until(
    next_row: np.ndarray, date: np.ndarray, amount: np.ndarray, first: np.ndarray, stop: np.ndarray
) -> np.ndarray:
    total = np.zeros(len(amount))
    for opened in range(len(amount)):
        row = opened if amount[opened] else -1
        while row >= 0 and date[row] < stop[opened]:
            if date[row] >= first[opened]:
                total[row] += amount[opened]
            row = next_row[row]
    return total


@kernel(allocates=True)
def _compounded(
    next_row: np.ndarray, date: np.ndarray, due: np.ndarray, gain: np.ndarray, end: np.ndarray
) -> np.ndarray:
    returns = np.full(len(end), np.nan)
    for start in range(len(end)):
        row, total = start, gain[start]
        while due[row] < end[start] and next_row[row] >= 0 and date[next_row[row]] == due[row]:
            row = next_row[row]
            total += (1 + total) * gain[row]
        if due[row] == end[start]:
            returns[start] = total
    return returns

"""Trade towards the wanted weights date by date, and book what the positions earn.

A position whose asset has no price cannot be sold. It is carried at its last price, the other
assets share what capital is left, and the whole move is booked when the price comes back.

Nobody knows at the time whether a price will come back, so a delisted asset is carried too. After
a fixed wait its capital is reinvested. If the price returns even later, the move is still booked.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ensemble_lab.compiled import kernel
from ensemble_lab.errors import require_number
from ensemble_lab.studies.backtest.universe import Universe

_WAIT = np.timedelta64(100, "D")
_WAIT_IN_DATES = 10  # Where times are plain numbers.


@dataclass(frozen=True, eq=False)
class Ledger:
    """What a portfolio held and earned.

    Attributes
    ----------
    gross, returns, turnover
        Per date: the return before and after costs, and purchases plus sales as a share of wealth.
    weight, sold
        Per row: the position taken, and the date on which it is next traded or given up.
    book
        Per date: the wealth by which weights are measured. It knows no assumed return or cost.
    """

    universe: Universe
    gross: np.ndarray
    returns: np.ndarray
    turnover: np.ndarray
    weight: np.ndarray
    sold: np.ndarray
    book: np.ndarray

    @property
    def assumed(self) -> int:
        """How many positions earned an assumed return."""
        return int(np.count_nonzero(self.weight[np.isnan(self.universe.gain)]))

    @cached_property
    def positions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For every position on every date, carried ones included: the date, row and weight."""
        universe, held = self.universe, np.flatnonzero(self.weight)
        length = np.minimum(self.sold[held], len(universe.dates)) - universe.date[held]
        rows = held.repeat(length)
        bought = universe.date[rows]
        date = bought + np.arange(len(rows)) - (np.cumsum(length) - length).repeat(length)
        weight = self.weight[rows] * (self.book[bought] / self.book[date])
        order = np.argsort(date, kind="stable")
        return date[order], rows[order], weight[order]

    @property
    def exposure(self) -> np.ndarray:
        """Each date's long positions less its short ones."""
        date, _, weight = self.positions
        return np.bincount(date, weight, len(self.returns))

    def holdings(self) -> pd.DataFrame:
        """The positions as a table."""
        (date, rows, weight), universe = self.positions, self.universe
        columns = {"date": universe.dates[date], "entity": universe.entity[rows], "weight": weight}
        return pd.DataFrame(columns)


@dataclass(frozen=True)
class Trading:
    """The terms on which every portfolio of a backtest trades.

    Parameters
    ----------
    cost
        Charged per unit of turnover.
    missing_return
        Booked after an asset's last price. Only hindsight knows the last, so it moves no weight.
    carry
        For how many dates a position without a price keeps its capital; None for 100 days.
    """

    cost: float = 0.0
    missing_return: float = 0.0
    carry: int | None = None

    def __post_init__(self) -> None:
        require_number("study.cost", self.cost, 0, 1)
        require_number("study.missing_return", self.missing_return, -1)
        if self.carry is not None:
            require_number("study.carry", self.carry, 0, 10**9, whole=True)

    def run(self, universe: Universe, wanted: np.ndarray) -> Ledger:
        """Start from cash, and trade to each row's `wanted` weight as far as capital allows."""
        n_dates, unknown = len(universe.dates), np.isnan(universe.gain)
        sold = np.minimum(universe.due, self._given_up(universe.dates)[universe.date])
        gain = np.where(unknown, 0, universe.gain)
        weight, gross, turnover, book = _trade(
            universe.edges, universe.next_row, universe.due, sold, gain, wanted
        )
        gross += self.missing_return * np.bincount(universe.date[unknown], weight[unknown], n_dates)
        return Ledger(universe, gross, gross - self.cost * turnover, turnover, weight, sold, book)

    def _given_up(self, dates: np.ndarray) -> np.ndarray:
        """For a position taken on each date: the date on which waiting for its price ends."""
        following = np.arange(len(dates)) + 1
        if self.carry is None and dates.dtype.kind == "M":
            return np.maximum(dates.searchsorted(dates + _WAIT, "right"), following + 1)
        return following + (_WAIT_IN_DATES if self.carry is None else self.carry)


@kernel(allocates=True)
def _trade(
    edges: np.ndarray,
    next_row: np.ndarray,
    due: np.ndarray,
    sold: np.ndarray,
    gain: np.ndarray,
    wanted: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each row's weight, and each date's gross return, turnover and wealth."""
    n_dates = len(edges) - 1
    weight = np.zeros(len(wanted))
    gross, turnover, book = np.zeros(n_dates), np.zeros(n_dates), np.ones(n_dates + 1)
    # These four are amounts of money that earlier positions leave to later rows and dates.
    inherited = np.zeros(len(wanted))
    late_profit, sales = np.zeros(n_dates), np.zeros(n_dates)
    carried = np.zeros((n_dates, 2))  # Long, then short.

    for date in range(n_dates):
        wealth = book[date]
        longs = shorts = 0.0
        for row in range(edges[date], edges[date + 1]):
            longs += max(wanted[row], 0.0)
            shorts += max(-wanted[row], 0.0)
        long_scale = _affordable(longs, carried[date, 0] / wealth)
        short_scale = _affordable(shorts, carried[date, 1] / wealth)

        for row in range(edges[date], edges[date + 1]):
            weight[row] = wanted[row] * (long_scale if wanted[row] > 0 else short_scale)
            turnover[date] += abs(weight[row] - inherited[row] / wealth)
            stake = weight[row] * wealth
            if due[row] == date + 1:
                gross[date] += weight[row] * gain[row]
            elif due[row] <= n_dates:
                late_profit[due[row] - 1] += stake * gain[row]
            for waiting in range(date + 1, min(sold[row], n_dates)):
                carried[waiting, 0 if stake > 0 else 1] += abs(stake)
            if sold[row] < n_dates:
                value = stake * (1 + gain[row]) if sold[row] == due[row] else stake
                if edges[sold[row]] <= next_row[row] < edges[sold[row] + 1]:
                    inherited[next_row[row]] = value
                else:
                    sales[sold[row]] += abs(value)

        gross[date] += late_profit[date] / wealth
        turnover[date] += sales[date] / wealth
        # After ruin the returns go on as those of a fresh account of the same size.
        book[date + 1] = wealth * (1 + gross[date]) if gross[date] > -1 else wealth
    return weight, gross, turnover, book


@kernel(inline=True)
def _affordable(wanted: float, carried: float) -> float:
    """The share of one side's wanted weights that fits beside its carried positions."""
    room = max(1 - carried, 0.0)
    return room / wanted if carried > 0 and wanted > room else 1.0

"""Rows placed by date and asset: the calendar, shifts in time, and ranks within a date."""

from functools import cached_property

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Market

_DAY = np.timedelta64(1, "D")
_LONGEST_CLOSURE = 14 * _DAY  # Exchanges have shut for up to twelve days.


class Panel:
    """The calendar of a table whose rows are sorted by time, then entity.

    Attributes
    ----------
    dates
        The distinct times.
    date
        Each row's position in `dates`.
    step
        The usual distance between two dates.
    lacking
        The dates after which at least one period is missing for every asset.
    """

    def __init__(self, time: np.ndarray, asset: np.ndarray) -> None:
        self.time, self.asset = time, asset.astype(np.int64)
        is_first = np.append(True, time[1:] != time[:-1])
        self.dates, self.date = time[is_first], np.cumsum(is_first) - 1
        gaps = np.diff(self.dates)
        # A single date has no step, so any will do.
        self.step = np.sort(gaps)[(len(gaps) - 1) // 2] if len(gaps) else np.ones(1, gaps.dtype)[0]
        periods = np.maximum(np.floor(gaps / self.step + 0.5), 1).astype(np.int64)
        if self.is_daily:
            periods[gaps <= _LONGEST_CLOSURE] = 1  # Nights, weekends and holidays lack nothing.
        self.lacking = self.dates[:-1][periods > 1]
        self._period = np.concatenate([[0], np.cumsum(periods)])

    @property
    def is_daily(self) -> bool:
        """Whether the dates are closer together than weeks."""
        return self.dates.dtype.kind == "M" and bool(self.step < 5 * _DAY)

    @property
    def usual_step(self) -> float:
        """`step` as a number: of days, or of periods where the time is a count."""
        return float(self.step / _DAY if self.dates.dtype.kind == "M" else self.step)

    @property
    def has_one_row_each(self) -> bool:
        """Whether no asset has two rows on one date."""
        return bool(((np.diff(self.date) > 0) | (np.diff(self.asset) > 0)).all())

    def rows_after(self, rows: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The same asset's row each of `steps` dates later, or -1. Shape (steps, rows)."""
        return self._rows_on(self.date[rows] + steps[:, None], self.asset[rows])

    def shifted(self, values: np.ndarray, periods: int) -> np.ndarray:
        """Each asset's value exactly `periods` later (or earlier); NaN where it has no such row."""
        return self._values_on(values, self._date_after(periods))

    def return_end(self, periods: int) -> np.ndarray:
        """The date `periods` after each row's; arbitrary where `shifted` gives NaN."""
        return self.dates[self._date_after(periods)]

    def label_end(self, horizon: int) -> np.ndarray:
        """The date `horizon` dates after each row's, going on by the usual step past the last."""
        wanted = self.date + horizon
        known = np.minimum(wanted, len(self.dates) - 1)
        return self.dates[known] + (wanted - known) * self.step

    @cached_property
    def next_row(self) -> np.ndarray:
        """The same asset's next row, however many dates later that is; -1 after its last."""
        rows = pd.Series(np.arange(len(self.asset)))
        return rows.groupby(self.asset).shift(-1, fill_value=-1).to_numpy()

    def next_return(self, price: np.ndarray) -> np.ndarray:
        """Each asset's return to its next row; NaN after its last."""
        return np.where(self.next_row < 0, np.nan, price[self.next_row] / price - 1)

    def skips_periods(self) -> np.ndarray:
        """Whether a row's asset is absent for a period before its next row, holidays aside."""
        period = self._period[self.date]
        if self.is_daily:
            return self.time[self.next_row] - self.time > _LONGEST_CLOSURE
        return period[self.next_row] - period > 1

    def ranked(self, X: pd.DataFrame) -> pd.DataFrame:
        """Numeric features as the share of that date's values at or below them (R's ecdf)."""
        ranks = X.select_dtypes(float).groupby(self.date).rank(method="max", pct=True)
        return pd.concat([ranks, X.select_dtypes(exclude=float)], axis=1)[X.columns]

    def market(self, X: pd.DataFrame, entity: np.ndarray, next_return: np.ndarray) -> Market:
        """What a backtest trades, given each row's return to its asset's next row."""
        next_time = np.where(self.next_row < 0, self.time, self.time[self.next_row])
        return Market(X.reset_index(drop=True), self.time, entity, next_return, next_time)

    def market_of_target(
        self, X: pd.DataFrame, entity: np.ndarray, target: np.ndarray, caveat: str
    ) -> Market:
        """The same, where a ready-made target is taken as the return to the next date."""
        next_time = self.dates[np.minimum(self.date + 1, len(self.dates) - 1)]
        returns = np.where(next_time > self.time, target, np.nan)
        return Market(X.reset_index(drop=True), self.time, entity, returns, next_time, (caveat,))

    def _date_after(self, periods: int) -> np.ndarray:
        """The position of the date `periods` after each row's; -1 where there is none."""
        return pd.Index(self._period).get_indexer(self._period + periods)[self.date]

    def _values_on(self, values: np.ndarray, date: np.ndarray) -> np.ndarray:
        row = self._rows_on(date, self.asset)
        return np.where(row < 0, np.nan, values[row])

    def _rows_on(self, date: np.ndarray, asset: np.ndarray) -> np.ndarray:
        width = self.asset.max() + 1
        keys, wanted = self.date * width + self.asset, date * width + asset
        row = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return np.where(keys[row] == wanted, row, -1)

"""Each asset's returns, from a column of prices or of returns, and the features made of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ensemble_lab.data.panel import Panel


@dataclass(frozen=True, eq=False)
class Returns:
    """The returns of a panel's assets. Each array has one value for each row of the panel.

    Attributes
    ----------
    to_next_row
        The return to the same asset's next row, however late that comes; NaN where it is unknown.
    level
        The price, or returns compounded into one.
    breaks
        Whether `level` cannot be compared between this row and its asset's next.
    """

    panel: Panel
    to_next_row: np.ndarray
    level: np.ndarray
    breaks: np.ndarray

    @classmethod
    def of_prices(cls, panel: Panel, price: np.ndarray) -> Self:
        """The returns of positive prices."""
        return cls(panel, panel.next_return(price), price, np.zeros(len(price), bool))

    @classmethod
    def of_returns(cls, panel: Panel, since_previous: np.ndarray) -> Self:
        """From each row's return since the previous date."""
        to_next_row = np.where(panel.next_row < 0, np.nan, since_previous[panel.next_row])
        # Nothing tells what an asset earned in a period for which it has no row.
        breaks = np.isnan(to_next_row) | panel.skips_periods()
        growth = pd.Series(np.where(since_previous > -1, 1 + since_previous, 1))
        level = growth.groupby(panel.asset).cumprod().to_numpy()
        return cls(panel, to_next_row, np.where(since_previous == -1, 0, level), breaks)

    def without(self, rows: np.ndarray) -> Self:
        """The same, with the return from each of these rows to the next taken as unknown."""
        unknown = np.isin(np.arange(len(self.level)), rows)
        to_next_row = np.where(unknown, np.nan, self.to_next_row)
        return replace(self, to_next_row=to_next_row, breaks=self.breaks | unknown)

    def forward(self, periods: int) -> np.ndarray:
        """The return over exactly the next `periods`; NaN where the asset has no row then."""
        later = self.panel.shifted(self.level, periods)
        if periods == 1:  # A return that the user gave keeps its exact value.
            return np.where(np.isnan(later), np.nan, self.to_next_row)
        returns = later / np.where(self.level > 0, self.level, np.nan) - 1
        if not self.breaks.any():
            return returns
        unbroken = self.panel.shifted(self._breaks_before, periods) == self._breaks_before
        return np.where(unbroken, returns, np.nan)

    def lagged(self, lags: tuple[int, ...]) -> dict[str, np.ndarray]:
        """Trailing returns over each lag, and the volatility of one-period returns."""
        trailing = {lag: self.panel.shifted(self.forward(lag), -lag) for lag in {1, *lags}}
        window = volatility_window(lags)
        by_asset = pd.Series(trailing[1]).groupby(self.panel.asset)
        volatility = by_asset.rolling(window, min_periods=max(window // 2, 2)).std()
        return {
            **{f"return_{lag}": trailing[lag] for lag in lags},
            f"volatility_{window}": volatility.droplevel(0).sort_index().to_numpy(),
        }

    @cached_property
    def _breaks_before(self) -> np.ndarray:
        return pd.Series(self.breaks).groupby(self.panel.asset).cumsum().to_numpy() - self.breaks


def volatility_window(lags: tuple[int, ...]) -> int:
    """How many one-period returns the volatility spans."""
    return max(*lags, 2)

"""Backtests' returns, as observations for intervals and as trials for the deflated Sharpe ratio."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.evaluation.performance import deflated_sharpe
from ensemble_lab.inference import influence
from ensemble_lab.runs import Run

_SUMMARIES = {
    "mean_return": "mean",
    "annual_return": "mean",
    "volatility": "volatility",
    "annual_volatility": "volatility",
    "sharpe": "sharpe",
    "annual_sharpe": "sharpe",
}
# Each metric's statistic, and the column of the returns table that it is taken of.
STATISTICS = {
    **{name: (statistic, "return") for name, statistic in _SUMMARIES.items()},
    **{f"benchmark_{name}": (statistic, "benchmark") for name, statistic in _SUMMARIES.items()},
    "excess_return": ("mean", "excess"),
    "rank_ic": ("mean", "rank_ic"),
}
_DEFLATED = {"deflated_sharpe": "return", "deflated_excess_sharpe": "excess"}


class Backtests:
    """A run's `returns` table by cell. ``cell in backtests`` says whether a cell is in it."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def __contains__(self, cell: str) -> bool:
        return cell in self._rows

    def influence(self, cell: str, metric: str, value: float) -> tuple[np.ndarray, np.ndarray]:
        """The positions of a cell's dates, and their influence on the `value` of its `metric`."""
        statistic, column = STATISTICS[metric]
        series = self._series(cell, column)
        return series.index.to_numpy(), influence.of_periods(statistic, series.to_numpy(), value)

    def deflated(self, winners: Iterable[str], trials: Sequence[str]) -> dict[str, float]:
        """The mean deflated Sharpe ratios of the cells `winners`, which are among the `trials`."""
        chosen = [trials.index(cell) for cell in winners]
        ratios = {}
        for name, column in _DEFLATED.items():
            returns = pd.concat([self._series(cell, column) for cell in trials], axis="columns")
            ratios[name] = deflated_sharpe(returns.to_numpy(), chosen)
        return ratios

    def _series(self, cell: str, column: str) -> pd.Series:
        rows = self._rows[cell]
        values = self._run.tables["returns"][column].to_numpy()[rows]
        return pd.Series(values, self._dates[rows]).dropna()

    @cached_property
    def _rows(self) -> dict[Any, np.ndarray]:
        if "returns" not in self._run.manifest["tables"]:
            return {}
        table = self._run.tables["returns"]
        # A user's study may have a table of this name with other columns.
        return table.groupby("cell").indices if {"date", *_DEFLATED.values()} <= set(table) else {}

    @cached_property
    def _dates(self) -> np.ndarray:
        """Positions among the dates of each cell's own dataset."""
        table, cells = self._run.tables["returns"], self._run.cells.set_index("cell")
        keys = [key for key in self._run.keys if key.partition(".")[0] == "dataset"]
        dataset = table["cell"].map(cells.groupby(keys, dropna=False).ngroup())
        return table["date"].groupby(dataset).rank(method="dense").to_numpy(dtype=np.int64)

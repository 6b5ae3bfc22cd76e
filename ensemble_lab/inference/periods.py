"""A study's tables of periods, such as a backtest's returns, as series by cell."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.evaluation import influence
from ensemble_lab.evaluation.metrics import Periods
from ensemble_lab.runs import Run


class PeriodTables:
    """Reads the columns that `Periods` records name."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._rows = cache(self._find_rows)
        self._dates = cache(self._number_dates)

    def has(self, cell: str, periods: Periods) -> bool:
        """Whether the run holds this column for `cell`."""
        return cell in self._rows(periods.table, periods.column)

    def has_folds(self, cell: str, periods: Periods) -> bool:
        """Whether it holds the column, and the `fold` of each of its rows."""
        return self.has(cell, periods) and self.has(cell, periods._replace(column="fold"))

    def of_cell(self, cell: str, periods: Periods) -> pd.DataFrame:
        """The `value` and `fold` of each of a cell's dates that has a value, by its position.

        Rows that share a date, as the paths of a combinatorial backtest do, are averaged.
        """
        table, rows = self._run.tables[periods.table], self._rows(*periods[:2])[cell]
        values = table[periods.column].to_numpy(dtype=np.float64)
        rows = rows[~np.isnan(values[rows])]
        dates, first, date = np.unique(
            self._dates(periods.table)[rows], return_index=True, return_inverse=True
        )
        fold = table["fold"].to_numpy()[rows[first]].astype(np.int64) if "fold" in table else 0
        means = np.bincount(date, values[rows]) / np.bincount(date)
        return pd.DataFrame({"value": means, "fold": fold}, dates)

    def series(self, cell: str, periods: Periods) -> pd.Series:
        """A cell's values by the position of their date."""
        return self.of_cell(cell, periods)["value"]

    def pooled(self, cell: str, periods: Periods, by_fold: dict[int, float]) -> float:
        """The statistic of all the folds' dates together, on the scale of the folds' own values."""
        table = self.of_cell(cell, periods)
        pairs = np.array(
            [
                (by_fold.get(fold, np.nan), influence.statistic(periods.statistic, rows.to_numpy()))
                for fold, rows in table.groupby("fold")["value"]
            ]
        ).reshape(-1, 2)
        reported, plain = np.abs(pairs[np.isfinite(pairs).all(axis=1)]).sum(axis=0)
        whole = influence.statistic(periods.statistic, table["value"].to_numpy())
        return whole * (reported / plain if plain else 1)

    def _find_rows(self, name: str, column: str) -> dict[Any, np.ndarray]:
        if name not in self._run.manifest["tables"]:
            return {}
        table = self._run.tables[name]
        return table.groupby("cell").indices if {"date", column} <= set(table) else {}

    def _number_dates(self, name: str) -> np.ndarray:
        """Each row's position among the dates of its cell's dataset."""
        table, cells = self._run.tables[name], self._run.cells.set_index("cell")
        keys = [key for key in self._run.keys if key.partition(".")[0] == "dataset"]
        dataset = table["cell"].map(cells.groupby(keys, dropna=False).ngroup()).fillna(-1)
        return table["date"].groupby(dataset).rank(method="dense").to_numpy(dtype=np.int64)

"""A study's tables of periods, such as a backtest's returns, as series by cell."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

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

    def series(self, cell: str, periods: Periods) -> pd.Series:
        """A cell's values by the position of their date, without the missing ones.

        Rows that share a date, as combinatorial paths do, are averaged.
        """
        rows = self._rows(periods.table, periods.column)[cell]
        values = self._run.tables[periods.table][periods.column].to_numpy()[rows]
        series = pd.Series(values, self._dates(periods.table)[rows]).dropna()
        return series if series.index.is_unique else series.groupby(level=0).mean()

    def matrix(self, cells: Sequence[str], periods: Periods) -> np.ndarray:
        """Shape (dates, cells), with NaN where a cell has no value."""
        return pd.concat([self.series(cell, periods) for cell in cells], axis="columns").to_numpy()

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

"""Tables and figures as the page's template takes them, with their downloads inside."""

from __future__ import annotations

from base64 import b64encode
from dataclasses import dataclass

import pandas as pd

from ensemble_lab.report.figures.choosing import Drawn
from ensemble_lab.report.figures.style import COLUMN
from ensemble_lab.report.tables.frames import csv_bytes
from ensemble_lab.report.tables.latex import latex_file, latex_table
from ensemble_lab.report.tables.table import Table

MOST_ROWS, ROWS_OF_A_LONGER = 2000, 20  # Browsers crawl on much longer tables.
# Pixels an inch. A wide figure scrolls on a phone, so that its smallest text keeps 11 pixels.
_USUAL_SCALE, _LEAST_SCALE = 140, 125


@dataclass(frozen=True, eq=False)
class TableView:
    """The rows that the page shows of a table with `total` rows, and the `data` of its CSV file."""

    table: Table
    label: str
    data: pd.DataFrame
    total: int

    @classmethod
    def of(cls, table: Table, label: str) -> TableView:
        """The view of a table that is held whole."""
        shown = table if len(table.rows) <= MOST_ROWS else table.only(range(MOST_ROWS))
        return cls(shown, label, table.frame(), len(table.rows))

    @property
    def is_whole(self) -> bool:
        """Whether it can be sorted and filtered. Part of a table would show false extremes."""
        return len(self.table.rows) == self.total

    @property
    def leading(self) -> set[int]:
        """The rows that are the best or tied with it."""
        marked = (i for i, row in enumerate(self.table.rows) if any(cell.mark for cell in row))
        return set(marked if self.table.leading is None else self.table.leading)

    @property
    def ranks(self) -> dict[int, int]:
        """Each row's place when the best come first."""
        return {row: rank for rank, row in enumerate(self.table.priority)}

    @property
    def csv(self) -> str:
        """The address of its CSV file."""
        return _address("text/csv", csv_bytes(self.data))

    @property
    def latex(self) -> str:
        """The address of its LaTeX file."""
        return _address("text/plain", latex_file([latex_table(self.table, self.label)]))


class FigureView:
    """A figure's size on the page, and the addresses of its files."""

    def __init__(self, drawn: Drawn) -> None:
        self.section, self.chart = drawn.section, drawn.chart
        inches = drawn.chart.figure.get_figwidth()
        self.width = round(inches * _USUAL_SCALE)
        self.least_width = round(inches * _LEAST_SCALE) if inches > COLUMN else 0
        self.svg = _address("image/svg+xml", drawn.files["svg"])
        self.pdf = _address("application/pdf", drawn.files["pdf"])
        self.csv = _address("text/csv", drawn.files["csv"])


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"

"""A table of text, which every format renders in its own way."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd
from rich.cells import cell_len

WIDTH = 80
BEST, TIED = "◆", "†"  # No star, which readers of journals take for significance.


@dataclass(frozen=True)
class Text:
    """A table cell or a heading.

    Attributes
    ----------
    order
        The number by which a cell sorts on the page. In a heading, -1 if low numbers are best.
    prose
        Replaces `text` in print and on the page.
    setting
        In a heading: the parameters of its column as pairs of words, by which the page filters.
    """

    text: str = ""
    mark: str = ""
    detail: str = ""
    order: float = math.nan
    prose: str = ""
    setting: tuple[tuple[str, str], ...] = ()

    @property
    def printed(self) -> str:
        """The text for print and for the page."""
        return self.prose or self.text

    def __str__(self) -> str:
        return f"{self.text}{self.mark} {self.detail}".rstrip()


@dataclass(frozen=True)
class Table:
    """Rows under a header. The first `labels` columns name a row, and the rest hold numbers.

    Attributes
    ----------
    priority
        The rows from the best down, if that is not their order. A shortened table keeps the first.
    aside
        Whether it is only in the files, and not in the terminal.
    name
        A word that names its files and tells it from the report's other tables.
    leading
        The rows that are the best or tied with it; by default, those with a mark.
    data
        Gives the content of its CSV file, if that holds more than the cells do.
    """

    title: str
    header: list[Text]
    rows: list[list[Text]]
    labels: int
    notes: list[str] = field(default_factory=list)
    priority: list[int] = field(default_factory=list)
    aside: bool = False
    name: str = "table"
    leading: list[int] | None = None
    data: Callable[[], pd.DataFrame] | None = None

    @property
    def number_columns(self) -> range:
        """The positions of the columns that follow the labels."""
        return range(self.labels, len(self.header))

    def frame(self) -> pd.DataFrame:
        """The table for a CSV file, with its numbers in full precision."""
        if self.data:
            return self.data()
        columns: list[tuple[str, list]] = []
        for i, head in enumerate(self.header):
            cells = [row[i] for row in self.rows]
            values = [c.text if i < self.labels or math.isnan(c.order) else c.order for c in cells]
            columns.append((head.text, values))
            if any(cell.detail for cell in cells):
                columns.append((f"{head.text} (detail)", [cell.detail for cell in cells]))
        frame = pd.DataFrame(dict(enumerate(values for _, values in columns)))
        return frame.set_axis([name for name, _ in columns], axis="columns")

    def widths(self) -> list[int]:
        """The characters that each column needs, if its header may break between words."""
        least = [max(map(cell_len, head.text.split()), default=0) for head in self.header]
        return [
            max([n, *(cell_len(str(row[i])) for row in self.rows)]) for i, n in enumerate(least)
        ]

    def bare(self) -> list[bool]:
        """Whether each column holds numbers without intervals, which line up on the right."""
        return [
            i >= self.labels and not any(row[i].detail for row in self.rows)
            for i in range(len(self.header))
        ]

    def only(self, rows: Sequence[int]) -> Table:
        """The table with these of its rows."""
        return replace(self, rows=[self.rows[i] for i in rows])

    def blocks(self, widths: Sequence[float], room: float) -> list[Table]:
        """The table cut into parts whose numbers fit in `room`, each with the rows' labels."""
        parts: list[list[int]] = [[]]
        for column in self.number_columns:
            if parts[-1] and sum(widths[i] for i in [*parts[-1], column]) > room:
                parts.append([])
            parts[-1].append(column)
        return [self._with_numbers(part) for part in parts]

    def _with_numbers(self, columns: list[int]) -> Table:
        kept = [*range(self.labels), *columns]
        filled = [row for row in self.rows if not columns or any(row[i].text for i in columns)]
        rows = [[row[i] for i in kept] for row in filled]
        return replace(self, header=[self.header[i] for i in kept], rows=rows)

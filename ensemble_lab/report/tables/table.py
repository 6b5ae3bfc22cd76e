"""A table of text, which every format renders in its own way."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rich.cells import cell_len

WIDTH = 80
BEST, TIED = "*", "†"


@dataclass(frozen=True)
class Text:
    """A table cell. `prose` replaces `text` in print, and `order` sorts it on the page."""

    text: str = ""
    mark: str = ""
    detail: str = ""
    order: float = math.nan
    prose: str = ""

    def __str__(self) -> str:
        return f"{self.text}{self.mark} {self.detail}".rstrip()


@dataclass(frozen=True)
class Table:
    """Rows under a header. The first `labels` columns name a row, and the rest hold numbers.

    `priority` lists the rows that a shortened table keeps first, if not simply the top ones.
    A table that is an `aside` is in the files, but not in the terminal. `name` is a word that
    tells it from the report's other tables.
    """

    title: str
    header: list[Text]
    rows: list[list[Text]]
    labels: int
    notes: list[str] = field(default_factory=list)
    priority: list[int] = field(default_factory=list)
    aside: bool = False
    name: str = ""

    @property
    def number_columns(self) -> range:
        """The positions of the columns that follow the labels."""
        return range(self.labels, len(self.header))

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

"""Tables and sentences as plain text of at most 80 columns."""

import io
import re
import textwrap

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text as RichText

from ensemble_lab.report.tables.table import WIDTH, Table, Text
from ensemble_lab.report.words import printable

_MOST_ROWS, _KEPT_ROWS = 30, 15
_MOST_BLOCKS = 3
_GAP, _WRAPPED_LABEL = 2, 18  # Characters.
_RULE_UNDER_HEADER = box.Box("    \n    \n -  \n    \n    \n    \n    \n    \n", ascii=True)


def paragraph(text: str) -> str:
    """`text` wrapped to the terminal."""
    return textwrap.fill(printable(text), WIDTH, break_on_hyphens=False)


def render(table: Table) -> str:
    """The table, with its best rows if it is long, and in several blocks if it is wide."""
    notes = list(table.notes)
    if len(table.rows) > _MOST_ROWS:
        which = "best" if table.priority else "first"
        notes.append(f"The {which} {_KEPT_ROWS} of {len(table.rows):,} rows; summary.md has all.")
        table = table.only(sorted((table.priority or range(_KEPT_ROWS))[:_KEPT_ROWS]))
    blocks = _blocks(table, fold=False)
    if len(blocks) > 1:
        blocks = min(blocks, _blocks(table, fold=True), key=len)
    if len(blocks) > _MOST_BLOCKS:
        notes.append("summary.md has further columns.")
    body = "\n\n".join(_printed(*block) for block in blocks[:_MOST_BLOCKS])
    return "\n".join(filter(None, [paragraph(table.title), body, paragraph(" ".join(notes))]))


def _blocks(table: Table, fold: bool) -> list[tuple[Table, bool]]:
    """The parts of the table that fit. Long labels wrap, so that they leave the numbers room."""
    widths = [size + _GAP for size in _widths(table, _columns(table, fold))]
    labels = sum(min(size, _WRAPPED_LABEL) for size in widths[: table.labels])
    labels = min(labels, WIDTH - max(widths[table.labels :], default=0))
    return [(block, fold) for block in table.blocks(widths, WIDTH + _GAP - labels)]


def _columns(table: Table, fold: bool) -> list[list[str]]:
    labels = [[printable(row[i].text) for row in table.rows] for i in range(table.labels)]
    return labels + [_aligned([row[i] for row in table.rows], fold) for i in table.number_columns]


def _widths(table: Table, columns: list[list[str]]) -> list[int]:
    """The characters that each column needs, if its heading breaks between words."""
    return [
        max(map(cell_len, [*head.text.split(), *"\n".join(column).split("\n")]))
        for head, column in zip(table.header, columns, strict=True)
    ]


def _printed(table: Table, fold: bool) -> str:
    columns = _columns(table, fold)
    least = _widths(table, columns)
    whole = [max(n, cell_len(head.text)) for n, head in zip(least, table.header, strict=True)]
    widths = whole if sum(whole) + _GAP * len(whole) <= WIDTH + _GAP else least
    shown = RichTable(box=_RULE_UNDER_HEADER, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    for i, (head, width) in enumerate(zip(table.header, widths, strict=True)):
        heading = RichText(printable(head.text))
        if i < table.labels:
            shown.add_column(heading, overflow="fold", max_width=width)
        else:
            shown.add_column(heading, overflow="fold", width=width)
    for row in zip(*columns, strict=True):
        shown.add_row(*map(RichText, row))
    output = io.StringIO()
    Console(file=output, width=WIDTH, color_system=None, force_jupyter=False).print(shown)
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())


def _aligned(cells: list[Text], fold: bool) -> list[str]:
    """The cells' texts, with the decimal points in one place and the intervals in another.

    With `fold`, what follows an interval goes on a second line.
    """
    numbers = (re.fullmatch(r"([+-]?[\d,]+)(\.\S+)?(%| bp)?", cell.text) for cell in cells)
    wholes = [len(number[1]) if number else 0 for number in numbers]
    texts = [
        " " * (max(wholes) - whole if whole else 0) + printable(cell.text) + cell.mark
        for cell, whole in zip(cells, wholes, strict=True)
    ]
    width = max((len(t) for t, cell in zip(texts, cells, strict=True) if cell.detail), default=0)
    details = [re.sub(r"(?<!,) ", "\n", c.detail, count=1) if fold else c.detail for c in cells]
    return [f"{t:{width or ''}} {own}".rstrip() for t, own in zip(texts, details, strict=True)]

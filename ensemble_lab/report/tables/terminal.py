"""Tables and sentences as plain text of at most 80 columns."""

import io
import textwrap

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text as RichText

from ensemble_lab.report.tables.table import WIDTH, Table, Text
from ensemble_lab.report.words import printable

_MOST_ROWS, _KEPT_ROWS = 30, 15
_MOST_BLOCKS = 3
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
    widths = [size + 2 for size in table.widths()]
    # Long labels wrap, so that they leave the numbers some room.
    labels = min(sum(widths[: table.labels]), WIDTH - max(widths[table.labels :], default=0))
    blocks = table.blocks(widths, WIDTH + 2 - labels)
    if len(blocks) > _MOST_BLOCKS:
        notes.append("summary.md has further columns.")
    body = "\n\n".join(map(_block, blocks[:_MOST_BLOCKS]))
    return "\n".join(filter(None, [paragraph(table.title), body, paragraph(" ".join(notes))]))


def _block(table: Table) -> str:
    shown = RichTable(box=_RULE_UNDER_HEADER, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    columns = [[printable(row[i].text) for row in table.rows] for i in range(table.labels)]
    columns += [_aligned([row[i] for row in table.rows]) for i in table.number_columns]
    least = [max(n, *map(len, own)) for n, own in zip(table.widths(), columns, strict=True)]
    whole = [max(n, len(head.text)) for n, head in zip(least, table.header, strict=True)]
    widths = whole if sum(whole) + 2 * len(whole) <= WIDTH + 2 else least
    for i, (head, width) in enumerate(zip(table.header, widths, strict=True)):
        size = {"max_width": width} if i < table.labels else {"width": width}
        shown.add_column(RichText(printable(head.text)), overflow="fold", **size)  # type: ignore[arg-type]
    for row in zip(*columns, strict=True):
        shown.add_row(*map(RichText, row))
    output = io.StringIO()
    Console(file=output, width=WIDTH, color_system=None, force_jupyter=False).print(shown)
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())


def _aligned(cells: list[Text]) -> list[str]:
    """The cells' texts, with the decimal points in one place and the intervals in another."""
    wholes = [len(cell.text.partition(".")[0]) if cell.text[-1:].isdigit() else 0 for cell in cells]
    texts = [
        " " * (max(wholes) - whole if whole else 0) + printable(cell.text) + cell.mark
        for cell, whole in zip(cells, wholes, strict=True)
    ]
    width = max((len(t) for t, cell in zip(texts, cells, strict=True) if cell.detail), default=0)
    return [f"{t:{width or ''}} {c.detail}".rstrip() for t, c in zip(texts, cells, strict=True)]

"""Tables and sentences as plain text of at most 80 columns."""

import textwrap
from dataclasses import replace

from rich.cells import cell_len, set_cell_size

from ensemble_lab.report.tables.table import WIDTH, Table, Text

_MOST_ROWS, _KEPT_ROWS = 30, 15
_MOST_BLOCKS = 3
_LONGEST_LABEL = 48


def printable(text: str) -> str:
    """`text` on one line, without the control characters that would steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def paragraph(text: str) -> str:
    """`text` wrapped to the terminal."""
    return textwrap.fill(printable(text), WIDTH, break_on_hyphens=False)


def render(table: Table) -> str:
    """The table, shortened and folded until it fits."""
    notes = list(table.notes)
    rows = table.rows
    if len(rows) > _MOST_ROWS:
        rows = [rows[i] for i in sorted((table.priority or range(len(rows)))[:_KEPT_ROWS])]
        which = "best" if table.priority else "first"
        notes.append(f"The {which} {len(rows)} of {len(table.rows):,} rows; summary.md has all.")
    rows = [[_shortened(cell, i < table.labels) for i, cell in enumerate(row)] for row in rows]
    table = replace(table, header=[_shortened(cell, True) for cell in table.header], rows=rows)

    folds = [_without_labels(table, count) for count in range(max(table.labels, 1))]
    costs = [_cost(table, fold) for fold in folds]
    folded = costs.index(min(costs))
    headings = [
        ", ".join(
            f"{key}: {cell}"
            for key, cell in zip(table.header[:folded], row, strict=False)
            if cell.text
        )
        for row in rows
    ]
    blocks = folds[folded].blocks(WIDTH)
    if len(blocks) > _MOST_BLOCKS:
        notes.append("summary.md has further columns.")
    parts = [_block(block, headings) for block in blocks[:_MOST_BLOCKS]]
    lines = [paragraph(table.title), "\n\n".join(parts), paragraph(" ".join(notes))]
    return "\n".join(filter(None, lines))


def _shortened(cell: Text, is_label: bool) -> Text:
    text = printable(cell.text)
    if is_label and cell_len(text) > _LONGEST_LABEL:
        text = set_cell_size(text, _LONGEST_LABEL - 12) + "…" + text[-8:]
    return replace(cell, text=text)


def _without_labels(table: Table, count: int) -> Table:
    rows = [row[count:] for row in table.rows]
    return replace(table, header=table.header[count:], rows=rows, labels=table.labels - count)


def _cost(table: Table, fold: Table) -> tuple[bool, int]:
    """Whether `table` is too wide with leading labels moved up into headings, and its lines."""
    too_wide = sum(fold.widths()[: fold.labels + 1]) + 2 * fold.labels > WIDTH
    moved = table.labels - fold.labels
    headings = len({tuple(cell.text for cell in row[:moved]) for row in table.rows}) if moved else 0
    return too_wide, len(fold.blocks(WIDTH)) * (len(table.rows) + 2 * headings + 3)


def _block(table: Table, headings: list[str]) -> str:
    filled = table.filled()
    table, headings = table.only(filled), [headings[i] for i in filled]
    columns = [
        _column([row[i] for row in table.rows], i < table.labels) for i in range(len(table.header))
    ]
    widths = [max(n, *map(cell_len, c)) for n, c in zip(table.widths(), columns, strict=True)]
    spare = WIDTH + 2 - sum(widths) - 2 * len(widths)
    if spare < 0:  # Alignment is the first thing to give up.
        widths = table.widths()
        columns = [[str(row[i]) for row in table.rows] for i in range(len(widths))]
    for i, head in enumerate(table.header):
        extra = cell_len(head.text) - widths[i]
        if 0 < extra <= spare:
            widths[i] += extra
            spare -= extra

    def line(texts: list[str]) -> str:
        return "  ".join(map(set_cell_size, texts, widths)).rstrip()

    heads = [textwrap.wrap(h.text, max(n, 1)) for h, n in zip(table.header, widths, strict=True)]
    height = max(map(len, heads))
    lines = [line([([""] * height + h)[i - height] for h in heads]) for i in range(height)]
    lines.append(line(["-" * width for width in widths]))
    for i, heading in enumerate(headings):
        if heading and (i == 0 or heading != headings[i - 1]):
            lines.append(paragraph(heading))
        lines.append(line([column[i] for column in columns]))
    return "\n".join(lines)


def _column(cells: list[Text], is_label: bool) -> list[str]:
    """The cells' texts, with the decimal points in one place and the intervals in another."""
    if is_label:
        return [cell.text for cell in cells]
    wholes = [len(cell.text.partition(".")[0]) if cell.text[-1:].isdigit() else 0 for cell in cells]
    texts = [
        " " * (max(wholes) - whole if whole else 0) + cell.text + cell.mark
        for cell, whole in zip(cells, wholes, strict=True)
    ]
    width = max((len(t) for t, cell in zip(texts, cells, strict=True) if cell.detail), default=0)
    return [f"{t:{width or ''}} {c.detail}".rstrip() for t, c in zip(texts, cells, strict=True)]

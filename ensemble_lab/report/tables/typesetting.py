"""Fit a table to the width of a printed page, by the widths of Computer Modern's letters."""

from __future__ import annotations

import re
from typing import NamedTuple

from ensemble_lab.report.tables.table import BEST, Table, Text

PAGE_WIDTH = 340  # Points. The text of LaTeX's article class is 345 wide, and most are wider.
COLUMN_GAP = 7
_EMS = {
    **dict.fromkeys("ijl.,:;'[]! ", 0.33),
    **dict.fromkeys("ftrsI()", 0.4),
    **dict.fromkeys("0123456789acegovxyz_", 0.52),
    **dict.fromkeys("bdhknpqu", 0.56),
    **dict.fromkeys("MW@—…", 1.05),
}
_WIDE_EM, _FOREIGN_EMS = 0.8, 3.8  # Capitals and signs; a letter that is set as U+682A.
_LONGEST_WORD = 9  # Ems. A longer word is broken if the table does not fit otherwise.


class Typeset(NamedTuple):
    """A table with its font size and its columns' widths, in points."""

    table: Table
    size: int
    widths: list[float]


def typeset(table: Table) -> list[Typeset]:
    """The table in the largest font that fits. Only if none does is it cut between columns."""
    for size in (9, 8, 7):
        if fit := _within_page(table, size, _least_widths(table, size, break_words=False)):
            return [fit]
    least = _least_widths(table, size, break_words=True)
    spaced = [each + COLUMN_GAP for each in least]
    blocks = table.blocks(spaced, PAGE_WIDTH + COLUMN_GAP - sum(spaced[: table.labels]))
    widths = [_least_widths(block, size, break_words=True) for block in blocks]
    return [
        _within_page(block, size, own) or Typeset(block, size, own)
        for block, own in zip(blocks, widths, strict=True)
    ]


def width(text: str, size: float) -> float:
    """The points that `text` takes, at most. Smaller fonts have wider letters for their size."""
    ems = sum(_EMS.get(c) or (_WIDE_EM if ord(c) < 0x370 else _FOREIGN_EMS) for c in text)
    return ems * (0.77 * size + 2.4)


def value_width(cell: Text, size: int) -> float:
    """The width of a number with its mark, which is bold for the best."""
    bold = 1.17 if cell.mark == BEST else 1
    return bold * width(cell.text, size) + (0.6 * size if cell.mark else 0)


def wrapped(text: str, size: int, room: float) -> list[str]:
    """`text` in lines of at most `room` points. An interval's ends stay on one line."""
    lines = [""]
    for word in _words(text):
        if lines[-1] and width(f"{lines[-1]} {word}", size) > room:
            lines.append("")
        elif lines[-1]:
            lines[-1] += " "
        for letter in word:
            if lines[-1] and width(lines[-1] + letter, size) > room:
                lines.append("")
            lines[-1] += letter
    return lines


def _words(text: str) -> list[str]:
    return re.findall(r"\[[-+\d][^\]]*\]|\S+", text)


def _least_widths(table: Table, size: int, break_words: bool) -> list[float]:
    """What each column needs if its texts wrap and its intervals go under their numbers."""
    longest = _LONGEST_WORD * size * min(1, 2 / max(table.labels, 1)) if break_words else PAGE_WIDTH
    widths = []
    for i, head in enumerate(table.header):
        cells = {row[i] for row in table.rows}
        texts = [head, *cells] if i < table.labels else [head]
        needs = [min(width(word, size), longest) for t in texts for word in _words(t.printed)]
        if i >= table.labels:
            needs += [min(value_width(cell, size), PAGE_WIDTH / 3) for cell in cells]
            needs += [width(word, size - 1) for cell in cells for word in _words(cell.detail)]
        widths.append(max(needs, default=0))
    return widths


def _within_page(table: Table, size: int, least: list[float]) -> Typeset | None:
    """Spend the spare room on keeping labels, then intervals, then headings on one line."""
    spare = PAGE_WIDTH - sum(least) - COLUMN_GAP * (len(least) - 1)
    if spare < 0:
        return None
    columns = [{row[i] for row in table.rows} for i in range(len(least))]
    labels = [max((width(c.printed, size) for c in own), default=0) for own in columns]
    inline = [
        max((value_width(c, size) + width(f" {c.detail}", size - 1) for c in own), default=0)
        for own in columns
    ]
    wishes = [
        (dict(enumerate(labels[: table.labels])), True),
        ({i: inline[i] for i in table.number_columns}, False),
        (dict(enumerate(width(head.printed, size) for head in table.header)), True),
    ]
    widths = list(least)
    for wish, in_part in wishes:
        more = {i: max(wanted - widths[i], 0) for i, wanted in wish.items()}
        needed = sum(more.values())
        share = 1 if needed <= spare else spare / needed if in_part else 0
        for i, points in more.items():
            widths[i] += share * points
        spare -= share * needed
    return Typeset(table, size, [each + 0.01 for each in widths])

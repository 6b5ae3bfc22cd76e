"""Fit a table to the width of a printed page, by the widths of Computer Modern's letters."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ensemble_lab.report.tables.table import BEST, Table, Text

_PAGE_WIDTH = 342  # Points. The text of LaTeX's article class is 345 wide, and most are wider.
_EM = {
    9: 9.3,
    8: 8.55,
    7: 8.05,
    6: 7.45,
}  # Points. Smaller fonts have wider letters for their size.
_LETTERS = {
    **dict.fromkeys("il.,:;'[]!", 0.29),
    **dict.fromkeys("fj -", 0.34),
    **dict.fromkeys("trsI()", 0.4),
    **dict.fromkeys("cez²", 0.45),
    **dict.fromkeys("0123456789ago", 0.5),
    **dict.fromkeys("bdhknpquvxySJ_", 0.56),
    **dict.fromkeys("BCEFLPTZw", 0.72),
    **dict.fromkeys("m%", 0.84),
    **dict.fromkeys("MW@—…", 1.03),
}
_WIDE, _FOREIGN = 0.79, 3.8  # Other capitals and signs; a letter that is set as U+682A.
_LONGEST_WORD = 9  # Ems. A longer word is broken if the table does not fit otherwise.
_WORD = re.compile(r"\s*(?:\[[-+\d][^\]]*\]|\S+?(?:(?<=[a-z][-_/])|(?=\s|$)))")


class Typeset(NamedTuple):
    """A table with its font size and its columns' widths, in points.

    `stacked` puts the intervals under their numbers.
    """

    table: Table
    size: int
    widths: list[float]
    stacked: bool


def column_gap(size: int) -> int:
    """The points between two columns."""
    return 2 * size - 8


def typeset(table: Table) -> list[Typeset]:
    """The table in the roomiest form that fits. Only if none does is it cut between columns."""
    for size, stacked in [(9, False), (8, False), (9, True), (8, True), (7, True)]:
        least = _least_widths(table, size, stacked, longest=_PAGE_WIDTH)
        if _spare(least, size) >= 0:
            return [_widened(Typeset(table, size, least, stacked))]
    longest = _LONGEST_WORD * size * min(1, 2 / max(table.labels, 1))
    least = _least_widths(table, size, stacked, longest)
    spaced = [each + column_gap(size) for each in least]
    blocks = table.blocks(spaced, _spare(least[: table.labels], size))
    return [
        _widened(Typeset(block, size, _least_widths(block, size, stacked, longest), stacked))
        for block in blocks
    ]


@lru_cache(4096)
def width(text: str, size: int) -> float:
    """The points that `text` takes, at most."""
    signed = re.sub(r"-(?=\d)", "+", text)  # A minus is as wide as a plus.
    return _EM[size] * sum(_LETTERS.get(c, _WIDE if ord(c) < 0x370 else _FOREIGN) for c in signed)


def value_width(cell: Text, size: int) -> float:
    """The width of a number with its mark, which is bold for the best."""
    bold = 1.17 if cell.mark == BEST else 1
    return bold * width(cell.text, size) + (0.55 * size if cell.mark else 0)


def wrapped(text: str, size: int, room: float) -> list[str]:
    """`text` in lines of at most `room` points. An interval's ends stay on one line."""
    if width(text, size) <= room:
        return [text]
    lines = [""]
    for word in _WORD.findall(text):
        pieces = [word] if width(word.strip(), size) <= room else list(word)
        for piece in pieces:
            if lines[-1] and width(lines[-1] + piece, size) > room:
                lines.append("")
            lines[-1] = (lines[-1] + piece).lstrip()
    return lines


def _spare(widths: list[float], size: int) -> float:
    return _PAGE_WIDTH - sum(widths) - column_gap(size) * (len(widths) - 1)


def _widest_word(texts: Iterable[str], size: int) -> float:
    return max((width(w.strip(), size) for text in texts for w in _WORD.findall(text)), default=0)


def _least_widths(table: Table, size: int, stacked: bool, longest: float) -> list[float]:
    """What each column needs if its texts wrap, and words wider than `longest` are broken."""
    widths = []
    for i, head in enumerate(table.header):
        cells = {row[i] for row in table.rows}
        texts = [head, *cells] if i < table.labels else [head]
        needs = [min(_widest_word((text.printed for text in texts), size), longest)]
        if i >= table.labels:
            for cell in cells:
                beside = 0 if stacked or not cell.detail else width(f"  {cell.detail}", size - 1)
                needs.append(min(value_width(cell, size), _PAGE_WIDTH / 3) + beside)
            needs.append(_widest_word((cell.detail for cell in cells), size - 1))
        widths.append(max(needs))
    return widths


def _widened(fitted: Typeset) -> Typeset:
    """Spend the spare room on fewer lines: in the labels, the intervals and then the headings."""
    table, size, widths, _ = fitted
    labels, details = [0.0] * len(widths), [0.0] * len(widths)
    for row in table.rows:
        for i, cell in enumerate(row):
            if i < table.labels:
                labels[i] = max(labels[i], width(cell.printed, size))
            details[i] = max(details[i], width(cell.detail, size - 1))
    for wishes in (labels, details, [width(head.printed, size) for head in table.header]):
        more = [max(wish - has, 0) for wish, has in zip(wishes, widths, strict=True)]
        share = min(1, max(_spare(widths, size), 0) / (sum(more) or 1))
        widths = [has + share * extra for has, extra in zip(widths, more, strict=True)]
    return fitted._replace(widths=[each + 0.01 for each in widths])

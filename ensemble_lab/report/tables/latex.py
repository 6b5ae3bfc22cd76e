"""Tables and sentences as LaTeX, with users' text kept as text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from ensemble_lab.report.tables.table import BEST, TIED, Table, Text
from ensemble_lab.report.tables.typesetting import (
    Typeset,
    column_gap,
    typeset,
    value_width,
    wrapped,
)
from ensemble_lab.report.words import printable

_OPENING = r"% Needs \usepackage{booktabs}."

_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: f"${sign}$" for sign in "<>|"},
    **{sign: f"{{{sign}}}" for sign in "[]*`"},  # After \\ or a rule, these would be arguments.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': "''",
    "±": r"$\pm$",
    TIED: r"$\dagger$",
    BEST: r"$\diamond$",
    "≤": r"$\leq$",
    "²": "$^2$",
    "…": r"\ldots{}",
    **{sign: sign for sign in "ßæÆœŒøØłŁ€£¥°§–—‘’“”×"},  # LaTeX reads these from UTF-8.
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_GREEK = "alpha beta gamma delta epsilon eta theta kappa mu nu pi rho sigma tau phi chi psi omega"
_LATEX |= {unicodedata.lookup(f"greek small letter {n}"): f"$\\{n}$" for n in _GREEK.split()}
_PAGE_HEIGHT = 460  # Points of an article's page that a table, its caption and its notes may fill.
# LaTeX fails if dozens of floats wait for a page that no text fills, as when only tables follow.
_FLUSH = r"\ifnum\deadcycles>50 \clearpage\fi"
# In a column that is narrower than an article's text, graphicx scales the table if it is loaded.
_CENTRED = (
    r"{\centering\ifdim\wd0>\linewidth\ifdefined\resizebox\resizebox{\linewidth}{!}{\usebox0}"
    r"\else\usebox0\fi\else\usebox0\fi\par}"
)


def latex_file(parts: Iterable[str]) -> bytes:
    r"""A file of tables and notes for ``\input``."""
    return "\n".join([_OPENING, *parts, ""]).encode()


@lru_cache(4096)
def latex_text(text: str) -> str:
    r"""`text` such that pdflatex sets it with no package; a letter that it lacks goes by number.

    Examples
    --------
    >>> print(latex_text("5% of é_$ 株"))
    5\% of \'{e}\_\$ U+682A
    """
    text = unicodedata.normalize("NFC", printable(text))
    return "".join(map(_latex_character, text)).replace("--", "-{}-")


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"U+{ord(character):04X}"


def latex_note(text: str) -> str:
    """A paragraph in small print, in which an address or a path can break."""
    breakable = re.sub(r"(?<=\w/)(?=\w)", r"\\allowbreak ", latex_text(text))
    return f"{{\\footnotesize\\raggedright\\noindent {breakable}\\par}}"


def latex_table(table: Table, label: str) -> str:
    """A float with a caption and `label`, or several if the table is too long for one page."""
    notes = " ".join(table.notes)
    room = _PAGE_HEIGHT - 10 * (len(notes) / 80 + len(table.title) / 50)
    tabulars = [tabular for part in typeset(table) for tabular in _tabulars(part, max(room, 200))]
    floats = []
    for number, tabular in enumerate(tabulars, 1):
        caption = f"\\caption{{{latex_text(table.title)}}}\\label{{{label}}}"
        if number > 1:
            caption = r"\addtocounter{table}{-1}\caption[]{(continued)}"
        below = [r"\par\smallskip", latex_note(notes)] if notes and number == len(tabulars) else []
        lines = [
            _FLUSH,
            r"\begin{table}[!htbp]",
            caption,
            r"\smallskip",
            tabular,
            *below,
            r"\end{table}",
        ]
        floats.append("\n".join(lines))
    return "\n".join(floats)


def _tabulars(part: Typeset, height: float) -> Iterator[str]:
    """The table's rows under its header, in pieces of at most `height` points."""
    table, size, widths, stacked = part
    sides = ["r" if bare else "l" for bare in table.bare()]
    leading, skip = 1.25 * size, 2 if stacked else 0

    def row_text(cells: Sequence[list[str]], anchor: str) -> str:
        stacks = (_stacked(lines, side, anchor) for lines, side in zip(cells, sides, strict=True))
        return " & ".join(stacks) + r" \\"

    heads = [
        _text_lines(h.printed, size, room) for h, room in zip(table.header, widths, strict=True)
    ]
    height -= leading * max(map(len, heads))
    pages: list[list[str]] = [[]]
    used = 0.0
    for row in table.rows:
        cells = [
            _text_lines(cell.printed, size, room)
            if i < table.labels
            else _number(cell, size, room, stacked)
            for i, (cell, room) in enumerate(zip(row, widths, strict=True))
        ]
        used += (own := leading * max(map(len, cells)) + skip)
        if used > height and pages[-1]:
            pages.append([])
            used = own
        pages[-1].append(row_text(cells, "t") + (r"\addlinespace[2pt]" if skip else ""))
    for rows in pages:
        yield "\n".join(
            [
                f"\\sbox0{{\\fontsize{{{size}}}{{{leading:g}}}\\selectfont"
                f"\\setlength{{\\tabcolsep}}{{{column_gap(size) / 2:g}pt}}%",
                f"\\begin{{tabular}}{{@{{}}{''.join(sides)}@{{}}}}",
                *(r"\toprule", row_text(heads, "b"), r"\midrule", *rows, r"\bottomrule"),
                r"\end{tabular}}",
                _CENTRED,
            ]
        )


def _text_lines(text: str, size: int, room: float) -> list[str]:
    return list(map(latex_text, wrapped(text, size, room)))


def _number(cell: Text, size: int, room: float, stacked: bool) -> list[str]:
    """A number with its interval beside it, or `stacked` under it."""
    if value_width(cell, size) > room:
        return _text_lines(cell.text, size, room)
    value = _with_minus(cell.text)
    value = f"\\textbf{{{value}}}" if cell.mark == BEST else value
    value += f"$^{{{_LATEX[cell.mark].strip('$')}}}$" if cell.mark in (BEST, TIED) else ""
    if not cell.detail:
        return [value]
    small = f"\\fontsize{{{size - 1}}}{{{size}}}\\selectfont"
    details = [f"{{{small} {_with_minus(line)}}}" for line in wrapped(cell.detail, size - 1, room)]
    return [value, *details] if stacked else [f"{value} {details[0]}"]


def _with_minus(text: str) -> str:
    return re.sub(r"(?<!\w)-(?=\d)", "$-$", latex_text(text))


def _stacked(lines: list[str], side: str, anchor: str) -> str:
    if len(lines) == 1:
        return lines[0]
    body = r"\\".join(lines)
    return f"\\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{body}\\end{{tabular}}"

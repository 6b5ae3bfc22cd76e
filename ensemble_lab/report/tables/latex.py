"""Tables and sentences as LaTeX, with users' text kept as text."""

import re
import textwrap
import unicodedata

from ensemble_lab.report.tables.table import BEST, TIED, Table, Text
from ensemble_lab.report.words import printable

LATEX_OPENING = r"% Needs \usepackage{booktabs}."

_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: f"${sign}$" for sign in "<>|"},
    **{sign: f"{{{sign}}}" for sign in "[]*`"},  # After \\ or a rule, these would be arguments.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': "''",
    "±": r"$\pm$",
    "†": r"$\dagger$",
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
_LATEX_WIDTH, _LATEX_ROWS = 80, 40  # What fits on an article's page in \small.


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
    """A paragraph in small print."""
    return f"\\noindent{{\\footnotesize {latex_text(text)}\\par}}"


def latex_table(table: Table) -> str:
    """The table in booktabs' rules, cut into parts that fit a page, with its title and notes."""
    parts = []
    widths = [size + 2 for size in table.widths()]
    for block in table.blocks(widths, _LATEX_WIDTH + 2 - sum(widths[: table.labels])):
        rows = range(len(block.rows))
        pages = [rows[start : start + _LATEX_ROWS] for start in range(0, len(rows), _LATEX_ROWS)]
        parts += [_tabular(block.only(page)) for page in pages]
    title = f"\\noindent {latex_text(table.title)}\\par\\nopagebreak\\smallskip"
    notes = latex_note(" ".join(table.notes)) + r"\bigskip"
    return "\n".join(["{\\small", title, *parts, notes, "}"])


def _tabular(table: Table) -> str:
    def cell(text: Text, is_label: bool) -> str:
        if is_label:
            return latex_text(text.prose or text.text)
        value, detail = (
            re.sub(r"(?<![\w}])-(?=\d)", "$-$", latex_text(t)) for t in (text.text, text.detail)
        )
        marked = {BEST: f"\\textbf{{{value}}}$^*$", TIED: f"{value}$^\\dagger$"}
        value = marked.get(text.mark, value)
        return f"{value} {{\\scriptsize {detail}}}" if detail else value

    def head(text: Text, width: int) -> str:
        lines = textwrap.wrap(text.prose or text.text, width, break_long_words=False)
        stacked = r"\\".join(map(latex_text, lines))
        return f"\\shortstack[l]{{{stacked}}}" if len(lines) > 1 else stacked

    sides = "".join("r" if bare else "l" for bare in table.bare())
    lines = [
        f"\\noindent\\begin{{tabular}}{{@{{}}{sides}@{{}}}}",
        "\\toprule",
        " & ".join(map(head, table.header, table.widths())) + r" \\",
        "\\midrule",
        *(
            " & ".join(cell(t, i < table.labels) for i, t in enumerate(r)) + r" \\"
            for r in table.rows
        ),
        "\\bottomrule",
        "\\end{tabular}\\par\\smallskip",
    ]
    return "\n".join(lines)

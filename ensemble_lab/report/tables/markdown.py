"""Tables and sentences as Markdown, with users' text kept as text."""

import re

from ensemble_lab.report.tables.table import BEST, Table, Text
from ensemble_lab.report.words import printable

# An underscore inside a word is never emphasis, so random_forest can stay as it is typed.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|$~&#!]|(?<![^\W_])_|_(?![^\W_])")


def markdown_text(text: str) -> str:
    """`text` such that Markdown shows it as it is."""
    return _MARKDOWN.sub(lambda match: "\\" + match[0], printable(text))


def markdown_table(table: Table) -> str:
    """The table with its title and notes. The best is bold."""

    def cell(text: Text) -> str:
        value = markdown_text(text.text + text.mark)
        return f"{f'**{value}**' if text.mark == BEST else value} {text.detail}".rstrip()

    rule = ["---"] * table.labels + ["---:"] * (len(table.header) - table.labels)
    rows = [map(cell, table.header), rule, *(map(cell, row) for row in table.rows)]
    body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    parts = [f"## {markdown_text(table.title)}", body, markdown_text(" ".join(table.notes))]
    return "\n\n".join(filter(None, parts))

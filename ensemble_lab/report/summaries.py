"""The report as summary.md, as LaTeX, as CSV files and as text for the terminal."""

from collections.abc import Sequence

import pandas as pd

from ensemble_lab.report import words
from ensemble_lab.report.sections import Contents
from ensemble_lab.report.tables import terminal
from ensemble_lab.report.tables.frames import csv_bytes, long_frame, wide_frame
from ensemble_lab.report.tables.latex import latex_file, latex_note, latex_table
from ensemble_lab.report.tables.layout import choose_layout
from ensemble_lab.report.tables.markdown import markdown_table, markdown_text


def markdown_file(contents: Contents) -> bytes:
    """The findings, every table in full, the notes and the failed cells."""
    parts = [f"# {markdown_text(contents.title)}"]
    for section in contents.sections:
        parts.append(markdown_text(section.finding))
        parts += map(markdown_table, section.tables)
        parts.append("\n".join(f"    {words.printable(t)}" for t in section.text.splitlines()))
        parts.append(markdown_text(section.method))
    parts += [f"Note: {markdown_text(note)}" for note in contents.notes]
    if contents.missing:
        parts.append(markdown_table(contents.missing))
    return ("\n\n".join(filter(None, parts)) + "\n").encode()


def latex_files(contents: Contents) -> dict[str, bytes]:
    """A file for each table, and summary.tex with all of them and the notes."""
    floats = {table.name: latex_table(table, contents.label(table)) for table in contents.tables}
    files = {f"tables/{name}.tex": [text] for name, text in floats.items()}
    files["summary.tex"] = [*floats.values(), *map(latex_note, contents.notes)]
    return {name: latex_file(parts) for name, parts in files.items()}


def csv_files(contents: Contents) -> dict[str, bytes]:
    """summary.csv and estimates.csv, with a column for the study if there are several."""
    wide, long = {}, {}
    for comparison in (section.comparison for section in contents.sections):
        if estimates := comparison.estimates(*comparison.published):
            wide[comparison.study] = wide_frame(estimates, choose_layout(comparison, estimates))
            long[comparison.study] = long_frame(estimates)
    return {"summary.csv": csv_bytes(_joined(wide)), "estimates.csv": csv_bytes(_joined(long))}


def _joined(by_study: dict[str, pd.DataFrame]) -> pd.DataFrame:
    if len(by_study) > 1:
        return pd.concat(by_study, names=["study"]).reset_index("study")
    return next(iter(by_study.values()), pd.DataFrame(columns=["value"]))


def terminal_text(contents: Contents, remarks: Sequence[str]) -> str:
    """The tables and then the finding, which so is the last thing on the screen."""
    parts = [terminal.paragraph(contents.run.manifest["question"] or "")]
    for section in contents.sections:
        parts.append("\n".join(map(words.printable, section.text.splitlines())))
        parts += [terminal.render(table) for table in section.tables if not table.aside]
        parts += map(terminal.paragraph, (section.method, section.finding))
    closing = [f"Note: {note}" for note in contents.notes]
    if contents.missing:
        closing.append(f"{contents.missing.title}; summary.md lists them.")
    if aside := [f"“{table.title}”" for table in contents.tables if table.aside]:
        closing.append(f"summary.md also has {words.listing(aside)}.")
    if names := list(map(contents.run.table_file, contents.run.tables)):
        closing.append(f"Further tables, in tables/: {words.listing(names)}.")
    parts.append("\n".join(map(terminal.paragraph, [*closing, *remarks])))
    return "\n\n".join(filter(None, parts))

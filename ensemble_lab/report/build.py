"""Write a run's report, and return its text for the terminal."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from ensemble_lab.report import words
from ensemble_lab.report.comparison import compare
from ensemble_lab.report.files import publish
from ensemble_lab.report.matching import fit_options
from ensemble_lab.report.options import check_options, overlay
from ensemble_lab.report.presenter import Presenter
from ensemble_lab.report.sections import Section, build_section, missing_cells
from ensemble_lab.report.tables import markup, terminal
from ensemble_lab.report.tables.frames import long_frame, wide_frame
from ensemble_lab.runs import Run, write_csv


class Report(NamedTuple):
    """A report that is not yet written. `captions` go by the figures' names."""

    sections: list[Section]
    files: dict[str, bytes]
    captions: dict[str, str]
    remarks: list[str]


def build_report(
    run: Run, options: Mapping[str, Any] | None = None, presenters: Sequence[Presenter] = ()
) -> str:
    """Write summary.* into `run.folder`, and under ``report=full`` the figures and the page.

    Parameters
    ----------
    options
        The `report.*` options that replace the run's own, such as ``{"rows": "dataset"}``.
    presenters
        Those that may add to the report; each says which studies and tables it is for.

    Returns
    -------
    str
        The tables and the finding, as plain text.
    """
    report = compose_report(run, options, presenters)
    renamed = [
        f"{name} was not written by this report, or was edited, so it stays; the new one is {new}."
        for name, new in publish(run.folder, report.files).items()
        if name != new
    ]
    return _text(run, report.sections, report.remarks + renamed)


def compose_report(
    run: Run, options: Mapping[str, Any] | None, presenters: Sequence[Presenter]
) -> Report:
    """All that `build_report` writes, in memory."""
    changes, command = options or {}, run.manifest["command"]
    chosen = check_options(overlay(run.manifest["report"], changes), run.keys)
    comparisons = compare(run, chosen)
    chosen, remarks = fit_options(
        chosen, comparisons, lambda name: name in changes or f"report.{name}=" in command
    )
    sections = [build_section(c, presenters, named=len(comparisons) > 1) for c in comparisons]
    files = {
        "summary.md": _markdown(run, sections).encode(),
        "summary.tex": _latex(run, sections).encode(),
        **{name: csv_bytes(frame) for name, frame in _frames(sections).items()},
    }
    captions = {}
    if chosen.full:
        # matplotlib takes longer to import than the tables take to make.
        from ensemble_lab.report.figures import choosing as figures
        from ensemble_lab.report.page import rendering as page

        drawn = figures.draw_all(sections, chosen)
        for _, chart, images in drawn:
            files |= {f"figures/{chart.name}.{suffix}": data for suffix, data in images.items()}
            files[f"figures/{chart.name}.csv"] = csv_bytes(chart.data)
            captions[chart.name] = chart.caption
        files["report.html"] = page.render(run, sections, drawn).encode()
    return Report(sections, files, captions, remarks)


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """The content of `frame`'s CSV file."""
    text = io.StringIO()
    write_csv(frame, text)
    return text.getvalue().encode()


def _frames(sections: Sequence[Section]) -> dict[str, pd.DataFrame]:
    filled = {section.comparison.study: section for section in sections if section.entries}
    frames = {
        "summary.csv": [wide_frame(s.entries, s.layout) for s in filled.values()],
        "estimates.csv": [long_frame(section.entries) for section in filled.values()],
    }
    if len(filled) > 1:
        return {
            name: pd.concat(parts, keys=list(filled), names=["study"]).reset_index("study")
            for name, parts in frames.items()
        }
    return {name: (parts or [pd.DataFrame(columns=["value"])])[0] for name, parts in frames.items()}


def _markdown(run: Run, sections: Sequence[Section]) -> str:
    parts = [f"# {markup.markdown_text(run.manifest['question'] or 'Results')}"]
    for section in sections:
        parts.append(markup.markdown_text(section.finding))
        parts += map(markup.markdown_table, section.tables)
        parts.append("\n".join(f"    {terminal.printable(t)}" for t in section.text.splitlines()))
        parts.append(markup.markdown_text(section.method))
    parts += [f"Note: {markup.markdown_text(note)}" for note in run.notes]
    if missing := missing_cells(run):
        parts.append(markup.markdown_table(missing))
    return "\n\n".join(filter(None, parts)) + "\n"


def _latex(run: Run, sections: Sequence[Section]) -> str:
    parts = [markup.LATEX_OPENING]
    parts += [markup.latex_table(table) for section in sections for table in section.tables]
    parts += map(markup.latex_note, run.notes)
    return "\n".join(parts) + "\n"


def _text(run: Run, sections: Sequence[Section], remarks: Sequence[str]) -> str:
    parts = [terminal.paragraph(run.manifest["question"] or "")]
    for section in sections:
        parts.append("\n".join(map(terminal.printable, section.text.splitlines())))
        parts += [terminal.render(table) for table in section.tables if not table.aside]
        parts.append(terminal.paragraph(f"{section.finding} {section.method}"))
    if run.tables:
        names = words.listing(f"{name}.csv" for name in run.tables)
        remarks = [f"Further tables, in tables/: {names}.", *remarks]
    if missing := missing_cells(run):
        remarks = [f"{missing.title}; summary.md lists them.", *remarks]
    parts.append("\n".join(map(terminal.paragraph, [*(f"Note: {n}" for n in run.notes), *remarks])))
    return "\n\n".join(filter(None, parts))

"""Write a run's report, and return its text for the terminal."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison, compare
from ensemble_lab.report.files import publish
from ensemble_lab.report.matching import match_options
from ensemble_lab.report.options import check_options, overlay
from ensemble_lab.report.presenter import Presenter
from ensemble_lab.report.sections import Section, build_section, missing_cells
from ensemble_lab.report.tables import latex, markdown, terminal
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
    chosen = check_options(overlay(run.manifest["report"], options or {}), run.keys)
    comparisons = compare(run, chosen)
    typed = [key.removeprefix("report.") for key in run.manifest["typed"] if "report." in key]
    remarks = match_options(chosen, comparisons, [*typed, *(options or {})])
    own = [each for each in presenters if any(map(each.applies, comparisons))]
    with words.labelled({name: text for each in own for name, text in each.labels.items()}):
        sections, files, captions = _contents(run, comparisons, own, chosen.full)
    return Report(sections, files, captions, remarks)


def _contents(
    run: Run, comparisons: Sequence[Comparison], presenters: Sequence[Presenter], full: bool
) -> tuple[list[Section], dict[str, bytes], dict[str, str]]:
    sections = [build_section(c, presenters, named=len(comparisons) > 1) for c in comparisons]
    files = {
        "summary.md": _markdown(run, sections).encode(),
        "summary.tex": _latex(run, sections).encode(),
        **{name: csv_bytes(frame) for name, frame in _frames(sections).items()},
    }
    captions = {}
    if full:
        # matplotlib takes longer to import than the tables take to make.
        from ensemble_lab.report.figures import choosing
        from ensemble_lab.report.page import rendering

        drawn = choosing.draw_all(sections)
        for _, chart, images in drawn:
            files |= {f"figures/{chart.name}.{suffix}": data for suffix, data in images.items()}
            files[f"figures/{chart.name}.csv"] = csv_bytes(chart.data)
            captions[chart.name] = chart.caption
        files["report.html"] = rendering.render(run, sections, drawn).encode()
    return sections, files, captions


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """The content of `frame`'s CSV file."""
    text = io.StringIO()
    write_csv(frame, text)
    return text.getvalue().encode()


def _frames(sections: Sequence[Section]) -> dict[str, pd.DataFrame]:
    filled = {section.comparison.study: section for section in sections if section.estimates}
    frames = {
        "summary.csv": [wide_frame(s.estimates, s.layout) for s in filled.values()],
        "estimates.csv": [long_frame(section.estimates) for section in filled.values()],
    }
    if len(filled) > 1:
        return {
            name: pd.concat(parts, keys=list(filled), names=["study"]).reset_index("study")
            for name, parts in frames.items()
        }
    return {name: (parts or [pd.DataFrame(columns=["value"])])[0] for name, parts in frames.items()}


def _markdown(run: Run, sections: Sequence[Section]) -> str:
    parts = [f"# {markdown.markdown_text(run.manifest['question'] or 'Results')}"]
    for section in sections:
        parts.append(markdown.markdown_text(section.finding))
        parts += map(markdown.markdown_table, section.tables)
        parts.append("\n".join(f"    {words.printable(t)}" for t in section.text.splitlines()))
        parts.append(markdown.markdown_text(section.method))
    parts += [f"Note: {markdown.markdown_text(note)}" for note in run.notes]
    if missing := missing_cells(run):
        parts.append(markdown.markdown_table(missing))
    return "\n\n".join(filter(None, parts)) + "\n"


def _latex(run: Run, sections: Sequence[Section]) -> str:
    parts = [latex.LATEX_OPENING]
    parts += [latex.latex_table(table) for section in sections for table in section.tables]
    parts += map(latex.latex_note, run.notes)
    return "\n".join(parts) + "\n"


def _text(run: Run, sections: Sequence[Section], remarks: Sequence[str]) -> str:
    parts = [terminal.paragraph(run.manifest["question"] or "")]
    for section in sections:
        parts.append("\n".join(map(words.printable, section.text.splitlines())))
        parts += [terminal.render(table) for table in section.tables if not table.aside]
        parts.append(terminal.paragraph(f"{section.finding} {section.method}"))
    if run.tables:
        names = words.listing(map(run.table_file, run.tables))
        remarks = [f"Further tables, in tables/: {names}.", *remarks]
    if missing := missing_cells(run):
        remarks = [f"{missing.title}; summary.md lists them.", *remarks]
    parts.append("\n".join(map(terminal.paragraph, [*(f"Note: {n}" for n in run.notes), *remarks])))
    return "\n\n".join(filter(None, parts))

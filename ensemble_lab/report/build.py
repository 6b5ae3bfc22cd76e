"""Write a run's report, and return its text for the terminal."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ensemble_lab.report import summaries, words
from ensemble_lab.report.comparison import compare
from ensemble_lab.report.files import publish
from ensemble_lab.report.matching import match_options
from ensemble_lab.report.options import check_options, overlay
from ensemble_lab.report.presenter import Presenter
from ensemble_lab.report.sections import Contents, gather
from ensemble_lab.runs import Run


class Report(NamedTuple):
    """A report that is not yet written. `captions` go by the figures' names."""

    contents: Contents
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
    return summaries.terminal_text(report.contents, report.remarks + renamed)


def compose_report(
    run: Run, options: Mapping[str, Any] | None, presenters: Sequence[Presenter]
) -> Report:
    """All that `build_report` writes, in memory."""
    chosen = check_options(overlay(run.manifest["report"], options or {}), run.keys)
    comparisons = compare(run, chosen)
    typed = [key.split(".")[1] for key in run.manifest["typed"] if key.startswith("report.")]
    users_labels, remarks = match_options(chosen, comparisons, [*typed, *(options or {})])
    own = [each for each in presenters if any(map(each.applies, comparisons))]
    labels = {name: text for each in own for name, text in each.labels.items()}
    with words.labelled({**labels, **users_labels}):
        contents = gather(run, comparisons, own)
        files = {"summary.md": summaries.markdown_file(contents)}
        files |= summaries.latex_files(contents) | summaries.csv_files(contents)
        illustrations, captions = _illustrate(contents) if chosen.full else ({}, {})
    return Report(contents, files | illustrations, captions, remarks)


def _illustrate(contents: Contents) -> tuple[dict[str, bytes], dict[str, str]]:
    """The files of the figures and of the page, and the figures' captions."""
    # matplotlib takes longer to import than the tables take to make.
    from ensemble_lab.report.figures.choosing import draw_all
    from ensemble_lab.report.page.rendering import render

    drawn = draw_all(contents)
    files = {
        f"figures/{each.chart.name}.{suffix}": each.files[suffix]
        for each in drawn
        for suffix in ("png", "pdf", "csv")
    }
    files["report.html"] = render(contents, drawn).encode()
    return files, {each.chart.name: each.chart.caption for each in drawn}

"""All that a report says about one study, whatever the format."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ensemble_lab.report import findings, words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.estimate import Estimate
from ensemble_lab.report.presenter import Presenter
from ensemble_lab.report.tables import scores, verdicts
from ensemble_lab.report.tables.layout import Layout, choose_layout
from ensemble_lab.report.tables.table import Table, Text
from ensemble_lab.runs import Run


@dataclass(eq=False)
class Section:
    """A study's finding and tables, of which the first is the comparison table.

    `text` is preformatted.
    """

    comparison: Comparison
    presenters: list[Presenter]
    estimates: list[Estimate]
    layout: Layout
    tables: list[Table] = field(default_factory=list)
    finding: str = ""
    method: str = ""
    text: str = ""


def build_section(comparison: Comparison, presenters: Sequence[Presenter], named: bool) -> Section:
    """The section of one study. `named` puts the study's name into its title."""
    estimates = comparison.estimates(*comparison.shown)
    own = [each for each in presenters if comparison.first_cells and each.applies(comparison)]
    section = Section(comparison, own, estimates, choose_layout(comparison, estimates))
    section.text = "\n\n".join(filter(None, (each.text(comparison) for each in own)))
    if not estimates:
        return section

    subject = ", ".join(filter(None, [f"{comparison.study} study" * named, comparison.subject]))
    section.tables.append(scores.comparison_table(estimates, section.layout, subject))
    if comparison.baseline:
        compared = comparison.estimates(*(comparison.deciding or comparison.described))
        layout = choose_layout(comparison, compared)
        baseline = words.setting_words(comparison.baseline)
        section.tables += filter(None, [scores.difference_table(compared, layout, baseline)])
    if len(comparison.winners) > 1:
        section.tables.append(verdicts.winners_table(comparison))
    if len(comparison.across):
        section.tables.append(verdicts.ranks_table(comparison))
    sentences = findings.verdict(comparison)
    for presenter in own:
        sentences = list(filter(None, presenter.findings(comparison, sentences)))
        section.tables = presenter.tables(comparison, section.tables)
    sentences = sentences or findings.description(comparison)
    section.finding = " ".join(f"{words.capital(each)}." for each in sentences if each)
    section.method = findings.method(comparison)
    return section


def missing_cells(run: Run) -> Table | None:
    """The cells that failed or have not run, with the cause."""
    cells = run.cells[run.cells["status"] != "done"]
    if cells.empty:
        return None
    labels = words.cell_labels(run)
    causes = cells["error"].fillna("not run yet")
    rows = [
        [Text(cell), Text(labels[cell]), Text(cause)]
        for cell, cause in zip(cells["cell"], causes, strict=True)
    ]
    title = f"{len(cells):,} of {len(run.cells):,} cells failed or have not run"
    return Table(title, [Text("Cell"), Text("Setting"), Text("Cause")], rows, 3)

"""All that a report says about one study, whatever the format."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ensemble_lab.report import findings, words
from ensemble_lab.report.comparison import Comparison, Estimate
from ensemble_lab.report.presenter import Presenter
from ensemble_lab.report.tables import estimates as tables
from ensemble_lab.report.tables import verdicts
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
    entries: list[Estimate]
    layout: Layout
    ranking: verdicts.Ranking | None = None
    tables: list[Table] = field(default_factory=list)
    finding: str = ""
    method: str = ""
    text: str = ""


def build_section(comparison: Comparison, presenters: Sequence[Presenter], named: bool) -> Section:
    """The section of one study. `named` puts the study's name into its title."""
    options, entries = comparison.options, comparison.estimates(*comparison.shown)
    own = [each for each in presenters if comparison.first_cells and each.applies(comparison)]
    section = Section(comparison, own, entries, choose_layout(comparison, entries, options))
    section.text = "\n\n".join(filter(None, (each.text(comparison) for each in own)))
    if not entries:
        return section

    subject = ", ".join(filter(None, [f"{comparison.study} study" * named, comparison.subject]))
    section.tables.append(tables.comparison_table(entries, section.layout, subject))
    if comparison.baseline:
        compared = comparison.estimates(*(comparison.deciding or comparison.described))
        layout = choose_layout(comparison, compared, options)
        baseline = words.setting_words(comparison.baseline)
        section.tables += filter(None, [tables.difference_table(compared, layout, baseline)])
    if len(comparison.winners) > 1:
        section.tables.append(verdicts.winners_table(comparison))
    section.ranking = verdicts.ranking(comparison, comparison.deciding)
    if section.ranking:
        section.tables.append(verdicts.ranks_table(section.ranking))
    sentences = findings.verdict(comparison, section.ranking)
    for presenter in own:
        sentences = list(filter(None, presenter.findings(comparison, sentences)))
        section.tables = presenter.tables(comparison, section.tables)
    sentences = sentences or findings.description(comparison)
    section.finding = " ".join(f"{words.capital(each)}." for each in sentences if each)
    with_intervals = [entry.measure for entry in entries if entry.low < entry.high]
    if explained := [
        m for m in [*comparison.deciding, *comparison.described] if m in with_intervals
    ]:
        section.method = comparison.inferred(explained[0]).method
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

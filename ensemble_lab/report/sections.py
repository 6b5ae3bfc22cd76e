"""All that a report says about one study, whatever the format."""

from __future__ import annotations

from dataclasses import dataclass, field

from ensemble_lab.report import findings, tables, verdicts, words
from ensemble_lab.report.comparison import Comparison, Entry
from ensemble_lab.report.layout import Layout, choose_layout
from ensemble_lab.report.options import Measure, Options
from ensemble_lab.report.tables import Table, Text
from ensemble_lab.runs import Run


@dataclass(eq=False)
class Section:
    """A study's finding and tables, of which the first is the comparison table.

    `deciding` holds the measures by which winners are picked, and `text` is preformatted.
    """

    comparison: Comparison
    measures: list[Measure]
    entries: list[Entry]
    layout: Layout
    deciding: list[Measure] = field(default_factory=list)
    ranking: verdicts.Ranking | None = None
    tables: list[Table] = field(default_factory=list)
    finding: str = ""
    method: str = ""
    text: str = ""


def build_section(comparison: Comparison, options: Options, named: bool) -> Section:
    """The section of one study. `named` puts the study's name into its title."""
    measures = comparison.shown(options)
    entries = comparison.entries(*measures)
    section = Section(comparison, measures, entries, choose_layout(comparison, entries, options))
    if comparison.study == "explain" and (comparison.run.cells["status"] == "done").any():
        from ensemble_lab.report.explain import describe

        section.text = describe(comparison.run)
    if not entries:
        return section

    subject = ", ".join(filter(None, [f"{comparison.study} study" * named, comparison.subject]))
    section.tables.append(tables.comparison_table(entries, section.layout, subject))
    if not comparison.keys and options.metric is None:
        measures = comparison.usual()  # The table lists every metric, and a sentence cannot.
    section.deciding = verdicts.judged(comparison, measures) if comparison.keys else []
    if comparison.baseline:
        compared = comparison.entries(*(section.deciding or measures))
        layout = choose_layout(comparison, compared, options)
        baseline = words.setting_words(comparison.baseline)
        section.tables += filter(None, [tables.difference_table(compared, layout, baseline)])
    contests = [c for measure in section.deciding for c in verdicts.contests(comparison, measure)]
    if len(contests) > 1:
        section.tables.append(verdicts.winners_table(contests))
    section.ranking = verdicts.ranking(comparison, section.deciding)
    if section.ranking:
        section.tables.append(verdicts.ranks_table(section.ranking))
    section.finding = findings.finding(comparison, measures, contests, section.ranking)
    with_intervals = [entry.measure for entry in entries if entry.low < entry.high]
    if explained := [m for m in [*section.deciding, *measures] if m in with_intervals]:
        section.method = comparison.estimates(explained[0]).method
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

"""All that a report says, whatever the format."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ensemble_lab.evaluation.declaration import DATA_KEYS
from ensemble_lab.report import findings, words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.findings.describing import description
from ensemble_lab.report.presenter import Presenter
from ensemble_lab.report.tables import differences, scores, verdicts
from ensemble_lab.report.tables.table import Table, Text
from ensemble_lab.runs import Run

_MOST_LISTED = 4  # Values of one parameter in a title.


@dataclass(frozen=True, eq=False)
class Section:
    """A study's finding and tables, of which the first is the comparison table.

    `text` is preformatted, and `method` says what the intervals are.
    """

    comparison: Comparison
    presenters: list[Presenter]
    sentences: list[str]
    tables: list[Table]
    text: str
    method: str

    @property
    def finding(self) -> str:
        """The sentences as one paragraph."""
        return " ".join(self.sentences)


@dataclass(frozen=True, eq=False)
class Contents:
    """A section for each study. `compared` says what was compared, and `missing` lists failures."""

    run: Run
    compared: str
    sections: list[Section]
    notes: list[str]
    missing: Table | None

    @property
    def title(self) -> str:
        """The run's question, or else what was compared."""
        return self.run.manifest["question"] or self.compared

    @property
    def tables(self) -> list[Table]:
        """The tables of all sections."""
        return [table for section in self.sections for table in section.tables]

    def label(self, table: Table) -> str:
        """A table's LaTeX label, with the title in it so that one paper can hold several runs."""
        opening = re.findall(r"[a-z0-9]+", self.title.lower())[:10]
        return "tab:" + "-".join([*opening, table.name])


def gather(
    run: Run, comparisons: Sequence[Comparison], presenters: Sequence[Presenter]
) -> Contents:
    """The contents of the report on `run`."""
    several = len(comparisons) > 1
    sections = [
        _section(each, presenters, number if several else None)
        for number, each in enumerate(comparisons, 1)
    ]
    compared = "; ".join(dict.fromkeys(map(_compared, comparisons)))
    return Contents(run, words.capital(compared), sections, _notes(run), _missing_cells(run))


def _section(
    comparison: Comparison, presenters: Sequence[Presenter], number: int | None
) -> Section:
    """The section of one study. With a `number`, its tables say which of several it is."""
    own = [each for each in presenters if comparison.cells and each.applies(comparison)]
    text = "\n\n".join(filter(None, (each.text(comparison) for each in own)))
    if not comparison.estimates(*comparison.shown):
        return Section(comparison, own, [], [], text, "")
    subject = [f"{comparison.study} study" if number else "", comparison.subject]
    usual = [
        scores.comparison_table(comparison, ", ".join(filter(None, subject))),
        differences.difference_table(comparison),
        differences.diebold_mariano_table(comparison),
        verdicts.winners_table(comparison),
        verdicts.ranks_table(comparison),
        differences.gap_table(comparison),
    ]
    tables, sentences = list(filter(None, usual)), findings.verdict(comparison)
    for presenter in own:
        sentences = list(filter(None, presenter.findings(comparison, sentences)))
        tables = presenter.tables(comparison, tables)
    if number:
        tables = [replace(table, name=f"study{number}-{table.name}") for table in tables]
    sentences = sentences or [*description(comparison), *findings.caveats(comparison)]
    finding = [words.prose([each]) for each in sentences if each]
    return Section(comparison, own, finding, tables, text, findings.method(comparison))


def _compared(comparison: Comparison) -> str:
    """What one study compared: a few options by their names, and numbers by their parameter."""
    named, others, data = [], [], []
    for key in comparison.keys:
        values = comparison.run.cells[key].dropna().unique().tolist()
        is_listed = len(values) <= _MOST_LISTED and (key in DATA_KEYS or words.names_options(key))
        if key in DATA_KEYS:
            listed = words.listing(words.value_words(key, value) for value in values or [None])
            data.append(listed if is_listed else f"{len(values):,} datasets")
        elif key not in comparison.naming_keys:
            continue
        elif is_listed and len(values) > 1:
            *first, last = (words.setting_words({key: value}) for value in values)
            suffix = f" {words.key_words(key)}" if last.endswith(words.key_words(key)) else ""
            named.append(" vs ".join([*(each.removesuffix(suffix) for each in first), last]))
        else:
            others.append(words.key_words(key))
    estimator, dataset = comparison.fixed
    measured = comparison.described[0].label if comparison.described else "results"
    title = ", ".join(filter(None, [estimator, *named])) or measured
    title += f" by {words.listing(others)}" if others else ""
    return f"{title} on {data[-1] if data else dataset}" if data or dataset else title


def _notes(run: Run) -> list[str]:
    """The studies' notes, each opened by the datasets that it is about if the run has several."""
    cells = words.with_short_paths(run.cells)
    sources = words.varying_keys(cells, [key for key in run.keys if key in DATA_KEYS])
    keys = sources or words.varying_keys(cells, [k for k in run.keys if k.startswith("dataset.")])
    datasets = dict(zip(cells["cell"], words.settings(cells, keys), strict=True))
    notes = []
    for note in run.notes:
        about = run.manifest.get("noted", {}).get(note, []) if keys else []
        names = dict.fromkeys(words.setting_words(datasets[cell]) for cell in about)
        # A note on all variants of one dataset, such as its horizons, need not list them.
        is_general = not sources and len(names) == len(cells[keys].drop_duplicates())
        notes.append(
            f"On {words.listing(names)}: {note}" if any(names) and not is_general else note
        )
    return notes


def _missing_cells(run: Run) -> Table | None:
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
    return Table(title, [Text("Cell"), Text("Setting"), Text("Cause")], rows, 3, name="missing")

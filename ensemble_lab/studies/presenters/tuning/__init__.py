"""What tuning chose and what a blend weighed, in whichever study they were used."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ensemble_lab.report import digits, words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.presenter import Presenter
from ensemble_lab.report.tables.table import Table, Text
from ensemble_lab.studies.presenters.tuning.summaries import Option, Tuning, blends, tunings

if TYPE_CHECKING:
    from ensemble_lab.report.figures.style import Chart

_ROWS_IN_TERMINAL = 12
_MOST_CHARTS = 12


class TuningPresenter(Presenter):
    """The choices, how steady they were, and which options mattered."""

    def applies(self, comparison: Comparison) -> bool:
        tables = comparison.run.manifest["tables"]
        return "tuning" in tables or ("members" in tables and bool(blends(comparison)))

    def tables(self, comparison: Comparison, usual: list[Table]) -> list[Table]:
        own = [_choices(tunings(comparison)), _shares(comparison)]
        return usual + [table for table in own if table.rows]

    def charts(self, comparison: Comparison) -> Iterable[Chart]:
        from ensemble_lab.studies.presenters.tuning.charts import chart

        varied = [tuning for tuning in tunings(comparison) if tuning.options]
        return map(chart, varied[:_MOST_CHARTS])


def _choices(found: list[Tuning]) -> Table:
    rows = [_row(tuning, option) for tuning in found for option in tuning.options]
    notes = [
        "Chosen: the commonest choice, and in how many of the training sets. Effect: how much "
        "worse the validation score is, on average, when the option is held at its worst value and "
        "the others are tuned."
    ]
    if kinds := dict.fromkeys(kind for tuning in found for kind in tuning.validations):
        notes.append(f"Validation: {words.listing(kinds)}.")
    if short := sum(tuning.untuned for tuning in found):
        notes.append(f"{short:,} training sets were too short to validate, and were not tuned.")
    header = list(map(Text, ["Method", "Option", "Tried", "Chosen", "In", "Effect"]))
    long = len(rows) > _ROWS_IN_TERMINAL
    return Table("What tuning chose", header, rows, 4, notes, aside=long, name="choices")


def _row(tuning: Tuning, option: Option) -> list[Text]:
    values, counts = option.shortfall.columns, option.chosen.value_counts(sort=False)
    tried = ", ".join(values) if len(values) < 4 else f"{values[0]} to {values[-1]}"
    return [
        *map(Text, [tuning.label, option.name, tried, counts.idxmax()]),
        Text(f"{counts.max():,} of {counts.sum():,}", order=counts.max() / counts.sum()),
        Text(f"{100 * option.effect:.2g}%", order=option.effect),
    ]


def _shares(comparison: Comparison) -> Table:
    rows = [
        [
            Text(label),
            Text(words.value_words("estimator", name)),
            *(Text(digits.number(x, 2), order=x) for x in (own.mean(), own.min(), own.max())),
        ]
        for label, shares in blends(comparison).items()
        for name, own in shares.items()
    ]
    header = list(map(Text, ["Blend", "Member", "Mean", "Least", "Most"]))
    title = "Each estimator's share of a blend's vote, over the training sets"
    notes = []
    if "tuning" in comparison.run.manifest["tables"]:
        notes.append(
            "Under tune even poor candidates are members; weighting=greedy picks among them."
        )
    return Table(title, header, rows, 2, notes, aside=len(rows) > _ROWS_IN_TERMINAL, name="blend")

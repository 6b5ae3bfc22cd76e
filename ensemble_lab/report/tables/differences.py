"""Tables of paired differences: from the baseline, and from the best."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ensemble_lab.report import digits, words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.estimate import Estimate
from ensemble_lab.report.options import METRIC
from ensemble_lab.report.phrases import difference_places, margin_words, places
from ensemble_lab.report.tables.frames import long_frame
from ensemble_lab.report.tables.layout import choose_layout
from ensemble_lab.report.tables.pivot import (
    interval_text,
    key_heading,
    label,
    measures_words,
    pivot,
)
from ensemble_lab.report.tables.scores import marks
from ensemble_lab.report.tables.table import BEST, Table, Text

_MOST_EXPLAINED = 6  # Settings whose baseline is spelt out under the table.
_MOST_GAPS_PRINTED = 8  # A longer table of gaps is left out of the terminal.


def difference_table(comparison: Comparison) -> Table | None:
    """The differences from the baseline with their verdicts, laid out like the scores."""
    compared = comparison.compared
    if not compared:
        return None
    decimals, cells = difference_places(compared, "difference"), {}
    for each in compared:
        cell = _difference(each, "difference", decimals[each], ends=False)
        p_value = "" if math.isnan(each.p_value) else digits.p_value(each.p_value)
        cells[each] = replace(
            cell, detail=" ".join(filter(None, [cell.detail, p_value, each.verdict]))
        )
    notes = []
    if any(each.verdict for each in compared):
        notes.append("± 95% interval, and p, both corrected for the number of comparisons.")
        notes.append(_verdict_key(compared))
    what, baseline = measures_words(compared), words.setting_words(comparison.baseline)
    rivals = {comparison.name(each): comparison.baseline_words(each) for each in compared}
    notes += [
        words.prose([f"{name} is compared with {rival}"])
        for name, rival in rivals.items()
        if rival != baseline
    ][:_MOST_EXPLAINED]
    return replace(
        pivot(cells, choose_layout(comparison, compared)),
        title=words.capital(f"{what}: difference from {baseline}"),
        notes=notes,
        name="differences",
        data=lambda: long_frame(compared),
    )


def gap_table(comparison: Comparison) -> Table | None:
    """Each setting's gap to the best, with the interval that makes it a tie or not."""
    measures = dict.fromkeys([*comparison.deciding, *comparison.shown])
    best = [each for each, mark in marks(comparison.estimates(*measures)).items() if mark == BEST]
    contests = [[winner, *comparison.rivals(winner)] for winner in best]
    listed = [
        each for own in contests for each in sorted(own, key=lambda e: (not e.best, abs(e.gap)))
    ]
    if not any(each.gap_low < each.gap_high for each in listed):
        return None
    scores, signs = places(listed), marks(listed)
    gaps = difference_places([each for each in listed if not each.best], "gap")
    keys = sorted(comparison.keys, key=lambda key: not comparison.declaration.is_problem(key))
    several = len({each.measure for each in listed}) > 1
    keys = [METRIC, *keys] if several else keys
    rows = []
    for each in listed:
        score = Text(each.measure.text(each.value, scores[each]), signs[each], order=each.value)
        if each.best:
            judged = [Text("0", order=0.0), Text("best")]
        else:
            judged = [_difference(each, "gap", gaps[each], ends=True), Text(each.gap_verdict)]
        rows.append([*map(label, keys, each.at(keys)), score, *judged])
    direction = listed[0].measure.direction
    header = [Text("Value" if several else words.capital(listed[0].measure.label), order=direction)]
    header += [Text("Gap to the best", order=direction), Text("Verdict")]
    notes = [
        "[ ] 95% interval of the paired gap, corrected for the number of settings. A setting is "
        "tied if that includes 0, so a noisy one can tie where a better, steadier one does not.",
        _verdict_key(listed),
    ]
    has_ties = any(each.is_tied for each in listed)
    return Table(
        "Gap to the best" if several else f"Gap to the best {listed[0].measure.label}",
        [*map(key_heading, keys), *header],
        rows,
        len(keys),
        notes,
        aside=len(rows) > _MOST_GAPS_PRINTED or not has_ties,
        name="gaps",
        data=lambda: long_frame(listed),
    )


def diebold_mariano_table(comparison: Comparison) -> Table | None:
    """Diebold and Mariano's test against the baseline, for forecasts through time."""
    tested = [each for each in comparison.compared if not math.isnan(each.dm_statistic)]
    if not tested:
        return None
    rows = [
        [
            *(label(key, each.setting[key]) for key in comparison.keys),
            Text(digits.number(each.dm_statistic, 2), order=each.dm_statistic),
            *(probability(p) for p in (each.dm_p_value_raw, each.dm_p_value)),
        ]
        for each in tested
    ]
    header = [*map(key_heading, comparison.keys), Text("Statistic", order=1)]
    header += [Text("Raw p", order=-1), Text("Corrected p", order=-1)]
    note = (
        "A positive statistic means a smaller loss than the baseline's. The raw p is about these "
        "forecasts; the corrected one also counts the luck of the fit and the number of tests."
    )
    title = f"Diebold-Mariano tests against {words.setting_words(comparison.baseline)}"
    return Table(title, header, rows, len(comparison.keys), [note], name="diebold_mariano")


def probability(p_value: float) -> Text:
    """A p-value under a heading that says what it is."""
    if math.isnan(p_value):
        return Text()
    return Text(digits.p_value(p_value).removeprefix("p").removeprefix("="), order=p_value)


def _verdict_key(estimates: Sequence[Estimate]) -> str:
    if margin := margin_words(estimates):
        return (
            f"Better or worse: significant, and beyond the margin that matters ({margin}). "
            "Equivalent: the whole interval is within that margin. Undecided: neither."
        )
    return "Better or worse: the interval excludes 0. Undecided: it does not."


def _difference(estimate: Estimate, column: str, decimals: int, ends: bool) -> Text:
    size, low, high = (estimate.row[column + end] for end in ("", "_low", "_high"))
    detail = interval_text(estimate.measure, size, low, high, decimals, ends)
    return Text(estimate.measure.text(size, decimals, signed=True), detail=detail, order=size)

"""The comparison table: every setting's scores, with the best and its equals marked."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.estimate import Estimate, grouped
from ensemble_lab.report.measures import SECONDS
from ensemble_lab.report.options import METRIC, PARTITIONS
from ensemble_lab.report.phrases import places
from ensemble_lab.report.tables.frames import wide_frame
from ensemble_lab.report.tables.layout import choose_layout, ordered
from ensemble_lab.report.tables.pivot import interval_text, measures_words, pivot
from ensemble_lab.report.tables.table import BEST, TIED, WIDTH, Table, Text

SHARED_SECONDS = "Settings that share a fit each show the time of that whole fit, not their own"


def marks(estimates: Sequence[Estimate]) -> dict[Estimate, str]:
    """The sign for the best and for its equals, wherever held-out scores compete."""
    return {
        each: BEST if each.best else TIED if each.is_tied else ""
        for rivals in grouped(estimates, lambda each: each.contest).values()
        if sum(not math.isnan(each.value) for each in rivals) > 1
        for each in rivals
        if each.measure.competes
    }


def comparison_table(comparison: Comparison, subject: str) -> Table:
    """The estimates with their intervals, which are given by their ends if there is room."""
    estimates = comparison.estimates(*comparison.shown)
    layout, signs = choose_layout(comparison, estimates), marks(estimates)
    decimals = places(estimates)
    for ends in (True, False):
        cells = {each: _cell(each, decimals[each], signs.get(each, ""), ends) for each in estimates}
        is_overview = layout.rows == [METRIC] and not layout.columns and not comparison.keys
        table = _overview(cells) if is_overview else pivot(cells, layout)
        if sum(size + 2 for size in table.widths()) <= WIDTH + 2:
            break
    keys = [words.key_words(key) for key in layout.rows + layout.columns if key != METRIC]
    title = measures_words(estimates) + (f" by {words.listing(keys)}" if keys else "")
    leading = [
        position
        for position, row in enumerate(ordered(estimates, layout.rows).values())
        if any(signs.get(each) and each.measure in comparison.deciding for each in row)
    ]
    return replace(
        table,
        title=words.capital(f"{title} ({subject})" if subject else title),
        notes=_notes(estimates, set(signs.values()), ends),
        name="comparison",
        leading=leading,
        data=lambda: wide_frame(estimates, layout),
    )


def _cell(estimate: Estimate, decimals: int, mark: str, ends: bool) -> Text:
    if math.isnan(estimate.value):
        return Text(estimate.status or "n/a")
    measure, value = estimate.measure, estimate.value
    detail = interval_text(measure, value, estimate.low, estimate.high, decimals, ends)
    if estimate.counted < estimate.expected:
        detail += f" ({estimate.counted}/{estimate.expected})"
    return Text(measure.text(value, decimals), mark, detail.strip(), value)


def _notes(estimates: Sequence[Estimate], signs: set[str], ends: bool) -> list[str]:
    notes = []
    if any(each.low < each.high for each in estimates):
        notes.append("[ ] 95% interval." if ends else "± 95% interval (its longer side).")
    if BEST in signs:
        notes.append(f"{BEST} best{' on its data and split' if estimates[0].problem else ''}.")
    if TIED in signs:
        notes.append(f"{TIED} tied with the best: the interval of its gap to the best includes 0.")
    if any(0 < each.counted < each.expected for each in estimates):
        notes.append("(k/n) only k of the n folds and seeds counted.")
    if any(math.isnan(each.value) and not each.status for each in estimates):
        notes.append("n/a: undefined on these rows.")
    if any(each.measure.name == SECONDS for each in estimates):
        notes.append(f"{SHARED_SECONDS}.")
    return notes


def _overview(cells: Mapping[Estimate, Text]) -> Table:
    """One setting's metrics down the table, and its partitions (or its benchmark) across."""
    has_benchmark = any(each.measure.principal is not each.measure.metric for each in cells)
    placed = {}
    for estimate, cell in cells.items():
        measure = estimate.measure
        column = words.PARTITION_WORDS.get(measure.partition or "", measure.partition or "value")
        if has_benchmark:
            column = "value" if measure.principal is measure.metric else "benchmark"
        placed[words.metric_words(measure.principal), column] = cell
    usual = [words.PARTITION_WORDS[partition] for partition in PARTITIONS]
    seen = [column for _, column in placed]
    columns = [column for column in dict.fromkeys(usual + seen) if column in seen]
    rows = [
        [Text(words.capital(metric)), *(placed.get((metric, c), Text()) for c in columns)]
        for metric in dict.fromkeys(metric for metric, _ in placed)
    ]
    return Table("", [Text(words.capital(name)) for name in ["metric", *columns]], rows, 1)

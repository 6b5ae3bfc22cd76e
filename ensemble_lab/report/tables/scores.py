"""The comparison table, and the table of differences from a baseline."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ensemble_lab.evaluation.declaration import DATA_KEYS
from ensemble_lab.inference.intervals import ALPHA
from ensemble_lab.report import digits, words
from ensemble_lab.report.estimate import Estimate, Measure, grouped
from ensemble_lab.report.options import METRIC, PARTITIONS
from ensemble_lab.report.tables.layout import Layout, ordered, priority
from ensemble_lab.report.tables.table import BEST, TIED, WIDTH, Table, Text


def places(estimates: Sequence[Estimate]) -> dict[Estimate, int]:
    """The decimals of each estimate, shared by those of one metric on one dataset."""
    chosen: dict[Estimate, int] = {}
    for peers in grouped(estimates, _scale).values():
        shared = digits.decimals([e.value for e in peers], [e.reach for e in peers])
        if peers[0].measure.metric.unit == "count":
            shared = 0
        chosen |= {
            estimate: digits.enough(shared, estimate.value, estimate.reach) for estimate in peers
        }
    return chosen


def _scale(estimate: Estimate) -> Any:
    unitless = estimate.measure.metric.unit == "score"
    data = [pair for pair in estimate.problem if pair[0] in DATA_KEYS]
    return estimate.measure.principal.name, () if unitless else tuple(data)


def marks(estimates: Sequence[Estimate]) -> dict[Estimate, str]:
    """The sign for the best and for its equals, wherever held-out scores compete."""
    return {
        estimate: BEST if estimate.best else TIED if estimate.tied else ""
        for rivals in grouped(estimates, lambda e: e.contest).values()
        if sum(not math.isnan(e.value) for e in rivals) > 1
        for estimate in rivals
        if estimate.measure.competes
    }


def comparison_table(estimates: Sequence[Estimate], layout: Layout, subject: str) -> Table:
    """The estimates with their intervals, which are given by their ends if there is room."""
    decimals, signs = places(estimates), marks(estimates)

    def cell(estimate: Estimate, ends: bool) -> Text:
        if math.isnan(estimate.value):
            return Text(estimate.status or "n/a")
        details = [_interval(estimate.value, estimate.low, estimate.high, decimals[estimate], ends)]
        if estimate.counted < estimate.expected:
            details.append(f"({estimate.counted}/{estimate.expected})")
        text = digits.number(estimate.value, decimals[estimate])
        return Text(text, signs.get(estimate, ""), " ".join(filter(None, details)), estimate.value)

    for ends in (True, False):
        if layout.rows == [METRIC] and not layout.columns and not estimates[0].setting:
            table = _overview(estimates, {estimate: cell(estimate, ends) for estimate in estimates})
        else:
            table = _pivot(
                estimates, layout, {estimate: cell(estimate, ends) for estimate in estimates}
            )
        if sum(size + 2 for size in table.widths()) <= WIDTH + 2:
            break
    notes = []
    if any(estimate.low < estimate.high for estimate in estimates):
        notes.append("[ ] 95% interval." if ends else "± 95% interval (its longer side).")
    if BEST in signs.values():
        scope = " on its data and split" if estimates[0].problem else ""
        notes.append(f"{BEST} best{scope}.")
    if TIED in signs.values():
        notes.append(f"{TIED} cannot be told from the best.")
    if any(0 < estimate.counted < estimate.expected for estimate in estimates):
        notes.append("(k/n) only k of the n folds and seeds counted.")
    if any(math.isnan(estimate.value) and not estimate.status for estimate in estimates):
        notes.append("n/a: undefined on these rows.")
    return replace(table, title=_title(subject, estimates, layout), notes=notes, name="comparison")


def difference_table(estimates: Sequence[Estimate], layout: Layout, baseline: str) -> Table | None:
    """The paired differences from the baseline, laid out like the estimates."""
    estimates = differing(estimates)
    if not estimates:
        return None
    cells = {}
    for peers in grouped(estimates, _scale).values():
        margins = [estimate.difference_high - estimate.difference for estimate in peers]
        finer = digits.decimals([estimate.difference for estimate in peers], margins) - 1
        shared = max(finer, min(places(peers).values()))
        for estimate, margin in zip(peers, margins, strict=True):
            n = digits.enough(shared, estimate.difference, margin)
            detail = _interval(
                estimate.difference, estimate.difference_low, estimate.difference_high, n
            )
            if not math.isnan(estimate.p_value):
                detail += f" {digits.p_value(estimate.p_value)}"
            text = digits.number(estimate.difference, n, signed=True)
            cells[estimate] = Text(
                text, BEST * (estimate.p_value < ALPHA), detail.strip(), estimate.difference
            )
    notes = ["± 95% interval of the difference; p is corrected for the number of comparisons."]
    notes += [f"{BEST} p < 0.05."] * any(cell.mark for cell in cells.values())
    title = _title("", estimates, Layout([], []))
    table = _pivot(estimates, layout, cells)
    return replace(
        table, title=f"{title}: difference from {baseline}", notes=notes, name="differences"
    )


def differing(estimates: Sequence[Estimate]) -> list[Estimate]:
    """The estimates that were compared with a baseline other than themselves."""
    return [e for e in estimates if not math.isnan(e.difference) and not e.is_baseline]


def _interval(value: float, low: float, high: float, decimals: int, ends: bool = False) -> str:
    if not low < high:
        return ""
    if ends:
        return f"[{digits.number(low, decimals)}, {digits.number(high, decimals)}]"
    return f"±{digits.number(max(high - value, value - low), decimals)}"


def _title(subject: str, estimates: Sequence[Estimate], layout: Layout) -> str:
    measures = list(dict.fromkeys(estimate.measure for estimate in estimates))
    what = words.listing(m.label for m in measures) if len(measures) < 4 else "results"
    keys = [words.key_words(key) for key in layout.rows + layout.columns if key != METRIC]
    title = words.capital(f"{what} by {words.listing(keys)}" if keys else what)
    return f"{title} ({subject})" if subject else title


def label(key: str, value: Any) -> Text:
    """A key's value as a row's label."""
    if isinstance(value, Measure):
        return Text(words.capital(value.label))
    order = float(value) if isinstance(value, int | float) else math.nan
    prose = words.capital(words.value_words(key, value)) if words.names_options(key) else ""
    return Text(words.value_text(value), order=order, prose=prose)


def _heading(keys: Sequence[str], values: Sequence[Any]) -> Text:
    parts = []
    for key, value in zip(keys, values, strict=True):
        if key == METRIC or (words.names_options(key) and value is not None):
            parts.append(label(key, value))
        elif value is not None:
            parts.append(Text(words.capital(words.setting_words({key: value}))))
    if not parts:
        return Text(f"No {words.key_words(keys[0])}")
    return Text(", ".join(p.text for p in parts), prose=", ".join(p.prose or p.text for p in parts))


def _pivot(estimates: Sequence[Estimate], layout: Layout, cells: dict[Estimate, Text]) -> Table:
    rows, columns = ordered(estimates, layout.rows), ordered(estimates, layout.columns)
    header = [Text(words.capital(words.key_words(key))) for key in layout.rows]
    if layout.columns:
        header += [_heading(layout.columns, at) for at in columns]
    else:
        header.append(
            Text("Value") if METRIC in layout.rows else label(METRIC, estimates[0].measure)
        )
    one_partition = len({estimate.measure.partition for estimate in estimates}) == 1
    body = []
    for at, members in rows.items():
        if one_partition:  # The title names it.
            at = [
                replace(value, partition=None) if isinstance(value, Measure) else value
                for value in at
            ]
        placed = {estimate.at(layout.columns): cells[estimate] for estimate in members}
        labels = [label(key, value) for key, value in zip(layout.rows, at, strict=True)]
        body.append(labels + [placed.get(column, Text()) for column in columns])
    return Table("", header, body, len(layout.rows), priority=priority(list(rows.values())))


def _overview(estimates: Sequence[Estimate], cells: dict[Estimate, Text]) -> Table:
    """One setting's metrics down the table, and its partitions (or its benchmark) across."""
    has_benchmark = any(
        estimate.measure.principal is not estimate.measure.metric for estimate in estimates
    )
    placed = {}
    for estimate in estimates:
        measure = estimate.measure
        column = words.PARTITION_WORDS.get(measure.partition or "", measure.partition or "value")
        if has_benchmark:
            column = "value" if measure.principal is measure.metric else "benchmark"
        placed[words.metric_words(measure.principal), column] = cells[estimate]
    usual = [words.PARTITION_WORDS[partition] for partition in PARTITIONS]
    seen = [column for _, column in placed]
    columns = [column for column in dict.fromkeys(usual + seen) if column in seen]
    rows = [
        [Text(words.capital(metric)), *(placed.get((metric, c), Text()) for c in columns)]
        for metric in dict.fromkeys(metric for metric, _ in placed)
    ]
    return Table("", [Text(words.capital(name)) for name in ["metric", *columns]], rows, 1)

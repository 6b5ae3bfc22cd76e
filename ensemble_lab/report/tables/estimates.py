"""The comparison table, and the table of differences from a baseline."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ensemble_lab.inference.candidates import DATA_KEYS
from ensemble_lab.inference.intervals import ALPHA
from ensemble_lab.report import digits, words
from ensemble_lab.report.comparison import Estimate, grouped
from ensemble_lab.report.options import METRIC, PARTITIONS, Measure
from ensemble_lab.report.tables.layout import Layout, ordered, priority
from ensemble_lab.report.tables.table import BEST, TIED, WIDTH, Table, Text

_COUNTS = ("leaves", "support_vectors", "bag_size")


def places(entries: Sequence[Estimate]) -> dict[Estimate, int]:
    """The decimals of each entry, shared by those of one metric on one dataset."""
    chosen: dict[Estimate, int] = {}
    for peers in grouped(entries, _scale).values():
        shared = digits.decimals([e.value for e in peers], [e.reach for e in peers])
        if peers[0].measure.metric in _COUNTS:
            shared = 0
        chosen |= {entry: digits.enough(shared, entry.value, entry.reach) for entry in peers}
    return chosen


def _scale(entry: Estimate) -> Any:
    unitless = entry.measure.metric in ("auc", "accuracy", "r2", "correlation")
    data = [pair for pair in entry.problem if pair[0] in DATA_KEYS]
    return entry.measure.metric.removeprefix("benchmark_"), () if unitless else tuple(data)


def marks(entries: Sequence[Estimate]) -> dict[Estimate, str]:
    """The sign for the best and for its equals, wherever held-out scores compete."""
    return {
        entry: BEST if entry.best else TIED if entry.tied else ""
        for rivals in grouped(entries, lambda e: (e.measure, e.problem)).values()
        if sum(not math.isnan(e.value) for e in rivals) > 1
        for entry in rivals
        if entry.measure.partition != "train"
    }


def comparison_table(entries: Sequence[Estimate], layout: Layout, subject: str) -> Table:
    """The estimates with their intervals, which are given by their ends if there is room."""
    decimals, signs = places(entries), marks(entries)

    def cell(entry: Estimate, ends: bool) -> Text:
        if math.isnan(entry.value):
            return Text(entry.status or "n/a")
        details = [_interval(entry.value, entry.low, entry.high, decimals[entry], ends)]
        if entry.counted < entry.expected:
            details.append(f"({entry.counted}/{entry.expected})")
        text = digits.number(entry.value, decimals[entry])
        return Text(text, signs.get(entry, ""), " ".join(filter(None, details)), entry.value)

    for ends in (True, False):
        if layout.rows == [METRIC] and not layout.columns and not entries[0].setting:
            table = _overview(entries, {entry: cell(entry, ends) for entry in entries})
        else:
            table = _pivot(entries, layout, {entry: cell(entry, ends) for entry in entries})
        if len(table.blocks(WIDTH)) == 1:
            break
    notes = []
    if any(entry.low < entry.high for entry in entries):
        notes.append("[ ] 95% interval." if ends else "± 95% interval (its longer side).")
    if BEST in signs.values():
        scope = " on its data and split" if entries[0].problem else ""
        notes.append(f"{BEST} best{scope}.")
    if TIED in signs.values():
        notes.append(f"{TIED} cannot be told from the best.")
    if any(0 < entry.counted < entry.expected for entry in entries):
        notes.append("(k/n) only k of the n folds and seeds counted.")
    if any(math.isnan(entry.value) and not entry.status for entry in entries):
        notes.append("n/a: undefined on these rows.")
    return replace(table, title=_title(subject, entries, layout), notes=notes)


def difference_table(entries: Sequence[Estimate], layout: Layout, baseline: str) -> Table | None:
    """The paired differences from the baseline, laid out like the estimates."""
    entries = differing(entries)
    if not entries:
        return None
    cells = {}
    for peers in grouped(entries, _scale).values():
        margins = [entry.difference_high - entry.difference for entry in peers]
        finer = digits.decimals([entry.difference for entry in peers], margins) - 1
        shared = max(finer, min(places(peers).values()))
        for entry, margin in zip(peers, margins, strict=True):
            n = digits.enough(shared, entry.difference, margin)
            detail = _interval(entry.difference, entry.difference_low, entry.difference_high, n)
            if not math.isnan(entry.p_value):
                detail += f" {digits.p_value(entry.p_value)}"
            text = digits.number(entry.difference, n, signed=True)
            cells[entry] = Text(
                text, BEST * (entry.p_value < ALPHA), detail.strip(), entry.difference
            )
    notes = ["± 95% interval of the difference; p is corrected for the number of comparisons."]
    notes += [f"{BEST} p < 0.05."] * any(cell.mark for cell in cells.values())
    title = _title("", entries, Layout([], []))
    table = _pivot(entries, layout, cells)
    return replace(table, title=f"{title}: difference from {baseline}", notes=notes)


def differing(entries: Sequence[Estimate]) -> list[Estimate]:
    """The entries that were compared with a baseline other than themselves."""
    return [e for e in entries if not math.isnan(e.difference) and not e.is_baseline]


def _interval(value: float, low: float, high: float, decimals: int, ends: bool = False) -> str:
    if not low < high:
        return ""
    if ends:
        return f"[{digits.number(low, decimals)}, {digits.number(high, decimals)}]"
    return f"±{digits.number(max(high - value, value - low), decimals)}"


def _title(subject: str, entries: Sequence[Estimate], layout: Layout) -> str:
    measures = list(dict.fromkeys(entry.measure for entry in entries))
    what = words.listing(map(words.measure_words, measures)) if len(measures) < 4 else "results"
    keys = [words.key_words(key) for key in layout.rows + layout.columns if key != METRIC]
    title = words.capital(f"{what} by {words.listing(keys)}" if keys else what)
    return f"{title} ({subject})" if subject else title


def label(key: str, value: Any) -> Text:
    """A key's value as a row's label."""
    if isinstance(value, Measure):
        return Text(words.capital(words.measure_words(value)))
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


def _pivot(entries: Sequence[Estimate], layout: Layout, cells: dict[Estimate, Text]) -> Table:
    rows, columns = ordered(entries, layout.rows), ordered(entries, layout.columns)
    header = [Text(words.capital(words.key_words(key))) for key in layout.rows]
    if layout.columns:
        header += [_heading(layout.columns, at) for at in columns]
    else:
        header.append(Text("Value") if METRIC in layout.rows else label(METRIC, entries[0].measure))
    one_partition = len({entry.measure.partition for entry in entries}) == 1
    body = []
    for at, members in rows.items():
        if one_partition:  # The title names it.
            at = [Measure(value.metric) if isinstance(value, Measure) else value for value in at]
        placed = {entry.at(layout.columns): cells[entry] for entry in members}
        labels = [label(key, value) for key, value in zip(layout.rows, at, strict=True)]
        body.append(labels + [placed.get(column, Text()) for column in columns])
    return Table("", header, body, len(layout.rows), priority=priority(list(rows.values())))


def _overview(entries: Sequence[Estimate], cells: dict[Estimate, Text]) -> Table:
    """One setting's metrics down the table, and its partitions (or its benchmark) across."""
    has_benchmark = any(entry.measure.metric.startswith("benchmark_") for entry in entries)
    placed = {}
    for entry in entries:
        metric, partition = entry.measure
        column = words.PARTITION_WORDS.get(partition or "value", partition or "value")
        if has_benchmark:
            column = "equal weight" if metric.startswith("benchmark_") else "portfolio"
            metric = metric.removeprefix("benchmark_")
        placed[metric, column] = cells[entry]
    usual = [words.PARTITION_WORDS[partition] for partition in PARTITIONS]
    seen = [column for _, column in placed]
    columns = [column for column in dict.fromkeys(usual + seen) if column in seen]
    rows = [
        [label(METRIC, Measure(metric)), *(placed.get((metric, c), Text()) for c in columns)]
        for metric in dict.fromkeys(metric for metric, _ in placed)
    ]
    return Table("", [Text(words.capital(name)) for name in ["metric", *columns]], rows, 1)

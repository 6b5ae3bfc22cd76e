"""Put one cell for each estimate under headings, as a layout says."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ensemble_lab.report import words
from ensemble_lab.report.estimate import Estimate
from ensemble_lab.report.measures import Measure
from ensemble_lab.report.options import METRIC
from ensemble_lab.report.phrases import interval_ends
from ensemble_lab.report.tables.layout import TableLayout, ordered, priority
from ensemble_lab.report.tables.table import Table, Text


def pivot(cells: Mapping[Estimate, Text], layout: TableLayout) -> Table:
    """The table of `cells`, still without a title or notes."""
    estimates = list(cells)
    rows, columns = ordered(estimates, layout.rows), ordered(estimates, layout.columns)
    header = [key_heading(key) for key in layout.rows]
    for at, members in columns.items():
        if layout.columns:
            heading = _heading(layout.columns, at)
        else:
            heading = Text("Value") if METRIC in layout.rows else label(METRIC, members[0].measure)
        header.append(replace(heading, order=members[0].measure.direction))
    one_partition = len({each.measure.partition for each in estimates}) == 1
    body = []
    for at, members in rows.items():
        if one_partition:  # The title names it.
            at = [replace(v, partition=None) if isinstance(v, Measure) else v for v in at]
        placed = {each.at(layout.columns): cells[each] for each in members}
        labels = [label(key, value) for key, value in zip(layout.rows, at, strict=True)]
        body.append(labels + [placed.get(column, Text()) for column in columns])
    return Table("", header, body, len(layout.rows), priority=priority(list(rows.values())))


def key_heading(key: str) -> Text:
    """The heading over a key's values."""
    return Text(words.capital(words.key_words(key)))


def label(key: str, value: Any) -> Text:
    """A key's value as a row's label."""
    if isinstance(value, Measure):
        return Text(words.capital(value.label))
    order = float(value) if words.is_number(value) else math.nan
    said = words.value_words(key, value)
    is_phrase = words.is_phrase(key, value)
    prose = words.capital(said) if is_phrase or words.names_options(key) else ""
    return Text(said if is_phrase else words.value_text(value), order=order, prose=prose)


def _heading(keys: Sequence[str], values: Sequence[Any]) -> Text:
    parts: list[Text] = []
    setting = []
    for key, value in zip(keys, values, strict=True):
        own = label(key, value)
        setting.append((key_heading(key).text, own.prose or own.text))
        if key == METRIC or (words.names_options(key) and value is not None):
            is_first = not parts or key == METRIC
            parts.append(own if is_first else replace(own, prose=words.value_words(key, value)))
        elif value is not None:
            phrase = words.setting_words({key: value})
            parts.append(Text(phrase if parts else words.capital(phrase)))
    return Text(
        ", ".join(part.text for part in parts) or f"No {words.key_words(keys[0])}",
        prose=", ".join(part.prose or part.text for part in parts),
        setting=tuple(setting),
    )


def interval_text(
    measure: Measure, value: float, low: float, high: float, decimals: int, ends: bool
) -> str:
    """An interval by its `ends`, or else by its longer side. Empty if there is none."""
    if not low < high:
        return ""
    if ends:
        return f"[{', '.join(interval_ends(measure, low, high, decimals))}]"
    return f"±{measure.text(max(high - value, value - low), decimals)}"


def measures_words(estimates: Sequence[Estimate]) -> str:
    """What the estimates measure, as a title's first words."""
    labels = list(dict.fromkeys(each.measure.label for each in estimates))
    return words.listing(labels) if len(labels) < 4 else "results"

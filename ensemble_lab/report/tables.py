"""Lay a comparison out as tables of text, which every format then renders in its own way."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rich.cells import cell_len

from ensemble_lab.inference.candidates import DATA_KEYS
from ensemble_lab.inference.intervals import ALPHA
from ensemble_lab.report import digits, words
from ensemble_lab.report.comparison import Entry, grouped
from ensemble_lab.report.layout import Layout, ordered, priority
from ensemble_lab.report.options import METRIC, PARTITIONS, Measure

WIDTH = 80
BEST, TIED = "*", "†"
_COUNTS = ("leaves", "support_vectors", "bag_size")


@dataclass(frozen=True)
class Text:
    """A table cell. `prose` replaces `text` in print, and `order` sorts it on the page."""

    text: str = ""
    mark: str = ""
    detail: str = ""
    order: float = math.nan
    prose: str = ""

    def __str__(self) -> str:
        return f"{self.text}{self.mark} {self.detail}".rstrip()


@dataclass(frozen=True)
class Table:
    """Rows under a header. The first `labels` columns name a row, and the rest hold numbers.

    `priority` lists the rows that a shortened table keeps first, if not simply the top ones.
    A table that is an `aside` is in the files, but not in the terminal.
    """

    title: str
    header: list[Text]
    rows: list[list[Text]]
    labels: int
    notes: list[str] = field(default_factory=list)
    priority: list[int] = field(default_factory=list)
    aside: bool = False

    def widths(self) -> list[int]:
        """The characters that each column needs, if its header may break between words."""
        least = [max(map(cell_len, head.text.split()), default=0) for head in self.header]
        return [
            max([n, *(cell_len(str(row[i])) for row in self.rows)]) for i, n in enumerate(least)
        ]

    def bare(self) -> list[bool]:
        """Whether each column holds numbers without intervals, which line up on the right."""
        return [
            i >= self.labels and not any(row[i].detail for row in self.rows)
            for i in range(len(self.header))
        ]

    def filled(self) -> list[int]:
        """The rows that have more than their labels, as not all do in one of several blocks."""
        return [i for i, row in enumerate(self.rows) if any(c.text for c in row[self.labels :])]

    def only(self, rows: Sequence[int]) -> Table:
        """The table with these of its rows."""
        return replace(self, rows=[self.rows[i] for i in rows])

    def blocks(self, width: int) -> list[Table]:
        """The table cut between its columns into parts that fit, each with the rows' labels."""
        widths = [size + 2 for size in self.widths()]
        room = width + 2 - sum(widths[: self.labels])
        parts: list[list[int]] = [[]]
        for column in range(self.labels, len(widths)):
            if parts[-1] and sum(widths[i] for i in [*parts[-1], column]) > room:
                parts.append([])
            parts[-1].append(column)
        kept = [[*range(self.labels), *part] for part in parts]
        return [
            replace(
                self,
                header=[self.header[i] for i in k],
                rows=[[r[i] for i in k] for r in self.rows],
            )
            for k in kept
        ]


def places(entries: Sequence[Entry]) -> dict[Entry, int]:
    """The decimals of each entry, shared by those of one metric on one dataset."""
    chosen: dict[Entry, int] = {}
    for peers in grouped(entries, _scale).values():
        shared = digits.decimals([e.value for e in peers], [e.margin for e in peers])
        if peers[0].measure.metric in _COUNTS:
            shared = 0
        chosen |= {entry: digits.enough(shared, entry.value, entry.margin) for entry in peers}
    return chosen


def _scale(entry: Entry) -> Any:
    unitless = entry.measure.metric in ("auc", "accuracy", "r2", "correlation")
    data = [pair for pair in entry.problem if pair[0] in DATA_KEYS]
    return entry.measure.metric.removeprefix("benchmark_"), () if unitless else tuple(data)


def marks(entries: Sequence[Entry]) -> dict[Entry, str]:
    """The sign for the best and for its equals, wherever held-out scores compete."""
    return {
        entry: BEST if entry.best else TIED if entry.tied else ""
        for rivals in grouped(entries, lambda e: (e.measure, e.problem)).values()
        if sum(not math.isnan(e.value) for e in rivals) > 1
        for entry in rivals
        if entry.measure.partition != "train"
    }


def comparison_table(entries: Sequence[Entry], layout: Layout, subject: str) -> Table:
    """The estimates with their intervals, which are given by their ends if there is room."""
    decimals, signs = places(entries), marks(entries)

    def cell(entry: Entry, ends: bool) -> Text:
        if math.isnan(entry.value):
            return Text(entry.gap or "n/a")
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
    if any(math.isnan(entry.value) and not entry.gap for entry in entries):
        notes.append("n/a: undefined on these rows.")
    return replace(table, title=_title(subject, entries, layout), notes=notes)


def difference_table(entries: Sequence[Entry], layout: Layout, baseline: str) -> Table | None:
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


def differing(entries: Sequence[Entry]) -> list[Entry]:
    """The entries that were compared with a baseline other than themselves."""
    return [e for e in entries if not math.isnan(e.difference) and not e.is_baseline]


def _interval(value: float, low: float, high: float, decimals: int, ends: bool = False) -> str:
    if not low < high:
        return ""
    if ends:
        return f"[{digits.number(low, decimals)}, {digits.number(high, decimals)}]"
    return f"±{digits.number(max(high - value, value - low), decimals)}"


def _title(subject: str, entries: Sequence[Entry], layout: Layout) -> str:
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


def _pivot(entries: Sequence[Entry], layout: Layout, cells: dict[Entry, Text]) -> Table:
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


def _overview(entries: Sequence[Entry], cells: dict[Entry, Text]) -> Table:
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

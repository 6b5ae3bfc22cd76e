"""Where each entry goes in a table, and in which order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ensemble_lab.report.comparison import Comparison, Estimate, grouped, is_problem
from ensemble_lab.report.options import METRIC, ReportOptions

_MOST_COLUMNS = 4


@dataclass(frozen=True)
class Layout:
    """Which keys go down a table and which across. ``metric`` is one of them if several show."""

    rows: list[str]
    columns: list[str]


def choose_layout(
    comparison: Comparison, entries: Sequence[Estimate], options: ReportOptions
) -> Layout:
    """The layout asked for, completed so that every entry has a place of its own."""
    keys = list(comparison.keys)
    if not keys or len({entry.measure for entry in entries}) > 1:
        keys.append(METRIC)
    rows = [key for key in options.rows or () if key in keys]
    free = [key for key in keys if key not in rows]
    scored = [entry.at(comparison.keys) for entry in entries if entry.expected]
    if options.columns is not None:
        columns = [key for key in options.columns if key in keys]
    elif METRIC in free and comparison.keys and len(set(scored)) < len(scored):
        columns = [METRIC]  # Unless each setting has only one, as with AUC here and R² there.
    else:
        columns = _across(entries, keys, free) if rows or len(free) > 1 else []
    rest = [key for key in free if key not in columns]
    # Candidates compete within a problem, so its rows stay together.
    first = [key for key in rest if is_problem(key)]
    first += [METRIC] * (METRIC in rest and bool(first))
    return Layout([*first, *rows, *(key for key in rest if key not in first)], columns)


def _across(entries: Sequence[Estimate], keys: list[str], free: list[str]) -> list[str]:
    """The key with few values that leaves the fewest holes, by preference one that competes."""

    def cost(key: str) -> tuple[bool, bool, int]:
        others = [other for other in keys if other != key]
        levels = {entry.at([key]) for entry in entries}
        holes = len({entry.at(others) for entry in entries}) * len(levels) > len(entries)
        return holes, is_problem(key), -len(levels)

    few = [k for k in free if k != METRIC and len({e.at([k]) for e in entries}) <= _MOST_COLUMNS]
    return sorted(few, key=cost)[:1]


def ordered(entries: Sequence[Estimate], keys: Sequence[str]) -> dict[Any, list[Estimate]]:
    """The entries by their values of `keys`: numbers ascending, and names as they were swept."""
    ranks = []
    for key in keys:
        levels = list(dict.fromkeys(entry.at([key])[0] for entry in entries))
        if all(level is None or isinstance(level, int | float) for level in levels):
            levels.sort(key=lambda level: -math.inf if level is None else level)
        ranks.append({level: rank for rank, level in enumerate(levels)})
    groups = grouped(entries, lambda entry: entry.at(keys))
    order = sorted(groups, key=lambda at: [rank[v] for rank, v in zip(ranks, at, strict=True)])
    return {at: groups[at] for at in order}


def priority(rows: list[list[Estimate]]) -> list[int]:
    """The rows from the nearest to a winner to the farthest, taking each problem in turn."""
    entries = [entry for row in rows for entry in row if not math.isnan(entry.value)]
    standing: dict[Estimate, int] = {}
    for rivals in grouped(entries, lambda e: (e.measure, e.problem)).values():
        best = next((e for e in rivals if e.best and e.measure.partition != "train"), None)
        if best is not None and len(rivals) > 1:
            distance = {entry: abs(entry.value - best.value) for entry in rivals}
            standing |= {e: n for n, e in enumerate(sorted(rivals, key=distance.__getitem__))}
    nearest = [min(standing.get(entry, len(entries)) for entry in row) for row in rows]
    return sorted(range(len(rows)), key=nearest.__getitem__) if standing else []

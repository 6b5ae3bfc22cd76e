"""Where each estimate goes in a table, and in which order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ensemble_lab.evaluation.declaration import DATA_KEYS
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.estimate import Estimate, grouped
from ensemble_lab.report.options import METRIC

_MOST_COLUMNS, _MOST_METHODS = 4, 12
_LEAST_FILLED = 2 / 3  # An emptier table is harder to read than a list.


@dataclass(frozen=True)
class TableLayout:
    """Which keys go down a table and which across. ``metric`` is one of them if several show."""

    rows: list[str]
    columns: list[str]


def choose_layout(comparison: Comparison, estimates: Sequence[Estimate]) -> TableLayout:
    """The layout asked for, completed so that every estimate has a place of its own."""
    keys, options = list(comparison.keys), comparison.options
    if not keys or len({estimate.measure for estimate in estimates}) > 1:
        keys.append(METRIC)
    rows = [key for key in options.rows or () if key in keys]
    free = [key for key in keys if key not in rows]
    scored = [estimate.at(comparison.keys) for estimate in estimates if estimate.expected]
    if options.columns is not None:
        columns = [key for key in options.columns if key in keys]
    elif not rows and (methods := _methods_across(comparison, estimates)):
        columns = methods
    elif METRIC in free and comparison.keys and len(set(scored)) < len(scored):
        columns = [METRIC]  # Unless each setting has only one, as with AUC here and R² there.
    else:
        columns = _across(estimates, keys, free) if rows or len(free) > 1 else []
    rest = [key for key in free if key not in columns]
    # Candidates compete within a problem, so its rows stay together.
    first = [key for key in rest if comparison.declaration.is_problem(key)]
    if first and METRIC in rest:
        first.append(METRIC)
    return TableLayout([*first, *rows, *(key for key in rest if key not in first)], columns)


def _methods_across(comparison: Comparison, estimates: Sequence[Estimate]) -> list[str]:
    """With several datasets, the keys that make a method, if a page is wide enough for them."""
    methods = [key for key in comparison.keys if not comparison.declaration.is_problem(key)]
    has_datasets = any(key in DATA_KEYS for key in comparison.keys)
    count = len({estimate.at(methods) for estimate in estimates})
    return methods if has_datasets and count <= _MOST_METHODS else []


def _across(estimates: Sequence[Estimate], keys: list[str], free: list[str]) -> list[str]:
    """A key with few values that fills the table, by preference wholly and one that competes."""

    def count(keys: list[str]) -> int:
        return len({estimate.at(keys) for estimate in estimates})

    def filled(key: str) -> float:
        return len(estimates) / (count([key]) * count([other for other in keys if other != key]))

    def cost(key: str) -> tuple[bool, bool, int]:
        return filled(key) < 1, key in dict(estimates[0].problem), -count([key])

    few = [key for key in free if key != METRIC and count([key]) <= _MOST_COLUMNS]
    return sorted((key for key in few if filled(key) > _LEAST_FILLED), key=cost)[:1]


def ordered(estimates: Sequence[Estimate], keys: Sequence[str]) -> dict[Any, list[Estimate]]:
    """The estimates by their values of `keys`: numbers ascending, and names as they were swept."""
    ranks = []
    for key in keys:
        levels = list(dict.fromkeys(estimate.at([key])[0] for estimate in estimates))
        if all(level is None or isinstance(level, int | float) for level in levels):
            levels.sort(key=lambda level: -math.inf if level is None else level)
        ranks.append({level: rank for rank, level in enumerate(levels)})
    groups = grouped(estimates, lambda estimate: estimate.at(keys))
    order = sorted(groups, key=lambda at: [rank[v] for rank, v in zip(ranks, at, strict=True)])
    return {at: groups[at] for at in order}


def priority(rows: list[list[Estimate]]) -> list[int]:
    """The rows from the nearest to a winner to the farthest, taking each problem in turn."""
    estimates = [estimate for row in rows for estimate in row if not math.isnan(estimate.value)]
    standing: dict[Estimate, int] = {}
    for rivals in grouped(estimates, lambda e: e.contest).values():
        best = next((e for e in rivals if e.best and e.measure.competes), None)
        if best is not None and len(rivals) > 1:
            distance = {estimate: abs(estimate.value - best.value) for estimate in rivals}
            standing |= {e: n for n, e in enumerate(sorted(rivals, key=distance.__getitem__))}
    nearest = [min(standing.get(estimate, len(estimates)) for estimate in row) for row in rows]
    return sorted(range(len(rows)), key=nearest.__getitem__) if standing else []

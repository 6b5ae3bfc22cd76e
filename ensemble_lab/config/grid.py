"""Grids: crossed, paired and joined.

::

    - estimator: [tree, bagging]                     # 2 estimators
      "study.size,seed": [[10, 0], [20, 1]]          # x 2 pairs
    - estimator: [linear]                            # + 1 = 5 points
"""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

from ensemble_lab.errors import InputError

MAX_CELLS = 1_000_000


class Axis(NamedTuple):
    """Keys that move together, and a row of values for each step."""

    keys: tuple[str, ...]
    rows: list[tuple[Any, ...]]


CellGrid = list[Axis]


def read_grids(spec: Any) -> list[CellGrid]:
    """The grids of an experiment's ``grid:``, which is a mapping or a list of mappings."""
    mappings = spec if isinstance(spec, list) and spec else [spec or {}]
    if not all(isinstance(mapping, dict) for mapping in mappings):
        raise InputError("grid must map keys to lists of values, or be a list of such mappings.")
    return [[_axis(str(key), values) for key, values in mapping.items()] for mapping in mappings]


def _axis(names: str, values: Any) -> Axis:
    keys = tuple(name.strip() for name in names.split(","))
    values = values if isinstance(values, list) else [values]
    if not values:
        raise InputError(f"The grid gives {names} no values.")
    if len(keys) == 1:
        return Axis(keys, [(value,) for value in values])
    for row in values:
        if not isinstance(row, list) or len(row) != len(keys):
            raise InputError(f"The grid pairs {names}, so {row} must list {len(keys)} values.")
    return Axis(keys, [tuple(row) for row in values])


def replaced(grid: CellGrid, typed: Mapping[str, list[Any]]) -> CellGrid:
    """`grid` crossed with the `typed` values, which take the place of its own for their keys."""
    axes = {key: Axis((key,), [(value,) for value in values]) for key, values in typed.items()}
    result = []
    for axis in grid:
        names = [key.lstrip("+") for key in axis.keys]
        kept = [place for place, name in enumerate(names) if name not in typed]
        if kept:
            rows = [tuple(row[place] for place in kept) for row in axis.rows]
            result.append(Axis(tuple(names[place] for place in kept), rows))
        result += [axes.pop(name) for name in names if name in axes]
    return result + list(axes.values())


def keys_of(grids: list[CellGrid]) -> list[str]:
    """Every key of the grids, in order."""
    return list(dict.fromkeys(key for grid in grids for axis in grid for key in axis.keys))


def values_of(grids: list[CellGrid], key: str) -> list[Any]:
    """Every value that the grids give `key`."""
    axes = [axis for grid in grids for axis in grid if key in axis.keys]
    return [row[axis.keys.index(key)] for axis in axes for row in axis.rows]


def points(grids: list[CellGrid]) -> Iterator[dict[str, Any]]:
    """Every point of the grids. Too many are refused before any is made."""
    size = sum(math.prod(len(axis.rows) for axis in grid) for grid in grids)
    if size > MAX_CELLS:
        raise InputError(
            f"The grid has {size:,} cells, and the limit is {MAX_CELLS:,}; sweep fewer values."
        )
    for grid in grids:
        keys = [key for axis in grid for key in axis.keys]
        for rows in product(*(axis.rows for axis in grid)):
            yield dict(zip(keys, (value for row in rows for value in row), strict=True))

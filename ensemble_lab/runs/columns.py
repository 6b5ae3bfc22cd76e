"""How parameters become typed columns, and tables become CSV files."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

STANDARD_KEYS = ("study", "dataset", "estimator", "weighting", "seed")
_LIMITS = ("max_depth", "max_leaf_nodes", "split.train_size")
# What a spreadsheet would run: anything but a plain number that opens with one of these signs.
_FORMULA = re.compile(r"(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)(\s*[=+\-@]|[\t\r])")


def parameter_table(configs: Mapping[str, Mapping[str, Any]], keys: Sequence[str]) -> pd.DataFrame:
    """One row per cell, with a column for each key. It is empty where the key does not apply."""
    columns = {key: _typed([_shown(config, key) for config in configs.values()]) for key in keys}
    return pd.DataFrame({"cell": pd.Series(list(configs), dtype="str"), **columns})


def differing_keys(configs: Iterable[Mapping[str, Any]], shown: Sequence[str]) -> list[str]:
    """The keys beyond those `shown` that vary within one choice of their group."""
    first: dict[tuple[Any, str], Any] = {}
    keys = {}
    for config in configs:
        for key, value in config.items():
            group, dot, _ = key.partition(".")
            if first.setdefault((config.get(group) if dot else None, key), value) != value:
                keys[key] = True
    # An option that holds a shown key, as a pipeline's steps do, needs no column of its own.
    holders = {key for key in keys if "." in key and any(s.startswith(f"{key}.") for s in shown)}
    return [key for key in keys if key not in shown and key not in holders]


def study_and_dataset(config: Mapping[str, Any]) -> str:
    """What the cells of one study on one dataset have in common, as text."""
    dataset = {key: config[key] for key in config if key.partition(".")[0] == "dataset"}
    return repr((config.get("study"), dataset))


def _shown(config: Mapping[str, Any], key: str) -> Any:
    if key in config and config[key] is None:
        return math.inf if key.endswith(_LIMITS) else "none"
    return config.get(key)


def _typed(values: list[Any]) -> pd.Series:
    given = [value for value in values if value is not None]
    kinds = {type(value) for value in given}
    complete = len(given) == len(values)
    if kinds == {bool}:
        return pd.Series(values, dtype="bool" if complete else "boolean")
    if kinds and kinds <= {int, float}:
        # max_features=1 and 1.0 mean different things, so only text can hold both.
        distinct = len(set(given)) == len({(type(value), value) for value in given})
        if kinds == {int} and complete:
            return pd.Series(values)
        if distinct:
            return pd.Series(values, dtype="float64")
    return pd.Series([None if value is None else _text(value) for value in values], dtype="str")


def _text(value: Any) -> str:
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return str(value)


def write_csv(frame: pd.DataFrame, path: str | Path | TextIO) -> None:
    """Write `frame` without its index. Text that a spreadsheet would run gets a leading quote."""
    frame = frame.rename(columns=_inert)
    for position, kind in enumerate(frame.dtypes):
        if kind.kind == "O":
            column = frame.iloc[:, position]
            if any(_inert(value) is not value for value in column.unique()):
                frame.isetitem(position, column.map(_inert))
    frame.to_csv(path, index=False, lineterminator="\n")


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

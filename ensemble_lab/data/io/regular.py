"""A faster way through large delimited text that is nothing but a header and full rows.

Columns of plain numbers are converted as they are parsed, and never held as text.
"""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ensemble_lab.data.io.layout import is_total
from ensemble_lab.data.io.missing import MISSING
from ensemble_lab.data.io.names import name_key
from ensemble_lab.data.options import FileOptions

_MARKS = {"point": ".", "comma": ","}


def read_regular(
    raw: bytes, head: list[list[str]], delimiter: str, options: FileOptions
) -> tuple[pd.DataFrame, str] | None:
    """The table below the first row, and its decimal mark; None if it is irregular."""
    names, *rows = head
    if any(len(row) != len(names) for row in rows) or len(names) < 2:
        return None
    sample = [set(cells).difference(MISSING) for cells in zip(*rows, strict=True)]
    mark = _decimal_mark(set().union(*sample), delimiter)
    if mark is None or options.decimal not in (None, mark):
        return None
    plain = re.compile(rf"-?\d+([{_MARKS[mark]}]\d+)?([eE][-+]?\d+)?")
    numbers = {at for at, cells in enumerate(sample) if all(map(plain.fullmatch, cells))}
    # An entity's name keeps its leading zeros.
    numbers -= {at for at, name in enumerate(names) if name_key(name) == name_key(options.entity)}
    if not numbers - {0}:
        return None
    kinds = {
        str(at): pa.float64() if at in numbers else pa.large_string() for at in range(len(names))
    }
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(raw),
            arrow_csv.ReadOptions(column_names=list(kinds), skip_rows=1, use_threads=False),
            arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=kinds, null_values=MISSING, decimal_point=_MARKS[mark]
            ),
        )
    except pa.ArrowInvalid:
        return None
    if _has_other_rows(table, numbers, b'"' in raw):
        return None
    frame = table.to_pandas(use_threads=False, split_blocks=True).set_axis(names, axis=1)
    return frame.set_axis(pd.RangeIndex(2, len(frame) + 2)), mark


def _decimal_mark(cells: set[str], delimiter: str) -> str | None:
    """The one mark that the cells use where it cannot separate thousands."""
    marks = [
        name
        for name, mark in _MARKS.items()
        if any(map(re.compile(rf"-?[^-{mark}]*\d[{mark}](\d\d?|\d{{4,}})").fullmatch, cells))
    ]
    if not marks and delimiter == ",":
        return "point"
    return marks[0] if len(marks) == 1 else None


def _has_other_rows(table: pa.Table, numbers: set[int], has_quotes: bool) -> bool:
    """Whether there may be an empty row, a remark, a total, or a quote that takes in other rows."""
    beyond_first = [table[at] for at in numbers if at]
    if all(column.null_count for column in beyond_first):
        empty = np.logical_and.reduce([column.is_null().to_numpy() for column in beyond_first])
        if empty.any():
            return True
    texts = [table[at] for at in range(table.num_columns) if at not in numbers and has_quotes]
    has_breaks = any(pc.any(pc.match_substring(column, "\n")).as_py() for column in texts)
    return has_breaks or is_total(str(table[0][-1]))

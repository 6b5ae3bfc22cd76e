"""A faster way through large delimited text that is nothing but a header and full rows.

Columns of plain numbers are converted as they are parsed, and never held as text.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ensemble_lab.data.io.layout import is_total
from ensemble_lab.data.io.missing import MISSING
from ensemble_lab.data.io.names import name_key
from ensemble_lab.data.io.numbers import readings
from ensemble_lab.data.options import FileOptions

_MARKS = {"point": ".", "comma": ","}


def read_regular(
    raw: bytes, head: list[list[str]], delimiter: str, options: FileOptions
) -> tuple[pd.DataFrame, str] | None:
    """The table below the first row, and its decimal mark; None if it is irregular."""
    names, *rows = head
    if any(len(row) != len(names) for row in rows) or len(names) < 2:
        return None
    sample = pd.DataFrame(rows, dtype="str")
    mark, numbers = _plain_numbers(sample.mask(sample.isin(MISSING)), delimiter)
    # An entity's name keeps its leading zeros.
    numbers = [at for at in numbers if name_key(names[at]) != name_key(options.entity)]
    if mark is None or options.decimal not in (None, mark) or not any(numbers):
        return None
    kinds = {str(at): pa.float64() if at in numbers else pa.large_string() for at in sample}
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


def _plain_numbers(sample: pd.DataFrame, delimiter: str) -> tuple[str | None, list[int]]:
    """The one decimal mark that the sample uses, and the columns that it leaves in no doubt."""
    read = {at: readings(column) for at, column in sample.items() if column.count()}
    evidence = {mark for marks in read.values() if len(marks) == 1 for mark in marks}
    if not evidence and delimiter == ",":
        evidence = {"point"}
    if len(evidence) != 1:
        return None, []
    (mark,) = evidence
    plain = rf"-?\d+([{_MARKS[mark]}]\d+)?([eE][-+]?\d+)?"
    return mark, [at for at in read if sample[at].dropna().str.fullmatch(plain).all()]


def _has_other_rows(table: pa.Table, numbers: list[int], has_quotes: bool) -> bool:
    """Whether there may be an empty row, a remark, a total, or a quote that takes in other rows."""
    beyond_first = [table[at] for at in numbers if at]
    if all(column.null_count for column in beyond_first):
        empty = np.logical_and.reduce([column.is_null().to_numpy() for column in beyond_first])
        if empty.any():
            return True
    texts = [table[at] for at in range(table.num_columns) if at not in numbers and has_quotes]
    has_breaks = any(pc.any(pc.match_substring(column, "\n")).as_py() for column in texts)
    return has_breaks or is_total(str(table[0][-1]))

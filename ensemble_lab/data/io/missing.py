"""The marks that stand for a missing value."""

import pandas as pd

from ensemble_lab.data.io.names import name_key
from ensemble_lab.data.options import Options


def any_case(*marks: str) -> list[str]:
    """The marks as given, and in lower, upper and title case."""
    cases = (case for mark in marks for case in (mark, mark.lower(), mark.upper(), mark.title()))
    return list(dict.fromkeys(cases))


MISSING = any_case(
    *("", "NA", "N/A", "N.A.", "NaN", "NaT", "<NA>", "NULL", "\\N", "?", ".", "..", "--"),
    *("#N/A", "#NA", "#N/A N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)
# Among words these can be labels; among numbers or dates they cannot.
MISSING_NUMBER = any_case("-", "–", "—", "None", "nil", "missing", "ND", "n.d.", "k.A.")


def marks_of(name: object, options: Options) -> list[object]:
    """A column's entries of dataset.missing: the plain ones, and its own, written COLUMN:mark."""
    marks = list(options.missing)
    for entry in options.missing:
        column, _, mark = str(entry).rpartition(":")
        if column and name_key(column) == name_key(name):
            number = pd.to_numeric(mark, errors="coerce")
            marks += [mark] if pd.isna(number) else [mark, float(number)]
    return marks

"""A report's numbers in full precision, for its CSV files."""

import io
from collections.abc import Sequence
from typing import Any

import pandas as pd

from ensemble_lab.report import words
from ensemble_lab.report.estimate import Estimate
from ensemble_lab.report.options import METRIC
from ensemble_lab.report.tables.layout import TableLayout, ordered
from ensemble_lab.runs import write_csv

_ALWAYS = ["value", "low", "high", "counted", "expected", "best", "tied"]
_OPTIONAL = [
    ["difference", "difference_low", "difference_high", "p_value", "p_value_raw", "verdict"],
    ["gap", "gap_low", "gap_high", "gap_verdict", "margin", "corrected"],
    ["dm_statistic", "dm_p_value_raw", "dm_p_value"],
    ["overfitting"],
]


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """The content of `frame`'s CSV file."""
    text = io.StringIO()
    write_csv(frame, text)
    return text.getvalue().encode()


def wide_frame(estimates: Sequence[Estimate], layout: TableLayout) -> pd.DataFrame:
    """The comparison table in full precision: its values, then the ends of their intervals."""
    across = layout.columns or ([] if METRIC in layout.rows else [METRIC])
    names = {at: _column_name(across, at) for at in ordered(estimates, across)}
    records = []
    for at, members in ordered(estimates, layout.rows).items():
        record = {k: str(v) if k == METRIC else v for k, v in zip(layout.rows, at, strict=True)}
        for estimate in members:
            name = names[estimate.at(across)]
            record |= {
                name: estimate.value,
                f"{name} low": estimate.low,
                f"{name} high": estimate.high,
            }
        records.append(record)
    ends = [f"{name} {end}" for name in names.values() for end in ("low", "high")]
    return pd.DataFrame(records, columns=[*layout.rows, *names.values(), *ends])


def _column_name(keys: Sequence[str], values: Sequence[Any]) -> str:
    pairs = zip(keys, values, strict=True)
    parts = [str(v) if k == METRIC else f"{k}={words.value_text(v)}" for k, v in pairs]
    return " ".join(parts) or "value"


def long_frame(estimates: Sequence[Estimate]) -> pd.DataFrame:
    """The table of estimates as it is published, without the tests that were not made."""
    frame = pd.DataFrame([estimate.row for estimate in estimates])
    keys = dict.fromkeys(key for estimate in estimates for key in estimate.setting)
    made = [name for group in _OPTIONAL if frame[group[0]].notna().any() for name in group]
    return frame[[*keys, "partition", METRIC, *_ALWAYS, *made]]

"""A report's numbers in full precision, for its CSV files."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ensemble_lab.report import words
from ensemble_lab.report.estimate import Estimate
from ensemble_lab.report.options import METRIC
from ensemble_lab.report.tables.layout import Layout, ordered

_ALWAYS = ["value", "low", "high", "counted", "expected", "best", "tied"]
_COMPARED = ["difference", "difference_low", "difference_high", "p_value"]


def wide_frame(estimates: Sequence[Estimate], layout: Layout) -> pd.DataFrame:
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
    """The table of estimates as it is published, with differences only if there are any."""
    frame = pd.DataFrame([estimate.row for estimate in estimates])
    compared = _COMPARED if frame["difference"].notna().any() else []
    keys = dict.fromkeys(key for estimate in estimates for key in estimate.setting)
    return frame[[*keys, "partition", METRIC, *_ALWAYS, *compared]]

"""A report's numbers in full precision, for its CSV files."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ensemble_lab.report import words
from ensemble_lab.report.comparison import STATISTICS, Estimate
from ensemble_lab.report.options import METRIC
from ensemble_lab.report.tables.layout import Layout, ordered


def wide_frame(entries: Sequence[Estimate], layout: Layout) -> pd.DataFrame:
    """The comparison table in full precision: its values, then the ends of their intervals."""
    across = layout.columns or ([] if METRIC in layout.rows else [METRIC])
    names = {at: _column_name(across, at) for at in ordered(entries, across)}
    records = []
    for at, members in ordered(entries, layout.rows).items():
        record = {k: str(v) if k == METRIC else v for k, v in zip(layout.rows, at, strict=True)}
        for entry in members:
            name = names[entry.at(across)]
            record |= {name: entry.value, f"{name} low": entry.low, f"{name} high": entry.high}
        records.append(record)
    ends = [f"{name} {end}" for name in names.values() for end in ("low", "high")]
    return pd.DataFrame(records, columns=[*layout.rows, *names.values(), *ends])


def _column_name(keys: Sequence[str], values: Sequence[Any]) -> str:
    pairs = zip(keys, values, strict=True)
    parts = [str(v) if k == METRIC else f"{k}={words.value_text(v)}" for k, v in pairs]
    return " ".join(parts) or "value"


def long_frame(entries: Sequence[Estimate]) -> pd.DataFrame:
    """One row per entry, with everything that is known of it."""
    frame = pd.DataFrame(
        {**entry.setting, "partition": entry.measure.partition or "test", METRIC: entry.measure[0]}
        | {name: getattr(entry, name) for name in STATISTICS}
        for entry in entries
    )
    compared = [name for name in STATISTICS if name.startswith(("difference", "p_value"))]
    return frame.drop(columns=compared) if frame["difference"].isna().all() else frame

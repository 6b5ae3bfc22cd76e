"""Results and pieces as plain data for an archive's index, with their arrays in the archive."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.runs import Result, Score
from ensemble_lab.runs.archive import Archive, ArchiveWriter
from ensemble_lab.runs.predictions import StoredFolds, fold_entry


def encode(value: Any, writer: ArchiveWriter) -> Any:
    """`value` as JSON can hold it. Anything but a list or a scalar becomes ``{kind: content}``."""
    match value:
        case Result():
            return {"result": _encode_result(value, writer)}
        case pd.DataFrame():
            return {"table": {str(name): _encode_column(c, writer) for name, c in value.items()}}
        case np.ndarray():
            return {"array": writer.add(value)}
        case dict():
            return {"dict": {key: encode(item, writer) for key, item in value.items()}}
        case list() | tuple():
            return [encode(item, writer) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def decode(encoded: Any, archive: Archive) -> Any:
    """The value that `encode` was given. A result's predictions are read when they are used."""
    match encoded:
        case {"result": result}:
            return Result(
                scores=[Score(*score) for score in result["scores"]],
                tables={name: decode(table, archive) for name, table in result["tables"].items()},
                predictions=StoredFolds(archive, result["predictions"], archive.array),
                notes=result["notes"],
            )
        case {"table": columns}:
            return pd.DataFrame({name: decode(c, archive) for name, c in columns.items()})
        case {"array": name}:
            return archive.array(name)
        case {"labels": labels, "codes": name}:
            return pd.Series(labels).array.take(archive.array(name))
        case {"objects": values}:
            return values
        case {"dict": items}:
            return {key: decode(item, archive) for key, item in items.items()}
        case list():
            return [decode(item, archive) for item in encoded]
    return encoded


def _encode_result(result: Result, writer: ArchiveWriter) -> dict[str, Any]:
    for name, table in result.tables.items():
        if not re.fullmatch(r"\w[\w -]*", name) or "cell" in table:
            raise ValueError(f"The table {name!r} needs a plain name, and no column named 'cell'.")
    return {
        "scores": [
            (str(metric), float(value), str(partition), int(fold))
            for metric, value, partition, fold in result.scores
        ],
        "tables": {name: encode(table, writer) for name, table in result.tables.items()},
        "predictions": [fold_entry(fold, writer) for fold in result.predictions],
        "notes": [str(note) for note in result.notes],
    }


def _encode_column(column: pd.Series, writer: ArchiveWriter) -> dict[str, Any]:
    if isinstance(column.dtype, pd.StringDtype):
        codes, labels = column.factorize(use_na_sentinel=False)
        return {"labels": _plain(labels.tolist()), "codes": writer.add(codes)}
    values = column.to_numpy()
    if values.dtype.kind in "biufMm":
        return {"array": writer.add(values)}
    return {"objects": _plain(values.tolist())}


def _plain(value: Any) -> Any:
    """An entry of a table as JSON can hold it, which for an unknown type is its text."""
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    if pd.isna(value) is True:
        return None
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    return value if isinstance(value, str | int | float) else str(value)

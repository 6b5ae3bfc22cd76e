"""Results as bytes and back: JSON followed by raw arrays, so reading never runs code."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.runs import Predictions, Result, Score


def pack(results: Mapping[str, Result]) -> list[bytes]:
    """The pieces of one byte string that holds `results`. An array is kept once."""
    pieces: list[bytes] = []
    layout: list[tuple[str, tuple[int, ...]]] = []
    seen: dict[int, tuple[int, Any]] = {}

    def refer(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value.item() if isinstance(value, np.generic) else str(value)
        if value.dtype.kind not in "biufMm":
            return [None if pd.isna(item) is True else item for item in value.tolist()]
        if id(value) not in seen:
            seen[id(value)] = len(layout), value  # Holding the array keeps its id unique.
            layout.append((value.dtype.str, value.shape))
            pieces.append(value.tobytes())
        return {"_array_": seen[id(value)][0]}

    content = json.dumps({key: _plain(result) for key, result in results.items()}, default=refer)
    return [f"{json.dumps(layout)}\n{content}\n".encode(), *pieces]


def unpack(packed: bytes, start: int = 0) -> dict[str, Result]:
    """The results that were packed from position `start` on."""
    middle = packed.index(b"\n", start) + 1
    offset = end = packed.index(b"\n", middle) + 1
    arrays = []
    for dtype, shape in json.loads(packed[start:middle]):
        arrays.append(np.ndarray(shape, dtype, packed, offset))
        offset += arrays[-1].nbytes
    content = json.loads(
        packed[middle:end],
        object_hook=lambda entry: arrays[entry["_array_"]] if "_array_" in entry else entry,
    )
    return {
        key: Result(
            scores=[Score(*score) for score in entry["scores"]],
            tables={name: pd.DataFrame(columns) for name, columns in entry["tables"].items()},
            predictions=[Predictions(**fold) for fold in entry["predictions"]],
            notes=entry["notes"],
        )
        for key, entry in content.items()
    }


def _plain(result: Result) -> dict[str, Any]:
    if not isinstance(result, Result):
        raise TypeError(f"A study must return a Result, not a {type(result).__name__}.")
    for name, table in result.tables.items():
        if not re.fullmatch(r"\w[\w -]*", name) or "cell" in table:
            raise ValueError(f"The table {name!r} needs a plain name, and no column named 'cell'.")
    return {
        "scores": [
            (str(metric), float(value), str(partition), int(fold))
            for metric, value, partition, fold in result.scores
        ],
        "tables": {
            name: {str(label): column.to_numpy() for label, column in table.items()}
            for name, table in result.tables.items()
        },
        "predictions": [vars(fold) for fold in result.predictions],
        "notes": [str(note) for note in result.notes],
    }

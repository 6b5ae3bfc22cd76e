"""`predictions.npz`: each distinct array once, and an index that says whose it is."""

import json
from collections.abc import Sequence
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np

from ensemble_lab.runs.results import Predictions

_INDEX = "index.json"
_ARRAYS = ("row", "y", "forecast", "weight", "date", "date_end", "path", "group")
_REMEMBERED = 256


class ArchiveWriter:
    """Streams cells' predictions to disk, so that a sweep never holds them all."""

    def __init__(self, path: Path) -> None:
        self._zip = ZipFile(path, "w")
        self._index: dict[str, list[dict[str, Any]]] = {}
        self._written: set[str] = set()

    def add(self, cell: str, folds: Sequence[Predictions]) -> None:
        """Append the predictions of one cell."""
        self._index[cell] = [
            {
                "data": fold.data,
                "fold": int(fold.fold),
                "arrays": self._write({name: getattr(fold, name) for name in _ARRAYS}),
                "influence": self._write(fold.influence),
                "source": self._write(fold.source),
            }
            for fold in folds
        ]

    def close(self) -> None:
        """Write the index and finish the file."""
        with self._zip:
            self._zip.writestr(ZipInfo(_INDEX), json.dumps(self._index))

    def _write(self, arrays: dict[str, Any]) -> dict[str, str]:
        names = {}
        for role, values in arrays.items():
            if values is None:
                continue
            array = np.ascontiguousarray(values)
            digest = sha256(f"{array.dtype.str}{array.shape}".encode())
            digest.update(array.reshape(-1).view(np.uint8).data)  # Dates have no buffer.
            names[role] = name = digest.hexdigest()[:24]
            if name not in self._written:
                self._written.add(name)
                content = BytesIO()
                np.save(content, array, allow_pickle=False)
                self._zip.writestr(ZipInfo(f"{name}.npy"), content.getbuffer())
        return names


class ArchiveReader:
    """Reads one cell's predictions at a time. Cells with one test set share its arrays."""

    def __init__(self, path: Path) -> None:
        self._zip = ZipFile(path)
        self._index = json.loads(self._zip.read(_INDEX))
        self._shared: dict[str, np.ndarray] = {}

    def folds(self, cell: str) -> list[Predictions]:
        """The predictions of `cell`, or an empty list if it has none. Arrays are read-only."""
        return [
            Predictions(
                data=fold["data"],
                fold=fold["fold"],
                influence={key: self._read(name) for key, name in fold["influence"].items()},
                source={k: self._read_shared(name) for k, name in fold.get("source", {}).items()},
                **{
                    role: self._read(name) if role == "forecast" else self._read_shared(name)
                    for role, name in fold["arrays"].items()
                },
            )
            for fold in self._index.get(cell, ())
        ]

    def _read(self, name: str) -> Any:
        array = np.load(BytesIO(self._zip.read(f"{name}.npy")))
        array.flags.writeable = False
        return array

    def _read_shared(self, name: str) -> Any:
        if name not in self._shared:
            if len(self._shared) == _REMEMBERED:
                self._shared.clear()
            self._shared[name] = self._read(name)
        return self._shared[name]

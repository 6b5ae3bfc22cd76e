"""`predictions.npz`: an archive of test forecasts, whose index lists each cell's folds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ensemble_lab.runs.archive import Archive, ArchiveWriter
from ensemble_lab.runs.manifest import replacing
from ensemble_lab.runs.results import Predictions

PREDICTIONS = "predictions.npz"
_ARRAYS = ("row", "y", "forecast", "weight", "date", "date_end", "path", "group")
_SHARED_ARRAYS = 256


def fold_entry(fold: Predictions, writer: ArchiveWriter) -> dict[str, Any]:
    """Write the fold's arrays, and give its entry for the index."""

    def names(arrays: dict[str, Any]) -> dict[str, str]:
        given = {role: values for role, values in arrays.items() if values is not None}
        return {role: writer.add(np.asarray(values)) for role, values in given.items()}

    return {
        "data": fold.data,
        "fold": int(fold.fold),
        "arrays": names({role: getattr(fold, role) for role in _ARRAYS}),
        "influence": names(fold.influence),
        "source": names(fold.source),
    }


@dataclass(frozen=True, eq=False)
class StoredFolds(Sequence[Predictions]):
    """A cell's predictions, left in their archive until they are used.

    `read_shared` reads the arrays that cells with one test set have in common.
    """

    archive: Archive
    entries: list[dict[str, Any]]
    read_shared: Callable[[str], np.ndarray]

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, position: Any) -> Any:
        entry, read = self.entries[position], self.archive.array
        arrays: dict[str, Any] = {
            role: read(name) if role == "forecast" else self.read_shared(name)
            for role, name in entry["arrays"].items()
        }
        return Predictions(
            data=entry["data"],
            fold=entry["fold"],
            influence={metric: read(name) for metric, name in entry["influence"].items()},
            source={key: self.read_shared(name) for key, name in entry.get("source", {}).items()},
            **arrays,
        )

    def names(self) -> list[str]:
        """The names of its arrays in the archive."""
        kinds = ("arrays", "influence", "source")
        return [name for e in self.entries for kind in kinds for name in e.get(kind, {}).values()]


@contextmanager
def writing_predictions(folder: Path) -> Iterator[Callable[[str, Sequence[Predictions]], None]]:
    """Write the run's predictions, and give the function that adds one cell's."""
    index: dict[str, list[dict[str, Any]]] = {}
    with replacing(folder / PREDICTIONS) as path, ArchiveWriter(path) as writer:

        def add(cell: str, folds: Sequence[Predictions]) -> None:
            if isinstance(folds, StoredFolds):
                for name in folds.names():
                    writer.copy(folds.archive, name)
                index[cell] = folds.entries
            else:
                index[cell] = [fold_entry(fold, writer) for fold in folds]

        yield add
        writer.write_index(index)


class PredictionsReader:
    """Reads one cell's predictions at a time. Cells with one test set share its arrays."""

    def __init__(self, path: Path) -> None:
        self._archive = Archive(path)
        self._read_shared = lru_cache(_SHARED_ARRAYS)(self._archive.array)

    def folds(self, cell: str) -> StoredFolds:
        """The predictions of `cell`, which are none if its study makes none."""
        return StoredFolds(self._archive, self._archive.index.get(cell, []), self._read_shared)

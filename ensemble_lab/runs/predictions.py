"""`predictions.npz`: an archive of test forecasts, whose index lists each cell's folds.

Large archives of the store are not copied into it but linked into `predictions/`, where the store
shares the run's disk. A fold's entry then names that `file`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from ensemble_lab.runs.archive import Archive, ArchiveWriter
from ensemble_lab.runs.manifest import replacing
from ensemble_lab.runs.results import Predictions

PREDICTIONS = "predictions.npz"
_ARRAYS = ("row", "y", "forecast", "weight", "date", "date_end", "path", "group", "refit")
_SHARED_ARRAYS = 256
_LINKS = "predictions"
_LINK_NAME = re.compile(r"[0-9a-f]{24}\.npz")
_LEAST_LINKED_BYTES = 2**18


def fold_entry(fold: Predictions, writer: ArchiveWriter) -> dict[str, Any]:
    """Write the fold's arrays, and give its entry for the index."""

    def names(arrays: dict[str, Any]) -> dict[str, str]:
        given = {role: values for role, values in arrays.items() if values is not None}
        return {role: writer.add(np.asarray(values)) for role, values in given.items()}

    return {
        "data": fold.data,
        "fold": int(fold.fold),
        "fit": {"trained": fold.trained, "jackknife": fold.jackknife, "pooled": fold.pooled},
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
            **entry.get("fit", {"jackknife": None}),  # Format 1 kept nothing of the fit.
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
    large: dict[Archive, dict[str, StoredFolds]] = defaultdict(dict)
    with replacing(folder / PREDICTIONS) as path, ArchiveWriter(path) as writer:

        def add(cell: str, folds: Sequence[Predictions]) -> None:
            if not isinstance(folds, StoredFolds):
                index[cell] = [fold_entry(fold, writer) for fold in folds]
            elif folds.archive.size >= _LEAST_LINKED_BYTES:
                large[folds.archive][cell] = folds
            else:
                index[cell] = _copied(folds, writer)

        yield add
        linked = set()
        for archive, by_cell in large.items():
            linked.add(file := _link(archive, by_cell.values(), folder / _LINKS))
            for cell, folds in by_cell.items():
                entries = [entry | {"file": file} for entry in folds.entries]
                index[cell] = entries if file else _copied(folds, writer)
        writer.write_index(index)
    for path in (folder / _LINKS).glob("*.npz"):
        if _LINK_NAME.fullmatch(path.name) and path.name not in linked:
            path.unlink()


def _copied(folds: StoredFolds, writer: ArchiveWriter) -> list[dict[str, Any]]:
    for name in folds.names():
        writer.copy(folds.archive, name)
    return [{key: entry[key] for key in entry if key != "file"} for entry in folds.entries]


def _link(archive: Archive, wanted: Iterable[StoredFolds], folder: Path) -> str | None:
    """Give `archive` a second name in `folder`, if it can have one and most of it is wanted."""
    names = sorted({name for folds in wanted for name in folds.names()})
    if 2 * archive.bytes_of(names) < archive.size:
        return None
    file = f"{sha256(''.join(names).encode()).hexdigest()[:24]}.npz"
    folder.mkdir(exist_ok=True)
    try:
        with replacing(folder / file) as temporary:
            temporary.hardlink_to(archive.path)
    except OSError:  # The store is on another disk, or this one has no links.
        return None
    return file


class PredictionsReader:
    """Reads one cell's predictions at a time. Cells with one test set share its arrays."""

    def __init__(self, path: Path) -> None:
        self._main = Archive(path)
        self._linked = cache(lambda file: Archive(path.parent / _LINKS / Path(file).name))
        self._shared: dict[str, np.ndarray] = {}

    def folds(self, cell: str) -> StoredFolds:
        """The predictions of `cell`, which are none if its study makes none."""
        entries = self._main.index.get(cell, [])
        file = entries[0].get("file") if entries else None
        archive = self._linked(file) if file else self._main
        return StoredFolds(archive, entries, partial(self._read_shared, archive))

    def _read_shared(self, archive: Archive, name: str) -> np.ndarray:
        if name not in self._shared:
            if len(self._shared) == _SHARED_ARRAYS:
                self._shared.clear()
            self._shared[name] = archive.array(name)
        return self._shared[name]

"""The store: finished cells, kept so that no sweep computes them twice.

Each fit has a folder. Cells that were computed together are one `.cells` file there, and until
then their finished parts are in `.parts` files. A file appears by renaming, is never changed, and
carries checksums. So sweeps can share a store without locks, and a damaged file counts as none.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ensemble_lab.config.configs import digest
from ensemble_lab.runs import Result
from ensemble_lab.runs.archive import Archive, ArchiveWriter
from ensemble_lab.runs.manifest import Damaged, replacing
from ensemble_lab.sweep.encoding import decode, encode

_FILES_REMEMBERED = 20_000


class Store:
    """The store in `folder`. Fits and cells are named by their keys, and parts by their numbers.

    `before_saving` is called when a file is complete but not yet visible, and may refuse it.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.before_saving: Callable[[], None] = lambda: None
        self._contents = lru_cache(_FILES_REMEMBERED)(_checked_contents)

    def save(self, fit: str, cells: Sequence[str], results: Iterable[Result]) -> None:
        """Keep the `results` of some `cells` of a fit, all or none. They may come one by one."""
        results = iter(results)
        # The first result takes most of the time. A worker killed before it leaves no file behind.
        results = chain(list(islice(results, 1)), results)
        with self._new_file(self._home(fit) / f"{_stem(cells)}.cells") as writer:
            encoded = [encode(_checked(result), writer) for result in results]
            writer.write_index({"cells": list(cells), "results": encoded})

    def stored(self, fit: str, cells: Iterable[str]) -> set[str]:
        """Which of these `cells` of a fit are kept intact."""
        return {cell for _, kept, _ in self._files(fit, ".cells") for cell in kept} & set(cells)

    def load(self, fit: str, cells: Iterable[str]) -> Iterator[tuple[str, Result]]:
        """The results of those `cells` that are kept intact, in their order."""
        found: dict[str, tuple[Any, Archive]] = {}
        for path, kept, _ in self._files(fit, ".cells"):
            archive = Archive(path)
            for cell, encoded in zip(kept, archive.index["results"], strict=True):
                found.setdefault(cell, (encoded, archive))
        return ((cell, decode(*found[cell])) for cell in cells if cell in found)

    def save_parts(self, fit: str, cells: Sequence[str], parts: Mapping[int, Iterable]) -> None:
        """Keep the `cells`' pieces of some parts."""
        with self._new_file(
            self._home(fit) / f"{_stem(cells)}-{digest(list(parts), 8)}.parts"
        ) as writer:
            pieces = [[encode(piece, writer) for piece in each] for each in parts.values()]
            writer.write_index({"cells": list(cells), "parts": list(parts), "pieces": pieces})

    def stored_parts(self, fit: str, cells: Iterable[str]) -> dict[str, set[int]]:
        """The parts of which each of these `cells` has its piece."""
        parts: dict[str, set[int]] = {cell: set() for cell in cells}
        for _, kept, numbers in self._files(fit, ".parts"):
            for cell in parts.keys() & kept:
                parts[cell].update(numbers)
        return parts

    def load_pieces(self, fit: str, cells: Sequence[str], parts: int) -> Iterator[list[Any]]:
        """Cell by cell, its pieces of the fit's `parts` parts, which must all be stored."""
        found: dict[str, dict[int, tuple[Any, Archive]]] = {cell: {} for cell in cells}
        for path, kept, numbers in self._files(fit, ".parts"):
            archive = Archive(path)
            for number, pieces in zip(numbers, archive.index["pieces"], strict=True):
                for cell, encoded in zip(kept, pieces, strict=True):
                    found.get(cell, {})[number] = encoded, archive
        # Neighbouring cells often have the same pieces, which are then read once.
        last: list[tuple[Any, Any]] = [(object(), None)] * parts
        for cell in cells:
            for number in range(parts):
                encoded, archive = found[cell][number]
                if encoded != last[number][0]:
                    last[number] = encoded, decode(encoded, archive)
            yield [piece for _, piece in last]

    def steps_folder(self, fit: str, cells: Sequence[str]) -> Path:
        """Where steps within the `cells`' unfinished parts are kept."""
        return self._home(fit) / f"{_stem(cells)}.steps"

    def save_step(self, path: Path, value: Any) -> None:
        """Keep `value` at a `path` in a folder of steps."""
        with self._new_file(path) as writer:
            writer.write_index(encode(value, writer))

    def load_step(self, path: Path) -> Any:
        """What `save_step` kept. Raises `Damaged` if it is not there intact."""
        archive = Archive(path)
        return deepcopy(decode(archive.index, archive))  # Its arrays may be changed, like new ones.

    def tidy(self, fit: str, cells: Sequence[str]) -> None:
        """Once `cells` are stored, remove the parts that no cell needs, and unfinished files."""
        listed = self._listing(fit)
        if len(listed) == 1:
            return
        shutil.rmtree(self.steps_folder(fit, cells), ignore_errors=True)
        spent = [path for path in listed if path.name.startswith(f".{_stem(cells)}")]
        if files := list(self._files(fit, ".parts")):
            done = self.stored(fit, {cell for _, kept, _ in files for cell in kept})
            spent += [path for path, kept, _ in files if done.issuperset(kept)]
        for path in spent:
            with suppress(OSError):
                path.unlink()

    def _home(self, fit: str) -> Path:
        return self.folder.joinpath(fit[:2], fit[2:])

    def _listing(self, fit: str) -> list[Path]:
        try:
            return sorted(self._home(fit).iterdir(), key=str)
        except OSError:
            return []

    @contextmanager
    def _new_file(self, path: Path) -> Iterator[ArchiveWriter]:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary, ArchiveWriter(temporary) as writer:
            yield writer
            self.before_saving()

    def _files(self, fit: str, suffix: str) -> Iterator[tuple[Path, list[str], list[int]]]:
        """Each intact file with its cells and parts."""
        for path in (path for path in self._listing(fit) if path.suffix == suffix):
            try:
                status = path.stat()
                cells, parts = self._contents(path, status.st_size, status.st_mtime_ns)
            except (OSError, Damaged):
                continue
            yield path, cells, parts


def _checked_contents(path: Path, *version: int) -> tuple[list[str], list[int]]:
    archive = Archive(path)
    archive.check()
    return archive.index["cells"], archive.index.get("parts", [])


def _stem(cells: Sequence[str]) -> str:
    return digest(sorted(cells), 8)


def _checked(result: Result) -> Result:
    if not isinstance(result, Result):
        raise TypeError(f"A study must return a Result, not a {type(result).__name__}.")
    return result

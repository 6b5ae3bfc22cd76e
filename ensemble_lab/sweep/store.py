"""The store: finished cells, kept so that no sweep computes them twice.

Each fit has a folder, and each time that cells of it are computed they become one file there. A
file appears by renaming, is never changed, and carries a checksum. So sweeps can share a store
without locks, and a damaged file is the same as none.
"""

import json
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from ensemble_lab.config.configs import digest
from ensemble_lab.runs import Result
from ensemble_lab.runs.manifest import replacing
from ensemble_lab.sweep.packing import pack, unpack

_CHECKSUM_BYTES = 4


class Store:
    """The store in `folder`. Fits and cells are named by their keys."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)

    def save(self, fit: str, results: Mapping[str, Result]) -> None:
        """Keep the `results` of some cells of a fit, all or none."""
        pieces = [f"{json.dumps(list(results))}\n".encode(), *pack(results)]
        checksum = 0
        for piece in pieces:
            checksum = zlib.crc32(piece, checksum)
        path = self._home(fit) / f"{digest(sorted(results), 8)}.cells"
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary, temporary.open("wb") as file:
            file.writelines([checksum.to_bytes(_CHECKSUM_BYTES), *pieces])

    def stored(self, fit: str, cells: set[str]) -> set[str]:
        """Which of these `cells` of a fit are kept intact."""
        return {key for keys, _ in self._entries(fit, cells) for key in keys}

    def load(self, fit: str, cells: set[str]) -> dict[str, Result]:
        """The results of those `cells` that are kept intact."""
        results: dict[str, Result] = {}
        for keys, content in self._entries(fit, cells):
            unpacked = unpack(content, content.index(b"\n", _CHECKSUM_BYTES) + 1)
            results |= {key: unpacked[key] for key in keys}
        return results

    def _home(self, fit: str) -> Path:
        return self.folder / fit[:2] / fit[2:]

    def _entries(self, fit: str, cells: set[str]) -> Iterator[tuple[set[str], bytes]]:
        wanted = set(cells)
        for path in sorted(self._home(fit).glob("*.cells")):
            try:
                with path.open("rb") as file:
                    checksum = int.from_bytes(file.read(_CHECKSUM_BYTES))
                    keys = wanted.intersection(json.loads(file.readline()))
                content = path.read_bytes() if keys else b""
            except (OSError, ValueError, TypeError):
                continue
            if keys and zlib.crc32(memoryview(content)[_CHECKSUM_BYTES:]) == checksum:
                wanted -= keys
                yield keys, content

"""Put a report's files into a run folder without touching any that are not its own."""

import json
from collections.abc import Mapping
from hashlib import sha256
from itertools import count
from pathlib import Path

from ensemble_lab.runs.manifest import replacing

LEDGER = ".report.json"


def publish(folder: Path, files: Mapping[str, bytes], ledger: str = LEDGER) -> dict[str, str]:
    """Write `files`, delete what is left of the last report, and return the names they got.

    A file is a report's own if the ledger holds the hash of its present content. Any other, and so
    one that the user has edited, stays, and the new file gets a number: ``summary-2.md``.
    """
    own, names = _own(folder, ledger), destinations(folder, files, ledger)
    written = {names[name]: _digest(content) for name, content in files.items()}

    # Both generations are on record while files change, so an interrupted report disowns nothing.
    _record(folder / ledger, [*own.items(), *written.items()])
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        with replacing(folder / names[name]) as path:
            path.write_bytes(content)
    for name in own.keys() - written.keys():
        (folder / name).unlink()
    _record(folder / ledger, list(written.items()))
    return names


def destinations(folder: Path, files: Mapping[str, bytes], ledger: str) -> dict[str, str]:
    """The names that `publish` would give to `files`."""
    own = _own(folder, ledger)
    return {name: _free_name(folder, name, content, own) for name, content in files.items()}


def own_files(folder: Path, ledger: str) -> dict[str, bytes]:
    """The content of the files that `publish` last wrote, as far as nobody has edited them."""
    return {name: (folder / name).read_bytes() for name in _own(folder, ledger)}


def _own(folder: Path, ledger: str) -> dict[str, str]:
    present = [path for pattern in ("*", "figures/*", "tables/*") for path in folder.glob(pattern)]
    found = {path.relative_to(folder).as_posix(): path for path in present}
    return {
        name: digest
        for name, digest in _recorded(folder / ledger)
        if name in found and _is_plain(found[name]) and _digest(found[name].read_bytes()) == digest
    }


def _free_name(folder: Path, name: str, content: bytes, own: Mapping[str, str]) -> str:
    def is_free(candidate: str) -> bool:
        path = folder / candidate
        if candidate in own or not (path.exists() or path.is_symlink()):
            return True
        return _is_plain(path) and path.read_bytes() == content

    stem, _, suffix = name.rpartition(".")
    return next(filter(is_free, (f"{stem}-{n}.{suffix}" if n > 1 else name for n in count(1))))


def _is_plain(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def _recorded(ledger: Path) -> list[tuple[str, str]]:
    try:
        return [(str(name), digest) for name, digest in json.loads(ledger.read_bytes())]
    except (FileNotFoundError, ValueError, TypeError):
        return []  # Without a ledger nothing is ours, which loses nothing.


def _record(ledger: Path, entries: list[tuple[str, str]]) -> None:
    with replacing(ledger) as path:
        path.write_text(json.dumps(sorted(entries)))

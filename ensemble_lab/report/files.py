"""Put a report's files into a run folder without touching any that are not its own."""

import json
from collections.abc import Mapping
from hashlib import sha256
from itertools import count
from pathlib import Path

from ensemble_lab.runs.manifest import replacing

LEDGER = ".report.json"


def publish(folder: Path, files: Mapping[str, bytes]) -> dict[str, str]:
    """Write `files`, delete what is left of the last report, and return the names they got.

    A file is a report's own if the ledger holds the hash of its present content. Any other, and so
    one that the user has edited, stays, and the new file gets a number: ``summary-2.md``.
    """
    recorded = _recorded(folder)
    present = [*folder.glob("*"), *folder.glob("figures/*")]
    found = {path.relative_to(folder).as_posix(): path for path in present}
    own = {
        name: digest
        for name, digest in recorded
        if name in found and _is_plain(found[name]) and _digest(found[name].read_bytes()) == digest
    }
    names = {name: _free_name(folder, name, files[name], own) for name in files}
    written = {names[name]: _digest(content) for name, content in files.items()}

    # Both generations are on record while files change, so an interrupted report disowns nothing.
    _record(folder, [*own.items(), *written.items()])
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        with replacing(folder / names[name]) as path:
            path.write_bytes(content)
    for name in own.keys() - written.keys():
        found[name].unlink()
    _record(folder, list(written.items()))
    return names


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


def _recorded(folder: Path) -> list[tuple[str, str]]:
    try:
        return [(str(name), digest) for name, digest in json.loads((folder / LEDGER).read_bytes())]
    except (FileNotFoundError, ValueError, TypeError):
        return []  # Without a ledger nothing is ours, which loses nothing.


def _record(folder: Path, entries: list[tuple[str, str]]) -> None:
    with replacing(folder / LEDGER) as path:
        path.write_text(json.dumps(sorted(entries)))

"""Files that the user's code loads as it runs, which no reading of its source can foresee.

Workers watch what is loaded, and log each file's hash in the store under the component's
fingerprint. If a logged file has changed by the next run, the fingerprint moves on to one that is
made from the new hashes::

    run 1   fingerprint 3f         logs helper.py = a1 under 3f
    run 2   a1 still holds: 3f     its cells are reused
    run 3   helper.py is now b2    fingerprint 3f-9c, whose log is empty; its cells are computed
"""

import json
import os
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from hashlib import file_digest
from importlib.util import cache_from_source
from pathlib import Path
from types import FrameType
from typing import Any

from ensemble_lab.config.configs import Component, digest
from ensemble_lab.errors import InputError
from ensemble_lab.runs.manifest import replacing
from ensemble_lab.sweep.fingerprint import PACKAGE

_OURS = f"{PACKAGE}{os.sep}"
_SYSTEM = ("<", "/proc/", "/sys/", "/dev/", "/etc/", sysconfig.get_path("stdlib"), _OURS)
_CACHES = {"__pycache__", ".cache"}
_watches: list["Watch"] = []


def is_installed(path: str) -> bool:
    """Whether `path` belongs to an installed library."""
    return not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))  # noqa: PTH206


def is_users(path: str) -> bool:
    """Whether `path` belongs to neither Python, the system, a library nor this package."""
    return not path.startswith(_SYSTEM) and not is_installed(path)


class Watch:
    """Notes the user's files as this process loads them.

    Attributes
    ----------
    modules
        The hash of each Python file that has run, however it was loaded.
    """

    def __init__(self) -> None:
        self.modules: dict[str, str] = {}
        self._read: dict[str, dict[str, str]] = defaultdict(dict)
        self._written: set[str] = set()

    def start(self) -> None:
        """Begin to watch. Only sweeps with code of the user's pay for it."""
        _install_hook()
        if self not in _watches:
            _watches.append(self)

    def stop(self) -> None:
        """End the watch."""
        with suppress(ValueError):
            _watches.remove(self)

    def read_by(self, modules: Iterable[str]) -> dict[str, str]:
        """The hash of each file that these `modules` have read, unless they also write it."""
        files = {path: fact for module in modules for path, fact in self._read[module].items()}
        return {path: fact for path, fact in files.items() if path not in self._written}

    def ran(self, file: str) -> None:
        """Note that the code of `file` is about to run."""
        path = os.path.abspath(file)  # noqa: PTH100
        if is_users(file) and path not in self.modules and (fact := _hash(path)):
            self.modules[path] = fact
            # Python would trust its bytecode after an edit of the same size in the same second.
            with suppress(OSError):
                Path(cache_from_source(path)).unlink()

    def opened(self, file: str, flags: int, frame: FrameType | None) -> None:
        """Note that `file` is being opened, if that is on behalf of the user's code."""
        while frame is not None and not is_users(frame.f_code.co_filename):
            if frame.f_code.co_filename.startswith((_OURS, "<frozen importlib")):
                return
            frame = frame.f_back
        path = Path(file).absolute()
        if frame is None or not is_users(str(path)) or _CACHES.intersection(path.parts):
            return
        read = self._read[os.path.abspath(frame.f_code.co_filename)]  # noqa: PTH100
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._written.add(str(path))
        elif str(path) not in read and (fact := _hash(str(path))):
            read[str(path)] = fact


@cache
def _install_hook() -> None:
    """Python cannot remove an audit hook, so one serves every watch."""

    def hook(event: str, arguments: tuple) -> None:
        if event == "exec" and _watches:
            _watches[-1].ran(getattr(arguments[0], "co_filename", "<unknown>"))
        elif event == "open" and _watches and not isinstance(arguments[0], int):
            _watches[-1].opened(os.fsdecode(arguments[0]), arguments[2], sys._getframe().f_back)

    sys.addaudithook(hook)


class FileLog:
    """The log in `store`. The same code in another `place` may load other files."""

    def __init__(self, store: str | Path, place: list[str]) -> None:
        self._folder, self._place = Path(store, "files"), place

    def current(self, code: str) -> str:
        """The fingerprint that `code` has with the files as they are now."""
        fingerprint = code
        while entries := self._entries(fingerprint):
            now = {path: _hash(path) for _, files in entries for path in files}
            if all(
                place == self._place and files.items() <= now.items() for place, files in entries
            ):
                break
            fingerprint = f"{code}-{digest([fingerprint, self._place, sorted(now.items())], 8)}"
        return fingerprint

    def add(self, component: Component, fingerprint: str, files: dict[str, str]) -> None:
        """Log the `files` that `component` loaded. Refuses a module that others saw otherwise."""
        entry = [self._place, dict(sorted(files.items()))]
        target = self._folder / fingerprint / f"{digest(entry, 8)}.json"
        if target.exists():
            return
        for _, logged in self._entries(fingerprint):
            for path in logged.keys() & files.keys():
                if path.endswith(".py") and logged[path] != files[path]:
                    raise InputError(f"{path}, of {component}, changed since the sweep began.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as temporary:
            temporary.write_text(json.dumps(entry))

    def _entries(self, fingerprint: str) -> list[tuple[Any, dict[str, str]]]:
        entries = []
        for path in (self._folder / fingerprint).glob("*.json"):
            try:
                place, files = json.loads(path.read_bytes())
                entries.append((place, dict(files)))
            except (OSError, ValueError, TypeError):
                entries.append((None, {}))  # A damaged entry vouches for nothing.
        return entries


def _hash(path: str) -> str | None:
    """None for what is not a readable file. Reading a pipe would take its content away."""
    with suppress(OSError, ValueError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return file_digest(file, "blake2b").hexdigest()[:32]
    return None

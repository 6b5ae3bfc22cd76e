"""The one format for arrays on disk: a zip of `.npy` files, with `index.json` to say what they are.

An array is named by a hash of its content, so each is kept once. `numpy.load` opens the file, and
reading it never runs code.
"""

import json
import struct
import zlib
from collections.abc import Iterable
from functools import cached_property, lru_cache
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any, Self
from weakref import WeakValueDictionary
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy

from ensemble_lab.runs.manifest import Damaged

_INDEX = "index.json"


class ArchiveWriter:
    """Writes arrays as they come, so that they need never be in memory together."""

    def __init__(self, path: Path) -> None:
        self._zip = ZipFile(path, "w")
        self._written: set[str] = set()
        # An array that comes again, as the targets do for every cell, is not hashed again.
        self._alive: WeakValueDictionary[int, np.ndarray] = WeakValueDictionary()
        self._names: dict[int, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._zip.close()

    def add(self, values: np.ndarray) -> str:
        """Keep an array of numbers or dates, and give its name."""
        if id(values) not in self._alive:
            array = np.ascontiguousarray(values)
            if array.dtype.hasobject:
                raise TypeError("An array of Python objects cannot be stored.")
            content = array.reshape(-1).view(np.uint8).data  # Dates have no buffer of their own.
            digest = sha256(f"{array.dtype.str}{array.shape}".encode())
            digest.update(content)
            self._alive[id(values)], self._names[id(values)] = values, digest.hexdigest()[:24]
            if self._names[id(values)] not in self._written:
                self._write(self._names[id(values)], _header(array.dtype.str, array.shape), content)
        return self._names[id(values)]

    def copy(self, source: "Archive", name: str) -> None:
        """Keep an array of another archive under the same name."""
        if name not in self._written:
            self._write(name, source.member(f"{name}.npy"))

    def write_index(self, index: Any) -> None:
        """Say what the arrays are, as plain data."""
        self._zip.writestr(ZipInfo(_INDEX), json.dumps(index))

    def _write(self, name: str, *chunks: Any) -> None:
        self._written.add(name)
        info = ZipInfo(f"{name}.npy")
        info.file_size = sum(map(len, chunks))
        with self._zip.open(info, "w") as member:
            member.writelines(chunks)


class Archive:
    """Reads one array at a time. It keeps no file open, since thousands may be read together."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.size = path.stat().st_size
            with ZipFile(path) as file:
                self._members = {info.filename: info for info in file.infolist()}
        except (BadZipFile, FileNotFoundError, ValueError, NotImplementedError):
            raise Damaged(path) from None

    @cached_property
    def index(self) -> Any:
        """What the writer said of the arrays."""
        return json.loads(self.member(_INDEX))

    def array(self, name: str) -> np.ndarray:
        """The array of this name, which is read-only."""
        content = self.member(f"{name}.npy")
        start = content.index(b"\n", 10) + 1  # A line break ends the header.
        shape, _, dtype = _layout(content[8:start])
        return np.frombuffer(content, dtype, offset=start).reshape(shape)

    def member(self, name: str) -> bytes:
        """The bytes of one file within the zip, checked against their checksum."""
        info = self._members.get(name)
        if info is None or not 0 <= info.header_offset <= self.size - info.file_size - 30:
            raise Damaged(self.path)
        with self.path.open("rb") as file:
            # The member's own header ends with the lengths of two fields that follow it.
            file.seek(info.header_offset)
            file.seek(sum(struct.unpack("<26xHH", file.read(30))), 1)
            content = file.read(info.file_size)
        if zlib.crc32(content) != info.CRC:
            raise Damaged(self.path)
        return content

    def bytes_of(self, names: Iterable[str]) -> int:
        """How much of the file these arrays take."""
        return sum(self._members[f"{name}.npy"].file_size for name in names)

    def check(self) -> None:
        """Raise `Damaged` unless every member is intact."""
        for name in self._members:
            self.member(name)


@lru_cache(1024)
def _header(dtype: str, shape: tuple[int, ...]) -> bytes:
    header = BytesIO()
    npy.write_array_header_1_0(header, {"descr": dtype, "fortran_order": False, "shape": shape})
    return header.getvalue()


@lru_cache(1024)
def _layout(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    return npy.read_array_header_1_0(BytesIO(header))

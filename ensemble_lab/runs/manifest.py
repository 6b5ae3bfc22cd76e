"""`manifest.json`, and how every file is written: whole or not at all."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ensemble_lab.errors import InputError
from ensemble_lab.runs.migration import upgraded

FORMAT_VERSION = 2
MANIFEST = "manifest.json"


class Damaged(InputError):
    """A file that is not as it was written."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged or lost; run the command that made it again.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path that becomes `path` only if the block succeeds."""
    temporary = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_manifest(folder: Path, manifest: Mapping[str, Any]) -> None:
    """Write the manifest with one entry a line, which stays fast for a million cells."""
    entries = {"format_version": FORMAT_VERSION, **manifest}
    lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items()]
    with replacing(folder / MANIFEST) as path:
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def read_manifest(folder: Path) -> dict[str, Any]:
    """The manifest of the run in `folder`."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version = manifest["format_version"]
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(
            f"{folder} is not a run folder: it has no {MANIFEST}. Give the folder that a run named."
        ) from None
    except (ValueError, KeyError, TypeError):
        raise Damaged(folder / MANIFEST) from None
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{folder} has format {version}, and this ensemble_lab reads up to format "
            f"{FORMAT_VERSION}; use the version that wrote it."
        )
    return upgraded(manifest)

"""Give each run a folder that no other run will write to."""

import os
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from ensemble_lab.errors import InputError
from ensemble_lab.runs import load
from ensemble_lab.runs.manifest import MANIFEST, Damaged, read_manifest, write_manifest
from ensemble_lab.sweep.migration import Format1Store
from ensemble_lab.sweep.plan import Plan
from ensemble_lab.sweep.store import Store

SWEEP_FOLDER = ".sweep"
_OURS = ("results.*", "cells.*", "predictions.npz", "summary.*", "report.html", "errors.log")


def new_folder(stem: Path) -> Path:
    """Create the folder `stem`, or if it is taken `stem`-2, `stem`-3 and so on."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        folder = stem if number == 1 else stem.with_name(f"{stem.name}-{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def dated_folder() -> Path:
    """Create a folder under outputs/, named by the time as a run's is by default."""
    return new_folder(Path("outputs", f"{datetime.now():%Y-%m-%d_%H-%M-%S}").absolute())


def claim(folder: Path, plan: Plan) -> Path:
    """Take `folder` for `plan`, and return a new folder inside it for this attempt's plan and logs.

    A folder that holds a run is taken only to go on with the same cells, and never if that would
    replace finished results with different ones.
    """
    identity = plan.manifest["identity"]
    earlier = _earlier_run(folder, plan, identity)
    (folder / SWEEP_FOLDER).mkdir(parents=True, exist_ok=True)
    # Each sweep signs before it looks, so of two that race at least one sees the other.
    signature = folder / SWEEP_FOLDER / f"{identity['cells']}.claim"
    signature.write_text(identity["keys"])
    if len(list((folder / SWEEP_FOLDER).glob("*.claim"))) > 1:
        signature.unlink(missing_ok=True)
        raise _taken(folder, "another run")
    attempt = folder / SWEEP_FOLDER / os.urandom(4).hex()
    attempt.mkdir()
    plan.save(attempt)
    if earlier.get("identity") == identity and earlier["status"] != "started":
        # What it collected stays readable, and its failed cells are pending again.
        manifest = earlier | {"cells": earlier["cells"] | {"failed": 0}}
    else:
        manifest = plan.manifest
    write_manifest(folder, manifest | {"attempt": attempt.name})
    return attempt


def require_unused(folder: Path) -> None:
    """Refuse a folder with any file that a run would replace."""
    for pattern in (MANIFEST, *_OURS, "tables/*", "predictions/*.npz"):
        for path in folder.glob(pattern):
            raise _taken(folder, f"a file {path.relative_to(folder)}")


def attempt_folder(folder: Path, manifest: dict[str, Any]) -> Path | None:
    """Where the run's latest attempt keeps its plan and its tasks' logs, if it still does."""
    attempt = folder / SWEEP_FOLDER / str(manifest.get("attempt"))
    return attempt if attempt.is_dir() else None


def inner_store(folder: Path) -> Path:
    """Where a run under ``store=null`` keeps its cells until it has collected them all."""
    return folder / SWEEP_FOLDER / "store"


def store_of(plan: Plan, attempt: Path) -> Store:
    """The store of the plan that is saved in `attempt`."""
    kind = Format1Store if plan.format_version == 1 else Store
    return kind(plan.store or inner_store(attempt.parents[1]))


def unfinished(manifest: dict[str, Any]) -> int:
    """How many of a run's cells have no result in its folder."""
    cells = manifest["cells"]
    if manifest["status"] == "started":
        return cells["total"]
    return cells["total"] - cells["computed"] - cells["reused"]


def _earlier_run(folder: Path, plan: Plan, identity: dict[str, str]) -> dict[str, Any]:
    if not (folder / MANIFEST).exists():
        require_unused(folder)
        return {}
    try:
        earlier = read_manifest(folder)
    except Damaged:
        signature = folder / SWEEP_FOLDER / f"{identity['cells']}.claim"
        if signature.is_file() and signature.read_text() == identity["keys"]:
            return {}  # It is this very run, which is now written again.
        raise _taken(folder, f"a damaged {MANIFEST}") from None
    if earlier.get("identity", {}).get("cells") != identity["cells"]:
        raise _taken(folder, "another run")
    if earlier["identity"] != identity and _would_replace_results(folder, earlier, plan):
        raise _taken(folder, "this run's results from before the data or the code changed")
    return earlier


def _would_replace_results(folder: Path, earlier: dict[str, Any], plan: Plan) -> bool:
    """Whether a finished cell's key has changed. Mending what made others fail changes none."""
    if unfinished(earlier) == earlier["cells"]["total"]:
        return False
    attempt, cells = attempt_folder(folder, earlier), load(folder).cells
    before = {cell.id: cell.key for cell in Plan.load(attempt).cells} if attempt else {}
    done = set(cells["cell"][cells["status"] == "done"])
    return any(before.get(cell.id) != cell.key for cell in plan.cells if cell.id in done)


def _taken(folder: Path, what: str) -> InputError:
    return InputError(f"{folder} already holds {what}; name another folder, or delete that one.")

"""Gather a plan's results from the store into its run folder."""

import shutil
import time
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ensemble_lab.config.configs import describe
from ensemble_lab.errors import counted
from ensemble_lab.executors.submission import Submission
from ensemble_lab.runs import Result, Run, load, write_run
from ensemble_lab.runs.manifest import Damaged, read_manifest, replacing
from ensemble_lab.sweep.folder import inner_store, store_of
from ensemble_lab.sweep.outcome import Outcome
from ensemble_lab.sweep.plan import Plan
from ensemble_lab.sweep.store import Store
from ensemble_lab.sweep.terminal import say

ERROR_LOG = "errors.log"
_VANISHED = "Its entry left the store before it was collected."
_NFS_SECONDS = 90  # NFS remembers for up to a minute that a file was absent.


def collect(
    attempt: Path, plan: Plan, outcomes: list[Outcome], total_seconds: float | None = None
) -> Run:
    """Write the run whose plan is in `attempt`.

    `total_seconds` is given once all its jobs have ended, and no cell is then left pending.
    """
    folder, store = attempt.parents[1], store_of(plan, attempt)
    if plan.jobs and Submission.find(attempt):
        _await_reported(plan, store, outcomes)
    configs = {cell.id: cell.parameters(plan.keys) for cell in plan.cells}
    if total_seconds is None and not outcomes:
        errors, seconds, entries = _earlier_account(folder)
    else:
        errors, seconds, entries = _account(plan, outcomes, total_seconds)
    manifest = plan.manifest | entries | {"attempt": attempt.name}
    results = _results(folder, plan, store)
    run = write_run(
        folder, configs, results, manifest, keys=plan.keys, errors=errors, seconds=seconds
    )
    _write_error_log(run, plan, outcomes)
    if run.manifest["status"] == "complete":
        shutil.rmtree(inner_store(folder), ignore_errors=True)
    return run


def absent_cells(plan: Plan, store: Store, places: Container[int]) -> set[int]:
    """Those of the cells at these `places` in the plan that the store lacks."""
    absent: set[int] = set()
    for fit in plan.fits:
        if wanted := {plan.cells[place].key: place for place in fit.cells if place in places}:
            absent.update(wanted[key] for key in wanted.keys() - store.stored(fit.key, wanted))
    return absent


class _Account(NamedTuple):
    """By cell, why it would have no result and how long it took; and entries for the manifest."""

    errors: dict[str, str]
    seconds: dict[str, float]
    entries: dict[str, Any]


def _account(plan: Plan, outcomes: list[Outcome], total_seconds: float | None) -> _Account:
    errors = {} if total_seconds is None else {cell.id: _VANISHED for cell in plan.cells}
    seconds: dict[str, float] = defaultdict(float)
    warnings: Counter[str] = Counter()
    for outcome in outcomes:
        warnings.update(outcome.warnings)
        for place in outcome.cells:
            seconds[plan.cells[place].id] += outcome.seconds
        for failure in outcome.failures:
            errors |= {plan.cells[place].id: failure.cause for place in failure.cells}
    spent = sum(outcome.seconds for outcome in outcomes if outcome.seconds > 0)
    timings = plan.manifest["timings"] | {"fits": round(spent, 3)}
    if total_seconds is not None:
        timings["total"] = round(total_seconds, 3)
    return _Account(errors, seconds, {"timings": timings, "warnings": dict(warnings.most_common())})


def _earlier_account(folder: Path) -> _Account:
    """What the folder already says, for a collection that has no outcomes to go by."""
    manifest = read_manifest(folder)
    if manifest["status"] == "started":
        return _Account({}, {}, {"warnings": {}})
    cells = load(folder).cells.set_index("cell")
    # A new attempt has set the count of failed cells to 0, which makes them pending again.
    errors = cells["error"].dropna().to_dict() if manifest["cells"]["failed"] else {}
    entries = {key: manifest[key] for key in ("timings", "warnings")}
    return _Account(errors, cells["seconds"].to_dict(), entries)


def _await_reported(plan: Plan, store: Store, outcomes: list[Outcome]) -> None:
    """Wait for the cells that other machines have just reported done to appear on this one."""
    jobs_left = Counter(place for job in plan.jobs for place in job.cells)
    for outcome in outcomes:
        failed = {place for failure in outcome.failures for place in failure.cells}
        jobs_left.subtract(place for place in outcome.cells if place not in failed)
    awaited = {place for place, left in jobs_left.items() if not left}
    latest = max((outcome.ended_at for outcome in outcomes), default=0)
    deadline, has_said = min(latest, time.time()) + _NFS_SECONDS, False
    while time.time() < deadline and (awaited := absent_cells(plan, store, awaited)):
        if not has_said:
            say(f"Waiting for the file system to show {counted(len(awaited), 'finished cell')}.")
        has_said = True
        time.sleep(0.5)


def _write_error_log(run: Run, plan: Plan, outcomes: list[Outcome]) -> None:
    """Each cause of a failure with its cells. Without outcomes, an earlier log still holds."""
    failed = set(run.cells["cell"][run.cells["status"] == "failed"])
    names: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for failure in (failure for outcome in outcomes for failure in outcome.failures):
        for cell in (plan.cells[place].id for place in failure.cells):
            if cell in failed:
                described = describe(run.manifest["configs"][cell], plan.keys)
                names[failure.cause, failure.detail][cell] = f"{cell}: {described}"
    if names:
        entries = ("\n".join([*cells.values(), *why]) for why, cells in names.items())
        with replacing(run.folder / ERROR_LOG) as path:
            path.write_text("\n".join(entries), encoding="utf-8")
    elif outcomes or not failed:
        (run.folder / ERROR_LOG).unlink(missing_ok=True)


def _results(folder: Path, plan: Plan, store: Store) -> Iterator[tuple[str, Result]]:
    absent: set[str] = set()
    for fit in plan.fits:
        ids = {plan.cells[place].key: plan.cells[place].id for place in fit.cells}
        for key, result in store.load(fit.key, list(ids)):
            yield ids.pop(key), result
        absent.update(ids.values())
    if absent and read_manifest(folder)["status"] != "started":
        # The store is only a cache: what an earlier collection took from it must not be lost.
        with suppress(Damaged):
            yield from load(folder).cell_results(absent)

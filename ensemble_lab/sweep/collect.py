"""Gather a plan's results from the store into its run folder, and say how it went."""

import shlex
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ensemble_lab.config.configs import describe
from ensemble_lab.errors import InputError, counted
from ensemble_lab.runs import Result, Run, load, write_run
from ensemble_lab.runs.manifest import read_manifest, replacing
from ensemble_lab.sweep.folder import inner_store, store_of, unfinished
from ensemble_lab.sweep.outcome import Outcome
from ensemble_lab.sweep.plan import Plan
from ensemble_lab.sweep.store import Store
from ensemble_lab.sweep.terminal import say, short

ERROR_LOG = "errors.log"
_VANISHED = "Its entry left the store before it was collected."
_CELLS_SHOWN = 5
_CAUSES_SHOWN = 10


def collect(
    attempt: Path, plan: Plan, outcomes: list[Outcome], total_seconds: float | None = None
) -> Run:
    """Write the run whose plan is in `attempt`.

    `total_seconds` is given once all its jobs have ended, and no cell is then left pending.
    """
    folder = attempt.parents[1]
    configs = {cell.id: cell.parameters(plan.keys) for cell in plan.cells}
    errors = {} if total_seconds is None else dict.fromkeys(configs, _VANISHED)
    seconds: dict[str, float] = defaultdict(float)
    details: dict[tuple[str, str], list[str]] = defaultdict(list)
    warnings: Counter[str] = Counter()
    for outcome in outcomes:
        for place in outcome.cells:
            seconds[plan.cells[place].id] += outcome.seconds
        warnings.update(outcome.warnings)
        for failure in outcome.failures:
            cells = [plan.cells[place].id for place in failure.cells]
            errors |= dict.fromkeys(cells, failure.cause)
            details[failure.cause, failure.detail] += cells

    entries = []
    for (cause, detail), cells in details.items():
        names = [f"{cell}: {describe(configs[cell], plan.keys)}" for cell in dict.fromkeys(cells)]
        entries.append("\n".join([*names, cause, detail]))
    if entries:
        with replacing(folder / ERROR_LOG) as path:
            path.write_text("\n".join(entries), encoding="utf-8")
    else:
        (folder / ERROR_LOG).unlink(missing_ok=True)

    spent = sum(outcome.seconds for outcome in outcomes if outcome.seconds > 0)
    timings = plan.manifest["timings"] | {"fits": round(spent, 3)}
    if total_seconds is not None:
        timings["total"] = round(total_seconds, 3)
    manifest = plan.manifest | {
        "attempt": attempt.name,
        "timings": timings,
        "warnings": dict(warnings.most_common()),
    }
    results = _results(folder, plan, store_of(plan, attempt))
    run = write_run(
        folder, configs, results, manifest, keys=plan.keys, errors=errors, seconds=seconds
    )
    if run.manifest["status"] == "complete":
        shutil.rmtree(inner_store(folder), ignore_errors=True)
    return run


def _results(folder: Path, plan: Plan, store: Store) -> Iterator[tuple[str, Result]]:
    absent: set[str] = set()
    for fit in plan.fits:
        ids = {plan.cells[place].key: plan.cells[place].id for place in fit.cells}
        for key, result in store.load(fit.key, list(ids)):
            yield ids.pop(key), result
        absent.update(ids.values())
    if absent and read_manifest(folder)["status"] != "started":
        # The store is only a cache: what an earlier collection took from it must not be lost.
        yield from (pair for pair in load(folder).cell_results() if pair[0] in absent)


def present(run: Run, options: dict[str, Any] | None = None) -> None:
    """Build and print the report, and then what the user must know about the run."""
    from ensemble_lab.report.build import build_report
    from ensemble_lab.studies.presenters import PRESENTERS

    counts = run.manifest["cells"]
    try:
        if len(run.results) or not unfinished(run.manifest):
            print(build_report(run, options, PRESENTERS).rstrip("\n"), flush=True)
    except InputError as error:
        again = f"ensemble-lab report {shlex.quote(short(run.folder))}"
        raise InputError(
            f"{error} The results are saved; `{again} report.KEY=VALUE` makes the report."
        ) from error
    finally:
        warnings = list(run.manifest.get("warnings", {}).items())
        for text, count in warnings[:_CAUSES_SHOWN]:
            say(f"{text} ({counted(count, 'time')})")
        if len(warnings) > _CAUSES_SHOWN:
            say(f"manifest.json lists {len(warnings) - _CAUSES_SHOWN:,} more warnings.")
        say(f"Run folder: {short(run.folder)}")
        if pending := unfinished(run.manifest) - counts["failed"]:
            say(f"{pending:,} of {counted(counts['total'], 'cell')} have not finished.")
        if counts["failed"]:
            _present_failures(run)


def _present_failures(run: Run) -> None:
    counts = run.manifest["cells"]
    say(f"{counts['failed']:,} of {counted(counts['total'], 'cell')} failed:")
    causes = list(run.cells.groupby("error", sort=False)["cell"])
    for cause, cells in causes[:_CAUSES_SHOWN]:
        say(f"  {cause}")
        for cell in cells[:_CELLS_SHOWN]:
            say(f"    {describe(run.manifest['configs'][cell], run.keys)}")
        if len(cells) > _CELLS_SHOWN:
            say(f"    and {len(cells) - _CELLS_SHOWN:,} more")
    if len(causes) > _CAUSES_SHOWN:
        say(f"  and {len(causes) - _CAUSES_SHOWN:,} more causes; cells.csv has them all.")
    if (run.folder / ERROR_LOG).exists():
        say(f"The tracebacks are in {short(run.folder / ERROR_LOG)}.")
    say("The same command again computes only these cells.")

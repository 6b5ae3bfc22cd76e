"""The commands that act on a run folder: status, report and verify."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ensemble_lab.config.configs import FRAME, describe
from ensemble_lab.config.overrides import overrides_among, parse
from ensemble_lab.errors import InputError, counted, require_choice, require_number
from ensemble_lab.executors.machine import available_cores
from ensemble_lab.executors.submission import Submission
from ensemble_lab.runs import Result, Run, load, merge
from ensemble_lab.runs.manifest import read_manifest
from ensemble_lab.sweep.building import Builder
from ensemble_lab.sweep.collect import absent_cells, collect
from ensemble_lab.sweep.ending import present
from ensemble_lab.sweep.folder import (
    attempt_folder,
    dated_folder,
    require_unused,
    store_of,
    unfinished,
)
from ensemble_lab.sweep.migration import format_1_outcomes
from ensemble_lab.sweep.outcome import Outcome
from ensemble_lab.sweep.plan import Plan
from ensemble_lab.sweep.terminal import say
from ensemble_lab.sweep.worker import Worker, as_planned, changed_code, outcome_of


def status(folder: Path) -> int:
    """Print how far the run has come. The exit status is 1 if cells have failed."""
    manifest = read_manifest(folder)
    total, left = manifest["cells"]["total"], unfinished(manifest)
    failed = manifest["cells"]["failed"]
    attempt = attempt_folder(folder, manifest)
    lines = [manifest["command"]]
    if left and attempt:
        plan = Plan.load(attempt)
        tally, outcomes = _tasks(plan, attempt)
        absent = absent_cells(plan, store_of(plan, attempt), range(len(plan.cells)))
        failures = [f for o in outcomes for f in o.failures if absent.intersection(f.cells)]
        if tally or outcomes:
            failed = len(absent.intersection(place for f in failures for place in f.cells))
        if tally:
            lines.append(f"Tasks: {', '.join(f'{n:,} {state}' for state, n in tally.items())}.")
        lines += dict.fromkeys(f"Failed: {failure.cause}" for failure in failures)
        if absent and any(fit.fits > 1 for fit in plan.fits):
            lines.append(_fits_done(plan, attempt, absent))
        left = min(left, len(absent))
        failed = min(failed, left)
    lines.append(
        f"{total - left:,} of {counted(total, 'cell')} done, {failed:,} failed, "
        f"{left - failed:,} pending."
    )
    if left < unfinished(manifest):
        lines.append("`ensemble-lab report` on this folder collects the finished cells.")
    print("\n".join(lines))
    return int(failed > 0)


def report(words: Sequence[str]) -> int:
    """Report on the runs among `words`, as one, under the overrides among them."""
    overrides = overrides_among(words)
    folders = [Path(word).expanduser().absolute() for word in words if word not in overrides]
    if not folders:
        raise InputError("Name a run folder: ensemble-lab report RUN... [report.KEY=VALUE].")
    options, target = _report_options(overrides)
    runs = [_collected(folder) for folder in folders]
    if target is not None:
        require_unused(target)
    elif len(runs) > 1:
        target = dated_folder()
    run = runs[0] if target is None else merge(runs, target)
    present(run, options)
    return int(run.manifest["cells"]["failed"] > 0)


def _report_options(overrides: list[str]) -> tuple[dict[str, Any], Path | None]:
    options: dict[str, Any] = {}
    target = None
    for item in map(parse, overrides):
        value = item.override.value()
        if item.key in ("hydra.run.dir", "hydra.sweep.dir"):
            target = Path(str(value)).expanduser().absolute()
        elif item.key == "report":
            require_choice("report", value, ["full", "tables"])
            options["full"] = value == "full"
        elif item.key.startswith("report."):
            options[item.key.removeprefix("report.")] = value
        else:
            raise InputError(f"report takes report.* keys and hydra.run.dir, but not {item.key}.")
    return options, target


def _collected(folder: Path) -> Run:
    """The run in `folder`, with whatever its tasks have finished since it was last written."""
    manifest = read_manifest(folder)
    attempt = attempt_folder(folder, manifest)
    if attempt is None or manifest["status"] == "complete":
        return load(folder)
    plan = Plan.load(attempt)
    if manifest["status"] == "partial" and unfinished(manifest) == manifest["cells"]["failed"]:
        # Nothing is pending, but a task that was given up for lost may have finished after all.
        run = load(folder)
        failed = set(np.flatnonzero(run.cells["status"] == "failed").tolist())
        if absent_cells(plan, store_of(plan, attempt), failed) == failed:
            return run
    return collect(attempt, plan, _tasks(plan, attempt)[1])


def _fits_done(plan: Plan, attempt: Path, absent: set[int]) -> str:
    """How many models have been fitted, counting the stored parts of unfinished cells."""
    store, done = store_of(plan, attempt), 0.0
    for fit in plan.fits:
        keys = [plan.cells[place].key for place in fit.cells if place in absent]
        parts = min(map(len, store.stored_parts(fit.key, keys).values())) if keys else fit.parts
        done += fit.fits * parts / fit.parts
    return f"{done:,.0f} of {counted(sum(fit.fits for fit in plan.fits), 'fit')} done."


def _tasks(plan: Plan, attempt: Path) -> tuple[dict[str, int], list[Outcome]]:
    """How many of the attempt's tasks are in each state, and what they have reported."""
    if plan.format_version == 1:
        return {}, format_1_outcomes(attempt)
    submission = Submission.find(attempt)
    if submission is None:
        return {}, []
    states = submission.states()
    outcomes = [outcome_of(plan, ended) for ended in submission.news(states)]
    return submission.tally(states), outcomes


def verify(folder: Path, count: int) -> int:
    """Recompute `count` cells at random, each alone. The exit status is 1 if any differs."""
    require_number("--cells", count, 1, whole=True)
    run = load(folder)
    attempt = attempt_folder(run.folder, run.manifest)
    if attempt is None:
        raise InputError(f"{folder} has no plan in .sweep/; verify the runs that it came from.")
    plan = Plan.load(attempt)
    if any(component.name == FRAME for component in plan.code):
        raise InputError(f"{folder} was run on a DataFrame, which a run folder does not keep.")
    done = list(run.cells["cell"][run.cells["status"] == "done"])
    if not done:
        raise InputError(f"{folder} has no finished cell to verify.")
    sample = set(random.sample(done, min(count, len(done))))
    saved = dict(run.cell_results(sample))
    differing = 0
    with as_planned(plan) as user_code:
        if changed := changed_code(plan, user_code):
            say(f"The code of {changed} has changed since this run.")
        worker = Worker(plan, attempt, Builder())
        for fit in plan.fits:
            for place in (place for place in fit.cells if plan.cells[place].id in sample):
                cell = plan.cells[place]
                try:
                    result = worker.alone(fit, place, available_cores())
                    difference = next(_differences(saved[cell.id], result), None)
                except Exception as error:
                    difference = f"{type(error).__name__}: {error}"
                differing += difference is not None
                verdict = f"differs: {difference}" if difference else "identical"
                print(f"{cell.id} {describe(cell.parameters(plan.keys), plan.keys)}: {verdict}")
    print(f"{len(sample) - differing:,} of {counted(len(sample), 'cell')} came out identical.")
    return int(differing > 0)


def _differences(saved: Result, fresh: Result) -> Iterator[str]:
    """A score that only `fresh` has is no difference: a newer version may have added its metric."""
    values = defaultdict(list)
    for score in fresh.scores:
        values[score._replace(value=0)].append(str(float(score.value)))  # As text, NaN equals NaN.
    for was in saved.scores:
        now = (values[was._replace(value=0)] or ["absent"]).pop(0)
        if now != str(float(was.value)):
            yield f"{was.partition} {was.metric} was {float(was.value)}, and is {now}"
    if len(saved.predictions) != len(fresh.predictions):
        yield "it now has other folds"
    for before, after in zip(saved.predictions, fresh.predictions, strict=True):
        if not np.array_equal(before.forecast, after.forecast, equal_nan=True):
            yield f"the forecasts of fold {before.fold} have changed"

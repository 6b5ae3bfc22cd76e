"""Carry out a request: plan, compute what the store lacks, collect, and report."""

import os
import shlex
import sys
import time
from datetime import datetime
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf
from threadpoolctl import threadpool_limits

from ensemble_lab import __version__
from ensemble_lab.config.configs import describe
from ensemble_lab.config.request import Request
from ensemble_lab.errors import InputError, counted
from ensemble_lab.executors.launching import Launcher
from ensemble_lab.report.options import check_options
from ensemble_lab.runs import Run
from ensemble_lab.runs.columns import STANDARD_KEYS
from ensemble_lab.sweep.building import Builder
from ensemble_lab.sweep.collect import collect, present
from ensemble_lab.sweep.fingerprint import UserCode
from ensemble_lab.sweep.folder import STATE, claim, new_folder
from ensemble_lab.sweep.plan import Plan, PlannedFit
from ensemble_lab.sweep.planner import make_plan
from ensemble_lab.sweep.terminal import say, short
from ensemble_lab.sweep.worker import missing

_CELLS_LISTED = 200


def execute(request: Request, frame: Any = None) -> Run | None:
    """Run the request, on `frame` if it has one for a dataset. None if it is dry or detached."""
    run = compute(request, frame)
    if run is not None:
        present(run)
    return run


def compute(request: Request, frame: Any = None) -> Run | None:
    """`execute` without the report."""
    began = time.perf_counter()
    launcher, builder = Launcher(request), Builder(frame)
    # One BLAS thread here as in the workers, or data drawn here could differ from theirs.
    with UserCode(request.module_folders) as user_code, threadpool_limits(1):
        plan = make_plan(request.configs, request.keys, builder, user_code, say)
        report = request.setting("report")
        check_options(report, dict.fromkeys([*STANDARD_KEYS, *plan.keys]))
        named, is_pattern = _named_folder(request)
        store = request.setting("store")
        plan.store = str(_absolute(store) if store else named / STATE / "store")
        plan.cwd, plan.module_folders = str(Path.cwd()), tuple(sys.path)
        fits = missing(plan, plan.fits)
        reused = len(plan.cells) - sum(len(fit.cells) for fit in fits)
        if request.setting("dry_run"):
            print(_listing(plan, fits) + _overview(plan, fits, reused))
            return None

        if store and fits:
            _require_writable(Path(plan.store))
        folder = new_folder(named) if is_pattern else named
        if not store:
            plan.store = str(folder / STATE / "store")
        request.settings.hydra.sweep.dir = str(folder).replace("${", r"\${")
        question = request.setting("question")
        plan.manifest = {
            "command": request.command,
            "question": None if question is None else str(question),
            "started": datetime.now().astimezone().isoformat(timespec="seconds"),
            "report": report,
            **plan.manifest,
            "versions": {"ensemble_lab": __version__, **plan.manifest["versions"]},
            "fits": len(fits),
            "cells": {"reused": reused},
            "timings": {"planning": round(time.perf_counter() - began, 3)},
        }
        state = claim(folder, plan)
        say(_overview(plan, fits, reused))
        where = shlex.quote(short(folder))
        if launcher.detaches and fits:
            launcher.submit(builder, fits, state)
            say(f"Run folder: {short(folder)}")
            say(f"Follow it with `ensemble-lab status {where}`.")
            say(f"Collect it with `ensemble-lab report {where}`.")
            return None
        try:
            outcomes = launcher.compute(plan, builder, fits, state) if fits else []
        except KeyboardInterrupt:
            again = "the same command goes on from them, and " if store or not is_pattern else ""
            say(
                f"Stopped. The finished fits are kept: {again}"
                f"`ensemble-lab report {where}` collects them."
            )
            raise
    plan.manifest["timings"]["total"] = round(time.perf_counter() - began, 3)
    return collect(folder, plan, outcomes, "Its entry left the store before it was collected.")


def _absolute(path: object) -> Path:
    return Path(str(path)).expanduser().absolute()


def _named_folder(request: Request) -> tuple[Path, bool]:
    """The folder that the config names, and whether it is a pattern that holds the time."""
    hydra = request.settings.hydra
    written: Any = {key: OmegaConf.to_container(hydra[key]) for key in ("sweep", "run")}
    key = "run" if written["sweep"]["dir"] == "${hydra.run.dir}" else "sweep"
    return _absolute(request.setting(f"hydra.{key}.dir")), "${now:" in str(written[key]["dir"])


def _require_writable(store: Path) -> None:
    store.mkdir(parents=True, exist_ok=True)
    if not os.access(store, os.W_OK):
        raise InputError(f"The store {store} is read-only; give another with store=DIR.")


def _overview(plan: Plan, fits: list[PlannedFit], reused: int) -> str:
    text = f"{counted(len(plan.cells), 'cell')} in {counted(len(plan.fits), 'fit')}"
    return f"{text}; {reused:,} stored, {counted(len(fits), 'fit')} to run."


def _listing(plan: Plan, fits: list[PlannedFit]) -> str:
    needed = {place for fit in fits for place in fit.cells}
    numbers = {place: number for number, fit in enumerate(plan.fits, 1) for place in fit.cells}
    keys = plan.keys or STANDARD_KEYS
    lines = [
        f"{cell.id}  fit {numbers[place]:<{len(str(len(plan.fits)))}}  "
        f"{'new   ' if place in needed else 'stored'}  {describe(plan.parameters(cell), keys)}\n"
        for place, cell in enumerate(plan.cells[:_CELLS_LISTED])
    ]
    if len(plan.cells) > _CELLS_LISTED:
        lines.append(f"and {len(plan.cells) - _CELLS_LISTED:,} more\n")
    return "".join(lines)

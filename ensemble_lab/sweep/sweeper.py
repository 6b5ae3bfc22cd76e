"""Carry out a request: plan, compute what the store lacks, collect, and report."""

import os
import shlex
import time
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from ensemble_lab.config.request import Request
from ensemble_lab.errors import InputError
from ensemble_lab.executors.base import Executor
from ensemble_lab.executors.choosing import executor_for
from ensemble_lab.executors.cluster import Cluster
from ensemble_lab.executors.pool import InProcess
from ensemble_lab.runs import Run
from ensemble_lab.sweep.building import Builder
from ensemble_lab.sweep.collect import collect
from ensemble_lab.sweep.ending import present
from ensemble_lab.sweep.fingerprint.user_code import UserCode
from ensemble_lab.sweep.folder import claim, new_folder
from ensemble_lab.sweep.outcome import Outcome
from ensemble_lab.sweep.planner import make_plan
from ensemble_lab.sweep.planner.overview import listing, overview
from ensemble_lab.sweep.planner.resources import require_disk, require_memory
from ensemble_lab.sweep.terminal import say, short
from ensemble_lab.sweep.worker import Worker, outcome_of
from ensemble_lab.sweep.worker.progress import progress_bar


def execute(request: Request, frame: Any = None) -> Run | None:
    """Run the request, on `frame` if it has one for a dataset. None if it is dry or detached."""
    run = compute(request, frame)
    if run is not None:
        present(run)
    return run


def compute(request: Request, frame: Any = None) -> Run | None:
    """`execute` without the report."""
    began = time.perf_counter()
    executor, builder = executor_for(request), Builder(frame)
    named, is_pattern = request.folder, request.is_pattern
    # One BLAS thread here as in the workers, or data drawn here could differ from theirs.
    with UserCode(request.module_folders, request.environment) as user_code, threadpool_limits(1):
        plan = make_plan(request, builder, user_code, executor, None if is_pattern else named)
        if dry := request.setting("dry_run"):
            print(listing(plan) + overview(plan, executor), flush=True)
        if plan.jobs:
            require_memory(plan, executor)
            require_disk(plan, named)
        if dry:
            return None
        if plan.store and plan.jobs:
            _require_writable(Path(plan.store))
        folder = new_folder(named) if is_pattern else named
        request = replace(request, folder=folder)
        executor = executor_for(request)  # Again, since its options may refer to the folder.
        attempt = claim(folder, plan)
        request.save()
        say(overview(plan, executor))
        worker, where = Worker(plan, attempt, builder), shlex.quote(short(folder))
        if request.setting("detach") and isinstance(executor, Cluster) and plan.jobs:
            executor.submit(worker, attempt)
            say(f"Run folder: {short(folder)}")
            say(f"Follow it with `ensemble-lab status {where}`.")
            say(f"Collect it with `ensemble-lab report {where}`.")
            return None
        try:
            outcomes = _run_jobs(executor, worker, attempt) if plan.jobs else []
        except KeyboardInterrupt:
            same = "" if plan.store or not is_pattern else f" with hydra.sweep.dir={where}"
            say(
                f"Stopped. The finished fits are kept: the same command{same} goes on from them, "
                f"and `ensemble-lab report {where}` collects the finished cells."
            )
            raise
    return collect(attempt, plan, outcomes, time.perf_counter() - began)


def _run_jobs(executor: Executor, worker: Worker, attempt: Path) -> list[Outcome]:
    """Run the plan's jobs under one progress bar. An interruption stops every worker and task."""
    outcomes, fits = [], worker.plan.manifest["model_fits"]
    bar = progress_bar(attempt, worker.jobs, fits["total"] - fits["to_run"])
    with executor.running(worker, attempt) as endings, bar as update:
        if isinstance(executor, InProcess):  # Nothing else can redraw the bar while a job runs.
            worker.on_progress = lambda: update(None)
        for ended in endings:
            update(ended.number if ended else None)
            if ended:
                outcomes.append(outcome_of(worker.plan, ended))
            else:  # This process is only waiting, so it loads what the report will need.
                import_module("ensemble_lab.studies.presenters")
    return outcomes


def _require_writable(store: Path) -> None:
    store.mkdir(parents=True, exist_ok=True)
    if not os.access(store, os.W_OK):
        raise InputError(f"The store {store} is read-only; give another with store=DIR.")

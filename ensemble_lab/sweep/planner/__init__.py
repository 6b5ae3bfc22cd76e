"""Make the plan for a request."""

import time
from datetime import datetime
from pathlib import Path
from typing import Any

from ensemble_lab import __version__
from ensemble_lab.config.configs import GROUPS, Component, digest
from ensemble_lab.config.request import Request
from ensemble_lab.executors.base import Executor
from ensemble_lab.report.options import check_options
from ensemble_lab.runs.columns import STANDARD_KEYS, differing_keys
from ensemble_lab.sweep.building import Builder
from ensemble_lab.sweep.fingerprint import library_versions, own_code
from ensemble_lab.sweep.fingerprint.user_code import UserCode
from ensemble_lab.sweep.folder import inner_store
from ensemble_lab.sweep.plan import Plan, PlannedCell, PlannedJob
from ensemble_lab.sweep.planner.grouping import Grouping, group_cells
from ensemble_lab.sweep.planner.jobs import make_jobs
from ensemble_lab.sweep.store import Store
from ensemble_lab.sweep.terminal import say


def make_plan(
    request: Request, builder: Builder, user_code: UserCode, executor: Executor, folder: Path | None
) -> Plan:
    """The plan for `request`, whose run goes on in `folder` unless that is None.

    Refuses a cell that cannot run. Nothing is written.
    """
    began, started = time.perf_counter(), datetime.now().astimezone()
    named = request.setting("store")
    store = Path(str(named)).expanduser().absolute() if named else None
    earlier = store or (inner_store(folder) if folder else None)
    components = dict.fromkeys(c for config in request.configs for c in config.components.values())
    code = {component: user_code.fingerprint(component, earlier) for component in components}
    grouping = group_cells(request.configs, request.keys, builder, code)
    keys = _columns(grouping.cells, request.keys)
    check_options(request.setting("report"), dict.fromkeys([*STANDARD_KEYS, *keys]))
    jobs = make_jobs(grouping.cells, grouping.fits, Store(earlier) if earlier else None, executor)
    manifest = {
        **_asked(request, builder, code),
        "started": started.isoformat(timespec="seconds"),
        "versions": {"ensemble_lab": __version__, **library_versions(), **user_code.versions},
        "code": {"ensemble_lab": own_code()} | {str(each): code[each] for each in code},
        **_found(grouping, jobs),
        "timings": {"planning": round(time.perf_counter() - began, 3)},
    }
    return Plan(
        cells=grouping.cells,
        fits=[fit for fit, _ in grouping.fits],
        jobs=jobs,
        keys=keys,
        code=code,
        manifest=manifest,
        store=str(store) if store else None,
        cwd=str(Path.cwd()),
        module_folders=list(user_code.path),
        environment=request.environment,
    )


def _columns(cells: list[PlannedCell], keys: list[str]) -> list[str]:
    """The `keys` that apply to some cell, and any others that tell cells apart."""
    parameters = [cell.parameters(keys) for cell in cells]
    applying = set().union(*parameters)
    for key in keys:
        if key not in applying and key.partition(".")[0] in GROUPS:
            say(f"{key} applies to none of these cells, and is ignored.")
    given = [key for key in keys if key in applying]
    return given + differing_keys(parameters, given)


def _asked(request: Request, builder: Builder, code: dict[Component, str]) -> dict[str, Any]:
    """The manifest's entries on what was asked for."""
    question = request.setting("question")
    studies = {config.components["study"].name: builder.study(config) for config in request.configs}
    metrics = [component for component in code if component.slot.startswith("metric.")]
    return {
        "command": request.command,
        "typed": request.typed,
        "question": None if question is None else str(question),
        "report": request.setting("report"),
        "studies": {
            name: study.declaration.as_data()
            for name, study in studies.items()
            if study.declaration
        },
        "metrics": {metric.name: metric.options.get("higher_is_better") for metric in metrics},
    }


def _found(grouping: Grouping, jobs: list[PlannedJob]) -> dict[str, Any]:
    """The manifest's entries on the cells, their data, and what is left to compute."""
    cells, missing = grouping.cells, {job.fit: len(job.cells) for job in jobs}
    reused = len(cells) - sum(missing.values())
    return {
        "data": grouping.data,
        "identity": {
            "cells": digest(sorted(cell.id for cell in cells)),
            "keys": digest(sorted(cell.key for cell in cells)),
        },
        "status": "started",
        "cells": {"total": len(cells), "computed": 0, "reused": reused, "failed": 0},
        "fits": len(missing),
        "model_fits": {
            "total": sum(load.fits for _, load in grouping.fits),
            "to_run": round(sum(job.fits for job in jobs)),
        },
    }

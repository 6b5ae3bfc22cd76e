"""What a plan is expected to take, and the refusal of one that its machine cannot hold."""

import shutil
from pathlib import Path
from typing import NamedTuple

from ensemble_lab.config.configs import describe
from ensemble_lab.errors import InputError
from ensemble_lab.executors.base import Executor
from ensemble_lab.sweep.plan import Plan


class Needs(NamedTuple):
    """A plan's `seconds` on one core, and the bytes that its largest fit holds and all write."""

    seconds: float
    memory: float
    disk: float

    @classmethod
    def of(cls, plan: Plan) -> "Needs":
        """The needs of the plan's jobs, of which there must be one."""
        divided: dict[int, float] = {}
        for job in plan.jobs:
            if job.step > 1:
                divided[job.fit] = divided.get(job.fit, 0) + job.disk
        # A fit's parts stay on the disk until its cells have been written.
        disk = sum(job.disk for job in plan.jobs) + max(divided.values(), default=0)
        return cls(sum(job.seconds for job in plan.jobs), max(j.memory for j in plan.jobs), disk)


def require_memory(plan: Plan, executor: Executor) -> None:
    """Refuse a plan with a fit that would not have enough memory even if it ran alone."""
    job = max(plan.jobs, key=lambda job: job.memory)
    if job.memory > executor.memory:
        cell = describe(plan.cells[job.cells[-1]].parameters(plan.keys), plan.keys)
        raise InputError(
            f"One fit{f' [{cell}]' if cell else ''} needs about {size(job.memory)} of memory, and "
            f"{size(executor.memory)} is to be had. Make the estimator smaller (fewer or shallower "
            "trees, larger leaves), use fewer rows or features, or ask SLURM for more with "
            "hydra.launcher.mem_gb. If the estimate is too high, memory_gb=N lifts the limit."
        )


def require_disk(plan: Plan, folder: Path) -> None:
    """Refuse a plan whose forecasts would not fit in the store and the run `folder`."""
    needed = Needs.of(plan).disk
    for place, key in ((Path(plan.store or folder), "store"), (folder, "hydra.sweep.dir")):
        existing = next(path for path in (place, *place.parents) if path.exists())
        if needed > (free := shutil.disk_usage(existing).free):
            raise InputError(
                f"The forecasts need about {size(needed)} of disk, and {existing} has {size(free)} "
                f"free. Make room, put {key}=DIR on another disk, or sweep fewer cells."
            )


def size(count: float) -> str:
    """A rough number of bytes.

    Examples
    --------
    >>> size(1_234), size(48e6), size(3.64e9), size(2e12)
    ('1 MB', '48 MB', '3.6 GB', '2,000 GB')
    """
    if count < 1e9:
        return f"{max(1, count / 1e6):.0f} MB"
    return f"{count / 1e9:.1f} GB" if count < 1e10 else f"{count / 1e9:,.0f} GB"


def duration(seconds: float) -> str:
    """A rough length of time.

    Examples
    --------
    >>> duration(0.2), duration(200), duration(108_000)
    ('1 s', '3 min', '30 h')
    """
    if seconds < 120:
        return f"{max(1, seconds):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.0f} h"

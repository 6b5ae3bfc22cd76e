"""Hand tasks to submitit, under the options of Hydra's stock launcher."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

from ensemble_lab.environment import ONE_THREAD, variables
from ensemble_lab.errors import InputError, require_number
from ensemble_lab.executors.task import Task

_LEAST_SIGNAL_DELAY = 10
# sbatch flags that would contradict how the work is divided.
_OUR_FLAGS = ("array", "cpus_per_task", "nodes", "ntasks", "ntasks_per_node")
_JOB_LIMIT = re.compile(r"Submit\w*Limit|job submit limit|job array spec|temporarily un", re.I)


def check_cluster(kind: str, options: dict[str, Any]) -> None:
    """Refuse launcher options that cannot work, before anything is planned."""
    if kind == "slurm" and not shutil.which("sbatch"):
        raise InputError(
            "sbatch is not on the PATH, so SLURM cannot be reached; submit from a login node, "
            "or use hydra/launcher=submitit_local."
        )
    for key in ("cpus_per_task", "array_parallelism", "timeout_min"):
        if options.get(key) is not None:
            require_number(f"hydra.launcher.{key}", options[key], 1, whole=True)
    shapes = [key for key in ("nodes", "tasks_per_node") if options[key] != 1]
    shapes += [f"additional_parameters.{flag}" for flag in _flags(options) if flag in _OUR_FLAGS]
    if shapes:
        raise InputError(
            f"hydra.launcher.{shapes[0]} cannot be changed, since a task is one process; use "
            "hydra.launcher.cpus_per_task and array_parallelism to spread the work."
        )
    if "," in (name := cluster_name(options) or "") or name == "all":
        raise InputError(f"Tasks cannot be followed over the clusters {name}; name one of them.")


def cluster_name(options: dict[str, Any]) -> str | None:
    """The cluster that sbatch will submit to, if it is not this machine's own."""
    flags = _flags(options)
    name = flags.get("clusters") or flags.get("cluster")
    name = name or os.environ.get("SBATCH_CLUSTERS") or os.environ.get("SLURM_CLUSTERS")
    return str(name) if name else None


def submit_tasks(kind: str, options: dict[str, Any], task: Task, packed: list[list[int]]) -> list:
    """Run `task` on each list of jobs, as one array. Gives submitit's jobs."""
    import submitit
    from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf
    from submitit.core.utils import FailedJobError

    options = {key: value for key, value in options.items() if key != "_target_"}
    folder = options.pop("submitit_folder")
    settings = {"max_num_timeout": options.pop("max_num_timeout", 0)}
    if python := options.pop("python", None):
        settings["python"] = python
    if kind == "slurm":
        options |= _for_slurm(options)
    common = vars(BaseQueueConf())
    executor = submitit.AutoExecutor(folder, kind, **_prefixed(kind, settings, common))
    try:
        executor.update_parameters(**_prefixed(kind, options, common))
    except (NameError, ValueError) as error:
        reason = str(error).partition("\nValid")[0].partition("\nKnown")[0]
        raise InputError(f"submitit refuses hydra.launcher: {' '.join(reason.split())}") from None
    try:
        with variables(_task_variables()), _output_to(task.folder / "submitit.log"):
            return executor.map_array(task, range(len(packed)), packed)
    except FailedJobError as error:
        reason = " ".join(str(error).replace("sbatch: error:", "").replace("\n", "; ").split())
        if _JOB_LIMIT.search(reason):
            reason += (
                f". Its limits may not allow {len(packed):,} more jobs; give a lower "
                "hydra.launcher.array_parallelism, or wait for your other jobs to end."
            )
        raise InputError(f"SLURM refused the request: {reason}") from None


def _flags(options: dict[str, Any]) -> dict[str, Any]:
    given = options.get("additional_parameters") or {}
    return {flag.replace("-", "_"): value for flag, value in given.items()}


def _prefixed(kind: str, options: dict[str, Any], common: dict[str, Any]) -> dict[str, Any]:
    return {key if key in common else f"{kind}_{key}": value for key, value in options.items()}


def _for_slurm(options: dict[str, Any]) -> dict[str, Any]:
    # The default of 120 s would take all of a short job's time, so give it a tenth at most.
    most = max(_LEAST_SIGNAL_DELAY, 6 * options["timeout_min"])
    changes: dict[str, Any] = {"signal_delay_s": min(options["signal_delay_s"], most)}
    if cpus := options["cpus_per_task"]:
        # Some versions of srun do not inherit this from sbatch, and bind the task to one CPU.
        changes["srun_args"] = [f"--cpus-per-task={cpus}", *(options.get("srun_args") or ())]
    if name := cluster_name(options):
        flags = {key: value for key, value in _flags(options).items() if key != "cluster"}
        changes["additional_parameters"] = flags | {"clusters": name}
    return changes


def _task_variables() -> dict[str, str | None]:
    """The changes to the environment that tasks inherit."""
    stale = ["SRUN_CPUS_PER_TASK", "SBATCH_CLUSTERS", "SLURM_CLUSTERS"]
    if "SLURM_JOB_ID" in os.environ:
        # Submitted from within a job, srun would take that job's resources for the new one's.
        stale += [name for name in os.environ if re.match("SLURM_(?!CONF)", name)]
    # A safe path keeps the user's files from hiding modules while the task starts.
    return dict.fromkeys(stale) | ONE_THREAD | {"PYTHONSAFEPATH": "1"}


@contextmanager
def _output_to(path: Path) -> Iterator[None]:
    """Keep submitit's echo off the terminal, and its local tasks from holding it open."""
    saved = {number: os.dup(number) for number in (1, 2)}
    try:
        with path.open("w") as log, redirect_stderr(log):
            for number in saved:
                os.dup2(log.fileno(), number)
            yield
    finally:
        for number, original in saved.items():
            os.dup2(original, number)
            os.close(original)

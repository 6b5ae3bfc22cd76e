"""Hand tasks to submitit, under the options of Hydra's stock launcher."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

from ensemble_lab.environment import ONE_THREAD
from ensemble_lab.errors import InputError, require_number
from ensemble_lab.executors.task import Task

_LEAST_SIGNAL_DELAY = 10


def check_cluster(cluster: str, options: dict[str, Any]) -> None:
    """Refuse launcher options that cannot work, before anything is planned."""
    if cluster == "slurm" and not shutil.which("sbatch"):
        raise InputError(
            "sbatch is not on the PATH, so SLURM cannot be reached; submit from a login node, "
            "or use hydra/launcher=submitit_local."
        )
    for key in ("cpus_per_task", "array_parallelism", "timeout_min"):
        if options.get(key) is not None:
            require_number(f"hydra.launcher.{key}", options[key], 1, whole=True)
    for key in ("nodes", "tasks_per_node"):
        if options[key] != 1:
            raise InputError(
                f"hydra.launcher.{key} must be 1, since a task is one process; use "
                "cpus_per_task and array_parallelism to spread the work."
            )


def submit_tasks(
    cluster: str, options: dict[str, Any], task: Task, packed: list[list[int]]
) -> list:
    """Run `task` on each list of jobs, as one array. Gives submitit's jobs."""
    import submitit
    from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf
    from submitit.core.utils import FailedJobError

    options = {key: value for key, value in options.items() if key != "_target_"}
    folder = options.pop("submitit_folder")
    retries = {f"{cluster}_max_num_timeout": options.pop("max_num_timeout", 0)}
    if cluster == "slurm":
        # The default of 120 s would take all of a short job's time, so give it a tenth at most.
        most = max(_LEAST_SIGNAL_DELAY, 6 * options["timeout_min"])
        options["signal_delay_s"] = min(options["signal_delay_s"], most)
    common = vars(BaseQueueConf())
    executor = submitit.AutoExecutor(folder, cluster, **retries)
    executor.update_parameters(
        **{key if key in common else f"{cluster}_{key}": value for key, value in options.items()}
    )
    try:
        with _task_environment(), _output_to(task.folder / "submitit.log"):
            return executor.map_array(task, range(len(packed)), packed)
    except FailedJobError as error:
        reason = " ".join(str(error).replace("sbatch: error:", "").replace("\n", "; ").split())
        raise InputError(f"SLURM refused the request: {reason}") from None


@contextmanager
def _task_environment() -> Iterator[None]:
    """The environment that tasks inherit."""
    before = dict(os.environ)
    if "SLURM_JOB_ID" in before:
        # Submitted from within a job, srun would take that job's resources for the new one's.
        for name in before:
            if name.startswith("SLURM_") and not name.startswith("SLURM_CONF"):
                del os.environ[name]
    # A safe path keeps the user's files from hiding modules while the task starts.
    os.environ.update(ONE_THREAD, PYTHONSAFEPATH="1")
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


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

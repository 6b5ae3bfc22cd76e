"""Pack fits into submitit tasks, submit them, and watch them."""

import heapq
import json
import math
import os
import shutil
import signal
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ensemble_lab.errors import InputError, require_number
from ensemble_lab.runs.manifest import replacing
from ensemble_lab.sweep import ONE_THREAD, slurm
from ensemble_lab.sweep.plan import Fit
from ensemble_lab.sweep.pool import available_cores
from ensemble_lab.sweep.task import Task, TaskLog
from ensemble_lab.sweep.worker import Outcome

_TASKS = "tasks.json"
_LOG_SECONDS = 0.25
_QUEUE_SECONDS = 5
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


def pack(fits: list[Fit], tasks: int) -> list[list[Fit]]:
    """Share `fits` among `tasks`: the dearest first, each to the task with least work so far."""
    loads = [(0.0, number) for number in range(tasks)]
    packed: list[list[Fit]] = [[] for _ in range(tasks)]
    for fit in sorted(fits, key=lambda fit: -fit.cost):
        load, number = loads[0]
        heapq.heapreplace(loads, (load + max(fit.cost, 1), number))
        packed[number].append(fit)
    return packed


class Submission:
    """The tasks of one attempt, as any process can read them from its `state` folder."""

    def __init__(self, state: Path) -> None:
        content = json.loads((state / _TASKS).read_bytes())
        self.cluster: str = content["cluster"]
        self.jobs: list[str] = content["jobs"]
        self._fits = [[Fit(*fit) for fit in fits] for fits in content["fits"]]
        self._error_logs: list[str] = content["error_logs"]
        self._logs = [TaskLog(state, number) for number in range(len(self.jobs))]
        self._reported: set[int] = set()

    @classmethod
    def find(cls, state: Path) -> "Submission | None":
        """The submission in `state`, if its launcher was submitit."""
        return cls(state) if (state / _TASKS).exists() else None

    @classmethod
    def submit(
        cls, cluster: str, options: dict[str, Any], state: Path, fits: list[Fit], frame: Any
    ) -> "Submission":
        """Submit `fits` under the stock launcher's `options`."""
        cpus = options["cpus_per_task"] or 1
        if cluster == "slurm":
            # Tasks beyond those that may run at once would only add start-up time.
            limit = min(options["array_parallelism"], slurm.largest_array() or math.inf)
        else:
            limit = max(1, available_cores() // cpus)
        packed = pack(fits, min(limit, math.ceil(len(fits) / cpus)))
        task = Task(state, cpus, bool(options.get("max_num_timeout")), frame)
        jobs = _submit(cluster, options, task, packed)
        content = {
            "cluster": cluster,
            "jobs": [job.job_id for job in jobs],
            "error_logs": [str(job.paths.stderr) for job in jobs],
            "fits": packed,
        }
        with replacing(state / _TASKS) as path:
            path.write_text(json.dumps(content))
        return cls(state)

    def states(self) -> dict[str, str]:
        """Each job's state, in SLURM's words. Empty while SLURM does not answer."""
        if self.cluster == "slurm":
            return slurm.states(self.jobs)
        return {job: "RUNNING" if _is_alive(int(job)) else slurm.GONE for job in self.jobs}

    def news(self, states: dict[str, str]) -> list[Outcome]:
        """The outcomes since the last call. Take `states` first: an ended task's rest is lost."""
        outcomes = []
        for number, (job, log) in enumerate(zip(self.jobs, self._logs, strict=True)):
            outcomes += self._unreported(log.news())
            if not log.finished and slurm.has_ended(states.get(job, "")):
                log.finished = True
                how = "ended early" if states[job] == slurm.GONE else f"ended as {states[job]}"
                cause, detail = f"Task {job} {how}.", self._log_end(number)
                lost = [Outcome.lost(fit, cause, detail) for fit in self._fits[number]]
                outcomes += self._unreported(lost)
        return outcomes

    def watch(self) -> Generator[Outcome | None, None, None]:
        """Give outcomes, or None while waiting, until every task has ended."""
        asked = time.monotonic()
        while self._unfinished():
            time.sleep(_LOG_SECONDS)
            states = {}
            if time.monotonic() - asked > _QUEUE_SECONDS:
                states, asked = self.states(), time.monotonic()
            yield from self.news(states) or [None]

    def cancel(self) -> None:
        """Stop the tasks that have not ended."""
        for job in self._unfinished():
            if self.cluster == "slurm":
                slurm.cancel_array(job)
                return
            if _is_alive(int(job)):
                os.kill(int(job), signal.SIGINT)

    def _unfinished(self) -> list[str]:
        return [job for job, log in zip(self.jobs, self._logs, strict=True) if not log.finished]

    def _unreported(self, outcomes: list[Outcome]) -> list[Outcome]:
        fresh = [outcome for outcome in outcomes if not self._reported.issuperset(outcome.cells)]
        self._reported.update(place for outcome in fresh for place in outcome.cells)
        return fresh

    def _log_end(self, number: int) -> str:
        path = Path(self._error_logs[number])
        text = path.read_text(errors="replace") if path.is_file() else ""
        return f"The end of {path}:\n{text[-4000:]}"


def _submit(cluster: str, options: dict[str, Any], task: Task, packed: list[list[Fit]]) -> list:
    import submitit
    from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf
    from submitit.core.utils import FailedJobError

    options = {key: value for key, value in options.items() if key != "_target_"}
    folder = options.pop("submitit_folder")
    retries = {f"{cluster}_max_num_timeout": options.pop("max_num_timeout", 0)}
    if cluster == "slurm":
        # The default of 120 s would take all of a short job's time.
        most = max(_LEAST_SIGNAL_DELAY, 6 * options["timeout_min"])
        options["signal_delay_s"] = min(options["signal_delay_s"], most)
    common = vars(BaseQueueConf())
    executor = submitit.AutoExecutor(folder, cluster, **retries)
    executor.update_parameters(
        **{key if key in common else f"{cluster}_{key}": value for key, value in options.items()}
    )
    try:
        # A safe path keeps the user's files from hiding modules while the task starts.
        with submitit.helpers.clean_env(), _environment(ONE_THREAD | {"PYTHONSAFEPATH": "1"}):
            return executor.map_array(task, range(len(packed)), packed)
    except FailedJobError as error:
        reason = " ".join(str(error).replace("sbatch: error:", "").split())
        raise InputError(f"SLURM refused the request: {reason}") from None


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _is_alive(pid: int) -> bool:
    with suppress(ChildProcessError):
        os.waitpid(pid, os.WNOHANG)
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True

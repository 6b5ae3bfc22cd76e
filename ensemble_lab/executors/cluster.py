"""Pack fits into submitit tasks, submit them, and watch them."""

import heapq
import json
import math
import os
import signal
import time
from collections import Counter
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ensemble_lab.executors import slurm
from ensemble_lab.executors.pool import available_cores
from ensemble_lab.executors.submitting import submit_tasks
from ensemble_lab.executors.task import Task, TaskLog
from ensemble_lab.runs.manifest import replacing
from ensemble_lab.sweep.plan import PlannedFit
from ensemble_lab.sweep.worker import Outcome

_TASKS = "tasks.json"
_LOG_SECONDS = 0.25
_QUEUE_SECONDS = 5


def pack(fits: list[PlannedFit], tasks: int) -> list[list[PlannedFit]]:
    """Share `fits` among `tasks`: the dearest first, each to the task with least work so far."""
    loads = [(0.0, number) for number in range(tasks)]
    packed: list[list[PlannedFit]] = [[] for _ in range(tasks)]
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
        self._fits = [[PlannedFit(*fit) for fit in fits] for fits in content["fits"]]
        self._error_logs: list[str] = content["error_logs"]
        self._logs = [TaskLog(state, number) for number in range(len(self.jobs))]
        self._reported: set[int] = set()

    @classmethod
    def find(cls, state: Path) -> "Submission | None":
        """The submission in `state`, if its launcher was submitit."""
        return cls(state) if (state / _TASKS).exists() else None

    @classmethod
    def submit(
        cls, cluster: str, options: dict[str, Any], state: Path, fits: list[PlannedFit], frame: Any
    ) -> "Submission":
        """Submit `fits` under the stock launcher's `options`."""
        cpus = options["cpus_per_task"] or 1
        if cluster == "slurm":
            # Tasks beyond those that may run at once would only add start-up time.
            limit = options["array_parallelism"]
            limit = min(limit, slurm.largest_array() or limit)
        else:
            limit = max(1, available_cores() // cpus)
        packed = pack(fits, min(limit, math.ceil(len(fits) / cpus)))
        task = Task(state, cpus, bool(options.get("max_num_timeout")), frame)
        jobs = submit_tasks(cluster, options, task, packed)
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

    def tally(self, states: dict[str, str]) -> Counter[str]:
        """How many tasks are in each state, once their `news` has been read."""
        waiting = self._unfinished()
        tally = Counter(states.get(job, "unknown").lower() for job in waiting)
        return tally + Counter(ended=len(self.jobs) - len(waiting))

    def watch(self) -> Generator[Outcome | None, None, None]:
        """Give outcomes, or None while waiting, until every task has ended."""
        asked = time.monotonic()
        while self._unfinished():
            time.sleep(_LOG_SECONDS)
            states = {}
            if time.monotonic() - asked > _QUEUE_SECONDS:
                states, asked = self.states(), time.monotonic()
            yield from self.news(states)
            yield None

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


def _is_alive(pid: int) -> bool:
    with suppress(ChildProcessError):
        os.waitpid(pid, os.WNOHANG)
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True

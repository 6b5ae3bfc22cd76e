"""Pack jobs into submitit tasks, submit them, and watch them."""

import heapq
import json
import math
import os
import re
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ensemble_lab.errors import counted
from ensemble_lab.executors import slurm
from ensemble_lab.executors.base import Ended, Work
from ensemble_lab.executors.machine import available_cores, memory_limit
from ensemble_lab.executors.submitting import submit_tasks
from ensemble_lab.executors.task import Task, TaskLog
from ensemble_lab.runs.manifest import replacing

_TASKS = "tasks.json"
_LOG_SECONDS = 0.25
_QUEUE_SECONDS = 5


@dataclass
class Cluster:
    """Runs jobs as submitit tasks on `kind`, slurm or local, under the stock launcher's options."""

    kind: str
    options: dict[str, Any]
    given_memory: float | None = None
    least_seconds = 30.0

    @property
    def workers(self) -> int:
        return self._most_tasks * self._cpus

    @property
    def memory(self) -> float:
        if self.given_memory or self.kind == "local":
            return self.given_memory or memory_limit()
        if self.options["mem_gb"]:
            return self.options["mem_gb"] * 2**30
        # SLURM reads a size without a unit as megabytes.
        size = re.fullmatch(r"(\d+)([KMGT]?)B?", str(self.options["mem_per_cpu"]).upper())
        per_cpu = int(size[1]) * 1024 ** " KMGT".index(size[2] or "M") if size else 0
        return per_cpu * self._cpus or math.inf

    @contextmanager
    def running(self, work: Work, folder: Path) -> Iterator[Iterator[Ended | None]]:
        with ExitStack() as stack:
            with _signals_deferred():
                submission = self.submit(work, folder)
                stack.callback(submission.cancel)
            yield submission.watch()

    def submit(self, work: Work, folder: Path) -> "Submission":
        """Submit the jobs, and leave them to run."""
        count = min(self._most_tasks, math.ceil(len(work.jobs) / self._cpus))
        packed = pack([job.seconds for job in work.jobs], count)
        task = Task(
            work, folder, self._cpus, bool(self.options.get("max_num_timeout")), self.given_memory
        )
        tasks = submit_tasks(self.kind, self.options, task, packed)
        content = {
            "cluster": self.kind,
            "ids": [each.job_id for each in tasks],
            "error_logs": [str(each.paths.stderr) for each in tasks],
            "jobs": packed,
        }
        with replacing(folder / _TASKS) as path:
            path.write_text(json.dumps(content))
        where = f" as job {tasks[0].job_id.partition('_')[0]}" if self.kind == "slurm" else ""
        print(f"Submitted {counted(count, 'task')}{where}.", file=sys.stderr, flush=True)
        return Submission(folder)

    @property
    def _cpus(self) -> int:
        return self.options["cpus_per_task"] or 1

    @cached_property
    def _most_tasks(self) -> int:
        """Tasks beyond those that may run at once would only add start-up time."""
        if self.kind == "local":
            return max(1, available_cores() // self._cpus)
        limit = self.options["array_parallelism"]
        return min(limit, slurm.largest_array() or limit)


def pack(seconds: Sequence[float], tasks: int) -> list[list[int]]:
    """Share jobs among `tasks`: the longest first, each to the task with the least work so far.

    Examples
    --------
    >>> pack([1, 1, 1, 3], tasks=2)
    [[3], [0, 1, 2]]
    """
    loads = [(0.0, task) for task in range(tasks)]
    packed: list[list[int]] = [[] for _ in range(tasks)]
    for number in sorted(range(len(seconds)), key=lambda number: -seconds[number]):
        load, task = loads[0]
        heapq.heapreplace(loads, (load + seconds[number], task))
        packed[task].append(number)
    return packed


class Submission:
    """The tasks that were submitted from `folder`, as any process can read them there."""

    def __init__(self, folder: Path) -> None:
        content = json.loads((folder / _TASKS).read_bytes())
        self.cluster: str = content["cluster"]
        self.ids: list[str] = content["ids"]
        self._jobs: list[list[int]] = content["jobs"]
        self._error_logs: list[str] = content["error_logs"]
        self._logs = [TaskLog(folder, number) for number in range(len(self.ids))]
        self._reported: set[int] = set()

    @classmethod
    def find(cls, folder: Path) -> "Submission | None":
        """The submission in `folder`, if its executor was a `Cluster`."""
        return cls(folder) if (folder / _TASKS).exists() else None

    def states(self) -> dict[str, str]:
        """Each task's state, in SLURM's words. Empty while SLURM does not answer."""
        if self.cluster == "slurm":
            return slurm.states(self.ids)
        return {task: "RUNNING" if _is_alive(int(task)) else slurm.GONE for task in self.ids}

    def news(self, states: dict[str, str]) -> list[Ended]:
        """The endings since the last call. Take `states` first: an ended task's rest is lost."""
        endings = []
        for number, (task, log) in enumerate(zip(self.ids, self._logs, strict=True)):
            endings += self._unreported(log.news())
            if not log.finished and slurm.has_ended(states.get(task, "")):
                log.finished = True
                how = "ended early" if states[task] == slurm.GONE else f"ended as {states[task]}"
                cause, detail = f"Task {task} {how}.", self._log_end(number)
                lost = [Ended(job, None, cause, detail) for job in self._jobs[number]]
                endings += self._unreported(lost)
        return endings

    def tally(self, states: dict[str, str]) -> Counter[str]:
        """How many tasks are in each state, once their `news` has been read."""
        waiting = self._unfinished()
        tally = Counter(states.get(task, "unknown").lower() for task in waiting)
        return tally + Counter(ended=len(self.ids) - len(waiting))

    def watch(self) -> Iterator[Ended | None]:
        """Give endings, or None while waiting, until every task has ended."""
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
        for task in self._unfinished():
            if self.cluster == "slurm":
                slurm.cancel_array(task)
                return
            if _is_alive(int(task)):
                os.kill(int(task), signal.SIGINT)

    def _unfinished(self) -> list[str]:
        return [task for task, log in zip(self.ids, self._logs, strict=True) if not log.finished]

    def _unreported(self, endings: list[Ended]) -> list[Ended]:
        """A requeued task reports its jobs again, and the first report stands."""
        fresh = []
        for ended in endings:
            if ended.number not in self._reported:
                self._reported.add(ended.number)
                fresh.append(ended)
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


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Hold back Ctrl-C until the block ends, when there are job numbers to cancel."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    handlers = {
        number: signal.signal(number, lambda received, _: caught.append(received))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])

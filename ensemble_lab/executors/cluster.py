"""Pack jobs into submitit tasks, and submit them."""

import heapq
import math
import re
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from socket import gethostname
from typing import Any

import cloudpickle

from ensemble_lab.errors import counted
from ensemble_lab.executors.base import Ended, Work
from ensemble_lab.executors.launcher import cluster_name, submit_tasks
from ensemble_lab.executors.machine import available_cores, memory_limit
from ensemble_lab.executors.slurm import Slurm, array_of
from ensemble_lab.executors.submission import Submission, Tasks
from ensemble_lab.executors.task import Task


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

    def submit(self, work: Work, folder: Path) -> Submission:
        """Submit the jobs, and leave them to run."""
        count = min(self._most_tasks, math.ceil(len(work.jobs) / self._cpus))
        packed = pack([job.seconds for job in work.jobs], count)
        task = Task(cloudpickle.dumps(work), folder, self._cpus, self.given_memory)
        submitted = submit_tasks(self.kind, self.options, task, packed)
        ids = [each.job_id for each in submitted]
        logs = [str(each.paths.stderr) for each in submitted]
        tasks = Tasks(self.kind, gethostname(), cluster_name(self.options), ids, logs, packed)
        tasks.save(folder)
        where = f" as job {array_of(ids[0])}" if self.kind == "slurm" else ""
        print(f"Submitted {counted(count, 'task')}{where}.", file=sys.stderr, flush=True)
        return Submission(folder, tasks)

    @property
    def _cpus(self) -> int:
        return self.options["cpus_per_task"] or 1

    @cached_property
    def _most_tasks(self) -> int:
        """Tasks beyond those that may run at once would only add start-up time."""
        if self.kind == "local":
            return max(1, available_cores() // self._cpus)
        limit = self.options["array_parallelism"]
        return min(limit, Slurm(cluster_name(self.options)).largest_array() or limit)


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

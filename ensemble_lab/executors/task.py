"""One submitit task: some jobs, run on the CPUs that the task was given."""

import json
import pickle
import signal
import sys
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ensemble_lab.executors.base import Ended
from ensemble_lab.executors.machine import available_cores, memory_limit
from ensemble_lab.executors.pool import Pool
from ensemble_lab.executors.slurm import NoAnswer, Slurm


@dataclass
class Task:
    """What submitit calls with a task's number and its jobs. Its log goes in `folder`.

    `work` stays pickled until the signals are set up, since loading it takes seconds of imports.
    """

    work: bytes
    folder: Path
    cpus: int
    memory: float | None

    def __call__(self, number: int, jobs: list[int]) -> None:
        _answer_signals()
        pool = Pool(min(self.cpus, available_cores()), self.memory or memory_limit())
        endings = pool.run(pickle.loads(self.work), jobs)
        with closing(endings), _log_path(self.folder, number).open("a", buffering=1) as log:
            log.write("\n")  # Ends any line that an earlier life of this task left open.
            for ended in endings:
                if ended is not None:
                    log.write(json.dumps(ended) + "\n")
            log.write("null\n")

    def checkpoint(self, *arguments: Any) -> Any:
        """submitit's hook for requeueing. The store holds all that there is to remember."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, *arguments)


def _answer_signals() -> None:
    """Work for as long as the cluster allows, since all that is done is stored."""
    from submitit import JobEnvironment
    from submitit.core.utils import UncompletedJobError

    job = JobEnvironment()
    requeue: Any = signal.getsignal(signal.SIGUSR2)

    def warned(*arguments: Any) -> None:
        with suppress(UncompletedJobError):  # No requeue is left, so use the time that is.
            requeue(*arguments)

    def terminated(*_: Any) -> None:
        # SIGTERM also opens the grace time of a preemption, and SLURM requeues only the jobs
        # that it has to end itself. So leave only if the job is no longer running.
        with suppress(NoAnswer):
            if job.cluster != "slurm" or Slurm().states([job.job_id])[job.job_id] != "RUNNING":
                sys.exit(128 + signal.SIGTERM)

    signal.signal(signal.SIGUSR2, warned)
    signal.signal(signal.SIGTERM, terminated)


class TaskLog:
    """Reads the endings that a task has written. `finished` tells whether it reached its end."""

    def __init__(self, folder: Path, number: int) -> None:
        self.finished = False
        self._path = _log_path(folder, number)
        self._position = 0

    def news(self) -> list[Ended]:
        """The endings since the last call."""
        if self.finished or not self._path.exists():
            return []
        with self._path.open("rb") as file:
            file.seek(self._position)
            lines = [line for line in file if line.endswith(b"\n")]
        self._position += sum(map(len, lines))
        endings = []
        for line in lines:
            self.finished = line == b"null\n"
            with suppress(ValueError, TypeError):
                endings.append(Ended(*json.loads(line)))
        return endings


def _log_path(folder: Path, number: int) -> Path:
    return folder / f"task-{number}.jsonl"

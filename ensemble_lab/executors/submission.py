"""Follow submitted tasks, from the process that submitted them or from any other."""

import json
import os
import signal
import socket
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from ensemble_lab.errors import InputError
from ensemble_lab.executors.base import Ended
from ensemble_lab.executors.slurm import ENDED, GONE, NoAnswer, Slurm, array_of
from ensemble_lab.executors.task import TaskLog
from ensemble_lab.runs.manifest import replacing

_FILE = "tasks.json"
# The least and the most time between two looks. It grows with the run, as sites ask.
_LOG_SECONDS = 0.25, 2
_QUEUE_SECONDS = 5, 60
_NFS_SECONDS = 75  # NFS may remember for a minute that a file was absent.
_SILENT_SECONDS = 600
_CANCEL_ATTEMPTS = 3
_COLLECT = "`ensemble-lab report` on the run folder collects what has finished"


@dataclass(frozen=True)
class Tasks:
    """What was submitted: to which `kind` of executor, from which host and to which cluster.

    Attributes
    ----------
    ids, error_logs, jobs
        For each task, its job or process id, its log's path, and the numbers of its jobs.
    """

    kind: str
    host: str
    cluster: str | None
    ids: list[str]
    error_logs: list[str]
    jobs: list[list[int]]

    def save(self, folder: Path) -> None:
        """Write the record into `folder`."""
        with replacing(folder / _FILE) as path:
            path.write_text(json.dumps(asdict(self)))


class Submission:
    """The `tasks` whose logs are in `folder`."""

    def __init__(self, folder: Path, tasks: Tasks) -> None:
        self._tasks, self._slurm = tasks, Slurm(tasks.cluster)
        self._logs = {task: TaskLog(folder, number) for number, task in enumerate(tasks.ids)}
        self._reported: set[int] = set()
        self._completed_at: dict[str, float] = {}
        self._heard_at = time.monotonic()
        self._complaint = ""

    @classmethod
    def find(cls, folder: Path) -> "Submission | None":
        """The submission in `folder`, if its executor was a `Cluster`."""
        try:
            return cls(folder, Tasks(**json.loads((folder / _FILE).read_bytes())))
        except FileNotFoundError:
            return None
        except (ValueError, TypeError):
            _say(f"{folder / _FILE} is damaged, so the store alone tells what has finished.")
            return None

    def states(self) -> dict[str, str]:
        """Each task's state, in SLURM's words. Empty where that cannot be known."""
        if self._tasks.kind == "local":
            if self._tasks.host != socket.gethostname():  # Process ids mean nothing here.
                return {}
            return {task: "RUNNING" if _is_alive(int(task)) else GONE for task in self._logs}
        try:
            states = self._slurm.states(self._tasks.ids)
        except NoAnswer as error:
            if not self._complaint:
                _say(f"{error}. The tasks may still be running. {self._advice()}")
            self._complaint = str(error)
            return {}
        self._heard_at, self._complaint = time.monotonic(), ""
        return states

    def news(self, states: dict[str, str]) -> list[Ended]:
        """The endings since the last call. Take `states` first: an ended task's rest is lost."""
        endings = []
        for number, (task, log) in enumerate(self._logs.items()):
            endings += log.news()
            if not log.finished and self._is_lost(task, states.get(task)):
                log.finished = True
                how = "ended early" if states[task] == GONE else f"ended as {states[task]}"
                cause, detail = f"Task {task} {how}.", self._log_end(number)
                endings += [Ended(job, None, cause, detail) for job in self._tasks.jobs[number]]
        # A requeued task reports its jobs again, and the first report stands.
        fresh = []
        for ended in endings:
            if ended.number not in self._reported:
                self._reported.add(ended.number)
                self._heard_at = time.monotonic()
                fresh.append(ended)
        return fresh

    def tally(self, states: dict[str, str]) -> Counter[str]:
        """How many tasks are in each state, once their `news` has been read."""
        waiting = self._unfinished()
        tally = Counter(states.get(task, "unknown").lower() for task in waiting)
        return tally + Counter(ended=len(self._logs) - len(waiting))

    def watch(self) -> Iterator[Ended | None]:
        """Give endings, or None while waiting, until every task has ended."""
        began = asked = time.monotonic()
        while self._unfinished():
            elapsed = time.monotonic() - began
            time.sleep(_within(elapsed / 100, *_LOG_SECONDS))
            states = {}
            if time.monotonic() - asked > _within(elapsed / 5, *_QUEUE_SECONDS):
                states, asked = self.states(), time.monotonic()
            yield from self.news(states)
            if self._complaint and time.monotonic() - self._heard_at > _SILENT_SECONDS:
                self._logs = {}  # They are left to run, so that no work is lost.
                raise InputError(
                    f"SLURM and the tasks have been silent for {_SILENT_SECONDS // 60} minutes "
                    f"({self._complaint}). The tasks were not cancelled. {self._advice()}"
                )
            yield None

    def cancel(self) -> None:
        """Stop the tasks that have not ended, or say that they could not be stopped."""
        waiting = self._unfinished()
        if self._tasks.kind == "local":
            for task in filter(_is_alive, map(int, waiting)):
                os.kill(task, signal.SIGINT)
            return
        for attempt in range(_CANCEL_ATTEMPTS if waiting else 0):
            time.sleep(attempt)
            try:
                return self._slurm.cancel(waiting[0])
            except NoAnswer as error:
                reason = str(error)
        if waiting:
            line = self._slurm.line("scancel", array_of(waiting[0]))
            raise InputError(
                f"The tasks may still be running, since {reason}. Stop them with `{line}`; "
                f"{_COLLECT}."
            )

    def _is_lost(self, task: str, state: str | None) -> bool:
        """Whether a task whose log has no end will never write one."""
        if state == "COMPLETED":
            self._completed_at.setdefault(task, time.monotonic())
        if state not in ENDED:
            return False
        completed_at = self._completed_at.get(task)
        return completed_at is None or time.monotonic() - completed_at > _NFS_SECONDS

    def _advice(self) -> str:
        line = self._slurm.line("squeue", "-j", array_of(self._tasks.ids[0]))
        return f"Check them with `{line}`; {_COLLECT}."

    def _unfinished(self) -> list[str]:
        return [task for task, log in self._logs.items() if not log.finished]

    def _log_end(self, number: int) -> str:
        path = Path(self._tasks.error_logs[number])
        text = path.read_text(errors="replace") if path.is_file() else ""
        return f"The end of {path}:\n{text[-4000:]}"


def _within(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _is_alive(pid: int) -> bool:
    with suppress(ChildProcessError):
        os.waitpid(pid, os.WNOHANG)
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True

"""Run jobs on this machine: in this process, or in one process for each running job.

The pool is not loky's executor, which takes longer to start, waits for ever on a killed worker
whose own children live on, and cannot fork from within one of joblib's workers.
"""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, NamedTuple

from ensemble_lab.environment import ONE_THREAD
from ensemble_lab.executors.base import Ended, Work
from ensemble_lab.executors.machine import free_memory

# A forked worker has the parent's imports and data for free. Apple's libraries forbid forking.
FORKS = sys.platform == "linux"


class _Started(NamedTuple):
    number: int
    threads: int


@dataclass(frozen=True)
class InProcess:
    """Runs one job after another in this process, each with all the `cores` as its threads."""

    cores: int
    memory: float
    workers = 1
    least_seconds = 0.0

    def running(self, work: Work, folder: Path) -> closing[Generator[Ended, None, None]]:
        numbers = range(len(work.jobs))
        return closing(Ended(number, work.run(number, self.cores)) for number in numbers)


@dataclass(frozen=True)
class Pool:
    """Runs jobs on `workers` cores. A worker that is killed takes only its own job with it.

    No more jobs run at once than the `memory` allows, and those then share the cores as threads.
    """

    workers: int
    memory: float
    least_seconds = 0.5

    def running(self, work: Work, folder: Path) -> closing[Generator[Ended | None, None, None]]:
        return closing(self.run(work, range(len(work.jobs))))

    def run(self, work: Work, numbers: Sequence[int]) -> Generator[Ended | None, None, None]:
        """Give each of these jobs' endings, or None while waiting. Closing stops the workers."""
        work.warm_up(numbers)
        room = free_memory(self.memory)
        waiting = deque(self._with_threads(work, numbers, room))
        idle: list[_Process] = []
        busy: dict[_Process, _Started] = {}
        patience = 0  # The caller hears at once that the jobs have started.
        try:
            while waiting or busy:
                while waiting and (
                    not busy or self._have_room(work, [waiting[0], *busy.values()], room)
                ):
                    process = idle.pop() if idle else _Process(work)
                    busy[process] = waiting.popleft()
                    with suppress(OSError):  # It died while idle, which the wait below reveals.
                        process.pipe.send(busy[process])
                # A timeout, since a dead worker's own children may hold its pipe open.
                if not wait([process.pipe for process in busy], timeout=patience):
                    yield None
                patience = 1
                for process, (number, _) in list(busy.items()):
                    if ended := process.ending(number):
                        del busy[process]
                        if not process.pipe.closed:
                            idle.append(process)
                        yield ended
        finally:
            for process in [*idle, *busy]:
                process.stop()

    def _with_threads(self, work: Work, numbers: Sequence[int], room: float) -> Iterator[_Started]:
        for number, threads in zip(numbers, share_cores(len(numbers), self.workers), strict=True):
            at_once = max(1, int(room // max(work.jobs[number].memory, 1)))
            yield _Started(number, max(threads, self.workers // at_once))

    def _have_room(self, work: Work, jobs: list[_Started], room: float) -> bool:
        """Whether there are the cores and the memory for these jobs at once."""
        memory = sum(work.jobs[job.number].memory for job in jobs)
        return sum(job.threads for job in jobs) <= self.workers and memory <= max(room, 0)


def share_cores(jobs: int, cores: int) -> list[int]:
    """The threads of each job.

    Jobs that do not fill a whole round of cores run first, with several threads each.

    Examples
    --------
    >>> share_cores(3, 2), share_cores(3, 8)
    ([2, 1, 1], [3, 3, 2])
    """
    odd = jobs % cores
    return [cores // odd + (place < cores % odd) for place in range(odd)] + [1] * (jobs - odd)


class _Process:
    def __init__(self, work: Work) -> None:
        if FORKS:
            context: Any = multiprocessing.get_context("fork")
        else:
            # Unlike the standard library's, loky's workers do not run the user's script again.
            from joblib.externals.loky.backend import get_context

            context = get_context("loky")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_live, args=(theirs, work, os.getpid()))
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._process.start()
        theirs.close()

    def ending(self, number: int) -> Ended | None:
        """How its job ended, by an answer or by this process's death; None while it runs."""
        alive = self._process.is_alive()
        if self.pipe.poll():
            with suppress(EOFError, OSError):
                return Ended(number, self.pipe.recv())
        elif alive:
            return None
        self._process.join(1)
        self.stop()
        code = self._process.exitcode
        if code >= 0:
            return Ended(number, cause=f"Its worker exited with status {code}.")
        hint = ", as happens when memory runs out" if -code == signal.SIGKILL else ""
        return Ended(number, cause=f"Its worker was killed by {signal.Signals(-code).name}{hint}.")

    def stop(self) -> None:
        if self._process.is_alive():
            os.kill(self._process.pid, signal.SIGKILL)
        self._process.join()
        self.pipe.close()


def _live(pipe: Any, work: Work, parent: int) -> None:
    """A worker's life, which ends with its parent's."""
    # Where the parent weighs SIGTERM before it acts, as a cluster's task does, it decides for all.
    obeys = signal.getsignal(signal.SIGTERM) in (signal.SIG_DFL, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL if obeys else signal.SIG_IGN)
    for name in {"SIGINT", "SIGUSR2"} & set(dir(signal)):  # These are for the parent to act on.
        signal.signal(getattr(signal, name), signal.SIG_IGN)
    os.environ.update(ONE_THREAD)
    # OpenMP hangs after a fork in a thread that used it before, so work in a new thread.
    thread = threading.Thread(target=_serve, args=(pipe, work), daemon=True)
    thread.start()
    while thread.is_alive() and os.getppid() == parent:
        thread.join(0.2)
    os._exit(1)


def _serve(pipe: Any, work: Work) -> None:
    with suppress(EOFError, BrokenPipeError, ConnectionResetError):
        while True:
            answer = work.run(*pipe.recv())
            sys.stdout.flush()
            pipe.send(answer)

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
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from ensemble_lab.environment import ONE_THREAD
from ensemble_lab.executors.admission import Admitted, Queue
from ensemble_lab.executors.base import Ended, Work
from ensemble_lab.executors.machine import free_memory, kills_for_memory

# A forked worker has the parent's imports and data for free. Apple's libraries forbid forking.
FORKS = sys.platform == "linux"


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

    No more jobs run at once than the `memory` allows. If their estimates were too low and Linux
    kills one for it, that job starts again, and from then on half as many run at once.
    """

    workers: int
    memory: float
    least_seconds = 0.5

    def running(self, work: Work, folder: Path) -> closing[Generator[Ended | None, None, None]]:
        return closing(self.run(work, range(len(work.jobs))))

    def run(self, work: Work, numbers: Sequence[int]) -> Generator[Ended | None, None, None]:
        """Give each of these jobs' endings, or None while waiting. Closing stops the workers."""
        work.warm_up(numbers)
        queue = Queue(work.jobs, numbers, self.workers, free_memory(self.memory))
        idle: list[_Process] = []
        busy: dict[_Process, Admitted] = {}
        patience = 0  # The caller hears at once that the jobs have started.
        try:
            while queue or busy:
                while job := queue.admit(busy.values()):
                    process = idle.pop() if idle else _Process(work)
                    busy[process] = job
                    process.start(job)
                # A timeout, since a dead worker's own children may hold its pipe open.
                if not wait([process.pipe for process in busy], timeout=patience):
                    yield None
                patience, at_once = 1, len(busy)
                for process in list(busy):
                    process.crowd = max(process.crowd, at_once)
                    if not (ended := process.ending(busy[process].number)):
                        continue
                    job = busy.pop(process)
                    if not process.pipe.closed:
                        idle.append(process)
                    if process.crowd > 1 and process.ran_out_of_memory():
                        queue.retry_with_fewer(job, process.crowd)
                    else:
                        yield ended
        finally:
            for process in [*idle, *busy]:
                process.stop()


class _Process:
    def __init__(self, work: Work) -> None:
        if FORKS:
            context: Any = multiprocessing.get_context("fork")
        else:
            # Unlike the standard library's, loky's workers do not run the user's script again.
            from joblib.externals.loky.backend import get_context

            context = get_context("loky")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=_work_while_parent_lives, args=(theirs, work, os.getpid())
        )
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._process.start()
        theirs.close()
        self._earlier_kills = kills_for_memory()

    def start(self, job: Admitted) -> None:
        """Hand it a job."""
        self.crowd = 1  # The most jobs that have run at once during this one.
        with suppress(OSError):  # It died while idle, which `ending` will reveal.
            self.pipe.send(job)

    def ran_out_of_memory(self) -> bool:
        """Whether it has been killed, and Linux has killed for memory during its life."""
        killed = self._process.exitcode == -signal.SIGKILL
        return killed and kills_for_memory() > self._earlier_kills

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


def _work_while_parent_lives(pipe: Any, work: Work, parent: int) -> None:
    """The main function of a worker process."""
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

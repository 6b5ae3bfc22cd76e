"""Run fits on this machine's cores, one process per running fit."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Generator
from contextlib import nullcontext, suppress
from multiprocessing.connection import wait
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.sweep import ONE_THREAD
from ensemble_lab.sweep.building import Builder
from ensemble_lab.sweep.fingerprint import UserCode
from ensemble_lab.sweep.plan import Plan, PlannedFit
from ensemble_lab.sweep.worker import Outcome, Worker, changed_code

# A forked worker has the parent's imports and data for free. Apple's libraries forbid forking.
FORKS = sys.platform == "linux"


def available_cores() -> int:
    """The cores that this process may use, by its affinity, its container and its SLURM job."""
    from joblib import cpu_count

    given = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE")
    return min(cpu_count(), int(given)) if given else cpu_count()


def share_cores(fits: int, cores: int) -> list[int]:
    """The threads of each fit. Those beyond whole waves go first, and share all the cores.

    Examples
    --------
    >>> share_cores(3, 2), share_cores(3, 8)
    ([2, 1, 1], [3, 3, 2])
    """
    odd = fits % cores
    return [cores // odd + (place < cores % odd) for place in range(odd)] + [1] * (fits - odd)


def run_in_pool(
    plan: Plan, builder: Builder, fits: list[PlannedFit], cores: int
) -> Generator[Outcome | None, None, None]:
    """Compute `fits`, giving each outcome, or None while waiting. Closing stops the workers."""
    _warm_up(plan, builder, fits)
    waiting = deque(zip(fits, share_cores(len(fits), cores), strict=True))
    idle: list[_Process] = []
    busy: dict[_Process, tuple[PlannedFit, int]] = {}
    try:
        while waiting or busy:
            while waiting and waiting[0][1] + sum(used for _, used in busy.values()) <= cores:
                process = idle.pop() if idle else _Process(plan, builder)
                busy[process] = waiting.popleft()
                with suppress(OSError):  # It died while idle, which the wait below reveals.
                    process.pipe.send(busy[process])
            # A timeout, since a dead worker's own children may hold its pipe open.
            if not wait([process.pipe for process in busy], timeout=1):
                yield None
            for process, (fit, _) in list(busy.items()):
                if outcome := process.outcome(fit):
                    del busy[process]
                    if not process.pipe.closed:
                        idle.append(process)
                    yield outcome
    finally:
        for process in [*idle, *busy]:
            process.stop()


def _warm_up(plan: Plan, builder: Builder, fits: list[PlannedFit]) -> None:
    """Import, compile and load here, once, what every worker would otherwise do for itself."""
    cells = [plan.cells[fit.cells[0]] for fit in fits]
    for cell in cells[:1]:
        with suppress(Exception):  # The worker will meet it again, and report it with its cells.
            builder.cell(cell.config)
    estimators = {c.config.components["estimator"] for c in cells if "estimator" not in c.unused}
    if not estimators:
        return
    from ensemble_lab.models.forest import Forest
    from ensemble_lab.models.warmup import compile_kernels

    compile_kernels()
    if any(str(part.options["_target_"]).startswith(Forest.__module__) for part in estimators):
        # A process's first kernel takes far longer to load than a small fit takes to run.
        data = Dataset(pd.DataFrame({"x": [0.0, 1.0]}), np.arange(2.0))
        Forest(n_estimators=1).forecast(data, data.X)


class _Process:
    def __init__(self, plan: Plan, builder: Builder) -> None:
        if FORKS:
            context: Any = multiprocessing.get_context("fork")
        else:
            # Unlike the standard library's, loky's workers do not run the user's script again.
            from joblib.externals.loky.backend import get_context

            context = get_context("loky")
        self.pipe, theirs = context.Pipe()
        arguments = (theirs, plan, builder, os.getpid(), FORKS)
        self._process = context.Process(target=_live, args=arguments)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._process.start()
        theirs.close()

    def outcome(self, fit: PlannedFit) -> Outcome | None:
        """The outcome of `fit` if it has ended, well or by this process's death."""
        alive = self._process.is_alive()
        if self.pipe.poll():
            with suppress(EOFError, OSError):
                return self.pipe.recv()
        elif alive:
            return None
        self._process.join(1)
        self.stop()
        code = self._process.exitcode
        if code >= 0:
            return Outcome.lost(fit, f"Its worker exited with status {code}.")
        hint = ", as happens when memory runs out" if -code == signal.SIGKILL else ""
        return Outcome.lost(fit, f"Its worker was killed by {signal.Signals(-code).name}{hint}.")

    def stop(self) -> None:
        if self._process.is_alive():
            os.kill(self._process.pid, signal.SIGKILL)
        self._process.join()
        self.pipe.close()


def _live(pipe: Any, plan: Plan, builder: Builder, parent: int, forked: bool) -> None:
    """A worker's life, which ends with its parent's."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for name in {"SIGINT", "SIGUSR2"} & set(dir(signal)):  # These are for the parent to act on.
        signal.signal(getattr(signal, name), signal.SIG_IGN)
    os.environ.update(ONE_THREAD)
    # OpenMP hangs after a fork in a thread that used it before, so work in a new thread.
    thread = threading.Thread(target=_serve, args=(pipe, plan, builder, forked), daemon=True)
    thread.start()
    while thread.is_alive() and os.getppid() == parent:
        thread.join(0.2)
    os._exit(1)


def _serve(pipe: Any, plan: Plan, builder: Builder, forked: bool) -> None:
    worker = Worker(plan, builder)
    with nullcontext() if forked else UserCode(plan.module_folders) as user_code:
        changed = user_code and changed_code(plan, user_code)
        with suppress(EOFError, BrokenPipeError, ConnectionResetError):
            while True:
                fit, threads = pipe.recv()
                outcome = Outcome.refused(fit, changed) if changed else worker.compute(fit, threads)
                sys.stdout.flush()
                pipe.send(outcome)

"""The stock launchers' configs, read as instructions for our own workers."""

import signal
import threading
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from ensemble_lab.config.request import Request
from ensemble_lab.errors import InputError, counted
from ensemble_lab.executors.cluster import Submission
from ensemble_lab.executors.pool import available_cores, run_in_pool
from ensemble_lab.executors.submitting import check_cluster
from ensemble_lab.sweep.building import Builder
from ensemble_lab.sweep.plan import Plan, PlannedFit
from ensemble_lab.sweep.terminal import progress_bar, say
from ensemble_lab.sweep.worker import Outcome, Worker

_KINDS = {
    "BasicLauncher": "basic",
    "JoblibLauncher": "joblib",
    "SlurmLauncher": "slurm",
    "LocalLauncher": "local",
}


class Launcher:
    """Computes fits where the request's ``hydra/launcher`` says."""

    def __init__(self, request: Request) -> None:
        self._request = request
        options = request.setting("hydra.launcher")
        self._kind = _KINDS.get(options["_target_"].rpartition(".")[2], "")
        if not self._kind:
            raise InputError("Use hydra/launcher=joblib, basic, submitit_slurm or submitit_local.")
        self._submits = self._kind in ("slurm", "local")
        self.detaches: bool = request.setting("detach")
        if self._submits and not request.setting("dry_run"):
            check_cluster(self._kind, options)
        elif self.detaches and not self._submits:
            raise InputError("detach=true needs hydra/launcher=submitit_slurm or submitit_local.")
        if options.get("timeout") is not None:
            raise InputError("joblib's timeout is not supported; submitit_local has timeout_min.")
        cores, jobs = available_cores(), options.get("n_jobs", -1)
        if jobs == 0:
            raise InputError("hydra.launcher.n_jobs=0 is not valid; give a count, or -1 for all.")
        self._cores = min(jobs, cores) if jobs > 0 else max(1, cores + 1 + jobs)

    def submit(self, builder: Builder, fits: list[PlannedFit], state: Path) -> Submission:
        """Hand `fits` to submitit."""
        options = self._request.setting("hydra.launcher")
        submission = Submission.submit(self._kind, options, state, fits, builder.frame)
        array = submission.jobs[0].partition("_")[0]
        where = f" as job {array}" if self._kind == "slurm" else ""
        say(f"Submitted {counted(len(submission.jobs), 'task')}{where}.")
        return submission

    def compute(
        self, plan: Plan, builder: Builder, fits: list[PlannedFit], state: Path
    ) -> list[Outcome]:
        """Compute `fits` under one progress bar. An interruption stops every worker and job."""
        with ExitStack() as stack:
            stream: Generator[Any, None, None]
            if self._submits:
                with _signals_deferred():
                    submission = self.submit(builder, fits, state)
                    stack.callback(submission.cancel)
                stream = submission.watch()
            elif self._kind == "basic":
                worker = Worker(plan, builder)
                stream = (worker.compute(fit, self._cores) for fit in fits)
            else:
                stream = run_in_pool(plan, builder, fits, self._cores)
            stack.enter_context(closing(stream))
            advance = stack.enter_context(progress_bar(sum(len(fit.cells) for fit in fits)))
            outcomes = []
            for outcome in stream:
                advance(len(outcome.cells) if outcome else 0)
                outcomes += [outcome] if outcome else []
            return outcomes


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

"""One submitit task: some fits, computed on the CPUs that the task was given."""

import json
import os
import signal
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ensemble_lab.executors.pool import available_cores, run_in_pool
from ensemble_lab.sweep.building import Builder
from ensemble_lab.sweep.fingerprint import UserCode
from ensemble_lab.sweep.plan import Plan, PlannedFit
from ensemble_lab.sweep.worker import Failure, Outcome, changed_code, missing


@dataclass
class Task:
    """What submitit calls with a task's number and fits. `state` is the folder with the plan."""

    state: Path
    cpus: int
    requeues: bool
    frame: Any

    def __call__(self, number: int, fits: list[PlannedFit]) -> None:
        # submitit ignores SIGTERM, which would keep a cancelled task running until it is killed.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if not self.requeues:
            # Fits are stored as they end, so the warning of a time limit asks for nothing.
            signal.signal(signal.SIGUSR2, signal.SIG_IGN)
        plan = Plan.load(self.state)
        os.chdir(plan.cwd)
        with UserCode(plan.module_folders) as user_code:
            changed = changed_code(plan, user_code)
            left = missing(plan, fits)
            if changed:
                outcomes: Any = (Outcome.refused(fit, changed) for fit in left)
            else:
                cores = min(self.cpus, available_cores())
                outcomes = run_in_pool(plan, Builder(self.frame), left, cores)
            with closing(outcomes), _log_path(self.state, number).open("a", buffering=1) as log:
                log.write("\n")  # Ends any line that an earlier life of this task left open.
                for outcome in outcomes:
                    if outcome is not None:
                        log.write(json.dumps(outcome) + "\n")
                log.write("null\n")

    def checkpoint(self, *arguments: Any) -> Any:
        """submitit's hook for requeueing. The store holds all that there is to remember."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, *arguments)


class TaskLog:
    """Reads the outcomes that a task has written. `finished` tells whether it reached its end."""

    def __init__(self, state: Path, number: int) -> None:
        self.finished = False
        self._path = _log_path(state, number)
        self._position = 0

    def news(self) -> list[Outcome]:
        """The outcomes since the last call."""
        if self.finished or not self._path.exists():
            return []
        with self._path.open("rb") as file:
            file.seek(self._position)
            lines = [line for line in file if line.endswith(b"\n")]
        self._position += sum(map(len, lines))
        outcomes = []
        for line in lines:
            self.finished = line == b"null\n"
            try:
                cells, seconds, failures, warnings = json.loads(line)
            except (ValueError, TypeError):
                continue
            outcomes.append(Outcome(cells, seconds, [Failure(*f) for f in failures], warnings))
        return outcomes


def _log_path(state: Path, number: int) -> Path:
    return state / f"task-{number}.jsonl"

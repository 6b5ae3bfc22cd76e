"""Ask SLURM what submitit cannot: `squeue` answers at once, with or without accounting."""

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

_PATIENCE_SECONDS = 20
# A user's defaults for these commands would hide jobs from us, or choose another cluster.
_FILTERS = ("SQUEUE_", "SCANCEL_", "SCONTROL_", "SLURM_CLUSTERS")
GONE = "GONE"
ENDED = (
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    GONE,
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
)


class NoAnswer(Exception):
    """One of SLURM's commands failed. The message says which, and why."""


@dataclass(frozen=True)
class Slurm:
    """The commands of the cluster with this `name`, or of this machine's own if it is None."""

    name: str | None = None

    def largest_array(self) -> int | None:
        """The most tasks that the cluster takes in one array, if it says."""
        try:
            config = self._ask("scontrol", "show", "config")
        except NoAnswer:
            return None
        limits = re.findall(r"(?:MaxArraySize\s*= |max_array_tasks=)(\d+)", config)
        return max(1, min(map(int, limits))) if limits else None

    def states(self, tasks: Sequence[str]) -> dict[str, str]:
        """The state of each of the `tasks` of one array."""
        flags = ["--noheader", "--array", "--all", "--states=all", "-o", "%i %T"]
        answer = self._ask("squeue", *flags, "-j", array_of(tasks[0]))
        listed = dict(re.findall(r"^(\S+) (\S+)$", answer, re.MULTILINE))
        return {task: listed.get(task, GONE) for task in tasks}

    def cancel(self, task: str) -> None:
        """Cancel the whole array that `task` is part of."""
        self._ask("scancel", array_of(task))

    def line(self, program: str, *arguments: str) -> str:
        """The command for this cluster, as a user would type it."""
        return shlex.join(self._command(program, *arguments))

    def _command(self, program: str, *arguments: str) -> list[str]:
        return [program, *([f"--clusters={self.name}"] if self.name else []), *arguments]

    def _ask(self, program: str, *arguments: str) -> str:
        """What the command prints; nothing if SLURM has already forgotten the job."""
        variables = {key: text for key, text in os.environ.items() if not key.startswith(_FILTERS)}
        try:
            done = subprocess.run(
                self._command(program, *arguments),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env=variables,
                timeout=_PATIENCE_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise NoAnswer(f"{program} failed: {error}") from None
        if done.returncode and "Invalid job id" not in done.stderr:
            reason = " ".join(done.stderr.split()) or f"exit status {done.returncode}"
            raise NoAnswer(f"{program} failed: {reason}")
        return done.stdout


def array_of(task: str) -> str:
    """The job that a task such as ``12_3`` belongs to."""
    return task.partition("_")[0]

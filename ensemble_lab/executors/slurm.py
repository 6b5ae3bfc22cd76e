"""Ask SLURM what submitit cannot: `squeue` answers at once, with or without accounting."""

import re
import subprocess
from collections.abc import Sequence

_PATIENCE_SECONDS = 20
_ENDED = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
]
GONE = "GONE"


def has_ended(state: str) -> bool:
    """Whether a job in this state will do no more."""
    return state == GONE or state in _ENDED


def largest_array() -> int | None:
    """The most tasks that the cluster takes in one array, if it says."""
    answer = _ask("scontrol", "show", "config")
    limits = re.findall(r"(?:MaxArraySize\s*= |max_array_tasks=)(\d+)", answer.stdout)
    return max(1, min(map(int, limits))) if limits else None


def states(jobs: Sequence[str]) -> dict[str, str]:
    """The state of each of the `jobs` of one array. Empty while SLURM does not answer."""
    array = jobs[0].partition("_")[0]
    answer = _ask("squeue", "--noheader", "--array", "--states=all", "-j", array, "-o", "%i %T")
    if answer.returncode and "Invalid job id" not in answer.stderr:
        return {}
    listed = dict(re.findall(r"^(\S+) (\S+)$", answer.stdout, re.MULTILINE))
    return {job: listed.get(job, GONE) for job in jobs}


def cancel_array(job: str) -> None:
    """Cancel the whole array that `job` is part of."""
    _ask("scancel", job.partition("_")[0])


def _ask(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=_PATIENCE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", str(error))

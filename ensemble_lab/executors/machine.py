"""What this process may use of its machine."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil


def available_cores() -> int:
    """The cores that this process may use, by its affinity, its container and its SLURM job."""
    from joblib import cpu_count

    given = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE")
    return min(cpu_count(), int(given)) if given else cpu_count()


def memory_limit() -> float:
    """The most bytes that this process and its workers may hold.

    That is the least of the machine's memory, its container's or SLURM job's, and ``ulimit -v``.
    """
    limits = [psutil.virtual_memory().total, *_control_group_limits()]
    if megabytes := int(os.environ.get("SLURM_MEM_PER_NODE", 0)):
        limits.append(megabytes * 2**20)
    if megabytes := int(os.environ.get("SLURM_MEM_PER_CPU", 0)):
        limits.append(megabytes * 2**20 * available_cores())
    if hasattr(psutil, "RLIMIT_AS"):
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)


def free_memory(limit: float) -> float:
    """The bytes that workers can take now, within `limit` and beside what other programs hold."""
    return min(limit - psutil.Process().memory_info().rss, psutil.virtual_memory().available)


def kills_for_memory() -> int:
    """How many processes Linux has killed since it started because memory ran out."""
    with suppress(OSError):
        counts = dict(line.split() for line in Path("/proc/vmstat").read_text().splitlines())
        return int(counts.get("oom_kill", 0))
    return 0


def _control_group_limits(root: Path = Path("/")) -> Iterator[int]:
    """Linux's limits on this process's group and on those above it, in either version's files."""
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else ():
        _, controllers, name = line.split(":", 2)
        file = "memory.limit_in_bytes" if controllers else "memory.max"
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # The group has no limit.
                yield int((root / "sys/fs/cgroup" / controllers / folder / file).read_text())

"""What this process may use of its machine."""

import os


def available_cores() -> int:
    """The cores that this process may use, by its affinity, its container and its SLURM job."""
    from joblib import cpu_count

    given = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE")
    return min(cpu_count(), int(given)) if given else cpu_count()

"""The executor that ``hydra/launcher`` asks for. The stock launchers' configs are its options."""

from ensemble_lab.config.request import Request
from ensemble_lab.errors import InputError, require_number
from ensemble_lab.executors.base import Executor
from ensemble_lab.executors.cluster import Cluster
from ensemble_lab.executors.launcher import check_cluster
from ensemble_lab.executors.machine import available_cores, memory_limit
from ensemble_lab.executors.pool import InProcess, Pool

_CLUSTERS = {"SlurmLauncher": "slurm", "LocalLauncher": "local"}


def executor_for(request: Request) -> Executor:
    """The request's executor. Refuses options that cannot work."""
    options = request.setting("hydra.launcher")
    launcher = options["_target_"].rpartition(".")[2]
    memory = request.setting("memory_gb")
    if memory is not None:
        require_number("memory_gb", memory, 0.001)
        memory *= 1e9
    if launcher in _CLUSTERS:
        if not request.setting("dry_run"):
            check_cluster(_CLUSTERS[launcher], options)
        return Cluster(_CLUSTERS[launcher], options, memory)
    if launcher not in ("BasicLauncher", "JoblibLauncher"):
        raise InputError("Use hydra/launcher=joblib, basic, submitit_slurm or submitit_local.")
    if request.setting("detach"):
        raise InputError("detach=true needs hydra/launcher=submitit_slurm or submitit_local.")
    if launcher == "BasicLauncher":
        return InProcess(available_cores(), memory or memory_limit())
    cores, jobs = available_cores(), options["n_jobs"]
    if jobs == 0:
        raise InputError("hydra.launcher.n_jobs=0 is not valid; give a count, or -1 for all.")
    return Pool(
        min(jobs, cores) if jobs > 0 else max(1, cores + 1 + jobs), memory or memory_limit()
    )

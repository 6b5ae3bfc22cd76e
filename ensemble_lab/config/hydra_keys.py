"""Which of Hydra's own keys are honoured. Any other is refused by name, never ignored."""

from collections.abc import Iterable, Mapping
from typing import Any

from ensemble_lab.config.nested import ABSENT, value_at
from ensemble_lab.environment import ONE_THREAD
from ensemble_lab.errors import InputError

_HONOURED = (
    "help",
    "hydra_help",
    "job.config",
    "job.env_copy",
    "job.env_set",
    "job.name",
    "launcher",
    "mode",
    "output_subdir",
    "run.dir",
    "searchpath",
    "sweep.dir",
    "sweeper.params",
)
SWEEPERS = "ensemble-lab plans its own grids. To search for settings, use tune=optuna."
_NO_LOGGING = "ensemble-lab sets up no logging; do that in your own module."
_QUIET = ("default", "disabled", "none", None)
_JOBLIB = "Of joblib's options only n_jobs applies; leave the others out."
# Keys that may keep only these values, which ask for nothing, and what to do instead.
_FIXED: dict[str, tuple[tuple, str]] = {
    "callbacks": (({},), "Call ensemble_lab.run from a script that does their work."),
    "job.chdir": ((None, False), "Cells share processes; return files as a study's tables."),
    "runtime.choices.hydra/hydra_logging": (_QUIET, _NO_LOGGING),
    "runtime.choices.hydra/job_logging": (_QUIET, _NO_LOGGING),
    "sweep.subdir": (("${hydra.job.num}",), "All cells share one folder, hydra.sweep.dir."),
    "sweeper.max_batch_size": ((None,), "Limit the launcher instead, as with its n_jobs."),
    "verbose": ((False,), _NO_LOGGING),
    "launcher.backend": ((None, "loky"), _JOBLIB),
    "launcher.batch_size": (("auto",), _JOBLIB),
    "launcher.inner_max_num_threads": ((None, 1), _JOBLIB),
    "launcher.max_nbytes": ((None,), _JOBLIB),
    "launcher.mmap_mode": (("r",), _JOBLIB),
    "launcher.pre_dispatch": (("2*n_jobs",), _JOBLIB),
    "launcher.prefer": (("processes",), _JOBLIB),
    "launcher.require": ((None,), _JOBLIB),
    "launcher.temp_folder": ((None,), _JOBLIB),
    "launcher.timeout": ((None,), "Use hydra/launcher=submitit_local and its timeout_min."),
    "launcher.verbose": ((0,), _JOBLIB),
}


def require_honoured(hydra: Mapping[str, Any], given: Iterable[str]) -> None:
    """Refuse what the `hydra` node asks for in vain. `given` are the keys that the user set."""
    if not str(hydra["sweeper"].get("_target_")).endswith(".BasicSweeper"):
        raise InputError(f"hydra/sweeper is not honoured: {SWEEPERS}")
    for key, (harmless, remedy) in _FIXED.items():
        if (value := value_at(hydra, key)) is not ABSENT and value not in harmless:
            name = key.rpartition(".")[2] if "/" in key else f"hydra.{key}"
            raise InputError(f"{name} is not honoured. {remedy}")
    for name in ONE_THREAD:
        if str(hydra["job"]["env_set"].get(name, 1)) != "1":
            raise InputError(
                f"hydra.job.env_set.{name} is not honoured: it is held at 1 so that results "
                "repeat, and spare cores go to the fits. Leave it out."
            )
    launcher = hydra["launcher"]
    allowed = tuple(f"hydra.{key}." for key in (*_HONOURED, *_FIXED))
    for key in given:
        if not f"{key}.".startswith(allowed):
            remedy = _NO_LOGGING if "logging" in key else "Leave it out."
            raise InputError(f"{key} is not honoured. {remedy}")
    if "submitit" not in str(launcher.get("_target_")):  # submitit judges its own options.
        for key in launcher.keys() - {"_target_", "n_jobs"}:
            if f"launcher.{key}" not in _FIXED:
                raise InputError(f"hydra.launcher.{key} is not an option of this launcher.")

"""What a command asks for: its cells' configs, and the settings of the run."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from ensemble_lab.config.composing import as_yaml, plain_errors, resolved
from ensemble_lab.config.configs import Config
from ensemble_lab.config.expanding import environment_of, expand, open_composer
from ensemble_lab.config.overrides import parse
from ensemble_lab.config.sources import Sources
from ensemble_lab.environment import importable
from ensemble_lab.errors import require_choice


@dataclass(frozen=True)
class Request:
    """A command, understood.

    Attributes
    ----------
    keys
        The keys that were set or swept, in the order given.
    typed
        The keys on the command line.
    settings
        The first cell's whole config, for `store`, `report`, `hydra` and the like.
    """

    command: str
    configs: list[Config]
    keys: list[str]
    typed: list[str]
    settings: DictConfig
    module_folders: list[str]

    def setting(self, key: str) -> Any:
        """One of the settings, resolved, as plain data."""
        with plain_errors():
            return resolved(self.settings, key)

    def folder(self) -> tuple[Path, bool]:
        """The run folder that the config names, and whether it is a pattern that holds the time."""
        hydra = self.settings.hydra
        written: Any = {key: OmegaConf.to_container(hydra[key]) for key in ("sweep", "run")}
        typed = [key for key in written if f"hydra.{key}.dir" in self.typed]
        if len(typed) == 1:
            key = typed[0]
        else:
            key = "run" if written["sweep"]["dir"] == "${hydra.run.dir}" else "sweep"
        named = Path(str(self.setting(f"hydra.{key}.dir"))).expanduser().absolute()
        return named, "${now:" in str(written[key]["dir"])

    def environment(self) -> dict[str, str]:
        """The variables that ``hydra.job.env_set`` and ``env_copy`` give every cell."""
        return environment_of(self.settings)

    def save(self, folder: Path) -> None:
        """Write the first cell's config, Hydra's node and the overrides, as a Hydra job does."""
        if (subfolder := self.setting("hydra.output_subdir")) is None:
            return
        config: Any = OmegaConf.to_container(self.settings)
        hydra = config.pop("hydra")
        typed = hydra["overrides"]["task"]
        files = {"config": config, "hydra": {"hydra": hydra}, "overrides": typed}
        (folder / subfolder).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / subfolder / f"{name}.yaml").write_text(as_yaml(content), encoding="utf-8")

    def use_folder(self, folder: Path) -> None:
        """Make the settings that refer to the run folder refer to `folder`."""
        hydra = self.settings.hydra
        hydra.sweep.dir = hydra.runtime.output_dir = str(folder).replace("${", r"\${")


def read_request(
    lines: Sequence[str],
    *,
    multirun: bool = True,
    config_dir: str | Path | None = None,
    config_name: str = "config",
) -> Request:
    """Understand the overrides in `lines`. No numerical library is imported."""
    sources = Sources(config_dir)
    arguments = [parse(line) for line in lines]
    with plain_errors(), importable(sources.module_folders()):  # For a pkg:// on the search path.
        composer = open_composer(sources, config_name, arguments)
        configs, keys, settings = expand(composer, arguments, multirun)
    module_folders = sources.module_folders(composer.loader.folders())
    flags = ["-m"] if multirun else []
    if config_dir is not None:
        flags += ["--config-dir", str(config_dir)]
    if config_name != "config":
        flags += ["--config-name", config_name]
    command = shlex.join(["ensemble-lab", *flags, *lines])
    request = Request(
        command, configs, keys, [item.key for item in arguments], settings, module_folders
    )
    for key in ("dry_run", "detach"):
        require_choice(key, request.setting(key), (True, False))
    return request

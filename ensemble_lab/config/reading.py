"""Make a command's request: expand its grid, and resolve the settings of its run."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from ensemble_lab.config.composing import as_yaml, plain_errors, resolved
from ensemble_lab.config.expanding import environment_of, expand, open_composer
from ensemble_lab.config.nested import with_texts
from ensemble_lab.config.overrides import parse, spread
from ensemble_lab.config.request import RUN_FOLDER, Request
from ensemble_lab.config.settings import SETTINGS
from ensemble_lab.config.sources import Sources
from ensemble_lab.environment import importable
from ensemble_lab.errors import require_choice


def read_request(
    lines: Sequence[str],
    *,
    multirun: bool = True,
    config_dir: str | Path | None = None,
    config_name: str = "config",
) -> Request:
    """Understand the overrides in `lines`. No numerical library is imported."""
    flags = ["-m"] if multirun else []
    if config_dir is not None:
        flags += ["--config-dir", str(config_dir)]
    if config_name != "config":
        flags += ["--config-name", config_name]
    sources = Sources(config_dir)
    arguments = [item for line in lines for item in spread(parse(line))]
    typed = [item.key for item in arguments]
    with plain_errors(), importable(sources.module_folders()):  # For a pkg:// on the search path.
        composer = open_composer(sources, config_name, arguments)
        configs, keys, whole = expand(composer, arguments, multirun)
        tree: Any = OmegaConf.to_container(whole)
        key = _folder_key(tree["hydra"], typed, multirun)
        folder = Path(str(resolved(whole, f"hydra.{key}.dir"))).expanduser().absolute()
        return Request(
            command=_readable(shlex.join(["ensemble-lab", *flags, *lines])),
            configs=configs,
            keys=keys,
            typed=typed,
            environment=environment_of(whole),
            files=_saved_files(tree, resolved(whole, "hydra.output_subdir")),
            settings=_settings(whole),
            folder=folder,
            is_pattern="${now:" in str(tree["hydra"][key]["dir"]),
            module_folders=sources.module_folders(composer.loader.folders()),
        )


def _folder_key(hydra: dict[str, Any], typed: list[str], multirun: bool) -> str:
    """Which of ``hydra.run.dir`` and ``hydra.sweep.dir`` names the run folder."""
    on_command_line = [key for key in ("run", "sweep") if f"hydra.{key}.dir" in typed]
    if len(on_command_line) == 1:
        return on_command_line[0]
    if hydra["sweep"]["dir"] == "${hydra.run.dir}" or (on_command_line and not multirun):
        return "run"
    return "sweep"


def _settings(whole: DictConfig) -> dict[str, Any]:
    whole.hydra.sweep.dir = whole.hydra.runtime.output_dir = RUN_FOLDER
    settings = {key: resolved(whole, key) for key in SETTINGS if key not in ("hydra", "grid")}
    settings["question"] = with_texts(settings["question"], _readable)
    for key in ("dry_run", "detach"):
        require_choice(key, settings[key], (True, False))
    return settings | {"hydra": {"launcher": resolved(whole, "hydra.launcher")}}


def _readable(text: str) -> str:
    """`text` with any bytes that the terminal's encoding could not decode read as UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def _saved_files(tree: dict[str, Any], subfolder: str | None) -> dict[str, str]:
    if subfolder is None:
        return {}
    contents = {
        "config": {key: value for key, value in tree.items() if key != "hydra"},
        "hydra": {"hydra": tree["hydra"]},
        "overrides": tree["hydra"]["overrides"]["task"],
    }
    return {f"{subfolder}/{name}.yaml": as_yaml(content) for name, content in contents.items()}

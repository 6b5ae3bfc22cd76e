"""What a command asks for: its cells' configs, and the settings of the run."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from omegaconf import DictConfig, OmegaConf

from ensemble_lab.config.composing import Composer, Layers, plain_errors
from ensemble_lab.config.configs import ABSENT, GROUPS, Config
from ensemble_lab.config.grid import Axis, Grid, points, read_grids, replaced
from ensemble_lab.config.overrides import Typed, parse
from ensemble_lab.config.resolving import Resolver
from ensemble_lab.config.sources import Sources
from ensemble_lab.errors import InputError, require_choice, suggest

_SETTINGS = ("report", "hydra", "store", "dry_run", "detach", "question", "grid")


@dataclass(frozen=True)
class Request:
    """A command, understood.

    Attributes
    ----------
    keys
        The keys that were set or swept, in the order given.
    settings
        Hydra's whole config, for `store`, `report`, `hydra` and the like.
    """

    command: str
    configs: list[Config]
    keys: list[str]
    settings: DictConfig
    module_folders: list[str]

    def setting(self, key: str) -> Any:
        """One of the settings, resolved, as plain data."""
        with plain_errors():
            value = OmegaConf.select(self.settings, key)
            return (
                OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value
            )


def read_request(
    lines: Sequence[str],
    *,
    multirun: bool = True,
    config_dir: str | Path | None = None,
    config_name: str = "config",
) -> Request:
    """Understand the overrides in `lines`. No numerical library is imported."""
    sources = Sources(config_dir)
    module_folders = sources.module_folders()
    typed = [parse(line) for line in lines]
    with plain_errors():
        composer = Composer(sources, config_name)
        choices = _fixed_choices(composer, typed)
        settings = composer.whole(choices)
        swept = {}
        for item in typed:
            if item.key in choices:
                continue
            if item.key.partition(".")[0] in _SETTINGS:
                _apply_setting(item, settings)
            else:
                swept[item.key] = item
        if not multirun and "MULTIRUN" not in str(settings.hydra.mode):
            for item in swept.values():
                _require_single(item, "Add -m to sweep, or write [a,b] for one list.")
        configs, keys = _expand(composer, choices, settings, swept)
    flags = ["-m"] * multirun + ["--config-dir", str(config_dir)] * (config_dir is not None)
    flags += ["--config-name", config_name] * (config_name != "config")
    command = shlex.join(["ensemble-lab", *flags, *lines])
    request = Request(command, configs, keys, settings, module_folders)
    for key in ("dry_run", "detach"):
        require_choice(key, request.setting(key), (True, False))
    return request


def _fixed_choices(composer: Composer, typed: list[Typed]) -> dict[str, Any]:
    """The choices among files that hold for the whole run."""
    choices = {}
    for item in typed:
        if item.key not in GROUPS and composer.is_group(item.key):
            _require_single(item, f"Run one {item.key} at a time; `report` can merge the runs.")
            choices[item.key] = None if item.sign == "~" else item.override.value()
            composer.require_option(item.key, choices[item.key])
    return choices


def _require_single(item: Typed, remedy: str) -> None:
    if item.override.is_sweep_override():
        raise InputError(f"{item.override.input_line} gives several values. {remedy}")


def _apply_setting(item: Typed, settings: DictConfig) -> None:
    _require_single(item, f"{item.key} cannot be swept; put a comma within inner quotes.")
    parent, _, name = item.key.rpartition(".")
    node = OmegaConf.select(settings, parent, default=None) if parent else settings
    if not item.sign and isinstance(node, DictConfig) and name not in node.keys():  # noqa: SIM118
        raise InputError(f"{item.key} is not known. {suggest(name, node.keys())}")
    ConfigLoaderImpl._apply_overrides_to_config([item.override], settings)


def _expand(
    composer: Composer, choices: dict[str, Any], settings: DictConfig, swept: dict[str, Typed]
) -> tuple[list[Config], list[str]]:
    choices = {key: value for key, value in choices.items() if key.split("/")[0] not in _SETTINGS}
    base = composer.layers(choices)
    own_grids = _own_grids(composer, settings)
    own_keys = [key for grid in own_grids for axis in grid for key in axis.keys]
    values = {
        key: [ABSENT] if item.sign == "~" else item.values(composer.options)
        for key, item in swept.items()
    }
    grids = [replaced(grid, values) for grid in own_grids]
    keys = [key for grid in grids for axis in grid for key in axis.keys]
    _require_root_keys(keys, base, choices.get("experiment"))
    for group in GROUPS:
        for name in _values(grids + own_grids, group):
            composer.require_option(group, None if name is ABSENT else name)

    own = {group: [base.names[group], *_values(own_grids, group)] for group in GROUPS}
    forced = [key for key, item in swept.items() if item.sign == "+"]
    forced += [key.lstrip("+") for key in own_keys if key.startswith("+")]
    resolver = Resolver(composer, choices, own, swept, forced)
    configs = [resolver.config(point) for point in points(grids)]
    resolver.require_known(swept)

    defaults = (composer.layers({}) if choices else base).names
    keys += [group for group in GROUPS if base.names[group] != defaults[group]]
    keys += [f"{group}.{key}" for group in GROUPS for key in base.body.get(group) or ()]
    return configs, list(dict.fromkeys(keys))


def _own_grids(composer: Composer, settings: DictConfig) -> list[Grid]:
    """The config's own grids: ``grid:``, crossed with Hydra's ``hydra.sweeper.params``."""
    sweeper = settings.hydra.sweeper
    if not sweeper._target_.endswith(".BasicSweeper"):
        raise InputError("ensemble-lab plans its own grids; leave hydra/sweeper as it is.")
    spec = settings.grid
    grids = read_grids(OmegaConf.to_container(spec) if OmegaConf.is_config(spec) else spec)
    for key, text in (sweeper.params or {}).items():
        rows = [(value,) for value in parse(f"{key}={text}").values(composer.options)]
        grids = [[*grid, Axis((key,), rows)] for grid in grids]
    return grids


def _values(grids: list[Grid], key: str) -> list[Any]:
    axes = [axis for grid in grids for axis in grid if key in axis.keys]
    return [row[axis.keys.index(key)] for axis in axes for row in axis.rows]


def _require_root_keys(keys: list[str], base: Layers, experiment: str | None) -> None:
    """Refuse keys that nothing reads. A key of the user's own is read if a value refers to it."""
    if "experiment" in base.body:
        raise InputError(f"experiments/{experiment}.yaml must begin with '# @package _global_'.")
    for group in GROUPS:
        if not isinstance(base.body.get(group, {}), dict):
            raise InputError(f"Choose the {group} under defaults, as '- override /{group}: NAME'.")
    known = [*GROUPS, *_SETTINGS, "metric", "seed", "experiment", "hydra/launcher"]
    for key in [*keys, *map(str, base.body)]:
        root = key.partition(".")[0]
        if key in keys and (root in _SETTINGS or key in ("metric", "experiment")):
            raise InputError(f"{key} cannot be swept; set it outside the grid.")
        if root in (*GROUPS, "metric") or key in known or f"${{{root}" in repr(base):
            continue
        # max_depth=3 most likely means estimator.max_depth=3.
        homes = [f"{slot}.{key}" for slot, options in base.options.items() if key in options]
        nearest = f"Did you mean '{homes[0]}'?" if homes else suggest(root, known)
        raise InputError(f"{key} is not known. {nearest}")

"""From a command's arguments to its grid, and from the grid to every cell's config."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from omegaconf import DictConfig

from ensemble_lab.config.composing import Composer, Composition, plain_errors, resolvable, resolved
from ensemble_lab.config.configs import GROUPS, Config
from ensemble_lab.config.grid import (
    Axis,
    CellGrid,
    keys_of,
    points,
    read_grids,
    replaced,
    values_of,
)
from ensemble_lab.config.internals import Loader
from ensemble_lab.config.nested import ABSENT, merged, value_at, with_value
from ensemble_lab.config.overrides import Argument, parse
from ensemble_lab.config.resolving import Resolver
from ensemble_lab.config.settings import SETTINGS, RunSettings, is_setting
from ensemble_lab.config.sources import Sources
from ensemble_lab.environment import variables
from ensemble_lab.errors import InputError, suggest

_PARAMS = "hydra.sweeper.params."


def open_composer(sources: Sources, name: str, arguments: Sequence[Argument]) -> Composer:
    """The composer for a command. ``+GROUP=`` appends a group only if the defaults lack it."""
    search_path = [item.line for item in arguments if item.key == "hydra.searchpath"]
    composer = Composer(Loader(sources, name, search_path))
    groups = [item for item in arguments if composer.is_group(item.key)]
    chosen = {item.key: _values(composer, item)[0] for item in groups if item.sign != "+"}
    for item in groups:
        if item.sign == "+":
            if item.key not in composer.compose(chosen).choices:
                composer.appended.add(item.key)
            chosen[item.key] = _values(composer, item)[0]
    return composer


def expand(
    composer: Composer, arguments: Sequence[Argument], multirun: bool
) -> tuple[list[Config], list[str], DictConfig]:
    """The configs of the cells, the keys that were set, and the first cell's whole config."""
    params = [item for item in arguments if f"{item.key}.".startswith(_PARAMS)]
    arguments = [item for item in arguments if item not in params]
    typed = _typed_values(composer, arguments)
    first = {key: values[0] for key, values in typed.items()}
    own_grids = _own_grids(composer, composer.compose(first), [*arguments, *params])
    grids = [replaced(grid, typed) for grid in own_grids]
    keys = keys_of(grids)
    for key in keys:
        if key not in typed and _is_one_a_run(key):
            raise InputError(f"{key} cannot be swept; set it outside the grid.")
        for name in values_of(grids + own_grids, key) if composer.is_group(key) else ():
            composer.require_option(key, name)

    start = next(points(grids))
    choices = composer.choices(start)
    base, settings = composer.compose(choices), RunSettings(composer, choices, arguments)
    if not multirun and settings.tree["hydra"]["mode"] != "MULTIRUN":
        for item in arguments:
            _require_single(item, "Add -m to sweep, or write [a,b] for one list.")
    forced = [item.key for item in arguments if item.sign == "+"]
    forced += [key.lstrip("+") for key in keys_of(own_grids) if key.startswith("+")]
    listed = {group: values_of(own_grids, group) for group in GROUPS}
    resolver = Resolver(composer, listed, typed.keys(), forced, settings.at)
    whole = resolvable(resolver.tree(start) | settings.at(None, base))
    with variables(environment_of(whole)):
        configs = [resolver.config(point) for point in points(grids)]

    everything = [settings.tree, grids, *map(vars, resolver.compositions)]
    _require_read([key for key in keys if not composer.is_group(key)], repr(everything), base)
    resolver.require_known(typed, start)
    settings.require_agreement(resolver.compositions)
    keys = [key for key in keys if not _is_one_a_run(key)] + _set_by_files(composer, choices)
    return configs, list(dict.fromkeys(keys)), whole


def environment_of(whole: DictConfig) -> dict[str, str]:
    """The variables that a config sets for its cells."""
    return {name: str(value) for name, value in resolved(whole, "hydra.job.env_set").items()}


def _is_one_a_run(key: str) -> bool:
    return key in ("metric", "experiment", "local") or is_setting(key)


def _typed_values(composer: Composer, arguments: Sequence[Argument]) -> dict[str, list[Any]]:
    """The values of each typed key that chooses a file or belongs to the cells."""
    typed = {}
    for item in arguments:
        if _is_one_a_run(item.key) and composer.is_group(item.key):
            _require_single(item, f"Run one {item.key} at a time; `report` can merge the runs.")
        elif is_setting(item.key):
            _require_single(item, f"{item.key} cannot be swept; put a comma within inner quotes.")
            continue
        typed[item.key] = _values(composer, item)
    return typed


def _values(composer: Composer, item: Argument) -> list[Any]:
    if not composer.is_group(item.key):
        return [ABSENT] if item.sign == "~" else item.values(composer.options)
    names = [None] if item.sign == "~" else item.values(composer.options)
    for name in names:
        composer.require_option(item.key, name)
    return names


def _require_single(item: Argument, remedy: str) -> None:
    if item.override.is_sweep_override():
        raise InputError(f"{item.line} gives several values. {remedy}")


def _own_grids(
    composer: Composer, base: Composition, arguments: Sequence[Argument]
) -> list[CellGrid]:
    """The config's own grids: ``grid:``, crossed with Hydra's ``hydra.sweeper.params``."""
    tree = {"grid": base.tree.get("grid"), "hydra": base.tree.get("hydra")}
    typed = {}
    for item in arguments:
        if item.key.startswith(_PARAMS):
            quoted = not item.override.is_sweep_override() and item.line.endswith(("'", '"'))
            text = item.override.value() if quoted else item.line.partition("=")[2]
            typed[item.key.removeprefix(_PARAMS)] = text
        elif item.key.partition(".")[0] in tree:
            tree = with_value(tree, item.key, _values(composer, item)[0])
    grids = read_grids(tree.get("grid"))
    params = value_at(tree, _PARAMS.rstrip("."))
    for key, text in merged(params, typed).items():
        rows = [(value,) for value in parse(f"{key}={text}").values(composer.options)]
        grids = [[*grid, Axis((key,), rows)] for grid in grids]
    return grids


def _require_read(keys: Iterable[str], text: str, base: Composition) -> None:
    """Refuse keys that nothing reads. A key of the user's own is read if `text` refers to it."""
    if "experiment" in base.shared:
        name = base.choices["experiment"]
        raise InputError(f"experiments/{name}.yaml must begin with '# @package _global_'.")
    known = [*base.names, *SETTINGS, "metric", "seed", "experiment", "hydra/launcher"]
    for key in [*keys, *map(str, base.shared)]:
        root = key.partition(".")[0]
        if root in (*GROUPS, "metric") or key in known:
            continue
        if re.search(rf"\$\{{[^}}]*\b{re.escape(root)}\b", text):
            continue
        # max_depth=3 most likely means estimator.max_depth=3.
        homes = [f"{slot}.{key}" for slot, options in base.own.items() if key in options]
        nearest = f"Did you mean '{homes[0]}'?" if homes else suggest(root, known)
        raise InputError(f"{key} is not known. {nearest}")


def _set_by_files(composer: Composer, choices: dict[str, Any]) -> list[str]:
    """The groups and keys that the experiment and other such files set."""
    base, keys = composer.compose(choices), []
    if choices.keys() - set(GROUPS):
        with suppress(InputError), plain_errors():  # The defaults alone may not compose.
            defaults = composer.compose({}).names
            keys = [group for group in GROUPS if base.names.get(group) != defaults.get(group)]
    return keys + [f"{group}.{key}" for group in GROUPS for key in base.shared.get(group) or ()]

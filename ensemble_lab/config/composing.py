"""Hydra's composition, split so that its slow parts happen once a sweep.

Hydra decides which files make up a choice of options, and in which order. Each file is read once,
and the files are merged as plain dicts. A property test compares the outcome with stock Hydra's.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import yaml
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ensemble_lab.config.configs import GROUPS
from ensemble_lab.config.hydra_keys import SWEEPERS
from ensemble_lab.config.internals import Loader
from ensemble_lab.config.nested import merged, with_texts
from ensemble_lab.errors import InputError, suggest

# These groups may be chosen although no folder exists for them yet, and null chooses nothing.
_EMPTY_BY_DEFAULT = ("metric", "local", "experiment")
_HYDRA_RESOLVER = re.compile(r"(?<!\\)\$\{hydra:")


@dataclass(frozen=True, eq=False)
class Composition:
    """The config for one choice of options, before any value is overridden.

    Attributes
    ----------
    choices
        Every group's option, as in ``hydra.runtime.choices``.
    tree
        All the files, merged. A user's metric NAME is under ``metric.NAME``.
    names, own
        For each slot, the chosen option's name and what that option's own files hold.
    shared, experiment
        What the files outside the slots' groups hold, and what the experiment alone holds.
    """

    choices: dict[str, Any]
    tree: dict[str, Any]
    names: dict[str, str]
    own: dict[str, Any]
    shared: dict[str, Any]
    experiment: dict[str, Any]


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn Hydra's, OmegaConf's and YAML's complaints into one-line input errors."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeDecodeError) as error:
        text = f"{error} {error.__cause__ or ''}".partition("Config search path:")[0]
        text = SWEEPERS if "find 'hydra/sweeper/" in text else text.partition("reference_type=")[0]
        raise InputError(" ".join(text.split())) from error


def resolvable(tree: dict[str, Any]) -> DictConfig:
    """`tree` as a config whose references can be followed with `resolved`."""
    # Hydra's resolver reads a global, so point ${hydra:KEY} at the tree's own node instead.
    return OmegaConf.create(with_texts(tree, partial(_HYDRA_RESOLVER.sub, "${hydra.")))


def resolved(config: DictConfig, path: str) -> Any:
    """The value at `path` as plain data, with every reference followed."""
    value = OmegaConf.select(config, path)
    return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value


def as_yaml(tree: Any) -> str:
    """Plain data as YAML that OmegaConf reads back the same."""
    return yaml.dump(tree, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


class _Dumper(yaml.SafeDumper):
    """Quotes text such as 1e-3, which OmegaConf would read as a number."""


_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[\d_.]+[eE][-+]?\d+$"), list("-+0123456789.")
)


class Composer:
    """Composes each choice of options once.

    Attributes
    ----------
    appended
        The groups that are to be added to the defaults list, since it lacks them.
    """

    def __init__(self, loader: Loader) -> None:
        self.loader = loader
        self.appended: set[str] = set()
        self.options = cache(loader.options)
        self.is_group = cache(self._is_group)
        self._compositions: dict[str, Composition] = {}

    def _is_group(self, key: str) -> bool:
        """Whether `key` chooses among files."""
        group = key.partition("@")[0]
        return group in _EMPTY_BY_DEFAULT or (group != "hydra" and self.loader.has_group(group))

    def choices(self, point: Mapping[str, Any]) -> dict[str, Any]:
        """The keys of `point` that choose among files."""
        return {key: value for key, value in point.items() if self.is_group(key)}

    def offers(self, group: str, name: Any) -> bool:
        """Whether `group` has an option of this `name`."""
        return name in self.options(group) or self.loader.has_config(f"{group}/{name}")

    def require_option(self, key: str, value: Any, group: str | None = None) -> None:
        """Refuse a `value` of `key` that its `group`, by default the key itself, does not offer."""
        group = group or key.partition("@")[0]
        if value is None and group not in (*GROUPS, "report"):
            return
        for name in value if isinstance(value, list) and group not in GROUPS else [value]:
            if self.offers(group, name):
                continue
            options = self.options(group)
            remedy = (
                suggest(name, options) if options else f"Define it in conf/{group}/{name}.yaml."
            )
            if group == "hydra/sweeper":
                remedy = SWEEPERS
            if group == "metric":
                remedy += f" To show a standard metric, write report.metric={name}."
            raise InputError(f"{key}={'null' if name is None else name} is not known. {remedy}")

    def signed(self, choices: Mapping[str, Any]) -> dict[str, Any]:
        """`choices` with a ``+`` before each appended group, and option names as text."""
        return {
            f"+{key}" if key in self.appended else key: (
                value if value is None or isinstance(value, list) else str(value)
            )
            for key, value in choices.items()
            if value is not None or self.loader.has_group(key.partition("@")[0])
        }

    def compose(self, point: Mapping[str, Any]) -> Composition:
        """The config for the options that `point` chooses."""
        choices = self.choices(point)
        key = repr(choices)
        if key not in self._compositions:
            self._compositions[key] = self._merge(choices)
        return self._compositions[key]

    def _merge(self, choices: Mapping[str, Any]) -> Composition:
        files, chosen = self.loader.files(self.signed(choices))
        tree: dict[str, Any] = {}
        shared: dict[str, Any] = {}
        experiment: dict[str, Any] = {}
        own: dict[str, Any] = {}
        metrics = {}
        for path, package, content in files:
            folder, _, name = path.partition("/")
            group = package.partition(".")[0] or folder
            if group == "metric":
                metrics[f"metric.{name}"] = name
                own[f"metric.{name}"] = content.get("metric", {})
                content = content | {"metric": {name: own[f"metric.{name}"]}}
            elif group in GROUPS:
                own[group] = merged(own.get(group, {}), content.get(group, {}))
            else:
                shared = merged(shared, content)
                if folder == "experiment":
                    experiment = merged(experiment, content)
            tree = merged(tree, content)
        names = {group: str(chosen[group]) for group in GROUPS if chosen.get(group)}
        return Composition(chosen, tree, names | metrics, own, shared, experiment)

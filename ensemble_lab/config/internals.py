"""Every use of Hydra's private modules. They are why its minor version is pinned."""

import argparse
import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hydra import __version__, version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.hydra import Hydra
from hydra._internal.sources_registry import SourcesRegistry
from hydra._internal.utils import create_config_search_path, get_args_parser
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.types import Glob, Override, OverrideType, RangeSweep, ValueType
from hydra.core.utils import setup_globals
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from ensemble_lab.config.sources import BUILT_IN, Sources
from ensemble_lab.errors import InputError


class ConfigFile(NamedTuple):
    """One entry of a defaults list. `content` is already placed under its `package`."""

    path: str
    package: str
    content: dict[str, Any]


class Loader:
    """Hydra's loader for the root config `name`. `lines` may extend ``hydra.searchpath``."""

    def __init__(self, sources: Sources, name: str, lines: Sequence[str] = ()) -> None:
        if __version__.startswith("1.3."):  # Later versions have no other behaviour to choose.
            version.setbase("1.3")
        setup_globals()
        SourcesRegistry.instance().register(_ExperimentSource)
        path = create_config_search_path(f"file://{BUILT_IN}")
        urls = [f"file://{folder}" for folder in sources.confs]
        for url in urls + [f"experiments://{folder}" for folder in sources.experiments]:
            path.prepend("user", url, anchor=SearchPathQuery(provider="schema"))
        self._name = name
        self._stock = ConfigLoaderImpl(path)
        with warnings.catch_warnings(action="ignore"):
            parsed = self._stock._parse_overrides_and_create_caching_repo(name, list(lines))
        self._repository = parsed[1]
        for source in self._repository.get_sources():
            if not source.available():
                raise InputError(f"hydra.searchpath lists {source.full_path()}, which is absent.")
        self._files: dict[tuple[str, str], ConfigFile] = {}

    def has_group(self, group: str) -> bool:
        """Whether any source has a folder for `group`."""
        return self._repository.group_exists(group)

    def has_config(self, path: str) -> bool:
        """Whether any source has the config at `path`, such as ``estimator/tree``."""
        return self._repository.config_exists(path)

    def options(self, group: str) -> list[str]:
        """The names that `group` offers."""
        return self._repository.get_group_options(group, ObjectType.CONFIG)

    def folders(self) -> list[Path]:
        """The folders that ``hydra.searchpath`` adds."""
        added = [each for each in self._repository.get_sources() if "searchpath" in each.provider]
        return [Path(each.path).resolve() for each in added if each.scheme() == "file"]

    def files(self, choices: dict[str, Any]) -> tuple[list[ConfigFile], dict[str, Any]]:
        """The files for these `choices` in the order of merging, and every group's choice.

        A key with ``+`` appends its group, and the value None deletes one. Each file is read
        once. Hydra's own configs are left out.
        """
        overrides = [_group_override(key, value) for key, value in choices.items()]
        defaults = create_defaults_list(self._repository, self._name, overrides, True, True)
        files = []
        for entry in defaults.defaults:
            path, package = str(entry.config_path), str(entry.package)
            if package.partition(".")[0] == "hydra":
                continue
            if (path, package) not in self._files:
                config = self._stock._load_single_config(entry, self._repository).config
                content: Any = OmegaConf.to_container(config)
                self._files[path, package] = ConfigFile(path, package, content)
            files.append(self._files[path, package])
        return files, defaults.overrides.known_choices

    def compose(self, lines: Sequence[str]) -> DictConfig:
        """Stock Hydra's config for these overrides, with its ``hydra`` node."""
        return self._stock.load_configuration(self._name, list(lines), RunMode.RUN)

    def app(self, groups: set[str]) -> Any:
        """Stock Hydra, for the flags that run nothing. Its own search for `groups` is slow."""
        app: Any = Hydra("ensemble-lab", self._stock)
        app.list_all_config_groups = lambda *_: groups
        return app


def flag_parser() -> argparse.ArgumentParser:
    """The parser of Hydra's command line."""
    return get_args_parser()


def sweep_values(override: Override, options: Callable[[str], Iterable[str]]) -> Iterable[Any]:
    """The values of a sweep, one at a time. `options` lists a group's, for ``glob()``."""
    if isinstance(override._value, Glob):
        return override._value.filter(list(options(override.key_or_group)))
    return map(Override._convert_value, override.sweep_iterator())


def range_size(override: Override) -> float:
    """About how many values a ``range()`` has, without making them; 0 for any other override."""
    sweep = override._value
    if not isinstance(sweep, RangeSweep):
        return 0
    try:
        return ((sweep.stop or 0) - (sweep.start or 0)) / sweep.step
    except (ZeroDivisionError, OverflowError):
        return math.inf


def _group_override(key: str, value: Any) -> Override:
    group, _, package = key.lstrip("+").partition("@")
    if value is None:
        return Override(OverrideType.DEL, group, None, None, package or None)
    kind = OverrideType.ADD if key.startswith("+") else OverrideType.CHANGE
    return Override(kind, group, ValueType.ELEMENT, value, package or None)


class _ExperimentSource(FileConfigSource):
    """Serves a folder of any name as the group ``experiment``."""

    @staticmethod
    def scheme() -> str:
        return "experiments"

    def is_group(self, config_path: str) -> bool:
        return config_path in ("", "experiment")

    def is_config(self, config_path: str) -> bool:
        group, _, name = config_path.partition("/")
        return group == "experiment" and super().is_config(name)

    def load_config(self, config_path: str) -> Any:
        return super().load_config(config_path.partition("/")[2])

    def list(self, config_path: str, results_filter: Any) -> list[str]:
        if config_path:
            return sorted(path.stem for path in Path(self.path).glob("*.yaml"))
        return ["experiment"] if getattr(results_filter, "name", "GROUP") == "GROUP" else []

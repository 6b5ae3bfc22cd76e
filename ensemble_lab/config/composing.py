"""Hydra's composition, split so that its slow parts happen once a sweep.

Hydra decides which files make up a choice of options. Each file is read once, and the files are
merged as plain dicts. This leans on Hydra's private loader, so its minor version is pinned, and a
test compares the outcome with stock composition.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.types import Override, OverrideType, ValueType
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from ensemble_lab.config.configs import GROUPS
from ensemble_lab.config.sources import Sources
from ensemble_lab.errors import InputError, suggest


class Layers(NamedTuple):
    """The config for one choice of options, before any value is overridden.

    Attributes
    ----------
    names, options
        For each slot, the chosen option's name and what its own file holds.
    body
        What the root config and the experiment hold.
    """

    names: dict[str, str]
    options: dict[str, dict[str, Any]]
    body: dict[str, Any]


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn Hydra's, OmegaConf's and YAML's complaints into one-line input errors."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError, UnicodeDecodeError) as error:
        text = f"{error} {error.__cause__ or ''}".partition("Config search path:")[0]
        raise InputError(" ".join(text.partition("reference_type=")[0].split())) from error


def merged(base: Any, top: Any) -> Any:
    """`top` laid over `base`, as OmegaConf merges: mappings by key, and all else replaced."""
    if isinstance(base, dict) and isinstance(top, dict):
        return base | {key: merged(base.get(key), value) for key, value in top.items()}
    return top


class Composer:
    """Composes the config `name` from `sources`."""

    def __init__(self, sources: Sources, name: str = "config") -> None:
        self._name = name
        self._loader = ConfigLoaderImpl(sources.search_path())
        self._repository = CachingConfigRepository(self._loader.repository)
        self._files: dict[tuple[str, str], dict[str, Any]] = {}
        self._options: dict[str, list[str]] = {}

    def is_group(self, key: str) -> bool:
        """Whether `key` chooses among files."""
        return key in ("metric", "local") or (key != "hydra" and self._repository.group_exists(key))

    def options(self, group: str) -> list[str]:
        """The names that `group` offers."""
        if group not in self._options:
            self._options[group] = self._repository.get_group_options(group, ObjectType.CONFIG)
        return self._options[group]

    def require_option(self, group: str, value: Any) -> None:
        """Refuse a `value` that `group` does not offer."""
        if value is None and group in ("metric", "local", "experiment"):
            return
        for name in value if group == "metric" and isinstance(value, list) else [value]:
            if name in self.options(group) or self._repository.config_exists(f"{group}/{name}"):
                continue
            options = self.options(group)
            remedy = (
                suggest(name, options) if options else f"Define it in conf/{group}/{name}.yaml."
            )
            if group == "metric":
                remedy += f" To show a standard metric, write report.metric={name}."
            raise InputError(f"{group}={'null' if name is None else name} is not known. {remedy}")

    def whole(self, choices: Mapping[str, Any]) -> DictConfig:
        """Stock Hydra's config for these `choices`, with its ``hydra`` node."""
        lines = [f"{group}={_written(value)}" for group, value in choices.items()]
        return self._loader.load_configuration(self._name, lines, RunMode.RUN)

    def layers(self, choices: Mapping[str, Any]) -> Layers:
        """The config for these `choices`, by slot."""
        overrides = [
            Override(OverrideType.CHANGE, group, ValueType.ELEMENT, value)
            for group, value in choices.items()
            if value is not None
        ]
        overrides += [
            Override(OverrideType.DEL, group, None, None)
            for group, value in choices.items()
            if value is None
        ]
        defaults = create_defaults_list(self._repository, self._name, overrides, True, False)
        chosen = defaults.overrides.known_choices
        names = {group: str(chosen[group]) for group in GROUPS}
        options: dict[str, Any] = {group: {} for group in GROUPS}
        body: dict[str, Any] = {}
        for entry in defaults.defaults:
            path, package = str(entry.config_path), str(entry.package)
            if package.partition(".")[0] in ("hydra", "report"):
                continue
            if (path, package) not in self._files:
                config = self._loader._load_single_config(entry, self._repository).config
                self._files[path, package] = OmegaConf.to_container(config)  # type: ignore[assignment]
            content = dict(self._files[path, package])
            group = package.partition(".")[0] or path.partition("/")[0]
            if group == "metric":
                name = path.removeprefix("metric/")
                names[f"metric.{name}"], options[f"metric.{name}"] = name, content.pop("metric", {})
            elif group in GROUPS:
                options[group] = merged(options[group], content.pop(group, {}))
            body = merged(body, content)
        return Layers(names, options, body)


def _written(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_written, value))}]"
    return "null" if value is None else f"'{value}'"

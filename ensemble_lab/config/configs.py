"""A cell's resolved config, as plain data."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any

GROUPS = ("study", "dataset", "estimator", "weighting", "sampler", "split", "tune")
OPTIONAL_GROUPS = ("tune",)  # A user's own root config may leave these out.
FRAME = "dataframe"  # The dataset's name when `run` is given a table.
# In a component's YAML, this maps the keys whose values name options to those options' group.
# Composition turns each group into {"group": group, "configs": {name: the option's config}}.
CHOICES = "_choices_"


@dataclass(frozen=True, eq=False)
class Component:
    """One choice in one group, such as ``estimator=tree``, with its options.

    Equal components of a sweep are one object. A user's metric has the slot ``metric.NAME``.
    """

    slot: str
    name: str
    options: dict[str, Any]

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The choice and its options, under the keys that users type."""
        options = {f"{self.slot}.{key}": value for key, value in self.options.items()}
        options.pop(f"{self.slot}.{CHOICES}", None)
        return {self.slot: self.name, **options}

    @cached_property
    def identity(self) -> dict[str, Any]:
        """The parameters and the configs that they name, without our own modules' paths."""
        named = self.options.get(CHOICES, {})
        configs = {f"{self.slot}.{path}.{CHOICES}": named[path] for path in named}
        return _without_own_paths(self.parameters | configs)

    def __str__(self) -> str:
        return f"{self.slot.partition('.')[0]}={self.name}"


@dataclass(frozen=True, slots=True)
class Config:
    """One point of a grid: a component for each slot, and the seed."""

    components: dict[str, Component]
    seed: int

    def parameters(self, unused: Iterable[str] = ()) -> dict[str, Any]:
        """Every key with its value, but for the `unused` groups and keys."""
        return self._joined((part.parameters for part in self.components.values()), unused)

    def identity(self, unused: Iterable[str] = ()) -> dict[str, Any]:
        """What makes this cell the same cell in any run: hash it for the id and the store's key."""
        return self._joined((part.identity for part in self.components.values()), unused)

    def _joined(self, parts: Iterable[dict[str, Any]], unused: Iterable[str]) -> dict[str, Any]:
        flat: dict[str, Any] = {}
        for part in parts:
            flat |= part
        flat["seed"] = self.seed
        return without(flat, unused)


def _without_own_paths(value: Any, key: object = "") -> Any:
    if isinstance(value, dict):
        return {name: _without_own_paths(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_own_paths(item) for item in value]
    if str(key).endswith("_target_") and str(value).startswith("ensemble_lab."):
        return f"ensemble_lab:{value.rpartition('.')[2]}"
    return value


def without(parameters: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """`parameters` less these `keys`, where a group's name covers the group's keys.

    Examples
    --------
    >>> without({"split": "kfold", "split.n_splits": 5, "seed": 0}, {"split"})
    {'seed': 0}
    """
    prefixes = tuple(f"{key}." for key in keys)
    return {key: value for key, value in parameters.items() if not f"{key}.".startswith(prefixes)}


def describe(parameters: Mapping[str, Any], keys: Iterable[str]) -> str:
    """The values of `keys` as a user would type them."""
    values = {key: parameters[key] for key in keys if key in parameters}
    return " ".join(f"{key}={'null' if value is None else value}" for key, value in values.items())


def encode(value: Any) -> Any:
    """`value` in a form that JSON keeps exactly. JSON alone would turn the key 1 into "1"."""
    if isinstance(value, dict):
        if all(isinstance(key, str) for key in value):
            return {key: encode(item) for key, item in value.items()}
        return {"_items_": [[key, encode(item)] for key, item in value.items()]}
    return [encode(item) for item in value] if isinstance(value, list) else value


def decode(mapping: dict[str, Any]) -> dict[Any, Any]:
    """The `object_hook` that undoes `encode`."""
    return dict(mapping["_items_"]) if "_items_" in mapping else mapping


def digest(value: Any, size: int = 16) -> str:
    """A hash of plain data, in `size` bytes as hexadecimal."""
    if isinstance(value, dict):
        value = sorted(value.items())
    return blake2b(json.dumps(value).encode(), digest_size=size).hexdigest()

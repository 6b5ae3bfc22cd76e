"""Turn each point of a grid into a config."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from omegaconf import OmegaConf

from ensemble_lab.config.composing import Composer, Layers, merged
from ensemble_lab.config.configs import ABSENT, GROUPS, Component, Config, key_in, value_at
from ensemble_lab.errors import InputError, require_number, suggest


class Resolver:
    """Applies values to the options that have their keys.

    ``estimator=tree,bagging estimator.n_estimators=10`` sets the key for bagging and leaves the
    tree alone. A key that no option has is added where it is `forced`, or where an experiment
    sets it for one of its `own` options; the component's code then accepts or refuses it.

    Parameters
    ----------
    choices
        The choices that hold for the whole sweep, such as the experiment.
    own
        For each group, the options that the experiment itself names.
    typed
        The keys from the command line.
    forced
        The keys that were given with ``+``.
    """

    def __init__(
        self,
        composer: Composer,
        choices: Mapping[str, Any],
        own: Mapping[str, list[str]],
        typed: Iterable[str],
        forced: Iterable[str],
    ) -> None:
        self._composer, self._choices, self._own = composer, choices, own
        self._typed, self._forced = set(typed), set(forced)
        self._layers: dict[tuple, Layers] = {}
        self._recipes: dict[tuple, tuple[Component, bool]] = {}
        self._components: dict[str, Component] = {}
        self._applied: set[str] = set()

    def layers(self, point: Mapping[str, Any]) -> Layers:
        """The layers for the options that `point` chooses."""
        key = tuple((group, point[group]) for group in GROUPS if group in point)
        if key not in self._layers:
            self._layers[key] = self._composer.layers({**self._choices, **dict(key)})
        return self._layers[key]

    def config(self, point: Mapping[str, Any]) -> Config:
        """The config at one point of the grid."""
        layers = self.layers(point)
        components, interpolated = {}, False
        for slot, name in layers.names.items():
            values = {key: value for key, value in point.items() if key.startswith(f"{slot}.")}
            recipe = (slot, name, repr(values), repr(value_at(layers.body, slot)))
            if recipe not in self._recipes:
                component = self._component(slot, name, self._options(layers, slot, values))
                self._recipes[recipe] = component, "${" in repr(component.options)
            components[slot], refers = self._recipes[recipe]
            interpolated |= refers
        seed = point.get("seed", layers.body["seed"])
        if interpolated or isinstance(seed, str):
            components, seed = self._interpolate(layers, point, components)
        require_number("seed", seed, 0, whole=True)
        return Config(components, seed)

    def require_known(self, keys: Iterable[str]) -> None:
        """Refuse a typed key that no chosen option has. Call it once every point is resolved."""
        slots = {slot for layers in self._layers.values() for slot in layers.names}
        for key in keys:
            group, dot, _ = key.partition(".")
            if key in self._applied or not dot or group not in (*GROUPS, "metric"):
                continue
            chosen = [c for c in self._components.values() if c.slot.partition(".")[0] == group]
            names = " or ".join(dict.fromkeys(str(component) for component in chosen))
            if group in GROUPS and (owners := self._options_with(group, key)):
                raise InputError(
                    f"{key} is not an option of {names}; add {group}={' or '.join(owners)}."
                )
            valid = [path for c in chosen for path in paths(c.options, c.slot)]
            if not valid:
                raise InputError(
                    f"{key} is not known: {names or 'no metric is chosen, so it'} has no options."
                )
            adding = f" To add an option, write +{key}=VALUE." if group in slots else ""
            valid = [path.removeprefix(f"{group}.") for path in valid]
            nearest = suggest(key.removeprefix(f"{group}."), valid)
            raise InputError(f"{key} is not an option of {names}. {nearest}{adding}")

    def _options_with(self, group: str, key: str) -> list[str]:
        """The options of `group` that have `key`."""
        names = self._composer.options(group)
        return [n for n in names if key in paths(self.layers({group: n}).options[group], group)]

    def _options(self, layers: Layers, slot: str, values: dict[str, Any]) -> dict[str, Any]:
        options = layers.options[slot]
        from_body = value_at(layers.body, slot)
        from_body = from_body if isinstance(from_body, dict) else {}
        changes = [(f"{slot}.{key}", value, False) for key, value in from_body.items()]
        changes += [(key, value, key in self._typed) for key, value in values.items()]
        for key, value, is_typed in changes:
            path = key.removeprefix(f"{slot}.")
            if value_at(options, path) is ABSENT:
                forced = is_typed and key in self._forced
                if not forced and (is_typed or not self._adds(layers, slot, path)):
                    continue
            if is_typed:
                self._applied.add(key)
            options = _with(options, path.split("."), value, key)
        return options

    def _adds(self, layers: Layers, slot: str, path: str) -> bool:
        """Whether the experiment means to add `path` to the option chosen in `layers`."""
        if slot not in GROUPS:
            return True
        own = self._own[slot]
        if layers.names[slot] not in own:
            return False
        files = [self.layers({slot: name}).options[slot] for name in own]
        return f"{slot}.{path}" in self._forced or all(value_at(f, path) is ABSENT for f in files)

    def _component(self, slot: str, name: str, options: dict[str, Any]) -> Component:
        options = {str(key): _normal(str(key), value) for key, value in options.items()}
        component = Component(slot, name, options)
        return self._components.setdefault(repr((slot, name, options)), component)

    def _interpolate(
        self, layers: Layers, point: Mapping[str, Any], components: dict[str, Component]
    ) -> tuple[dict[str, Component], Any]:
        tree = {key: value for key, value in layers.body.items() if key not in ("hydra", "grid")}
        for key, value in point.items():
            if key.partition(".")[0] not in (*GROUPS, "metric"):
                tree = _with(tree, key.split("."), value, key)
        for slot, component in components.items():
            tree = _with(tree, slot.split("."), component.options, slot)
        config = OmegaConf.create(tree)
        resolved = {}
        for slot, component in components.items():
            options: Any = OmegaConf.to_container(OmegaConf.select(config, slot), resolve=True)
            resolved[slot] = self._component(slot, component.name, options)
        return resolved, config.seed


def paths(tree: Any, prefix: str = "") -> Iterator[str]:
    """The dotted name of every key in `tree` that a user might set."""
    for key, value in tree.items() if isinstance(tree, dict) else ():
        if key != "_target_":
            path = f"{prefix}.{key}" if prefix else str(key)
            yield path
            yield from paths(value, path)


def _with(tree: Any, parts: list[str], value: Any, name: str) -> Any:
    """A copy of `tree` with `value` at the path `parts`."""
    if not parts:
        return merged(tree, value)
    if isinstance(tree, list):
        if value_at(tree, parts[0]) is ABSENT:
            raise InputError(f"{name} is not valid: that list has {len(tree)} items, from 0.")
        return list(_with(dict(enumerate(tree)), parts, value, name).values())
    copy = dict(tree) if isinstance(tree, dict) else {}
    key = key_in(copy, parts[0])
    copy[key] = _with(copy.get(key), parts[1:], value, name)
    if copy[key] is ABSENT:
        del copy[key]
    return copy


def _normal(key: str, value: Any) -> Any:
    """One spelling for "no limit", so that it is one cell however it was typed."""
    if key in ("max_depth", "max_leaf_nodes") and value in (math.inf, "inf", "none"):
        return None
    return None if value == "None" else value

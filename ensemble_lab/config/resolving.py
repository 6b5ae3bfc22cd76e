"""Turn each point of a grid into a config."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from ensemble_lab.config.composing import Composer, Composition, plain_errors, resolvable, resolved
from ensemble_lab.config.configs import CHOICES, GROUPS, OPTIONAL_GROUPS, Component, Config
from ensemble_lab.config.named import with_named_configs
from ensemble_lab.config.nested import ABSENT, interpolates, paths, value_at, with_value
from ensemble_lab.errors import InputError, require_number, suggest

Point = Mapping[str, Any]
_SLOT_ROOTS = (*GROUPS, "metric")
_LARGEST = 2**63 - 1  # What a table's column of whole numbers can hold.


class Resolver:
    """Overrides values as Hydra does, except that a key goes only to the options that have it.

    ``estimator=tree,bagging estimator.n_estimators=10`` sets the key for bagging and leaves the
    tree alone. So does a file that sets the key for a forest, when a tree is chosen instead.

    Parameters
    ----------
    listed
        For each group, the options that the config's own grid lists.
    typed, forced
        The keys from the command line, and the keys that were given with ``+``.
    settings
        Gives a point's ``hydra`` node and the run's other settings, for values that refer to them.

    Attributes
    ----------
    compositions
        Those of the points so far.
    """

    def __init__(
        self,
        composer: Composer,
        listed: Mapping[str, list[str]],
        typed: Collection[str],
        forced: Collection[str],
        settings: Callable[[Point, Composition], dict[str, Any]],
    ) -> None:
        self.compositions: dict[Composition, None] = {}
        self._composer, self._listed, self._settings = composer, listed, settings
        self._typed, self._forced = typed, forced
        self._recipes: dict[tuple, Component | dict[str, Any]] = {}
        self._components: dict[str, Component] = {}
        self._applied: set[str] = set()

    def config(self, point: Point) -> Config:
        """The config at one point of the grid."""
        composition = self._composer.compose(point)
        if composition not in self.compositions:
            _require_slots(composition)
            self.compositions[composition] = None
        components: dict[str, Any] = {}
        for slot, name in composition.names.items():
            values = {key: value for key, value in point.items() if key.startswith(f"{slot}.")}
            recipe = (composition, slot, repr(values))
            if recipe not in self._recipes:
                options = self._options(point, composition, slot)
                named = options if interpolates(options) else self._named(point, slot, options)
                # Options that refer to other values are finished below, for each point.
                fixed = not interpolates(named)
                self._recipes[recipe] = self._component(slot, name, named) if fixed else options
            components[slot] = self._recipes[recipe]
        seed = point.get("seed", composition.tree.get("seed"))
        if isinstance(seed, str) or any(isinstance(part, dict) for part in components.values()):
            seed = self._interpolate(point, composition, components)
        require_number("seed", "null" if seed is ABSENT else seed, 0, _LARGEST, whole=True)
        return Config(components, seed)

    def tree(self, point: Point) -> dict[str, Any]:
        """The whole config at `point` with its settings, before references are followed."""
        composition = self._composer.compose(point)
        tree = composition.tree | self._settings(point, composition)
        for slot in composition.names:
            options = self._options(point, composition, slot)
            tree = with_value(with_value(tree, slot, None), slot, options)
        for key, value in point.items():
            if key.partition(".")[0] not in _SLOT_ROOTS and not self._composer.is_group(key):
                tree = with_value(tree, key, value)
        return tree

    def require_known(self, keys: Iterable[str], point: Point) -> None:
        """Refuse a typed key that no chosen option has. Call it once every point is resolved."""
        for key in keys:
            group, dot, _ = key.partition(".")
            if key in self._applied or not dot or group not in _SLOT_ROOTS:
                continue
            chosen = {
                (slot, name): value_at(composition.tree, slot)
                for composition in self.compositions
                for slot, name in composition.names.items()
                if slot.partition(".")[0] == group
            }
            names = " or ".join(f"{group}={name}" for _, name in chosen)
            others = self._composer.options(group) if group in GROUPS else []
            if owners := [name for name in others if self._has(point, group, name, key)]:
                raise InputError(
                    f"{key} is not an option of {names}; add {group}={' or '.join(owners)}."
                )
            valid = [path for (slot, _), tree in chosen.items() for path in paths(tree, slot)]
            if not valid:
                raise InputError(
                    f"{key} is not known: {names or f'no {group} is chosen, so it'} has no options."
                )
            adding = f" To add an option, write +{key}=VALUE." if group in GROUPS else ""
            valid = [path.removeprefix(f"{group}.") for path in valid]
            nearest = suggest(key.removeprefix(f"{group}."), valid)
            raise InputError(f"{key} is not an option of {names}. {nearest}{adding}")

    def _options(self, point: Point, composition: Composition, slot: str) -> dict[str, Any]:
        """The options of one slot: what the files say, and then the point's values."""
        own = composition.own[slot]
        from_files = {
            key: value
            for key, value in value_at(composition.tree, slot).items()
            if key in own or not self._is_for_others(point, composition, slot, f"{slot}.{key}")
        }
        tree = with_value({}, slot, from_files)
        before = tree
        for key, value in point.items():
            if not key.startswith(f"{slot}."):
                continue
            if key in self._typed:
                if not (key in self._forced or _accepts(before, key)):
                    continue
                self._applied.add(key)
            elif not _accepts(before, key) and self._is_for_others(point, composition, slot, key):
                continue
            tree = with_value(tree, key, value)
        return value_at(tree, slot)

    def _is_for_others(self, point: Point, composition: Composition, slot: str, key: str) -> bool:
        """Whether a file set `key`, which the chosen option lacks, with another option in mind."""
        if slot not in GROUPS:
            return False
        intended: list[Any] = list(self._listed.get(slot, ()))
        choices = self._composer.choices(point)
        choices.pop(slot, None)
        with suppress(InputError), plain_errors():  # The default may not suit the other choices.
            intended.append(self._composer.compose(choices).choices.get(slot))
        if composition.names[slot] in intended:
            if key in self._forced:
                return False
        elif key in point or value_at(composition.experiment, key) is not ABSENT:
            return True
        return any(self._has(point, slot, name, key) for name in intended if name)

    def _has(self, point: Point, group: str, name: str, key: str) -> bool:
        """Whether the option `name` of `group` has `key`."""
        with suppress(InputError), plain_errors():
            return _accepts({group: self._own_config(point, group, name)}, key)
        return False

    def _own_config(self, point: Point, group: str, name: str) -> dict[str, Any]:
        own = self._composer.compose({**point, group: name}).own
        return own[f"metric.{name}" if group == "metric" else group]

    def _named(
        self, point: Point, slot: str, options: dict[str, Any], tree: dict[str, Any] | None = None
    ) -> dict[str, Any]:
        """`options` with the configs that they name. With `tree`, those follow their references."""

        def config(group: str, name: str) -> dict[str, Any]:
            own = self._own_config(point, group, name)
            if tree is not None and interpolates(own):
                own = resolved(resolvable(_reachable(tree | {group: own}, {group})), group)
            return _without_limits(own)

        if CHOICES not in options:
            return options
        return with_named_configs(options, slot, self._composer, config)

    def _component(self, slot: str, name: str, options: dict[str, Any]) -> Component:
        for key, value in options.items():
            if isinstance(value, int) and abs(value) > _LARGEST:
                raise InputError(f"{slot}.{key} is too large; the limit is {_LARGEST:,}.")
        component = Component(slot, name, _without_limits(options))
        return self._components.setdefault(repr(component), component)

    def _interpolate(self, point: Point, composition: Composition, slots: dict[str, Any]) -> Any:
        """Finish the `slots` that still hold references, in place, and give the seed."""
        tree = self.tree(point)
        unfinished = [slot for slot, part in slots.items() if isinstance(part, dict)]
        config = resolvable(_reachable(tree, {"seed", *(s.partition(".")[0] for s in unfinished)}))
        for slot in unfinished:
            options = self._named(point, slot, resolved(config, slot), tree)
            slots[slot] = self._component(slot, composition.names[slot], options)
        return resolved(config, "seed")


def _reachable(tree: dict[str, Any], roots: set[str]) -> dict[str, Any]:
    """These `roots` of `tree`, and those that they may refer to. OmegaConf is slow on the rest."""
    part = {key: value for key, value in tree.items() if key in roots}
    text = repr(part)
    if "oc.env" in text:  # A variable may hold any key's name.
        return tree
    mentioned = {key for key in tree if key not in roots and str(key) in text}
    return _reachable(tree, roots | mentioned) if mentioned else part


def _accepts(tree: dict[str, Any], key: str) -> bool:
    """Whether `key` is in `tree`, or lies within a null that a mapping can replace."""
    parent = key.rpartition(".")[0]
    return value_at(tree, key) is not ABSENT or value_at(tree, parent) is None


def _require_slots(composition: Composition) -> None:
    for group in GROUPS:
        if not isinstance(composition.tree.get(group, {}), dict):
            raise InputError(f"Choose the {group} under defaults, as '- override /{group}: NAME'.")
        if group not in composition.names and group not in OPTIONAL_GROUPS:
            raise InputError(
                f"No {group} is chosen. Give {group}=NAME; a root config of your own needs "
                f"'- {group}: NAME' or '- config' under its defaults."
            )
        if group in composition.names and group not in composition.tree:
            raise InputError(f"{group}={composition.names[group]} sets nothing under '{group}:'.")


def _without_limits(options: dict[Any, Any]) -> dict[str, Any]:
    """One spelling for "no limit", so that it is one cell however it was typed."""
    unlimited = [
        key
        for key in ("max_depth", "max_leaf_nodes")
        if options.get(key) in (math.inf, "inf", "none", "None")
    ]
    return {str(key): value for key, value in options.items()} | dict.fromkeys(unlimited)

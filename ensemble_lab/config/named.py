"""Values that name options of a group, such as the members of a blend.

::

    members: [tree, linear]             members: [tree, linear]
    _choices_: {members: estimator} ->  _choices_:
                                          members:
                                            group: estimator
                                            configs: {tree: {_target_: ...}, linear: {...}}

The named configs travel inside the component, so they are fingerprinted and sent to workers with
it. The value itself keeps the plain names, for tables.
"""

from collections.abc import Callable
from typing import Any

from ensemble_lab.config.composing import Composer
from ensemble_lab.config.configs import CHOICES
from ensemble_lab.config.nested import ABSENT, interpolates, value_at
from ensemble_lab.errors import InputError


def with_named_configs(
    options: dict[str, Any],
    key: str,
    composer: Composer,
    config: Callable[[str, str], dict[str, Any]],
    within: tuple[str, ...] = (),
) -> dict[str, Any]:
    """The `options` found at `key`, with the `config` of each option that they name."""
    declared = options.get(CHOICES)
    if declared is None:
        return options
    if not isinstance(declared, dict) or not all(
        isinstance(group, str) and composer.is_group(group) for group in declared.values()
    ):
        raise InputError(f"{key}.{CHOICES} must map keys to groups, as {{members: estimator}}.")
    named = {}
    for path, group in declared.items():
        value, where = value_at(options, path), f"{key}.{path}"
        configs = {}
        for name in value if isinstance(value, list) else [value]:
            if name is ABSENT or name is None or interpolates(name):
                continue
            if group == "metric" and not composer.offers(group, name):
                continue  # The standard metrics have no files.
            composer.require_option(where, name, group)
            label = f"{group}={name}"
            if label in within:
                raise InputError(f"{label} cannot hold itself; take {name} out of {where}.")
            own = config(group, str(name))
            configs[str(name)] = with_named_configs(own, where, composer, config, (*within, label))
        if configs:
            named[path] = {"group": group, "configs": configs}
    return options | {CHOICES: named}

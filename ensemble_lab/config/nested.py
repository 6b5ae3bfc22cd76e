"""Read, change and merge nested dicts and lists, as OmegaConf does but faster."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from ensemble_lab.errors import InputError

# The value of a key that is not there, or is to be deleted.
ABSENT = object()


def value_at(tree: Any, path: str) -> Any:
    """The value at a dotted `path` through mappings and lists, or `ABSENT`."""
    for part in path.split("."):
        if isinstance(tree, list):
            tree = dict(enumerate(tree))
        if not isinstance(tree, dict) or _key_in(tree, part) not in tree:
            return ABSENT
        tree = tree[_key_in(tree, part)]
    return tree


def merged(base: Any, top: Any) -> Any:
    """`top` laid over `base`: mappings by key, and all else replaced. ``???`` replaces nothing.

    Examples
    --------
    >>> merged({"a": {"b": 1, "c": [2, 3]}, "d": 4}, {"a": {"c": [5]}, "d": "???"})
    {'a': {'b': 1, 'c': [5]}, 'd': 4}
    """
    if not (isinstance(base, dict) and isinstance(top, dict)):
        return top
    given = {key: value for key, value in top.items() if value != "???" or key not in base}
    return base | {key: merged(base.get(key), value) for key, value in given.items()}


def with_value(tree: Any, path: str, value: Any) -> Any:
    """A copy of `tree` with `value` merged in at the dotted `path`. `ABSENT` deletes the key."""

    def changed(node: Any, parts: list[str]) -> Any:
        if not parts:
            return merged(node, value)
        if isinstance(node, list):
            if value_at(node, parts[0]) is ABSENT:
                raise InputError(f"{path} is not valid: that list has {len(node)} items, from 0.")
            return list(changed(dict(enumerate(node)), parts).values())
        copy = dict(node) if isinstance(node, dict) else {}
        key = _key_in(copy, parts[0])
        copy[key] = changed(copy.get(key), parts[1:])
        if copy[key] is ABSENT:
            del copy[key]
        return copy

    return changed(tree, path.split("."))


def with_texts(tree: Any, change: Callable[[str], str]) -> Any:
    """A copy of `tree` with `change` applied to every text among its values."""
    if isinstance(tree, dict):
        return {key: with_texts(item, change) for key, item in tree.items()}
    if isinstance(tree, list):
        return [with_texts(item, change) for item in tree]
    return change(tree) if isinstance(tree, str) else tree


def paths(tree: Any, prefix: str = "") -> Iterator[str]:
    """The dotted name of every key in `tree` that a user might set."""
    for key, value in tree.items() if isinstance(tree, dict) else ():
        if not re.fullmatch("_[a-z]+_", str(key)):
            path = f"{prefix}.{key}" if prefix else str(key)
            yield path
            yield from paths(value, path)


def interpolates(tree: Any) -> bool:
    """Whether any value in `tree` refers to another."""
    return "${" in repr(tree)


def _key_in(mapping: dict[Any, Any], part: str) -> str | int:
    """The key of `mapping` that one part of a dotted path stands for."""
    return int(part) if part.isdecimal() and int(part) in mapping else part

"""Read what was typed, in Hydra's grammar."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os.path import expanduser, lexists
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException

from ensemble_lab.config.configs import GROUPS
from ensemble_lab.config.grid import MAX_CELLS
from ensemble_lab.config.internals import range_size, sweep_values
from ensemble_lab.errors import InputError
from ensemble_lab.quoting import literal

_PATH_KEYS = ("path", ".dir", "store", "folder")
_SYNTAX = re.compile(
    r"""[\[{'"]|(range|choice|glob|interval|sort|shuffle|tag|int|float|str|bool)\("""
)


@dataclass(frozen=True)
class Argument:
    """One override. `sign` is ``+`` to add a key, ``~`` to delete it, or empty."""

    key: str
    sign: str
    override: Override

    @property
    def line(self) -> str:
        """The override as Hydra can read it."""
        return str(self.override.input_line)

    def values(self, options: Callable[[str], Iterable[str]]) -> list[Any]:
        """Its value, or each value of its sweep. `options` lists a group's, for ``glob()``."""
        override, line = self.override, self.line
        if not override.is_sweep_override():
            return [override.value()]
        size = range_size(override)
        if override.is_interval_sweep() or not math.isfinite(size):
            raise InputError(f"{line} has no end of values; list them, or use range() with a step.")
        if size > MAX_CELLS:
            raise InputError(f"{line} alone passes the limit of {MAX_CELLS:,} cells.")
        if not (values := list(sweep_values(override, options))):
            raise InputError(f"{line} gives no values.")
        return values


def parse(line: str) -> Argument:
    """Read one override. Paths and names that Hydra's grammar would refuse are taken as text."""
    key, equals, value = line.partition("=")
    is_path = key.endswith(_PATH_KEYS)
    if key.lstrip("+").startswith("report.") or key.lstrip("+") == "metric":
        # These are never swept, so commas make a list.
        listed = _parse(line) or _parse(f"{key}={_quoted(value)}")
        if listed and listed.override.is_sweep_override():
            value = f"[{_quoted(value)}]" if not _parse(line) else f"[{value}]"
            line = f"{key}={value}"
    if key.lstrip("+") == "question" and not _is_one_text(line):
        line = f"{key}={literal(value, interpolate=True)}"
    if key.lstrip("+") == "hydra.searchpath":  # Hydra reads it too late after a plus.
        line = line.lstrip("+")
    if is_path and value and lexists(expanduser(value)):  # noqa: PTH111
        line = f"{key}={literal(value)}"
    argument = _parse(line)
    if argument is None and equals and (is_path or not _SYNTAX.match(value)):
        argument = _parse(f"{key}={_quoted(value)}")
    if argument is None:
        raise InputError(
            f"Cannot read {line}. Write KEY=VALUE, and put odd text in inner quotes: "
            f"\"{key}='a (b)'\", or \"{key}=['é','b c']\" for a list."
        )
    return argument


def spread(argument: Argument) -> list[Argument]:
    """``estimator={max_depth:3}`` as ``estimator.max_depth=3``; any other override as it is."""
    if argument.key in GROUPS and not argument.override.is_sweep_override():
        values = argument.override.value()
        if isinstance(values, dict):
            start = f"{argument.sign}{argument.key}"
            texts = {key: literal(value, interpolate=True) for key, value in values.items()}
            return [parse(f"{start}.{key}={text}") for key, text in texts.items()]
    return [argument]


def overrides_among(words: Iterable[str]) -> list[str]:
    """The words of a command that are overrides. A folder's name may hold "=" too."""
    return [word for word in words if "=" in word and not Path(word).is_dir()]


def _is_one_text(line: str) -> bool:
    argument = _parse(line)
    if argument is None or argument.override.is_sweep_override():
        return False
    return isinstance(argument.override.value(), str | None)


def _parse(line: str) -> Argument | None:
    try:
        (override,) = OverridesParser.create().parse_overrides([line])
    except HydraException:
        return None
    sign = "~" if override.is_delete() else "+" if line.startswith("+") else ""
    return Argument(override.get_key_element().lstrip("+~"), sign, override)


def _quoted(value: str) -> str:
    return ",".join(literal(part, interpolate=True) for part in value.split(","))

"""A space of settings: for each option, a list of values or a range."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from ensemble_lab.errors import InputError, require_choice, require_number

MAX_CANDIDATES = 10_000
_STEPS = 8


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`, whole ones if both are. `log` spaces them by ratio.

    Examples
    --------
    >>> Range(1, 128, log=True).steps()
    [1, 2, 4, 8, 16, 32, 64, 128]
    """

    low: float
    high: float
    log: bool = False

    @property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers only."""
        return isinstance(self.low, int) and isinstance(self.high, int)

    def at(self, share: float) -> float:
        """The value this `share` of the way from `low` to `high`."""
        ratio, distance = self.high / (self.low or 1), self.high - self.low
        value = self.low * ratio**share if self.log else self.low + share * distance
        return round(value) if self.is_whole else min(float(f"{value:.4g}"), float(self.high))

    def steps(self) -> list[float]:
        """Evenly spaced values, the ends among them."""
        return list(dict.fromkeys(self.at(float(share)) for share in np.linspace(0, 1, _STEPS)))


Space = dict[str, list[Any] | Range]


def read_space(given: Any) -> Space:
    """A space from `tune.space`, in which ``{low: 1, high: 9, log: true}`` is a range."""
    if not isinstance(given, Mapping) or not given:
        raise InputError(
            f"tune.space={given} is not valid; give each option's values, as in "
            "{max_depth:[3,5,8]}, or null for the estimator's own."
        )
    return {
        str(key).removeprefix("estimator."): _values(f"tune.space.{key}", values)
        for key, values in given.items()
    }


def _values(key: str, values: Any) -> list[Any] | Range:
    if isinstance(values, Range):
        return values
    if isinstance(values, Mapping):
        for name in values:
            require_choice(f"{key}: a range's key", name, ["low", "high", "log"])
        low, high, log = values.get("low"), values.get("high"), values.get("log", False)
        require_number(f"{key}.low", low, 1e-300 if log else -math.inf)
        require_number(f"{key}.high", high, low)  # type: ignore[arg-type]
        require_choice(f"{key}.log", log, [True, False])
        return Range(low, high, log)  # type: ignore[arg-type]
    if isinstance(values, np.ndarray):
        values = values.tolist()
    listed = list(values) if isinstance(values, list | tuple | range) else [values]
    if not listed:
        raise InputError(f"{key} has no value; give at least one.")
    # By their text, since max_features=1 and 1.0 differ.
    return list({repr(value): value for value in listed}.values())


def values_of(entry: list[Any] | Range) -> list[Any]:
    """A list as it is, or a range's steps."""
    return entry.steps() if isinstance(entry, Range) else entry


def count_settings(space: Space) -> int:
    """How many settings `crossed` gives."""
    return math.prod(len(values_of(entry)) for entry in space.values())


def crossed(space: Space) -> Iterator[dict[str, Any]]:
    """Every combination of the values."""
    if (count := count_settings(space)) > MAX_CANDIDATES:
        raise InputError(
            f"tune.space has {count:,} candidates, and the limit is {MAX_CANDIDATES:,}; "
            "give fewer values, or use tune=random."
        )
    for values in product(*map(values_of, space.values())):
        yield dict(zip(space, values, strict=True))


def one_at_a_time(space: Space) -> Iterator[dict[str, Any]]:
    """Settings in which every value appears: the first values, with one changed at a time."""
    first = {key: values_of(entry)[0] for key, entry in space.items()}
    yield first
    for key, entry in space.items():
        yield from (first | {key: value} for value in values_of(entry)[1:])

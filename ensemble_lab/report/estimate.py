"""A row of the table of estimates, with the metric's record at hand."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ensemble_lab.report import words
from ensemble_lab.report.measures import Measure
from ensemble_lab.report.words import Setting

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Estimate:
    """One setting's row for one measure. The columns of `inference.table` are its attributes.

    `problem` is the part of the setting within which candidates compete.
    """

    measure: Measure
    setting: Setting
    problem: tuple[tuple[str, Any], ...]
    row: Mapping[str, Any]

    def __post_init__(self) -> None:
        vars(self).update({**self.row, **vars(self)})

    def __getattr__(self, column: str) -> Any:
        raise AttributeError(f"The table of estimates has no column {column!r}.")

    @property
    def contest(self) -> Hashable:
        """What it has in common with its rivals, and with no other estimate."""
        return self.measure, self.row["problem"]

    @property
    def candidate(self) -> Setting:
        """The setting without the problem."""
        return {key: value for key, value in self.setting.items() if key not in dict(self.problem)}

    @property
    def reach(self) -> float:
        """The longer side of the interval."""
        return max(self.high - self.value, self.value - self.low)

    @property
    def is_compared(self) -> bool:
        """Whether it has a difference from a baseline other than itself."""
        return not math.isnan(self.difference) and not self.is_baseline

    @property
    def is_tied(self) -> bool:
        """Whether its gap to the best has an interval, and that includes 0."""
        return self.tied and not math.isnan(self.gap_low)

    @property
    def is_level(self) -> bool:
        """Whether it is the best, or its gap to the best may be 0 or is too small to matter."""
        return self.best or self.is_tied or self.gap_verdict == "equivalent"

    def words(self, keys: Iterable[str]) -> str:
        """Its values of `keys` as a phrase."""
        return words.setting_words({key: self.setting[key] for key in keys})

    def name(self, keys: Iterable[str]) -> str:
        """The same as the subject of a sentence: the first value, and the others in brackets."""
        first, *rest = [text for key in keys if (text := self.words([key]))] or [""]
        return f"{first} ({', '.join(rest)})" if rest else first

    def at(self, keys: Iterable[str]) -> tuple[Any, ...]:
        """The values of `keys`, among which ``metric`` gives the measure."""
        return tuple(self.setting.get(key, self.measure) for key in keys)


def grouped(items: Iterable[Item], by: Callable[[Item], Hashable]) -> dict[Any, list[Item]]:
    """`items` by their value of `by`, in first-seen order."""
    groups = defaultdict(list)
    for item in items:
        groups[by(item)].append(item)
    return dict(groups)

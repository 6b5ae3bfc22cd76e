"""A row of the table of estimates, with the metric's record at hand."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ensemble_lab.evaluation.metrics import Metric
from ensemble_lab.report import digits, words
from ensemble_lab.report.words import Setting

Item = TypeVar("Item")

# Two metrics can have one of these units and still measure different things.
_GENERAL_UNITS = ("", "score", "target", "count", "share", "return")


@dataclass(frozen=True)
class Measure:
    """A metric in a partition, which is None where it would say nothing.

    `principal` is the metric itself, or the one for which this is the benchmark's figure.
    `competes` is false for the training rows of a metric that also has held-out ones.
    """

    name: str
    partition: str | None
    metric: Metric = field(compare=False)
    principal: Metric = field(compare=False)
    competes: bool = field(default=True, compare=False)

    def __str__(self) -> str:
        return f"{self.partition}.{self.name}" if self.partition else self.name

    @property
    def label(self) -> str:
        """Its name in words, with its partition if that matters."""
        name = words.metric_words(self.metric)
        if self.partition is None or not self.metric.names_partition:
            return name
        return f"{words.PARTITION_WORDS.get(self.partition, self.partition)} {name}"

    @property
    def direction(self) -> int:
        """-1 if low values are best, and otherwise 1."""
        return -1 if self.metric.higher_is_better is False else 1

    @property
    def is_percent(self) -> bool:
        """Whether readers see it in percent."""
        return self.metric.unit in ("return", "share")

    def text(self, value: float, decimals: int, *, signed: bool = False) -> str:
        """One of its values. `decimals` counts the places of the value itself, not the percent."""
        if self.is_percent and math.isfinite(value):
            return digits.number(100 * value, max(decimals - 2, 0), signed=signed) + "%"
        return digits.number(value, decimals, signed=signed)

    def rounded(self, value: float) -> str:
        """One of its values to two digits."""
        scaled = float(f"{100 * value if self.is_percent else value:.2g}")
        return f"{scaled:,g}{'%' if self.is_percent else ''}"

    @property
    def quantity(self) -> str:
        """What it measures, in words. Measures of one quantity share an axis."""
        unit = self.principal.unit
        return words.metric_words(self.principal) if unit in _GENERAL_UNITS else unit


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

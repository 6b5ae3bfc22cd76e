"""What a study's results can show: each metric in each partition, found by its name."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.evaluation.metrics import Metric
from ensemble_lab.inference.scores import computable
from ensemble_lab.report import digits, words
from ensemble_lab.report.options import PARTITIONS
from ensemble_lab.runs import Run

SECONDS = "seconds"  # A column of the cells, which can be asked for like a metric.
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


class Measures:
    """The measures of one study's `run`."""

    def __init__(self, run: Run, declaration: Declaration) -> None:
        self._run, self._declaration = run, declaration

    @cached_property
    def available(self) -> list[Measure]:
        """The measures that the study computed."""
        pairs = self._run.results[["metric", "partition"]].drop_duplicates()
        pairs = pairs[~pairs["metric"].isin(self._declaration.errors)]
        # "Test" says something of a forecast's score, or of a metric that has other partitions too.
        split = set(pairs["metric"][pairs["partition"] != "test"])
        split |= {name for name in pairs["metric"] if self._declaration.metric(name).of_forecasts}
        held_out = set(pairs["metric"][pairs["partition"] != "train"])
        return [
            self._measure(
                name,
                partition if name in split else None,
                competes=partition != "train" or name not in held_out,
            )
            for name, partition in pairs.itertuples(index=False)
        ]

    @cached_property
    def offered(self) -> list[Measure]:
        """The measures that can be asked for, with those that stored predictions can give."""
        later = [self._measure(name, "test") for name in computable(self._run)]
        return list(dict.fromkeys([*self.available, *later, self._measure(SECONDS, None)]))

    def find(self, names: Iterable[str]) -> list[Measure]:
        """The measures called `names`, as far as the study has them.

        A name without a partition stands for the first of test, oob and train that has it.
        """
        found = []
        for name in names:
            partition, _, metric = name.partition(".")
            if partition in PARTITIONS and metric:
                own = [each for each in self.offered if each.name == metric]
                found += [each for each in own if (each.partition or "test") == partition]
            elif own := [each for each in self.offered if each.name == name]:
                found.append(min(own, key=lambda m: (m.partition != "test", m.partition != "oob")))
        return list(dict.fromkeys(found))

    def yearly(self, measures: Iterable[Measure]) -> list[Measure]:
        """The measures, each replaced by its yearly figure if every cell has one."""
        chosen = []
        for measure in measures:
            yearly = measure.metric.yearly
            has_all = yearly and self._count(yearly) >= max(self._count(measure.name), 1)
            chosen += self.find([yearly]) if yearly and has_all else [measure]
        return list(dict.fromkeys(chosen))

    def _count(self, metric: str) -> int:
        results = self._run.results
        return results["value"][results["metric"] == metric].count()

    def _measure(self, name: str, partition: str | None, competes: bool = True) -> Measure:
        metric = self._declaration.metric(name)
        principal = next((m for m in self._declaration.metrics if m.benchmark == name), metric)
        return Measure(name, partition, metric, principal, competes)

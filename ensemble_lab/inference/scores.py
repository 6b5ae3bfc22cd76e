"""Read one metric's values from a run folder, and give any mean of them its sampling error."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab.evaluation import influence
from ensemble_lab.evaluation.blocks import FEWEST_BLOCKS, JACKKNIFE_GROUPS, Blocks, effective_count
from ensemble_lab.evaluation.metrics import Metric
from ensemble_lab.inference.means import Mean
from ensemble_lab.inference.periods import PeriodTables
from ensemble_lab.runs import Run

Folds = Mapping[str, Sequence[int]]
"""The folds to count, by cell."""

_COLUMNS = 1024  # Blocks kept for each mean. Any more share columns, and stay independent.


class _Sample(NamedTuple):
    """One cell's observations, over all its folds.

    Attributes
    ----------
    basis, position
        What is independent ("rows", "groups" or "dates"), and each observation's one of those.
    span
        With dates, the number of them that each label covers.
    trials
        The number of observations that one fold's score rests on.
    """

    data: str
    influence: np.ndarray
    basis: str
    position: np.ndarray
    span: np.ndarray | int
    trials: int


class Scores:
    """One metric's `values` by cell and fold."""

    def __init__(self, run: Run, metric: Metric, partition: str) -> None:
        self.run, self.metric, self.partition = run, metric, partition
        self.values = self._by_cell(metric.name)
        self.tables = PeriodTables(run)
        self._errors = self._by_cell(metric.error)
        self._shared_errors = self._by_cell(metric.shared_error)
        seeds = run.cells["seed"].factorize()[0].tolist()
        self._seeds = dict(zip(run.cells["cell"].tolist(), seeds, strict=True))
        # The blocks of each problem's datasets, with the column at which each one's begin.
        self._layouts: dict[int, dict[str, tuple[Blocks, int]]] = defaultdict(dict)

    def counted(self, cell: str) -> list[int]:
        """The folds of `cell` in which the metric is defined."""
        return [fold for fold, value in self.values.get(cell, {}).items() if not math.isnan(value)]

    def mean(self, folds: Folds, problem: int) -> Mean:
        """The mean over `folds`. Means for one `problem` share blocks, and so can be paired."""
        by_seed: dict[Any, list[float]] = defaultdict(list)
        for cell, chosen in folds.items():
            by_seed[self._seeds[cell]] += [self.values[cell][fold] for fold in chosen]
        values = [value for part in by_seed.values() for value in part]
        mean = Mean(
            sum(values) / len(values) if values else math.nan,
            own_variance=math.nan,
            by_seed={seed: sum(part) / len(part) for seed, part in by_seed.items()},
        )
        if not math.isfinite(mean.value):
            return mean
        if all(cell in self._errors for cell in folds):
            variance = self._simulation_variance(folds) / len(values) ** 2
            return replace(mean, own_variance=variance, basis="simulation")
        if self.partition != "test":
            return mean
        return self._with_blocks(mean, folds, problem, len(values))

    def _by_cell(self, name: str | None) -> dict[str, dict[int, float]]:
        if name is None:
            return {}
        if name == "seconds":
            done = self.run.cells[self.run.cells["status"] == "done"]
            rows = done.assign(fold=0, value=done["seconds"])
        else:
            rows = self.run.results[["cell", "fold", "partition", "metric", "value"]]
            rows = rows[(rows["metric"] == name) & (rows["partition"] == self.partition)]
        values: dict[str, dict[int, float]] = {}
        for cell, fold, value in rows[["cell", "fold", "value"]].to_numpy():
            values.setdefault(cell, {})[fold] = value
        return values

    def _simulation_variance(self, folds: Folds) -> float:
        """Of the sum. Errors under one seed may all move together, and shared ones under all."""
        errors: dict[Any, float] = defaultdict(float)
        shared: dict[Any, float] = defaultdict(float)
        for cell, chosen in folds.items():
            seed = self._seeds[cell]
            errors[seed] += sum(self._errors[cell].get(f, math.nan) for f in chosen)
            shared[seed] += sum(self._shared_errors.get(cell, {}).get(f, 0) for f in chosen)
        own = sum(errors[seed] ** 2 - shared[seed] ** 2 for seed in errors)
        return own + sum(shared.values()) ** 2

    def _with_blocks(self, mean: Mean, folds: Folds, problem: int, count: int) -> Mean:
        """Sum influences by block over all seeds and folds, so that a repeated row counts once."""
        sums = np.zeros(_COLUMNS)
        freedom: dict[str, float] = defaultdict(float)
        trials = 1.0
        rarest: dict[str, int] = defaultdict(int)
        for cell, chosen in folds.items():
            sample = self._sample(cell, chosen)
            if sample is None:
                return mean
            blocks, start = self._layout(sample, problem)
            block = blocks.locate(sample.position)
            effective = effective_count(block)
            if effective < FEWEST_BLOCKS:
                return replace(mean, basis="too few")
            freedom[sample.data] = max(freedom[sample.data], effective - 1)
            rarest[sample.data] = max(rarest[sample.data], sample.trials * len(chosen))
            scale = math.sqrt(effective / (effective - 1)) / count
            sums += scale * np.bincount((start + block) % _COLUMNS, sample.influence, _COLUMNS)
            independent = math.inf if sample.basis == "rows" else effective
            trials, basis = max(trials, min(sample.trials, independent)), sample.basis
        total = min(sum(freedom.values()), _COLUMNS - 1)
        # A handful of positives may all rank alike by chance. One more could move an AUC this far.
        least = (0.5 / sum(rarest.values())) ** 2 if self.metric.rests_on_rarest_class else 0.0
        own = max(0.0, least - np.square(sums).sum())
        return replace(
            mean, blocks=sums, own_variance=own, freedom=total, trials=trials, basis=basis
        )

    def _layout(self, sample: _Sample, problem: int) -> tuple[Blocks, int]:
        """The blocks of the sample's dataset, cut when it is first seen, and their first column."""
        layouts = self._layouts[problem]
        if sample.data not in layouts:
            if sample.basis == "dates":
                blocks = Blocks.of_dates(sample.position, sample.span)
            else:
                blocks = Blocks(_COLUMNS if self.metric.exact_influence else JACKKNIFE_GROUPS)
            last, start = next(reversed(layouts.values()), (Blocks(0), 0))
            layouts[sample.data] = blocks, start + last.count
        return layouts[sample.data]

    def _sample(self, cell: str, chosen: Sequence[int]) -> _Sample | None:
        """The observations behind the chosen folds; None if their influence cannot be had."""
        metric, values = self.metric, self.values[cell]
        if metric.periods and self.tables.has(cell, metric.periods):
            series = self.tables.series(cell, metric.periods)
            statistic, date = metric.periods.statistic, series.index.to_numpy()
            own = influence.of_periods(statistic, series.to_numpy(), values[chosen[0]])
            return _Sample(metric.periods.table, own, "dates", date, 1, len(date))
        if not metric.of_forecasts:
            return None
        parts = [part for part in self.run.fold_predictions(cell) if part.fold in chosen]
        if len(parts) != len(chosen):
            return None

        centre = sum(values[fold] for fold in chosen) / len(chosen)
        influences = []
        for part in parts:
            if metric.name in part.influence:
                own = part.influence[metric.name]
            elif metric.exact_influence:
                own = metric.exact_influence(part.y, part.forecast, part.weight)
            else:
                return None
            # Centred within their folds, the rows would hide how much the folds differ.
            share = 1 / len(own) if part.weight is None else part.weight / part.weight.sum()
            influences.append(own + share * (values[part.fold] - centre))

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(part, name) for part in parts])

        first = parts[0]
        if first.date is not None:
            basis, position, span = "dates", joined("date"), joined("date_end") - joined("date")
        elif first.group is not None:
            basis, position, span = "groups", joined("group"), 1
        else:
            basis, position, span = "rows", joined("row"), 1
        counts = np.bincount(first.y) if metric.rests_on_rarest_class else np.array([len(first.y)])
        trials = int(counts[counts > 0].min())
        return _Sample(first.data, np.concatenate(influences), basis, position, span, trials)

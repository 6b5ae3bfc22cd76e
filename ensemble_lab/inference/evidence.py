"""Read what a run folder knows of one metric's values and of their sampling errors."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab.evaluation import metrics
from ensemble_lab.evaluation.blocks import FEWEST_BLOCKS, JACKKNIFE_GROUPS, Blocks, effective_count
from ensemble_lab.inference import influence
from ensemble_lab.inference.backtests import STATISTICS, Backtests
from ensemble_lab.inference.intervals import Evidence
from ensemble_lab.runs import Run

Folds = Mapping[str, Sequence[int]]
"""The folds to count, by cell."""

_COLUMNS = 1024  # Blocks kept for each mean. Any more share columns, and stay independent.
_STANDARD = {*metrics.CLASSIFICATION, *metrics.REGRESSION}


class _Sample(NamedTuple):
    """One cell's observations, over all its folds.

    Attributes
    ----------
    position, span
        Dates and the number of them that each label covers; or, without time, rows and None.
    trials
        The number of observations that one fold's score rests on.
    """

    data: str
    influence: np.ndarray
    position: np.ndarray
    span: np.ndarray | int | None
    trials: int


class Scores:
    """One metric's values by cell and fold, and the evidence on any mean of them.

    Attributes
    ----------
    sources
        Where the errors have come from: "rows", "dates" or "simulation"; and "too few" if some
        test set was too short for an interval.
    """

    def __init__(self, run: Run, metric: str, partition: str) -> None:
        self.run, self.metric, self.partition = run, metric, partition
        self.values = self._by_cell(metric)
        self.backtests = Backtests(run)
        self.sources: set[str] = set()
        self._errors = self._by_cell(f"{metric}_se")
        self._shared_errors = self._by_cell(f"{metric}_shared_se") if self._errors else {}
        seeds = run.cells["seed"].factorize()[0].tolist()
        self._seeds = dict(zip(run.cells["cell"].tolist(), seeds, strict=True))
        # The blocks of each problem's datasets, with the column at which each one's begin.
        self._layouts: dict[int, dict[str, tuple[Blocks, int]]] = defaultdict(dict)

    def counted(self, cell: str) -> list[int]:
        """The folds of `cell` in which the metric is defined."""
        return [fold for fold, value in self.values.get(cell, {}).items() if not math.isnan(value)]

    def evidence(self, folds: Folds, problem: int) -> Evidence:
        """The mean over `folds`. Means for one `problem` share blocks, and so can be paired."""
        by_seed: dict[Any, list[float]] = defaultdict(list)
        for cell, chosen in folds.items():
            by_seed[self._seeds[cell]] += [self.values[cell][fold] for fold in chosen]
        values = [value for part in by_seed.values() for value in part]
        mean = Evidence(
            sum(values) / len(values) if values else math.nan,
            private=math.nan,
            by_seed={seed: sum(part) / len(part) for seed, part in by_seed.items()},
        )
        if not math.isfinite(mean.value):
            return mean
        if all(cell in self._errors for cell in folds):
            return replace(mean, private=self._simulation_variance(folds) / len(values) ** 2)
        if self.partition != "test":
            return mean
        return self._with_blocks(mean, folds, problem, len(values))

    def _by_cell(self, metric: str) -> dict[str, dict[int, float]]:
        if metric == "seconds":
            done = self.run.cells.dropna(subset="seconds")
            rows = done.assign(fold=0, value=done["seconds"])
        else:
            rows = self.run.results[["cell", "fold", "partition", "metric", "value"]]
            rows = rows[(rows["metric"] == metric) & (rows["partition"] == self.partition)]
        values: dict[str, dict[int, float]] = {}
        for cell, fold, value in rows[["cell", "fold", "value"]].to_numpy():
            values.setdefault(cell, {})[fold] = value
        return values

    def _simulation_variance(self, folds: Folds) -> float:
        """Of the sum. Errors under one seed may all move together, and shared ones under all."""
        self.sources.add("simulation")
        errors: dict[Any, float] = defaultdict(float)
        shared: dict[Any, float] = defaultdict(float)
        for cell, chosen in folds.items():
            seed = self._seeds[cell]
            errors[seed] += sum(self._errors[cell].get(f, math.nan) for f in chosen)
            shared[seed] += sum(self._shared_errors.get(cell, {}).get(f, 0) for f in chosen)
        own = sum(errors[seed] ** 2 - shared[seed] ** 2 for seed in errors)
        return own + sum(shared.values()) ** 2

    def _with_blocks(self, mean: Evidence, folds: Folds, problem: int, count: int) -> Evidence:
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
                self.sources.add("too few")
                return mean
            freedom[sample.data] = max(freedom[sample.data], effective - 1)
            rarest[sample.data] = max(rarest[sample.data], sample.trials * len(chosen))
            scale = math.sqrt(effective / (effective - 1)) / count
            sums += scale * np.bincount((start + block) % _COLUMNS, sample.influence, _COLUMNS)
            trials = max(trials, min(sample.trials, effective if blocks.dates else math.inf))
        total = min(sum(freedom.values()), _COLUMNS - 1)
        # A handful of positives may all rank alike by chance. One more could move an AUC this far.
        least = (0.5 / sum(rarest.values())) ** 2 if self.metric == "auc" else 0.0
        private = max(0.0, least - np.square(sums).sum())
        return replace(mean, blocks=sums, private=private, freedom=total, trials=trials)

    def _layout(self, sample: _Sample, problem: int) -> tuple[Blocks, int]:
        """The blocks of the sample's dataset, cut when it is first seen, and their first column."""
        layouts = self._layouts[problem]
        if sample.data not in layouts:
            if sample.span is None:
                blocks = Blocks(_COLUMNS if self.metric in _STANDARD else JACKKNIFE_GROUPS)
            else:
                blocks = Blocks.of_dates(sample.position, sample.span)
            self.sources.add("rows" if sample.span is None else "dates")
            last, start = next(reversed(layouts.values()), (Blocks(0), 0))
            layouts[sample.data] = blocks, start + last.count
        return layouts[sample.data]

    def _sample(self, cell: str, chosen: Sequence[int]) -> _Sample | None:
        """The observations behind the chosen folds; None if their influence cannot be had."""
        values = self.values[cell]
        if self.metric in STATISTICS and cell in self.backtests:
            date, own = self.backtests.influence(cell, self.metric, values[chosen[0]])
            return _Sample("returns", own, date, 1, len(date))
        if self.metric not in _STANDARD and self.metric not in self.run.manifest["metrics"]:
            return None
        parts = [part for part in self.run.fold_predictions(cell) if part.fold in chosen]
        if len(parts) != len(chosen):
            return None

        centre = sum(values[fold] for fold in chosen) / len(chosen)
        influences = []
        for part in parts:
            if self.metric in part.influence:
                own = part.influence[self.metric]
            elif self.metric in _STANDARD:
                own = influence.of_rows(self.metric, part.y, part.forecast, part.weight)
            else:
                return None
            # Centred within their folds, the rows would hide how much the folds differ.
            share = 1 / len(own) if part.weight is None else part.weight / part.weight.sum()
            influences.append(own + share * (values[part.fold] - centre))

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(part, name) for part in parts])

        first = parts[0]
        position = joined("row" if first.date is None else "date")
        span = None if first.date is None else joined("date_end") - position
        # An AUC rests on its rarest class.
        counts = np.bincount(first.y) if self.metric == "auc" else np.array([len(first.y)])
        trials = int(counts[counts > 0].min())
        return _Sample(first.data, np.concatenate(influences), position, span, trials)

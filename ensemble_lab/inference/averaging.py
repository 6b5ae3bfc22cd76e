"""Average scores over folds and seeds, so that an observation which is tested again counts once."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ensemble_lab.evaluation.blocks import FEWEST_BLOCKS, JACKKNIFE_GROUPS, Blocks, effective_count
from ensemble_lab.inference.means import FitName, Mean
from ensemble_lab.inference.samples import Sample
from ensemble_lab.inference.scores import Scores

Folds = Mapping[str, Sequence[int]]
"""The folds to count, by cell."""

_COLUMNS = 1024  # Blocks kept for each mean. Any more share columns, and stay independent.


@dataclass
class _Tested:
    """How much of one dataset the cells of a mean have tested and trained on."""

    times: np.ndarray = field(default_factory=lambda: np.zeros(0))
    blocks: float = 0.0
    trained: float = 0.0
    rarest: float = 0.0

    def add(self, sample: Sample, blocks: float) -> None:
        times = np.bincount(sample.row, minlength=len(self.times)).astype(np.float64)
        times[: len(self.times)] += self.times
        self.times, self.blocks = times, max(self.blocks, blocks)
        self.trained = max(self.trained, sample.trained)
        self.rarest = max(self.rarest, sample.rarest)

    @property
    def distinct(self) -> float:
        """The number of observations, each tested once, that would be as informative."""
        return float(self.times.sum() ** 2 / np.square(self.times).sum())


class Averager:
    """Makes means of `scores`. Means for one problem share their blocks, and so can be paired."""

    def __init__(self, scores: Scores) -> None:
        self.scores, cells = scores, scores.run.cells
        seeds = cells["seed"].factorize()[0].tolist()
        self._seeds = dict(zip(cells["cell"].tolist(), seeds, strict=True))
        # The blocks of each problem's datasets, with the column at which each one's begin.
        self._layouts: dict[int, dict[str, tuple[Blocks, int]]] = defaultdict(dict)

    def mean(self, folds: Folds, problem: int) -> Mean:
        """The mean over `folds`, with its error if that can be known."""
        values = [
            ((self._seeds[cell], fold), self.scores.of(cell).values[fold])
            for cell, chosen in folds.items()
            for fold in chosen
        ]
        value = sum(value for _, value in values) / len(values) if values else math.nan
        if not math.isfinite(value):
            return Mean(value, own_variance=math.nan)
        if all(cell in self.scores.errors for cell in folds):
            variance = self._simulation_variance(folds) / len(values) ** 2
            return Mean(value, own_variance=variance, basis="simulation", by_fit=_averaged(values))
        mean = self._with_blocks(value, folds, problem)
        return self._with_jackknife(mean, folds) if math.isfinite(mean.error) else mean

    def _simulation_variance(self, folds: Folds) -> float:
        """Of the sum. Errors under one seed may all move together, and shared ones under all."""
        errors: dict[int, float] = defaultdict(float)
        shared: dict[int, float] = defaultdict(float)
        for cell, chosen in folds.items():
            seed, of_cell = self._seeds[cell], self.scores.shared_errors.get(cell, {})
            errors[seed] += sum(self.scores.errors[cell].get(fold, math.nan) for fold in chosen)
            shared[seed] += sum(of_cell.get(fold, 0) for fold in chosen)
        own = sum(errors[seed] ** 2 - shared[seed] ** 2 for seed in errors)
        return own + sum(shared.values()) ** 2

    def _with_blocks(self, value: float, folds: Folds, problem: int) -> Mean:
        """Add up the influences by block, over all seeds and folds, before any is squared."""
        sums, count = np.zeros(_COLUMNS), sum(map(len, folds.values()))
        tested: dict[str, _Tested] = defaultdict(_Tested)
        by_fit = []
        for cell, chosen in folds.items():
            sample = self.scores.sample(cell, chosen)
            if sample is None or not len(sample.row):
                return Mean(value, own_variance=math.nan)
            blocks, start = self._layout(sample, problem)
            block = blocks.locate(sample.position)
            effective = effective_count(block)
            if effective < FEWEST_BLOCKS:
                return Mean(value, own_variance=math.nan, basis="too few")
            scale = math.sqrt(effective / (effective - 1)) / count
            sums += scale * np.bincount((start + block) % _COLUMNS, sample.influence, _COLUMNS)
            tested[sample.data].add(sample, effective)
            by_fit += self._by_fit(cell, chosen, sample)
            basis = sample.basis
        distinct, blocks_count, trained, rarest, forecasts = np.sum(
            [(t.distinct, t.blocks, t.trained, t.rarest, t.times.sum()) for t in tested.values()],
            axis=0,
        )
        return Mean(
            value,
            sums,
            freedom=min(blocks_count - len(tested), _COLUMNS - 1),
            trials=distinct if basis == "rows" else blocks_count,
            rarest=rarest,
            basis=basis,
            tested_per_trained=distinct / trained,
            distinct_share=distinct / forecasts,
            by_fit=_averaged(by_fit),
        )

    def _by_fit(
        self, cell: str, chosen: Sequence[int], sample: Sample
    ) -> list[tuple[FitName, float]]:
        """Each fit's score. Under pooling, this is its part in the pooled score, to first order."""
        values = self.scores.of(cell).values
        centre = sum(values[fold] for fold in chosen) / len(chosen)
        sizes = np.bincount(sample.fit)
        fits = np.flatnonzero(sizes)
        shift = np.bincount(sample.fit, sample.influence)[fits] * len(fits) / len(chosen)
        names = [(self._seeds[cell], fit) for fit in fits.tolist()]
        return list(zip(names, (centre + shift).tolist(), strict=True))

    def _with_jackknife(self, mean: Mean, folds: Folds) -> Mean:
        jackknife: dict[FitName, np.ndarray] = {}
        for cell, chosen in folds.items():
            by_fold = self.scores.jackknife(cell, chosen)
            if by_fold is None:
                return replace(mean, unmeasured=True)
            jackknife |= {(self._seeds[cell], fold): scores for fold, scores in by_fold.items()}
        return replace(mean, jackknife=jackknife)

    def _layout(self, sample: Sample, problem: int) -> tuple[Blocks, int]:
        """The blocks of the sample's dataset, cut when it is first seen, and their first column."""
        layouts = self._layouts[problem]
        if sample.data not in layouts:
            if sample.basis == "dates":
                blocks = Blocks.of_dates(sample.position, sample.span)
            else:
                exact = self.scores.metric.exact_influence is not None
                blocks = Blocks(_COLUMNS if exact else JACKKNIFE_GROUPS)
            last, start = next(reversed(layouts.values()), (Blocks(0), 0))
            layouts[sample.data] = blocks, start + last.count
        return layouts[sample.data]


def _averaged(pairs: Sequence[tuple[FitName, float]]) -> dict[FitName, float]:
    by_name = defaultdict(list)
    for name, value in pairs:
        by_name[name].append(value)
    return {name: sum(values) / len(values) for name, values in by_name.items()}

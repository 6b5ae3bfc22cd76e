"""Refit on many training sets while the test rows stay fixed: the basis of the variance studies."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import require_number
from ensemble_lab.evaluation.metrics import Metric
from ensemble_lab.evaluation.splits import Fold, spans_of
from ensemble_lab.models.model import Fit, Model, fit_together
from ensemble_lab.models.samplers import Groups, Rows, blocks, bootstrap
from ensemble_lab.runs import Result, Score
from ensemble_lab.seeds import stream
from ensemble_lab.studies.base import Cell, Part, StudyInParts
from ensemble_lab.studies.scoring import folds_of, split_notes

# A metric's value and its standard error; then any part of that error which all seeds share.
Measurements = dict[str, tuple[float, ...]]


@dataclass(frozen=True)
class Replicates:
    """The training sets that stand in for one fold's, and at most `test_rows` of its test rows."""

    data: Dataset
    fold: Fold
    seed: int
    test_rows: int

    @property
    def size(self) -> int:
        """How many rows are tested."""
        return min(self.test_rows, len(self.fold.test))

    @cached_property
    def test(self) -> Dataset:
        """Evenly spaced rows of the fold's test set."""
        rows = self.fold.test
        return self.data.take(rows[np.arange(self.size) * len(rows) // self.size])

    def fit(self, number: int, models: Sequence[Model], threads: int) -> Fit:
        """The models' fit on one replicate."""
        seed = stream(self.seed, "estimator", number)
        return fit_together(models, self._training_set(number), seed, threads)

    def _training_set(self, number: int) -> Dataset:
        seed, train = stream(self.seed, "training set", number), self.fold.train
        if self.data.redraw is not None:
            fresh = self.data.redraw(seed)
            return fresh.take(train[train < len(fresh)])
        rng = np.random.default_rng(seed)
        if self.data.group is not None:
            drawn = Groups(self.data.group[train]).draw(bootstrap, None, rng)
        elif self.data.time is None:
            rows = train[np.sort(bootstrap(Rows(len(train)), None, rng))]
            return replace(self.data.take(rows), drawn_from=rows)
        else:
            drawn = blocks(Rows(len(train), spans_of(self.data).take(train)), None, rng)
        return self.data.take(train[np.sort(drawn)])


@dataclass(frozen=True)
class ReplicatedStudy(StudyInParts):
    """A study of forecasts for at most `test_rows` rows, over `replicates` training sets."""

    replicates: int
    test_rows: int

    def __post_init__(self) -> None:
        require_number("study.replicates", self.replicates, 6, 100_000, whole=True)
        require_number("study.test_rows", self.test_rows, 2, 1_000_000, whole=True)

    def unused(self) -> set[str]:
        return {"metric"}

    def shared(self, cell: Cell) -> set[str]:
        return cell.model.nested()

    def check(self, cell: Cell) -> None:
        cell.split.check(cell.data)

    def parts(self, cell: Cell) -> list[Part]:
        """Fold by fold, each replicate. A part's subject is its `Replicates` and its number."""
        return [
            Part((replicates, number), len(replicates.fold.train), tested=replicates.size)
            for replicates in self._by_fold(cell)
            for number in self.numbers(cell)
        ]

    def numbers(self, cell: Cell) -> range:
        """The replicates that each fold needs."""
        return range(self.replicates)

    def measure(self, model: Model, pieces: list[Any], test: Dataset) -> Measurements:
        """A model's metrics on one fold, from its piece of each replicate."""
        raise NotImplementedError

    def notes(self, cell: Cell) -> list[str]:
        """What the figures estimate on this cell's data."""
        if cell.data.redraw is not None:
            return []
        unit = "rows" if cell.data.time is None else "blocks of dates"
        unit = unit if cell.data.group is None else "groups"
        return [
            f"On a fixed dataset each training set is a bootstrap of the training {unit}. The "
            "variance is thus that within this one sample, which only approximates the variance "
            "over fresh samples: a bootstrap repeats rows, and deep trees notice."
        ]

    def combine(self, cells: Sequence[Cell], pieces: Iterable[list[Any]]) -> Iterator[Result]:
        by_fold, count = self._by_fold(cells[0]), len(self.numbers(cells[0]))
        for cell, own in zip(cells, pieces, strict=True):
            result = Result([], notes=self.notes(cell) + split_notes(cell))
            for number, replicates in enumerate(by_fold):
                of_fold = own[number * count : (number + 1) * count]
                for name, figures in self.measure(cell.model, of_fold, replicates.test).items():
                    metric = simulated(name)
                    names = [name, str(metric.error), str(metric.shared_error)]
                    result.scores.extend(
                        Score(each, float(figure), fold=number)
                        for each, figure in zip(names, figures, strict=False)
                    )
            yield result

    def _by_fold(self, cell: Cell) -> list[Replicates]:
        return [
            Replicates(cell.data, fold, stream(cell.seed, "fold", number), self.test_rows)
            for number, fold in enumerate(folds_of(cell))
        ]


def simulated(name: str, **facts: Any) -> Metric:
    """A metric that is measured over replicates, and so comes with its standard errors."""
    return Metric(name, error=f"{name}_se", shared_error=f"{name}_shared_se", **facts)


def row_weights(test: Dataset) -> np.ndarray:
    """Each test row's share in an average."""
    return test.weight_or_ones / test.weight_or_ones.sum()


def variance_over(forecasts: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """The variance of (replicates, rows) forecasts, averaged over rows; and without each replicate.

    Examples
    --------
    >>> whole, without = variance_over(np.array([[0.0], [0.0], [3.0]]), np.ones(1))
    >>> float(whole), without.tolist()
    (3.0, [4.5, 4.5, 0.0])
    """
    n = len(forecasts)
    squares = ((forecasts - forecasts.mean(axis=0)) ** 2 * weights).sum(axis=1)
    return squares.sum() / (n - 1), (squares.sum() - squares * n / (n - 1)) / (n - 2)


def mean_over(values: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean of one value per replicate; and without each replicate."""
    return values.mean(), (values.sum() - values) / (len(values) - 1)


def jackknife_error(left_out: np.ndarray) -> float:
    """A standard error, from an estimate's values without each replicate in turn."""
    return float(np.sqrt((len(left_out) - 1) * left_out.var()))

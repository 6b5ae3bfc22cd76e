"""What `split=` builds. With time, folds are whole dates and purged; without, they are shuffled."""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, require_number
from ensemble_lab.evaluation import purging
from ensemble_lab.evaluation.blocks import Blocks
from ensemble_lab.evaluation.purging import Fold
from ensemble_lab.spans import Spans

_CHECKED: WeakKeyDictionary[Dataset, set[str]] = WeakKeyDictionary()


def spans_of(data: Dataset, needed_by: str = "This") -> Spans:
    """The spans of a dataset's labels, for something that cannot do without them."""
    if data.spans is None:
        raise InputError(
            f"{needed_by} needs a dataset with time; set dataset.time, or try dataset=overlapping."
        )
    return data.spans


def independent_blocks(data: Dataset, rows: np.ndarray) -> np.ndarray:
    """A block for each of these rows: its own, or where there is time a run of dates."""
    if data.time is None:
        return rows
    spans = spans_of(data)
    date = spans.date[rows]
    return Blocks.of_dates(date, spans.date_end[rows] - date).locate(date)


class Split:
    """A way to divide a dataset into training and test rows."""

    def folds(self, data: Dataset, seed: int) -> list[Fold]:
        """The folds, in order. `seed` matters only where rows are shuffled."""
        try:
            if data.time is None or self.leaks(data):
                return list(self._shuffled(_stratified_order(data, seed)))
            return list(self._purged(spans_of(data)))
        except InputError as error:
            raise InputError(f"The split cannot be made: {error}") from None

    def check(self, data: Dataset) -> None:
        """Raise `InputError` if an option is invalid or leaves a fold empty."""
        checked = _CHECKED.setdefault(data, set())
        if repr(self) not in checked:
            self.folds(data, seed=0)
            checked.add(repr(self))

    def leaks(self, data: Dataset) -> bool:
        """Whether training labels may overlap test labels."""
        return False

    def _purged(self, spans: Spans) -> Iterator[Fold]:
        raise NotImplementedError

    def _shuffled(self, order: np.ndarray) -> Iterator[Fold]:
        raise InputError("it needs a dataset with time; set dataset.time, or use split=kfold.")


@dataclass(frozen=True)
class Holdout(Split):
    """One test set: the last dates, or a random share of each class."""

    test_size: float = 0.25
    embargo: float = 0

    def _purged(self, spans: Spans) -> Iterator[Fold]:
        return purging.holdout(spans, self.test_size, self.embargo)

    def _shuffled(self, order: np.ndarray) -> Iterator[Fold]:
        n = len(order)
        size = purging.count_of("test_size", self.test_size, n)
        if size >= n:
            raise InputError(
                f"test_size={self.test_size} leaves none of the {n:,} rows to train on; lower it."
            )
        yield _testing(order[(2 * np.arange(size) + 1) * n // (2 * size)], n)


@dataclass(frozen=True)
class KFold(Split):
    """Every row is tested once: in blocks of dates, or in random shares of each class."""

    n_splits: int = 5
    embargo: float = 0

    def _purged(self, spans: Spans) -> Iterator[Fold]:
        return purging.kfold(spans, self.n_splits, self.embargo)

    def _shuffled(self, order: np.ndarray) -> Iterator[Fold]:
        require_number("n_splits", self.n_splits, 2, min(len(order), purging.MAX_FOLDS), whole=True)
        for fold in range(self.n_splits):
            yield _testing(order[fold :: self.n_splits], len(order))


@dataclass(frozen=True)
class Shuffled(KFold):
    """K-fold that ignores time. It exists to show the leak."""

    def leaks(self, data: Dataset) -> bool:
        return data.time is not None


@dataclass(frozen=True)
class Forward(Split):
    """Successive blocks of dates, each tested after training on its past alone."""

    n_splits: int = 5
    test_size: float | None = None
    window: float | None = None
    embargo: float = 0

    def _purged(self, spans: Spans) -> Iterator[Fold]:
        return purging.walk_forward(spans, self.n_splits, self.test_size, self.window, self.embargo)


@dataclass(frozen=True)
class Combinatorial(Split):
    """Every choice of `n_test_splits` blocks of dates out of `n_splits`, with backtest paths."""

    n_splits: int = 6
    n_test_splits: int = 2
    embargo: float = 0

    def _purged(self, spans: Spans) -> Iterator[Fold]:
        return purging.combinatorial(spans, self.n_splits, self.n_test_splits, self.embargo)


def _stratified_order(data: Dataset, seed: int) -> np.ndarray:
    """Shuffled rows with each class together, so that evenly spaced picks are stratified."""
    order = np.random.default_rng(seed).permutation(len(data))
    if not data.n_classes:
        return order
    # Classes go by first appearance, so that renaming them cannot change the folds.
    _, first_row, position = np.unique(data.y, return_index=True, return_inverse=True)
    return order[np.argsort(first_row[position][order], kind="stable")]


def _testing(rows: np.ndarray, n: int) -> Fold:
    return Fold(np.delete(np.arange(n), rows), np.sort(rows))

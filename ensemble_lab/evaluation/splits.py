"""What `split=` builds.

With time, folds are whole dates and purged. Without, they are whole groups, shuffled; a row that
belongs to no group is a group of its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, count_of, require_number
from ensemble_lab.evaluation import purging
from ensemble_lab.evaluation.blocks import Blocks
from ensemble_lab.evaluation.purging import Fold
from ensemble_lab.evaluation.strata import group_positions, stratified_order
from ensemble_lab.evaluation.thinning import fewer_dates, fewer_rows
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
    """A block for each of these rows: its own, its group, or with time a run of dates."""
    if data.time is None:
        return rows if data.group is None else data.group[rows]
    spans = spans_of(data)
    date = spans.date[rows]
    return Blocks.of_dates(date, spans.date_end[rows] - date).locate(date)


class Split:
    """A way to divide a dataset into training and test rows.

    Attributes
    ----------
    train_size
        How much of each training set to keep: a share, or a count of rows (with time, of dates).
    """

    train_size: float | None = None

    def folds(self, data: Dataset, seed: int) -> list[Fold]:
        """The folds, in order. `seed` matters only where rows are shuffled."""
        try:
            folds = self._full_folds(data, seed)
            if self.train_size is None:
                return folds
            if data.time is None or self.leaks(data):
                return [fewer_rows(fold, data, self.train_size, seed) for fold in folds]
            return [fewer_dates(fold, spans_of(data), self.train_size) for fold in folds]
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

    def _full_folds(self, data: Dataset, seed: int) -> list[Fold]:
        if data.time is not None and not self.leaks(data):
            return list(self._purged(spans_of(data)))
        group = group_positions(data)
        order = stratified_order(data, group, seed)
        is_tested = (np.isin(group, tested) for tested in self._test_groups(order, len(data)))
        return [Fold(np.flatnonzero(~test), np.flatnonzero(test)) for test in is_tested]

    def _purged(self, spans: Spans) -> Iterator[Fold]:
        raise NotImplementedError

    def _test_groups(self, order: np.ndarray, n_rows: int) -> Iterator[np.ndarray]:
        """Each fold's test groups, picked evenly from all the groups in `order`."""
        raise InputError("it needs a dataset with time; set dataset.time, or use split=kfold.")


@dataclass(frozen=True)
class Holdout(Split):
    """One test set: the last dates, or a random share of each class."""

    test_size: float = 0.25
    embargo: float = 0
    train_size: float | None = None

    def _purged(self, spans: Spans) -> Iterator[Fold]:
        return purging.holdout(spans, self.test_size, self.embargo)

    def _test_groups(self, order: np.ndarray, n_rows: int) -> Iterator[np.ndarray]:
        n_groups = len(order)
        size = max(1, round(count_of("test_size", self.test_size, n_rows) * n_groups / n_rows))
        if size >= n_groups:
            units = f"{n_groups:,} {'rows' if n_groups == n_rows else 'groups'}"
            raise InputError(
                f"test_size={self.test_size} leaves none of the {units} to train on; lower it."
            )
        yield order[(2 * np.arange(size) + 1) * n_groups // (2 * size)]


@dataclass(frozen=True)
class KFold(Split):
    """Every row is tested once: in blocks of dates, or in random shares of each class."""

    n_splits: int = 5
    embargo: float = 0
    train_size: float | None = None

    def _purged(self, spans: Spans) -> Iterator[Fold]:
        return purging.kfold(spans, self.n_splits, self.embargo)

    def _test_groups(self, order: np.ndarray, n_rows: int) -> Iterator[np.ndarray]:
        require_number("n_splits", self.n_splits, 2, min(n_rows, purging.MAX_FOLDS), whole=True)
        if self.n_splits > len(order):
            raise InputError(
                f"n_splits={self.n_splits} is more than the {len(order):,} groups; lower it."
            )
        for fold in range(self.n_splits):
            yield order[fold :: self.n_splits]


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
    train_size: float | None = None

    def _purged(self, spans: Spans) -> Iterator[Fold]:
        return purging.walk_forward(spans, self.n_splits, self.test_size, self.window, self.embargo)


@dataclass(frozen=True)
class Combinatorial(Split):
    """Every choice of `n_test_splits` blocks of dates out of `n_splits`, with backtest paths."""

    n_splits: int = 6
    n_test_splits: int = 2
    embargo: float = 0
    train_size: float | None = None

    def _purged(self, spans: Spans) -> Iterator[Fold]:
        return purging.combinatorial(spans, self.n_splits, self.n_test_splits, self.embargo)

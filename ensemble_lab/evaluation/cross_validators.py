"""Purged splitters for scikit-learn's `cross_val_score`, `GridSearchCV` and the like.

Each takes the labels' `start` and `end`: numbers or datetimes, one per row of X, in any order.
A label covers (start, end]. Rows with the same start stay together. Sizes count distinct starts,
and a fraction below 1 is a share of them.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator

from ensemble_lab.errors import InputError
from ensemble_lab.evaluation import purging
from ensemble_lab.evaluation.purging import Fold
from ensemble_lab.spans import Spans


class _PurgedSplitter(BaseCrossValidator):
    start: ArrayLike
    end: ArrayLike
    n_splits: int

    def split(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the positions of each fold's training and test rows."""
        spans = Spans(self.start, self.end)
        if X is not None and (n_rows := np.shape(X)[0]) != len(spans):
            raise InputError(
                f"X has {n_rows:,} rows but start and end have {len(spans):,}; "
                "give the spans of exactly these rows."
            )
        for times in (self.start, self.end):
            if _reordered(times, X):
                raise InputError(
                    "X has the rows of start and end in another order; put all three in one order, "
                    "or pass arrays to match them by position."
                )
        for fold in self._folds(spans):
            yield fold.train, fold.test

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits

    def _folds(self, spans: Spans) -> Iterator[Fold]:
        raise NotImplementedError


def _reordered(times: ArrayLike, X: Any) -> bool:
    """Whether the pandas indexes show that matching rows by position would be wrong."""
    if not (isinstance(times, pd.Series) and isinstance(X, pd.DataFrame | pd.Series)):
        return False
    return not times.index.equals(X.index) and bool(times.index.isin(X.index).all())


class PurgedHoldout(_PurgedSplitter):
    """Test on the last dates, and train on the labels that ended `embargo` dates before them.

    Examples
    --------
    >>> start = np.arange(8)
    >>> next(PurgedHoldout(start=start, end=start + 2).split())
    (array([0, 1, 2, 3, 4]), array([6, 7]))
    """

    n_splits = 1

    def __init__(
        self, test_size: float = 0.25, *, start: ArrayLike, end: ArrayLike, embargo: float = 0
    ) -> None:
        self.test_size = test_size
        self.start, self.end, self.embargo = start, end, embargo

    def _folds(self, spans: Spans) -> Iterator[Fold]:
        return purging.holdout(spans, self.test_size, self.embargo)


class PurgedKFold(_PurgedSplitter):
    """Test on each block of dates, and train on the labels that overlap none of its labels.

    `embargo` also leaves out that many dates after the test labels end.

    Examples
    --------
    >>> start = np.arange(12)
    >>> list(PurgedKFold(3, start=start, end=start + 2).split())[1]
    (array([ 0,  1,  2,  9, 10, 11]), array([4, 5, 6, 7]))
    """

    def __init__(
        self, n_splits: int = 5, *, start: ArrayLike, end: ArrayLike, embargo: float = 0
    ) -> None:
        self.n_splits = n_splits
        self.start, self.end, self.embargo = start, end, embargo

    def _folds(self, spans: Spans) -> Iterator[Fold]:
        return purging.kfold(spans, self.n_splits, self.embargo)


class WalkForward(_PurgedSplitter):
    """Test on successive blocks of dates, each after training on its past alone.

    Parameters
    ----------
    test_size
        Dates in a block. By default the dates are divided into ``n_splits + 1`` blocks.
    window
        Dates to train on. By default the training set expands.
    embargo
        Further dates between the end of the training labels and the test block.
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        start: ArrayLike,
        end: ArrayLike,
        test_size: float | None = None,
        window: float | None = None,
        embargo: float = 0,
    ) -> None:
        self.n_splits, self.test_size, self.window = n_splits, test_size, window
        self.start, self.end, self.embargo = start, end, embargo

    def _folds(self, spans: Spans) -> Iterator[Fold]:
        return purging.walk_forward(spans, self.n_splits, self.test_size, self.window, self.embargo)


class CombinatorialPurgedKFold(_PurgedSplitter):
    """Like `PurgedKFold`, but test on every choice of `n_test_splits` blocks out of `n_splits`."""

    def __init__(
        self,
        n_splits: int = 6,
        n_test_splits: int = 2,
        *,
        start: ArrayLike,
        end: ArrayLike,
        embargo: float = 0,
    ) -> None:
        self.n_splits, self.n_test_splits = n_splits, n_test_splits
        self.start, self.end, self.embargo = start, end, embargo

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return purging.count_folds(self.n_splits, self.n_test_splits)

    def paths(self) -> np.ndarray:
        """For each backtest path and row, the fold whose forecast it takes.

        Examples
        --------
        >>> CombinatorialPurgedKFold(3, 2, start=[0, 1, 2], end=[1, 2, 3]).paths()
        array([[0, 0, 1],
               [1, 2, 2]])
        """
        spans = Spans(self.start, self.end)
        n_paths = self.get_n_splits() * self.n_test_splits // self.n_splits
        fold_of = np.empty((n_paths, len(spans)), np.int64)
        for number, fold in enumerate(self._folds(spans)):
            fold_of[fold.path, fold.test] = number
        return fold_of

    def _folds(self, spans: Spans) -> Iterator[Fold]:
        return purging.combinatorial(spans, self.n_splits, self.n_test_splits, self.embargo)

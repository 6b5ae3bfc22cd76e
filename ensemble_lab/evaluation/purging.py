"""Folds of whole dates in which no training label overlaps a test label.

Follows López de Prado (2018), chapters 7 and 12. Every size counts distinct start dates; a
fraction below 1 is a share of them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ensemble_lab.errors import InputError, count_of, require_number
from ensemble_lab.spans import Spans

MAX_FOLDS = 10_000


@dataclass(frozen=True, eq=False)
class Fold:
    """Sorted row positions. Combinatorial folds also give each test row's backtest `path`."""

    train: np.ndarray
    test: np.ndarray
    path: np.ndarray | None = None


def holdout(spans: Spans, test_size: float, embargo: float) -> Iterator[Fold]:
    """Test on the last dates, and train on the labels that had ended by then."""
    n_dates = len(spans.dates)
    first = n_dates - count_of("test_size", test_size, n_dates)
    yield _forward(spans, first, n_dates, None, embargo, "lower test_size")


def walk_forward(
    spans: Spans, n_splits: int, test_size: float | None, window: float | None, embargo: float
) -> Iterator[Fold]:
    """Test on each of the last `n_splits` blocks, and train on the labels that had ended by then.

    `window` keeps only the latest dates among those; None lets the training set expand.
    """
    n_dates = len(spans.dates)
    require_number("n_splits", n_splits, 1, MAX_FOLDS, whole=True)
    size = max(n_dates // (n_splits + 1), 1)
    if test_size is not None:
        size = count_of("test_size", test_size, n_dates)
    length = None if window is None else count_of("window", window, n_dates)
    for first in range(n_dates - n_splits * size, n_dates, size):
        yield _forward(spans, first, first + size, length, embargo, "lower n_splits or test_size")


def kfold(spans: Spans, n_splits: int, embargo: float) -> Iterator[Fold]:
    """Test on each of `n_splits` blocks of dates, and train on both sides of it."""
    for fold in combinatorial(spans, n_splits, 1, embargo):
        yield Fold(fold.train, fold.test)


def combinatorial(
    spans: Spans, n_splits: int, n_test_splits: int, embargo: float
) -> Iterator[Fold]:
    """Test on every choice of `n_test_splits` out of `n_splits` blocks of dates.

    The p-th time that a block is tested belongs to path p, so each path covers every row once.
    """
    n_dates = len(spans.dates)
    count_folds(n_splits, n_test_splits)
    if n_splits > n_dates:
        raise InputError(f"n_splits={n_splits} is more than the {n_dates:,} dates; lower it.")
    sizes = n_dates // n_splits + (np.arange(n_splits) < n_dates % n_splits)
    block = np.repeat(np.arange(n_splits), sizes)[spans.date]
    embargo_dates = min(count_of("embargo", embargo, n_dates, least=0), n_dates)
    times_tested = np.zeros(n_splits, np.int64)
    for number, chosen in enumerate(combinations(range(n_splits), n_test_splits)):
        test = np.flatnonzero(np.isin(block, chosen))
        train = np.flatnonzero(spans.clear_of(test, embargo_dates))
        if not len(train):
            raise InputError(
                f"Purging with embargo={embargo} leaves fold {number} without training dates; "
                "use a smaller embargo, more splits or shorter labels."
            )
        yield Fold(train, test, times_tested[block[test]])
        times_tested[list(chosen)] += 1


def count_folds(n_splits: int, n_test_splits: int) -> int:
    """The number of combinatorial folds, once the options are known to be valid."""
    require_number("n_splits", n_splits, 2, MAX_FOLDS, whole=True)
    require_number("n_test_splits", n_test_splits, 1, n_splits - 1, whole=True)
    folds = math.comb(n_splits, n_test_splits)
    if folds > MAX_FOLDS:
        raise InputError(
            f"n_splits={n_splits} and n_test_splits={n_test_splits} make more than "
            f"{MAX_FOLDS:,} folds; lower one of them."
        )
    return folds


def ended_by(spans: Spans, time: np.generic, window: int | None) -> np.ndarray:
    """The rows whose labels have ended by `time`; with a `window`, those of their latest dates."""
    rows = np.flatnonzero((spans.end <= time) & (spans.start < time))
    if window is None or not len(rows):
        return rows
    began = spans.date[rows]
    return rows[began >= np.flatnonzero(np.bincount(began))[-window:][0]]


def _forward(
    spans: Spans, first: int, stop: int, window: int | None, embargo: float, remedy: str
) -> Fold:
    # Nothing is trained on after the test dates, so the embargo is a gap before them.
    n_dates = len(spans.dates)
    cutoff = max(first - count_of("embargo", embargo, n_dates, least=0), 0)
    train = ended_by(spans, spans.dates[cutoff], window)
    if not len(train):
        raise InputError(
            f"Testing on the last {n_dates - first:,} of {n_dates:,} dates with embargo={embargo} "
            f"leaves no training label that has ended; {remedy}, the embargo or the labels' span."
        )
    return Fold(train, np.flatnonzero((spans.date >= first) & (spans.date < stop)))

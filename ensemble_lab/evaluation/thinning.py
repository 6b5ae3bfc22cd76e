"""Less training data for the same test rows. A smaller set is always part of a larger one."""

from dataclasses import replace

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, count_of
from ensemble_lab.evaluation.purging import Fold
from ensemble_lab.evaluation.strata import class_of_groups, group_positions
from ensemble_lab.seeds import stream
from ensemble_lab.spans import Spans


def fewer_dates(fold: Fold, spans: Spans, size: float) -> Fold:
    """The fold with the `size` training dates that are nearest to a test date."""
    date = spans.date[fold.train]
    dates, tested = np.unique(date), np.unique(spans.date[fold.test])
    after = np.searchsorted(tested, dates)
    around = tested[np.clip([after - 1, after], 0, len(tested) - 1)]
    nearest = dates[np.argsort(np.abs(around - dates).min(axis=0), kind="stable")]
    kept = nearest[: _count(size, len(dates), "dates")]
    return replace(fold, train=fold.train[np.isin(date, kept)])


def fewer_rows(fold: Fold, data: Dataset, size: float, seed: int) -> Fold:
    """The fold with random training groups that just reach `size` rows, each class in its share."""
    count = _count(size, len(fold.train), "rows")
    group = np.unique(group_positions(data)[fold.train], return_inverse=True)[1]
    order = np.random.default_rng(stream(seed, "train size")).permutation(group.max() + 1)
    if data.n_classes:
        stratum = class_of_groups(data.y[fold.train], group)[order]
        progress = np.empty(len(order))
        for members in (stratum == each for each in np.unique(stratum)):
            progress[members] = np.arange(members.sum()) / members.sum()
        order = order[np.argsort(progress, kind="stable")]
    needed = np.searchsorted(np.cumsum(np.bincount(group)[order]), count) + 1
    return replace(fold, train=fold.train[np.isin(group, order[:needed])])


def _count(size: float, available: int, units: str) -> int:
    count = count_of("train_size", size, available)
    if count > available:
        raise InputError(
            f"train_size={size} is more than the {available:,} {units} that a fold can train on; "
            "lower it, or give a share such as 0.5."
        )
    return count

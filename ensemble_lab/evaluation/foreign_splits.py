"""A scikit-learn splitter as a `split=`, on data without time."""

import warnings
from copy import copy
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError
from ensemble_lab.evaluation.purging import MAX_FOLDS, Fold
from ensemble_lab.evaluation.splits import Split
from ensemble_lab.evaluation.strata import group_positions


def as_split(built: Any) -> Split:
    """What a `split=` config built, as a `Split`."""
    if hasattr(built, "folds"):
        return built
    if not hasattr(built, "split") or isinstance(built, str):
        raise InputError(
            f"A split's _target_ gave a {type(built).__name__}, and must give a scikit-learn "
            "splitter, with a method split(X, y, groups)."
        )
    return ForeignSplit(built)


@dataclass(frozen=True)
class ForeignSplit(Split):
    """The folds of `splitter`. Where those would part a group, its folds of the groups."""

    splitter: Any

    def _full_folds(self, data: Dataset, seed: int) -> list[Fold]:
        if data.time is not None:
            raise InputError(
                f"{type(self.splitter).__name__} does not purge, so it would leak on a dataset "
                "with time; use split=holdout, kfold, walk_forward or combinatorial."
            )
        folds, group = self._ask(data, seed), group_positions(data)
        if not any(np.isin(group[fold.test], group[fold.train]).any() for fold in folds):
            return folds
        first_rows = np.unique(group, return_index=True)[1]
        return [
            Fold(*(np.flatnonzero(np.isin(group, side)) for side in (fold.train, fold.test)))
            for fold in self._ask(data.take(first_rows), seed)
        ]

    def _ask(self, data: Dataset, seed: int) -> list[Fold]:
        splitter, name = copy(self.splitter), type(self.splitter).__name__
        if getattr(splitter, "random_state", 0) is None:
            splitter.random_state = seed
        rows = np.arange(len(data))
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The groups parameter is ignored")
                pairs = islice(splitter.split(data.X, data.y, data.group), MAX_FOLDS + 1)
                folds = [Fold(np.sort(rows[train]), np.sort(rows[test])) for train, test in pairs]
        except (ValueError, IndexError) as error:
            needs_groups = data.group is None and "groups" in str(error)
            remedy = "Name them with dataset.entity." if needs_groups else "Check its options."
            raise InputError(f"{name} says: {error} {remedy}") from None
        if not 0 < len(folds) <= MAX_FOLDS:
            raise InputError(f"{name} must make from 1 to {MAX_FOLDS:,} folds; check its options.")
        for number, fold in enumerate(folds):
            if not len(fold.train) or not len(fold.test) or np.isin(fold.test, fold.train).any():
                raise InputError(
                    f"In fold {number} of {name}, a side is empty or a row is on both sides."
                )
        return folds

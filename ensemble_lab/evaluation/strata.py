"""Shuffled groups of rows, with each class in its due share."""

import numpy as np

from ensemble_lab.data.dataset import Dataset


def group_positions(data: Dataset) -> np.ndarray:
    """Each row's group, numbered from 0 without gaps. Without groups, each row is its own."""
    if data.group is None:
        return np.arange(len(data))
    return np.unique(data.group, return_inverse=True)[1]


def stratified_order(data: Dataset, group: np.ndarray, seed: int) -> np.ndarray:
    """The groups, shuffled within each class and rough size, so that even picks are alike."""
    size = np.bincount(group)
    stratum = np.log2(size).astype(np.int64)
    if data.n_classes:
        stratum += class_of_groups(data.y, group) * (stratum.max() + 1)
    order = np.random.default_rng(seed).permutation(len(size))
    return order[np.argsort(stratum[order], kind="stable")]


def class_of_groups(y: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Each group's rarest class, as the row in which that class first appears.

    Naming a class by its first row means that renaming the classes cannot change the folds.
    """
    _, first_row, position, count = np.unique_all(y)
    by_rarity = np.lexsort((first_row, count))
    rarest = np.full(group.max() + 1, len(count))
    np.minimum.at(rarest, group, np.argsort(by_rarity)[position])
    return first_row[by_rarity[rarest]]

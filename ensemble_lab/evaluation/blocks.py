"""Group observations into blocks that can be treated as independent."""

import numpy as np

JACKKNIFE_GROUPS = 64


def scatter(row: np.ndarray, groups: int) -> np.ndarray:
    """Deal rows into groups as if at random, a row always into the same one (SplitMix64)."""
    mixed = (row.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((mixed >> np.uint64(32)) % np.uint64(groups)).astype(np.int64)


def jackknife_groups(row: np.ndarray, date: np.ndarray | None) -> np.ndarray:
    """The groups that a jackknife leaves out in turn: scattered rows, or runs of whole dates."""
    if date is None:
        return scatter(row, JACKKNIFE_GROUPS)
    dates, position = np.unique(date, return_inverse=True)
    return position * JACKKNIFE_GROUPS // len(dates)

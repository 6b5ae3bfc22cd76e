"""Data on which one method is equally good with either half of the features."""

import numpy as np
import pandas as pd

from ensemble_lab import Dataset

ASSETS, GROUP_SIZE = 20, 5


def draw(trial, features, rows, task, layout, signal, handicap):
    """One sample, with the `features` "left" or "right".

    The target depends on both halves alike, unless `handicap` weakens the right one. In a "panel"
    the rows of a date share half of every variance, and in "groups" those of a group do.
    """
    rng = np.random.default_rng([trial, rows])
    size = {"rows": 1, "panel": ASSETS, "groups": GROUP_SIZE}[layout]
    unit = np.arange(rows) // size
    left, right, noise = np.split(
        (rng.normal(size=(rows, 7)) + rng.normal(size=(rows // size, 7))[unit]) / np.sqrt(2),
        [3, 6],
        axis=1,
    )
    y = signal * (_effect(left) + (1 - handicap) * _effect(right)) + noise[:, 0]
    # Each half in an order of its own, so that one seed does not make the same draws in both.
    halves = {"left": left[:, rng.permutation(3)], "right": right[:, rng.permutation(3)]}
    options = {
        "rows": {},
        "panel": {"time": unit, "label_end": unit + 1, "entity": np.arange(rows) % size},
        "groups": {"group": unit},
    }[layout]
    X = pd.DataFrame(halves[features], columns=["a", "b", "c"])
    if task == "classes":
        return Dataset(X, (y > 0).astype(np.int64), classes=("no", "yes"), **options)
    return Dataset(X, y, **options)


def _effect(half):
    return half[:, 0] + 0.5 * half[:, 1] * half[:, 2]

"""A complete numeric matrix, for estimators that take neither categories nor missing values."""

import numpy as np
import pandas as pd

from ensemble_lab.trees.features import Features

MAX_INDICATORS = 100


class Design:
    """Learned from the training rows alone, so that nothing of the test rows leaks in.

    A categorical column becomes indicators of its (at most 100) commonest categories. With
    `fill`, a missing number becomes the column's mean; with `scale`, numbers are standardised.

    Attributes
    ----------
    source
        For each column of the matrix, the feature that it comes from.
    """

    def __init__(self, X: pd.DataFrame, *, fill: bool = True, scale: bool = False) -> None:
        self.features, self.fill, self.scale = Features.of(X), fill, scale
        values = self.features.matrix(X)
        self.numeric = [j for j in range(X.shape[1]) if j not in self.features.categories]
        numbers = np.ma.masked_invalid(values[:, self.numeric])
        self.mean, spread = numbers.mean(axis=0).filled(0), numbers.std(axis=0).filled(0)
        self.spread = np.where(spread > 1e-12 * np.abs(self.mean), spread, 1)
        self.levels: dict[int, np.ndarray] = {}
        for j in self.features.categories:
            counts = np.bincount(values[~np.isnan(values[:, j]), j].astype(np.int64))
            commonest = np.argsort(-counts, kind="stable")[:MAX_INDICATORS]
            self.levels[j] = np.sort(commonest[counts[commonest] > 0])
        indicators = [j for j, levels in self.levels.items() for _ in levels]
        self.source = np.array(self.numeric + indicators)

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        values = self.features.matrix(X)
        numbers = values[:, self.numeric]
        if self.fill:
            numbers = np.where(np.isnan(numbers), self.mean, numbers)
        if self.scale:
            numbers = (numbers - self.mean) / self.spread
        indicators = [values[:, [j]] == levels for j, levels in self.levels.items()]
        return np.ascontiguousarray(np.hstack([numbers, *indicators]))

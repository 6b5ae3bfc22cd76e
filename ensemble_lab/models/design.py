"""A dataset's features in the form that another library's estimator can read."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from ensemble_lab.models.units import Units
from ensemble_lab.trees.features import Features

MAX_INDICATORS = 100

Form = Literal["indicators", "codes", "frame", "plain frame", "coded frame"]


class Design:
    """Learned from the training rows alone, so that nothing of the test rows leaks in.

    Parameters
    ----------
    form
        What becomes of the categories. ``indicators`` is a matrix with a column for each of the
        100 commonest, and ``codes`` a matrix with their positions. A ``frame`` keeps them, a
        ``plain frame`` has numbers for all names and categories, and a ``coded frame`` holds
        them as integers, with -1 for a missing one.
    fill
        Whether a missing number becomes its column's mean.
    rescale
        Whether numbers far outside the ordinary range are brought into it; see `Units`.
    standardise
        Whether numbers get a mean of 0 and a standard deviation of 1.

    Attributes
    ----------
    source
        For each column of the result, the feature that it comes from.
    """

    def __init__(
        self,
        X: pd.DataFrame,
        form: Form = "indicators",
        *,
        fill: bool = True,
        rescale: bool = True,
        standardise: bool = False,
    ) -> None:
        self.features, self.names, self.form = Features.of(X), list(X.columns), form
        self.numeric = [j for j in range(X.shape[1]) if j not in self.features.categories]
        values = self.features.matrix(X)
        units = {j: Units.of(values[:, j]) for j in self.numeric if rescale}
        self.units = {j: own for j, own in units.items() if own != Units()}
        self.fill, self.standardise = fill, standardise
        if fill or standardise:
            self.mean, spread = _moments(self._rescaled(values)[:, self.numeric])
            self.spread = np.where(spread > 1e-12 * np.abs(self.mean), spread, 1)
        self.levels: dict[int, np.ndarray] = {}
        self.source = np.arange(X.shape[1])
        if form == "indicators":
            self.levels = {j: _commonest(values[:, j]) for j in self.features.categories}
            indicators = [j for j, levels in self.levels.items() for _ in levels]
            self.source = np.array(self.numeric + indicators)

    def __call__(self, X: pd.DataFrame) -> Any:
        values = self._rescaled(self.features.matrix(X))
        if self.fill or self.standardise:
            values, numbers = values.copy(), values[:, self.numeric]
            if self.fill:
                numbers = np.where(np.isnan(numbers), self.mean, numbers)
            if self.standardise:
                numbers = (numbers - self.mean) / self.spread
            values[:, self.numeric] = numbers
        if self.form == "codes":
            return values
        if self.form == "indicators":
            indicators = [values[:, [j]] == levels for j, levels in self.levels.items()]
            return np.ascontiguousarray(np.hstack([values[:, self.numeric], *indicators]))
        return self._frame(values)

    def _rescaled(self, values: np.ndarray) -> np.ndarray:
        values = values.copy() if self.units else values
        for j, units in self.units.items():
            values[:, j] = units.standard(values[:, j])
        return values

    def _frame(self, values: np.ndarray) -> pd.DataFrame:
        plain = self.form == "plain frame"
        frame = pd.DataFrame(values, columns=None if plain else self.names, copy=False)
        for j, dtype in self.features.categories.items():
            column: Any = np.nan_to_num(values[:, j], nan=-1).astype(np.int64)
            if self.form != "coded frame":
                categories = range(len(dtype.categories)) if plain else dtype.categories
                column = pd.Categorical.from_codes(column, categories, dtype.ordered)
            frame.isetitem(j, column)
        return frame


def _moments(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation; 0 where it has no number."""
    if np.isfinite(numbers).all():  # Masks cost ten times as much.
        return numbers.mean(axis=0), numbers.std(axis=0)
    known = np.ma.masked_invalid(numbers)
    return known.mean(axis=0).filled(0), known.std(axis=0).filled(0)


def _commonest(codes: np.ndarray) -> np.ndarray:
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64))
    commonest = np.argsort(-counts, kind="stable")[:MAX_INDICATORS]
    return np.sort(commonest[counts[commonest] > 0])

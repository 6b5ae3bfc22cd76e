"""A dataset's features in the form that another library's estimator can read."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ensemble_lab.models.predictors.steps import (
    Chain,
    Codes,
    Fill,
    Indicators,
    Predictor,
    Standardise,
)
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
        self.source = np.arange(X.shape[1])
        self._numeric = [j for j in range(X.shape[1]) if j not in self.features.categories]
        self._steps: list[Predictor] = []
        values = self.features.matrix(X)
        units = [Units.of(values[:, j]) for j in self._numeric if rescale]
        if any(own != Units() for own in units):
            self._standardise([own.origin for own in units], [own.unit for own in units])
            values = self._steps[-1](values)
        if fill or standardise:
            mean, spread = _moments(values[:, self._numeric])
        if fill:
            self._steps.append(Fill(self._by_column(mean, for_categories=np.nan)))
        if standardise:
            self._standardise(mean, np.where(spread > 1e-12 * np.abs(mean), spread, 1))
        if form == "indicators":
            pairs = [(j, at) for j in self.features.categories for at in _commonest(values[:, j])]
            columns, levels = np.array(pairs, np.int64).reshape(-1, 2).T
            numeric = np.array(self._numeric, np.int64)
            self._steps.append(Indicators(numeric, columns, levels))
            self.source = np.append(numeric, columns)

    def __call__(self, X: pd.DataFrame) -> Any:
        values = Chain(self._steps)(self.features.matrix(X))
        return values if self.form in ("indicators", "codes") else self._frame(values)

    def export(self) -> list[Predictor]:
        """The steps that give the design's values as a matrix, whatever its form."""
        return [Codes(), *self._steps]

    def _standardise(self, origin: ArrayLike, unit: ArrayLike) -> None:
        self._steps.append(Standardise(self._by_column(origin, 0), self._by_column(unit, 1)))

    def _by_column(self, for_numbers: ArrayLike, for_categories: float) -> np.ndarray:
        values = np.full(len(self.names), for_categories, np.float64)
        values[self._numeric] = for_numbers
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

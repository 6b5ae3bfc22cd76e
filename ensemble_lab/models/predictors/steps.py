"""The steps that prepare features, and those that turn numbers into forecasts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.trees.features import Features

Predictor = Callable[[Any], np.ndarray]
STEPS: dict[str, type] = {}


def step(cls: type) -> Any:
    """Let a saved model hold this dataclass, whose fields are arrays, plain values and steps."""
    STEPS[cls.__name__] = cls
    return cls


@step
@dataclass(eq=False)
class Chain:
    """Each step is given what the one before it gave."""

    steps: Sequence[Predictor]

    def __call__(self, values: Any) -> np.ndarray:
        for each in self.steps:
            values = each(values)
        return values


@step
@dataclass(eq=False)
class Codes:
    """A dataset's features as a matrix, with each category as its position."""

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        return Features.of(X).matrix(X)


@step
@dataclass(eq=False)
class Standardise:
    """(value - origin) / unit, with one origin and one unit for each column."""

    origin: np.ndarray
    unit: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return (values - self.origin) / self.unit


@step
@dataclass(eq=False)
class Fill:
    """A missing value becomes its column's `filler`."""

    filler: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), self.filler, values)


@step
@dataclass(eq=False)
class Indicators:
    """The `numeric` columns, then a column of 0 and 1 for each pair of `columns` and `levels`."""

    numeric: np.ndarray
    columns: np.ndarray
    levels: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        indicators = values[:, self.columns] == self.levels
        return np.ascontiguousarray(np.hstack([values[:, self.numeric], indicators]))


@step
@dataclass(eq=False)
class Affine:
    """values @ coefficients + intercept."""

    coefficients: np.ndarray
    intercept: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return values @ self.coefficients + self.intercept


@step
@dataclass(eq=False)
class Softmax:
    """Probabilities from each class's margin. A single margin is the log-odds of two classes."""

    def __call__(self, margins: np.ndarray) -> np.ndarray:
        from scipy.special import expit, softmax

        if margins.shape[1] > 1:
            return softmax(margins, axis=1)
        positive = expit(margins)
        return np.hstack([1 - positive, positive])


@step
@dataclass(eq=False)
class Quantity:
    """A regressor's output in the target's own units."""

    origin: float
    unit: float

    def __call__(self, output: np.ndarray) -> np.ndarray:
        return output.astype(np.float64).ravel() * self.unit + self.origin


@step
@dataclass(eq=False)
class Classes:
    """Probabilities of the classes that were `seen`, placed among all the dataset's classes."""

    seen: np.ndarray
    n_classes: int

    def __call__(self, output: np.ndarray) -> np.ndarray:
        shares = np.zeros((len(output), self.n_classes))
        if len(self.seen) == 1:  # No estimator was fitted, and the one class is certain.
            shares[:, self.seen] = 1
        elif output.ndim == 1:  # The second of two classes.
            shares[:, self.seen] = np.column_stack([1 - output, output]).clip(0, 1)
        else:
            shares[:, self.seen] = output.clip(0, 1)
        return shares


@dataclass(eq=False)
class WholeFit:
    """A fit that has no steps. It is saved as a pickle, so loading it needs the user's trust."""

    fit: Any
    position: int

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        return list(self.fit.predict(X))[self.position]

"""Fit another library's estimator, alone or as a member, on our list of classes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ensemble_lab.errors import InputError
from ensemble_lab.models.calibration import Calibration
from ensemble_lab.models.inspection import seeded_copy
from ensemble_lab.models.predictors import libraries
from ensemble_lab.models.predictors.steps import (
    Affine,
    Chain,
    Classes,
    Predictor,
    Quantity,
    Softmax,
)
from ensemble_lab.models.units import Units
from ensemble_lab.models.voting import Forecaster

_ROUNDING = 1e-4  # Of probabilities in single precision, summed over many classes.


def weight_arguments(estimator: Any, weight: np.ndarray | None) -> dict[str, np.ndarray]:
    """How to hand `weight` to the estimator's `fit`. Weights are refused, never dropped."""
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if weight is None:
        return {}
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    if not has_fit_parameter(estimator, "sample_weight"):
        raise InputError(
            f"{type(estimator).__name__} cannot take sample weights; "
            "choose another estimator or leave the weights out."
        )
    weight = weight / weight.max()  # Or their sum might overflow.
    return {f"{prefix}sample_weight": weight / weight.mean()}


@dataclass(frozen=True)
class Fitted(Forecaster):
    """A scikit-learn estimator fitted on class positions, of which it saw only `seen`.

    One that saw a single class has no `estimator`, and votes for that class. One without
    probabilities gives its predicted class 1, unless it has a `calibration` for its margins.
    `units` are those in which a regressor was given the target.
    """

    estimator: Any
    seen: np.ndarray
    n_classes: int
    units: Units = field(default_factory=Units)
    calibration: Calibration | None = None

    @classmethod
    def train(
        cls, estimator: Any, X: Any, y: np.ndarray, weight: np.ndarray | None, n_classes: int
    ) -> "Fitted":
        """Fit `estimator` in place. Classes are renumbered without gaps, as XGBoost requires."""
        seen = np.empty(0, dtype=np.int64)
        if n_classes:
            seen, y = np.unique(y, return_inverse=True)
            if len(seen) == 1:
                return cls(None, seen, n_classes)
        estimator.fit(X, y, **weight_arguments(estimator, weight))
        return cls(estimator, seen, n_classes)

    def forecast(self, X: Any, **options: Any) -> np.ndarray:
        """(rows,), or (rows, all classes)."""
        if not self.n_classes:
            return self.completed(self.estimator.predict(X, **options))
        if self.estimator is None:
            return self.completed(np.ones((X.shape[0], 1)))
        if self.calibration is not None:
            return self.completed(self.calibration.probabilities(self.margins(X)))
        if hasattr(self.estimator, "predict_proba"):
            return self.completed(self.estimator.predict_proba(X, **options))
        return self.completed(np.eye(len(self.seen))[self.estimator.predict(X, **options)])

    def completed(self, output: np.ndarray) -> np.ndarray:
        """The estimator's values in the target's units, or its probabilities among all classes."""
        output = np.asarray(output, dtype=np.float64)
        if not self.n_classes:
            return self.units.original(output.ravel())
        sums = output.reshape(len(output), -1).sum(axis=1)
        valid = output.shape[1:] == self.seen.shape and (output >= -_ROUNDING).all()
        if not (valid and (np.abs(sums - 1) <= _ROUNDING).all()):
            raise InputError(
                f"{type(self.estimator).__name__} forecast {output[0].round(3).tolist()} and the "
                "like, which are not the classes' probabilities; choose a loss that gives them."
            )
        shares = np.zeros((len(output), self.n_classes))
        shares[:, self.seen] = output.clip(0, 1)
        return shares

    @property
    def has_steps(self) -> bool:
        """Whether `export` can translate its estimator unaided."""
        return self.estimator is None or libraries.has_steps(self.estimator)

    def export(self, step_of: Callable[[Any], Predictor] = libraries.from_sklearn) -> Predictor:
        """`forecast` as a predictor. `step_of` turns the estimator into the first step."""
        classes = Classes(self.seen, self.n_classes)
        if self.estimator is None:
            return classes
        output = step_of(self.estimator)
        if not self.n_classes:
            return Chain([output, Quantity(self.units.origin, self.units.unit)])
        if self.calibration is None:
            return Chain([output, classes])
        slope, offsets = self.calibration
        return Chain([output, Affine(slope * np.eye(len(offsets)), offsets), Softmax(), classes])

    def margins(self, X: Any) -> np.ndarray:
        """A classifier's margin for each class that it saw: (rows, seen)."""
        margin = self.estimator.decision_function(X)
        return np.column_stack([-margin, margin]) if margin.ndim == 1 else margin


def rows_of(X: Any, rows: np.ndarray) -> Any:
    """The rows at these positions of a matrix or a frame."""
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def trainer(
    estimator: Any, X: Any, y: np.ndarray, weight: np.ndarray | None, n_classes: int
) -> Callable[[int, np.ndarray], Fitted]:
    """A function that fits a fresh copy of `estimator` on a bag of these rows."""

    def train(seed: int, rows: np.ndarray) -> Fitted:
        own = None if weight is None else weight[rows]
        return Fitted.train(seeded_copy(estimator, seed), rows_of(X, rows), y[rows], own, n_classes)

    return train

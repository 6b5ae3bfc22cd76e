"""Fit another library's estimator, alone or as a member, on our list of classes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ensemble_lab.errors import InputError
from ensemble_lab.models.voting import Forecaster


def seeded_copy(estimator: Any, seed: int, *, keep_given: bool = False) -> Any:
    """An unfitted copy in which every `random_state`, or every one left at None, is `seed`."""
    from sklearn.base import clone

    estimator = clone(estimator)
    seeds = {
        name: seed
        for name, given in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and (given is None or not keep_given)
    }
    return estimator.set_params(**seeds)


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
    return {f"{prefix}sample_weight": weight / weight.mean()}


@dataclass(frozen=True)
class Fitted(Forecaster):
    """A scikit-learn estimator fitted on class positions, of which it saw only `seen`.

    One that saw a single class has no `estimator`, and votes for that class. One without
    probabilities gives its predicted class 1, or with `use_margins` the softmax of its margins,
    which ranks rows properly but is not calibrated.
    """

    estimator: Any
    seen: np.ndarray
    n_classes: int
    use_margins: bool = False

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
            return np.asarray(self.estimator.predict(X, **options), dtype=np.float64).ravel()
        shares = np.zeros((X.shape[0], self.n_classes))
        if self.estimator is None:
            shares[:, self.seen] = 1
        elif hasattr(self.estimator, "predict_proba"):
            shares[:, self.seen] = self.estimator.predict_proba(X, **options)
        elif self.use_margins and hasattr(self.estimator, "decision_function"):
            from scipy.special import softmax

            margin = self.estimator.decision_function(X)
            margin = np.column_stack([-margin, margin]) if margin.ndim == 1 else margin
            shares[:, self.seen] = softmax(margin, axis=1)
        else:
            shares[np.arange(len(shares)), self.seen[self.estimator.predict(X, **options)]] = 1
        return shares


def trainer(
    estimator: Any, X: Any, y: np.ndarray, weight: np.ndarray | None, n_classes: int
) -> Callable[[int, np.ndarray], Fitted]:
    """A function that fits a fresh copy of `estimator` on a bag of these rows."""

    def train(seed: int, rows: np.ndarray) -> Fitted:
        bag = X.iloc[rows] if hasattr(X, "iloc") else X[rows]
        own = None if weight is None else weight[rows]
        return Fitted.train(seeded_copy(estimator, seed), bag, y[rows], own, n_classes)

    return train

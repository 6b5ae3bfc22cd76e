"""scikit-learn's interface to our models: its checks of the input, and its kinds of forecast.

The estimators in this folder fit nothing themselves. Each hands its options and the checked data
to the `Model` that a sweep would use.
"""

from dataclasses import fields
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import Tags, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import require_choice
from ensemble_lab.trees.features import Features

_FLOATS = {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}
M = TypeVar("M")


class Estimator(BaseEstimator):
    """Subclasses provide `fit`, `_training_set` and `_forecast`."""

    random_state: Any

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store these attributes unchanged, as scikit-learn requires of a constructor."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _training_set(self, X: Any, y: Any, weight: Any) -> Dataset:
        """What `fit` was given, checked."""
        raise NotImplementedError

    def _forecast(self, X: Any) -> np.ndarray:
        """(rows,), or (rows, classes)."""
        raise NotImplementedError

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31))

    def _model(self, kind: type[M]) -> M:
        """A model of this kind, with those of its options that this estimator has."""
        given = self.get_params(deep=False)
        if "criterion" in given and not is_classifier(self):
            require_choice("criterion", given["criterion"], ["squared_error"])
        if given.get("class_weight") not in (None, "balanced"):
            labels = self.classes_
            weights = compute_class_weight(given["class_weight"], classes=labels, y=labels)
            given["class_weight"] = weights
        names = {field.name for field in fields(kind)}  # type: ignore[arg-type]
        return kind(**{name: value for name, value in given.items() if name in names})

    def _dataset(self, X: Any, y: np.ndarray, weight: Any) -> Dataset:
        """The training set, from features and targets that have been validated."""
        if weight is not None:
            weight = _check_sample_weight(weight, y, dtype=np.float64, ensure_non_negative=True)
        if not is_classifier(self):
            return Dataset(X, y.astype(np.float64), weight=weight)
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        return Dataset(X, positions, classes=tuple(map(str, self.classes_)), weight=weight)


class MatrixEstimator(Estimator):
    """An estimator on our own trees, which read a float matrix with categories as codes."""

    def _training_set(self, X: Any, y: Any, weight: Any) -> Dataset:
        self.features_ = Features.of(X)
        numeric = not is_classifier(self)
        matrix, y = validate_data(self, self.features_.coded(X), y, y_numeric=numeric, **_FLOATS)
        frame = X if self.features_.categories else pd.DataFrame(matrix, copy=False)
        return self._dataset(frame, y, weight)

    def _matrix(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        matrix = validate_data(self, self.features_.coded(X), reset=False, **_FLOATS)
        return np.ascontiguousarray(matrix, dtype=np.float64)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class Classifier(ClassifierMixin, Estimator):
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `classes_`: (rows, classes)."""
        return self._forecast(X)

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class. The first in `classes_` wins a tie."""
        likeliest = self._forecast(X).argmax(axis=1)
        return self.classes_[likeliest]


class Regressor(RegressorMixin, Estimator):
    def predict(self, X: Any) -> np.ndarray:
        """The forecast for each row."""
        return self._forecast(X)

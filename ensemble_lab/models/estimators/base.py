"""What all our scikit-learn estimators share: input validation, and forecasts from node values."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from ensemble_lab.trees.features import Features
from ensemble_lab.trees.nodes import expand

_MATRIX = {"dtype": np.float64, "order": "C", "ensure_all_finite": "allow-nan"}


class Estimator(BaseEstimator):
    """Subclasses provide `fit` and `_values`."""

    random_state: Any

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store these attributes unchanged, as scikit-learn requires of a constructor."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _values(self, X: Any) -> np.ndarray:
        """(rows, width), as in `Tree.value`."""
        raise NotImplementedError

    @property
    def _n_classes(self) -> int:
        return len(self.classes_) if is_classifier(self) else 0

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31))

    def _targets(self, y: np.ndarray, sample_weight: Any) -> tuple[np.ndarray, np.ndarray | None]:
        """Targets as floats or as positions in `classes_`, and the checked weights."""
        if sample_weight is not None:
            sample_weight = _check_sample_weight(
                sample_weight, y, dtype=np.float64, ensure_non_negative=True
            )
        if not is_classifier(self):
            return y.astype(np.float64), sample_weight
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        return positions, sample_weight

    def _forecast(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return expand(self._values(X), self._n_classes)


class MatrixEstimator(Estimator):
    """An estimator on our own trees, which read a float matrix with categories as codes."""

    def _training_matrix(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        self.features_ = Features.of(X)
        numeric = not is_classifier(self)
        return validate_data(self, self.features_.coded(X), y, y_numeric=numeric, **_MATRIX)

    def _matrix(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, self.features_.coded(X), reset=False, **_MATRIX)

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

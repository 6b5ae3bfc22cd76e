"""Any scikit-learn-compatible estimator as a model, and `estimator=linear`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import methodcaller
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, require_choice, require_number
from ensemble_lab.models.design import Design
from ensemble_lab.models.members import Fitted, seeded_copy, weight_arguments
from ensemble_lab.models.model import Fit, Model

_READS_CATEGORIES = (
    "lightgbm",
    "catboost",
    "ensemble_lab",
    "sklearn.compose._column_transformer",
    "sklearn.preprocessing._encoders",
    "sklearn.preprocessing._target_encoder",
)


@dataclass
class PlainFit(Fit):
    """One fitted estimator that shares nothing."""

    fitted: Fitted
    matrix: Callable[[pd.DataFrame], Any]

    def predict(self, X: pd.DataFrame) -> Iterator[np.ndarray]:
        yield self.fitted.forecast(self.matrix(X))

    def sizes(self) -> list[dict[str, float]]:
        support = getattr(self.fitted.estimator, "support_", None)
        return [{} if support is None else {"support_vectors": len(support)}]


def fit_on(estimator: Any, X: Any, data: Dataset, seed: int) -> Fitted:
    """A seeded copy of `estimator`, fitted on `X` with the dataset's targets and weights."""
    estimator = seeded_copy(estimator, seed, keep_given=True)
    fitted = Fitted.train(estimator, X, data.y, data.weight, data.n_classes)
    return replace(fitted, use_margins=True)


def check_parameters(estimator: Any) -> None:
    """Raise scikit-learn's complaint about a parameter now, not in the middle of a sweep."""
    for part in _parts(estimator):
        if hasattr(part, "_parameter_constraints"):
            try:
                part._validate_params()
            except ValueError as error:
                raise InputError(str(error)) from None


def _parts(estimator: Any) -> list[Any]:
    inner = [part for part in estimator.get_params().values() if hasattr(part, "get_params")]
    return [estimator, *(part for part in inner if not isinstance(part, type))]


class Foreign(Model):
    """A user's estimator or pipeline.

    It gets the features as a DataFrame if it can read them. Otherwise categories become
    indicators, and missing numbers the training mean.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def check(self, data: Dataset) -> None:
        from sklearn.base import is_classifier

        if is_classifier(self.estimator) != bool(data.classes):
            need = "a classifier" if data.classes else "a regressor"
            raise InputError(
                f"The target {data.target!r} needs {need}, which {type(self.estimator).__name__} "
                "is not; choose another estimator or dataset."
            )
        check_parameters(self.estimator)
        weight_arguments(self.estimator, data.weight)

    def fit_together(self, models: Sequence[Model], data: Dataset, seed: int, threads: int) -> Fit:
        from sklearn.utils import get_tags

        parts = _parts(self.estimator)
        modules = [type(part).__module__ for part in parts]
        reads_missing = get_tags(parts[-1]).input_tags.allow_nan or any(
            module.startswith("sklearn.impute") for module in modules
        )
        reads_categories = any(module.startswith(_READS_CATEGORIES) for module in modules) or any(
            getattr(part, "categorical_features", None) == "from_dtype"
            or getattr(part, "enable_categorical", False)
            for part in parts
        )
        matrix: Callable = pd.DataFrame
        if not reads_categories:
            matrix = Design(data.X, fill=not reads_missing)
        elif modules[0].startswith("lightgbm"):  # It refuses names with punctuation.
            matrix = methodcaller("set_axis", [f"x{j}" for j in range(data.X.shape[1])], axis=1)
        return PlainFit(fit_on(self.estimator, matrix(data.X), data, seed), matrix)


@dataclass(kw_only=True, eq=False)
class Linear(Model):
    """Logistic or ridge regression on standardised features, with an L2 penalty of `alpha`."""

    alpha: float = 1.0
    class_weight: str | None = None

    def unused(self, data: Dataset) -> set[str]:
        return super().unused(data) | (set() if data.classes else {"estimator.class_weight"})

    def check(self, data: Dataset) -> None:
        require_number("alpha", self.alpha, 0)
        if self.class_weight is not None:
            require_choice("class_weight", self.class_weight, ["balanced"])

    def fit_together(self, models: Sequence[Model], data: Dataset, seed: int, threads: int) -> Fit:
        from sklearn.linear_model import LogisticRegression, Ridge

        estimator = Ridge(self.alpha)
        if data.classes:
            estimator = LogisticRegression(class_weight=self.class_weight, max_iter=1000)
            if hasattr(estimator, "alpha"):  # scikit-learn 1.10 renamed and inverted C.
                estimator.alpha = self.alpha
            else:
                estimator.C = 1 / self.alpha if self.alpha else np.inf
        design = Design(data.X, scale=True)
        return PlainFit(fit_on(estimator, design(data.X), data, seed), design)


def as_model(built: Any) -> Model:
    """What an estimator's config built, as a model."""
    if isinstance(built, Model):
        return built
    if not all(hasattr(built, method) for method in ("fit", "predict", "get_params")):
        raise InputError(
            f"The estimator's _target_ built a {type(built).__name__}; it must build a "
            "scikit-learn-compatible estimator, with fit, predict and get_params."
        )
    return Foreign(built)

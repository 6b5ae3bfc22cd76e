"""Any scikit-learn-compatible estimator as a model."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError
from ensemble_lab.evaluation.splits import KFold
from ensemble_lab.models.calibration import Calibration
from ensemble_lab.models.design import Design
from ensemble_lab.models.inspection import (
    check_parameters,
    design_for,
    ignores_target_units,
    parts,
    randomness_of,
    seeded_copy,
)
from ensemble_lab.models.members import Fitted, rows_of, trainer, weight_arguments
from ensemble_lab.models.model import Fit, Model, Randomness
from ensemble_lab.models.predictors.steps import Chain, Predictor
from ensemble_lab.models.units import Units

_CALIBRATION_ROWS = 1500


@dataclass
class PlainFit(Fit):
    """One fitted estimator that shares nothing."""

    fitted: Fitted
    design: Design

    def predict(self, X: pd.DataFrame) -> Iterator[np.ndarray]:
        yield self.fitted.forecast(self.design(X))

    def export(self, position: int = 0) -> Predictor:
        if not self.fitted.has_steps:
            return super().export(position)
        return Chain([*self.design.export(), self.fitted.export()])

    def sizes(self) -> list[dict[str, float]]:
        support = getattr(self.fitted.estimator, "support_", None)
        return [{} if support is None else {"support_vectors": len(support)}]


def fit_on(estimator: Any, X: Any, data: Dataset, seed: int, units: Units | None = None) -> Fitted:
    """A seeded copy of `estimator`, fitted on `X` with the dataset's targets and weights.

    A regressor gets the target in `units`; by default in ordinary ones, if it grows trees.
    """
    estimator = seeded_copy(estimator, seed, keep_given=True)
    for part in parts(estimator):
        if type(part).__module__.startswith("catboost"):
            _prepare_catboost(part, X)
    if data.classes:
        fitted = Fitted.train(estimator, X, data.y, data.weight, data.n_classes)
        return calibrated(fitted, X, data, np.arange(len(data)), seed)
    if units is None:
        units = Units.of(data.y) if ignores_target_units(estimator) else Units()
    return replace(Fitted.train(estimator, X, units.standard(data.y), data.weight, 0), units=units)


def _prepare_catboost(estimator: Any, X: Any) -> None:
    """CatBoost must be told its categories, and not to print, write files or take every core."""
    defaults: dict[str, Any] = {"allow_writing_files": False, "thread_count": 1}
    given = estimator.get_params()
    if not given.keys() & {"verbose", "silent", "logging_level", "verbose_eval"}:
        defaults["verbose"] = False
    if isinstance(X, pd.DataFrame):
        defaults["cat_features"] = tuple(X.select_dtypes(int).columns)
    estimator.set_params(**{name: value for name, value in defaults.items() if name not in given})


def calibrated(fitted: Fitted, X: Any, data: Dataset, rows: np.ndarray, seed: int) -> Fitted:
    """`fitted` with probabilities, where it has only margins; `rows` are those that it trained on.

    The margins of training rows are too good, so three folds of a sample supply held-out ones.
    """
    estimator = fitted.estimator
    if hasattr(estimator, "predict_proba") or not hasattr(estimator, "decision_function"):
        return fitted
    rows = np.unique(rows)
    if len(rows) > _CALIBRATION_ROWS:
        rows = np.sort(np.random.default_rng(seed).choice(rows, _CALIBRATION_ROWS, replace=False))
    sample, X = data.take(rows), rows_of(X, rows)
    train = trainer(estimator, X, sample.y, sample.weight, data.n_classes)
    margins = np.full((len(rows), len(fitted.seen)), np.nan)
    with suppress(InputError):  # There are too few rows for folds.
        for fold in KFold(3).folds(sample, seed):
            if np.array_equal(np.unique(sample.y[fold.train]), fitted.seen):
                margins[fold.test] = train(seed, fold.train).margins(rows_of(X, fold.test))
    if len(rest := np.flatnonzero(np.isnan(margins[:, 0]))):
        margins[rest] = fitted.margins(rows_of(X, rest))
    positions = fitted.seen.searchsorted(sample.y)
    return replace(fitted, calibration=Calibration.of(margins, positions, sample.weight))


class Adapter(Model):
    """A user's estimator or pipeline. It gets the features in the richest form that it can read."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def randomness(self, data: Dataset) -> Randomness:
        return randomness_of(self.estimator)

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
        self._with_inner_folds(data, seed=0)

    def option_names(self) -> set[str]:
        """scikit-learn's names, such as ``model__n_neighbors`` within a pipeline."""
        # CatBoost lists only the options that were set, so its signature must tell.
        return {*self.estimator.get_params(), *inspect.signature(type(self.estimator)).parameters}

    def with_options(self, options: Mapping[str, Any]) -> Model:
        from sklearn.base import clone

        return Adapter(clone(self.estimator).set_params(**options))

    def fit_together(self, models: Sequence[Model], data: Dataset, seed: int, threads: int) -> Fit:
        design = design_for(self.estimator, data.X)
        estimator = self._with_inner_folds(data, seed)
        return PlainFit(fit_on(estimator, design(data.X), data, seed), design)

    def _with_inner_folds(self, data: Dataset, seed: int) -> Any:
        """The estimator, with any folds of its own purged or grouped as the data needs."""
        from sklearn.base import clone

        if data.time is None and data.group is None:
            return self.estimator
        estimator = clone(self.estimator)
        validating = [part for part in parts(estimator) if "cv" in part.get_params(deep=False)]
        # An encoder's folds only keep a row's own label from its code.
        validating = [part for part in validating if hasattr(part, "predict")]
        if len(validating) == 1 and isinstance(count := validating[0].cv or 5, Integral):
            folds = KFold(int(count)).folds(data, seed)
            validating[0].set_params(cv=[(fold.train, fold.test) for fold in folds])
        elif validating and (data.time is not None or data.entity is not None):
            raise InputError(
                f"The inner folds of {type(validating[0]).__name__} would put related rows on "
                "both sides. Give it cv as a count, which gets purged or grouped folds, or choose "
                "settings with tune=grid."
            )
        return estimator


def as_model(built: Any) -> Model:
    """What an estimator's config built, as a model."""
    if isinstance(built, Model):
        return built
    if not all(hasattr(built, method) for method in ("fit", "predict", "get_params")):
        raise InputError(
            f"The estimator's _target_ built a {type(built).__name__}; it must build a "
            "scikit-learn-compatible estimator, with fit, predict and get_params."
        )
    return Adapter(built)

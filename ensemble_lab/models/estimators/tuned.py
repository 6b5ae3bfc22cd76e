"""Tuned models and blends with scikit-learn's interface."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import clone

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import require_choice
from ensemble_lab.evaluation.foreign_splits import as_split
from ensemble_lab.evaluation.metrics import Metric
from ensemble_lab.models.adapter import as_model
from ensemble_lab.models.blend import Blend
from ensemble_lab.models.built_in import MODELS
from ensemble_lab.models.estimators.base import Classifier, MatrixEstimator, Regressor
from ensemble_lab.models.estimators.ensemble import DependentRowsEstimator, named
from ensemble_lab.models.estimators.forest import ForestClassifier, ForestRegressor
from ensemble_lab.models.estimators.tree import TreeClassifier, TreeRegressor
from ensemble_lab.models.forest import Forest, SingleTree
from ensemble_lab.models.model import Fit, Model, fit_together
from ensemble_lab.models.tuning.search import Grid, Optuna, Random
from ensemble_lab.models.tuning.tuned import Tuned
from ensemble_lab.models.weights import SCHEMES

_OUR_FORESTS, _OUR_TREES = ForestClassifier | ForestRegressor, TreeClassifier | TreeRegressor
_SEARCHES = {"grid": Grid, "random": Random, "optuna": Optuna}


class _Wrapper(MatrixEstimator, DependentRowsEstimator):
    """Keeps only the predictor of the fit that `_fitted` makes."""

    n_jobs: int | None

    def _training_set(self, X: Any, y: Any, weight: Any) -> Dataset:
        data = super()._training_set(X, y, weight)
        return replace(data, X=self._frame(X))

    def _fit(self, data: Dataset) -> None:
        self.predictor_ = self._fitted(data).export()

    def _fitted(self, data: Dataset) -> Fit:
        raise NotImplementedError

    def _forecast(self, X: Any) -> np.ndarray:
        frame = self._frame(X)
        return self.predictor_(frame)

    def _frame(self, X: Any) -> pd.DataFrame:
        """The checked features, with the names and the categories of the training set."""
        frame = pd.DataFrame(self._matrix(X), columns=getattr(self, "feature_names_in_", None))
        for j, dtype in self.features_.categories.items():
            codes = frame.iloc[:, j].fillna(-1).astype(np.int64)
            frame.isetitem(j, pd.Categorical.from_codes(codes, dtype=dtype))
        return frame

    def _inner_model(self, estimator: Any) -> Model:
        """A built-in estimator by its name, one of our own classes, or any other."""
        if isinstance(estimator, str):
            return named("estimator", estimator, MODELS)()
        if not isinstance(estimator, _OUR_FORESTS | _OUR_TREES):
            return as_model(estimator)
        own = clone(estimator)  # Its own model, so that candidates share fits.
        own.classes_ = getattr(self, "classes_", None)
        return own._assembled(Forest) if isinstance(own, _OUR_FORESTS) else own._model(SingleTree)


class _BaseTuned(_Wrapper):
    estimator: Any
    space: Any
    search: str
    metric: str | Metric | None
    validation: Any
    n_splits: int
    budget: int | None

    def __init__(
        self,
        estimator: Any = "random_forest",
        space: Any = None,
        *,
        search: str = "grid",
        metric: str | Metric | None = None,
        validation: Any = "auto",
        n_splits: int = 3,
        budget: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

    def _fitted(self, data: Dataset) -> Fit:
        options = {name: getattr(self, name) for name in ("space", "metric", "n_splits")}
        if self.budget is not None and self.search != "grid":
            options["budget"] = self.budget
        kind = self.validation if isinstance(self.validation, str) else as_split(self.validation)
        search = named("search", self.search, _SEARCHES)(validation=kind, **options)
        model = Tuned(self._inner_model(self.estimator), search)
        model.check(data)
        best, fit = model.tune(data, self._seed(), effective_n_jobs(self.n_jobs))
        self.best_params_, self.best_score_ = best.candidate.settings, best.score
        self.tuning_ = fit.tuning
        return fit


class TunedClassifier(Classifier, _BaseTuned):
    """A classifier whose settings are chosen inside the training set.

    Parameters
    ----------
    estimator : str or estimator
        A name of `estimator=`, or any scikit-learn-compatible classifier.
    space : dict or None
        Each option's values; by default the estimator's own space.
    search : {"grid", "random", "optuna"}
    metric : str, Metric or None
        By default the Brier score, or for regression the RMSE.
    validation : {"auto", "kfold", "holdout"} or a scikit-learn splitter
    n_splits, budget : int
        The inner folds, and the fits that a search other than the grid may make.

    Attributes
    ----------
    best_params_, best_score_
        The choice, and its validation score.
    tuning_ : DataFrame
        Every candidate with its validation score.
    """


class TunedRegressor(Regressor, _BaseTuned):
    """A tuned regressor. The options and attributes are those of `TunedClassifier`."""


class _BaseBlend(_Wrapper):
    members: Sequence[Any]
    weighting: str | Callable
    tune: str

    def __init__(
        self,
        members: Sequence[Any] = ("random_forest", "xgboost", "linear"),
        *,
        weighting: str | Callable = "greedy",
        tune: str = "none",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

    def _fitted(self, data: Dataset) -> Fit:
        model = Blend([self._inner_model(member) for member in self.members])
        model.names = [
            each if isinstance(each, str) else type(each).__name__ for each in self.members
        ]
        blend = model.assembled(named("weighting", self.weighting, SCHEMES), None)
        require_choice("tune", self.tune, ["none", *_SEARCHES])
        if self.tune != "none":
            blend = blend.tuned(_SEARCHES[self.tune]())
        blend.check(data)
        fit = fit_together([blend], data, self._seed(), effective_n_jobs(self.n_jobs))
        tables = fit.tables()[0]
        self.members_ = tables.get("tuning", tables["members"])
        return fit


class BlendClassifier(Classifier, _BaseBlend):
    """Unlike classifiers that vote, each weighed by its held-out forecasts.

    Parameters
    ----------
    members : sequence
        Names of `estimator=`, or scikit-learn-compatible classifiers.
    weighting : str or callable
    tune : {"none", "grid", "random", "optuna"}
        With a search, every candidate of each member's own space is a member.

    Attributes
    ----------
    members_ : DataFrame
        Each member's estimator and its share of the vote.
    """


class BlendRegressor(Regressor, _BaseBlend):
    """A blend of regressors. The options and attributes are those of `BlendClassifier`."""

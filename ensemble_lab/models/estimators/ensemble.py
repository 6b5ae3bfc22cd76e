"""What forests and bagged estimators share behind scikit-learn's interface."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, r2_score

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, require_choice
from ensemble_lab.evaluation.formulas import has_forecast
from ensemble_lab.models.bagged import VotedModel
from ensemble_lab.models.committee import Committee
from ensemble_lab.models.estimators.base import Estimator
from ensemble_lab.models.model import Model
from ensemble_lab.models.samplers import SAMPLERS
from ensemble_lab.models.voting import WeightedVote
from ensemble_lab.models.weights import SCHEMES


def named(key: str, choice: str | Callable, known: Mapping[str, Callable]) -> Callable:
    """A function as it is, or the `known` one of that name."""
    if callable(choice):
        return choice
    require_choice(key, choice, known)
    return known[choice]


def _with_dependence(data: Dataset, start: Any, end: Any, entity: Any) -> Dataset:
    """The training set with what `fit` was told of its labels' spans, or of its groups."""
    if start is not None or end is not None:
        if start is None or end is None or len(start) != len(data):
            raise InputError(f"Pass both start= and end= to fit, each with {len(data)} values.")
        return replace(data, time=start, label_end=end, entity=entity)
    if entity is None:
        return data
    if np.shape(entity) != (len(data),):
        raise InputError(f"entity= must be one column of {len(data)} values, one for each row.")
    return replace(data, group=pd.factorize(pd.Series(entity), use_na_sentinel=False)[0])


class DependentRowsEstimator(Estimator):
    """An estimator that can be told which rows overlap in time or belong together."""

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        start: Any = None,
        end: Any = None,
        entity: Any = None,
    ) -> Self:
        """Fit the estimator. A DataFrame may hold categories, ordered or not; NaN is missing.

        Where labels cover spans of time, pass each one's `start` and `end`, and in a panel its
        `entity`. A row is then out of bag only if its label overlaps nothing in the bag, and
        inner folds follow time and are purged.
        With `entity` alone, its rows are a group: they are drawn, and held out, together.
        """
        self._fit(_with_dependence(self._training_set(X, y, sample_weight), start, end, entity))
        return self

    def _fit(self, data: Dataset) -> None:
        raise NotImplementedError


class Ensemble(DependentRowsEstimator):
    """Fits a model whose members vote, and keeps their vote without the training set."""

    sampler: str | Callable
    weighting: str | Callable
    oob_score: bool
    n_jobs: int | None

    def _assembled(self, kind: type[VotedModel]) -> Model:
        scheme = named("weighting", self.weighting, SCHEMES)
        return self._model(kind).assembled(scheme, named("sampler", self.sampler, SAMPLERS))

    def _fit_model(self, kind: type[VotedModel], data: Dataset) -> Committee:
        model = self._assembled(kind)
        fit: Any = model.fit_together([model], data, self._seed(), effective_n_jobs(self.n_jobs))
        committee = fit.committee
        self.members_, (rule,) = committee.members, committee.rules
        self.vote_ = WeightedVote(self.members_, [rule], data.n_classes)
        self.vote_weights_ = rule.weights / rule.weights.sum()
        if self.oob_score:
            self._score_out_of_bag(next(committee.out_of_bag()), data.y, committee.weight)
        return committee

    def _score_out_of_bag(self, forecast: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        voted = has_forecast(forecast) & (weight > 0)
        self.oob_share_ = voted.sum() / np.count_nonzero(weight)
        if is_classifier(self):
            self.oob_decision_function_ = forecast
            metric, forecast = accuracy_score, forecast.argmax(axis=1)
        else:
            self.oob_prediction_ = forecast
            metric = r2_score
        self.oob_score_ = np.nan
        if voted.any():
            self.oob_score_ = metric(y[voted], forecast[voted], sample_weight=weight[voted])

    def _vote(self, X: Any) -> np.ndarray:
        return next(self.vote_.predict(X, effective_n_jobs(self.n_jobs)))

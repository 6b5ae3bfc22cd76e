"""What forests and bagged estimators share behind scikit-learn's interface."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.metrics import accuracy_score, r2_score

from ensemble_lab.errors import InputError, require_choice
from ensemble_lab.models.bags import Bags
from ensemble_lab.models.committee import Committee, View
from ensemble_lab.models.estimators.base import Estimator
from ensemble_lab.models.samplers import SAMPLERS
from ensemble_lab.models.voting import tally
from ensemble_lab.models.weights import SCHEMES
from ensemble_lab.spans import Spans


def _named(key: str, choice: str | Callable, known: dict[str, Callable]) -> Callable:
    if callable(choice):
        return choice
    require_choice(key, choice, known)
    return known[choice]


def spans_for(n_rows: int, start: Any, end: Any, entity: Any) -> Spans | None:
    """The labels' spans, if `fit` was given them."""
    if start is None and end is None:
        return None
    if start is None or end is None or len(start) != n_rows:
        raise InputError(f"Pass both start= and end= to fit, each with {n_rows} values.")
    return Spans(start, end, entity)


def groups_for(n_rows: int, start: Any, entity: Any) -> np.ndarray | None:
    """Each row's group, if `fit` was given entities without time."""
    if entity is None or start is not None:
        return None
    if np.shape(entity) != (n_rows,):
        raise InputError(f"entity= must be one column of {n_rows} values, one for each row.")
    return pd.factorize(pd.Series(entity), use_na_sentinel=False)[0]


class Ensemble(Estimator):
    """Draws the bags, weighs the members and counts their votes."""

    n_estimators: int
    sampler: str | Callable
    max_samples: float | None
    weighting: str | Callable
    skill_on: str
    oob_score: bool
    n_jobs: int | None

    def _convene(
        self,
        train: Callable,
        X: Any,
        y: np.ndarray,
        sample_weight: np.ndarray | None,
        drawable: np.ndarray,
        spans: Spans | None,
        group: np.ndarray | None,
    ) -> Committee:
        """Fit members with `train` on bags of the rows whose `drawable` weight is positive."""
        scheme = _named("weighting", self.weighting, SCHEMES)
        view = View(self.n_estimators, scheme, getattr(self, "voting", "soft"), self.skill_on)
        sampler = _named("sampler", self.sampler, SAMPLERS)
        bags = Bags(drawable, spans, sampler, self.max_samples, self._seed(), group)
        threads = effective_n_jobs(self.n_jobs)
        committee = Committee([view], train, bags, X, y, sample_weight, self._n_classes, threads)
        self.members_, (self.ballot_,) = committee.members, committee.ballots
        self.vote_weights_ = self.ballot_.weights / self.ballot_.weights.sum()
        if self.oob_score:
            self._score_out_of_bag(next(committee.in_sample())[1], y, committee.weight)
        return committee

    def _score_out_of_bag(self, forecast: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        voted = ~np.isnan(forecast.reshape(len(y), -1)[:, 0]) & (weight > 0)
        self.oob_share_ = voted.sum() / np.count_nonzero(weight)
        if self._n_classes:
            self.oob_decision_function_ = forecast
            metric, forecast = accuracy_score, forecast.argmax(axis=1)
        else:
            self.oob_prediction_ = forecast
            metric = r2_score
        self.oob_score_ = np.nan
        if voted.any():
            self.oob_score_ = metric(y[voted], forecast[voted], sample_weight=weight[voted])

    def _vote(self, X: Any) -> np.ndarray:
        threads = effective_n_jobs(self.n_jobs)
        return tally(self.members_, X, [self.ballot_], self._n_classes, threads)[0, 0]

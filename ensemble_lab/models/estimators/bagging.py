"""Bag any scikit-learn estimator, with the forest's samplers and voting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.models.bagged import BaggedFit, VotedModel, applied_to, fit_committee
from ensemble_lab.models.estimators.base import Classifier, Regressor
from ensemble_lab.models.estimators.ensemble import Ensemble
from ensemble_lab.models.estimators.tree import TreeClassifier, TreeRegressor
from ensemble_lab.models.members import trainer


@dataclass(kw_only=True, eq=False)
class _Bagging(VotedModel):
    """Copies of a scikit-learn estimator, which get the features as they are."""

    estimator: Any

    def fit_together(
        self, models: Sequence[VotedModel], data: Dataset, seed: int, threads: int
    ) -> BaggedFit:
        member = _or_tree(self.estimator, regression=not data.classes)
        train = trainer(member, data.X, data.y, data.weight, data.n_classes)
        views, bags = [model.view(data) for model in models], self.bags(data, seed)
        return BaggedFit(
            fit_committee(views, train, bags, applied_to(data.X), data, threads), lambda X: X, bags
        )


def _or_tree(estimator: Any, regression: bool) -> Any:
    if estimator is not None:
        return estimator
    return TreeRegressor() if regression else TreeClassifier()


class _BaseBagged(Ensemble):
    estimator: Any

    def _training_set(self, X: Any, y: Any, weight: Any) -> Dataset:
        y = validate_data(self, y=y, y_numeric=isinstance(self, Regressor))
        X = self._checked(X, reset=True)
        check_consistent_length(X, y)
        return self._dataset(X, y, weight)

    def _fit(self, data: Dataset) -> None:
        committee = self._fit_model(_Bagging, data)
        self.estimators_ = [member.estimator for member in self.members_]
        (view,) = committee.views
        # Judging every member on every row can cost more than the fit, so only a scheme asks.
        measured = committee.has_measured(view)
        self.member_skill_ = committee.skill(view) if measured else np.full(view.size, np.nan)

    def _checked(self, X: Any, reset: bool) -> Any:
        """A DataFrame reaches the members whole, since a pipeline may select columns by name."""
        return validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=isinstance(X, pd.DataFrame),
            dtype=None,
            accept_sparse="csr",
            ensure_all_finite=False,
        )

    def _forecast(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._vote(self._checked(X, reset=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        member = get_tags(_or_tree(self.estimator, isinstance(self, Regressor))).input_tags
        tags.input_tags.allow_nan, tags.input_tags.sparse = member.allow_nan, member.sparse
        return tags


class BaggedClassifier(Classifier, _BaseBagged):
    """Copies of any classifier or pipeline, each fitted on its own bag; a tree by default.

    The options and attributes are those of `ForestClassifier`, but `member_skill_` is NaN unless
    the weighting scheme reads it. A member without probabilities casts hard votes, and one whose
    bag held a single class votes for it (and is None in `estimators_`).
    """

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 10,
        *,
        sampler: str | Callable = "bootstrap",
        max_samples: float | None = None,
        weighting: str | Callable = "uniform",
        voting: str = "soft",
        skill_on: str = "train",
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())


class BaggedRegressor(Regressor, _BaseBagged):
    """Copies of any regressor or pipeline. The options are those of `BaggedClassifier`."""

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 10,
        *,
        sampler: str | Callable = "bootstrap",
        max_samples: float | None = None,
        weighting: str | Callable = "uniform",
        skill_on: str = "train",
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

"""Bag any scikit-learn estimator, with the forest's samplers and voting."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_consistent_length, validate_data

from ensemble_lab.models.estimators.base import Classifier, Regressor
from ensemble_lab.models.estimators.ensemble import Ensemble, groups_for, spans_for
from ensemble_lab.models.estimators.tree import TreeClassifier, TreeRegressor
from ensemble_lab.models.members import trainer


class _Bagged(Ensemble):
    estimator: Any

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
        """Fit a copy of `estimator` on each bag. The arguments are those of a forest's `fit`."""
        y = validate_data(self, y=y, y_numeric=isinstance(self, Regressor))
        X = self._checked(X, reset=True)
        check_consistent_length(X, y)
        y, weight = self._targets(y, sample_weight)
        spans, group = spans_for(len(y), start, end, entity), groups_for(len(y), start, entity)
        train = trainer(self._member(), X, y, weight, self._n_classes)
        drawable = np.ones(len(y)) if weight is None else weight
        committee = self._convene(train, X, y, weight, drawable, spans, group)
        self.estimators_ = [member.estimator for member in self.members_]
        (view,) = committee.views
        # Judging every member on every row can cost more than the fit, so only a scheme asks.
        measured = committee.has_measured(view)
        self.member_skill_ = committee.skill(view) if measured else np.full(view.size, np.nan)
        return self

    def _member(self) -> Any:
        if self.estimator is not None:
            return self.estimator
        return TreeRegressor() if isinstance(self, Regressor) else TreeClassifier()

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

    def _values(self, X: Any) -> np.ndarray:
        return self._vote(self._checked(X, reset=False))

    def __sklearn_tags__(self) -> Tags:
        tags, member = super().__sklearn_tags__(), get_tags(self._member()).input_tags
        tags.input_tags.allow_nan, tags.input_tags.sparse = member.allow_nan, member.sparse
        return tags


class BaggedClassifier(Classifier, _Bagged):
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


class BaggedRegressor(Regressor, _Bagged):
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

"""Random forests with scikit-learn's interface."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.models.estimators.base import Classifier, MatrixEstimator, Regressor
from ensemble_lab.models.estimators.ensemble import Ensemble
from ensemble_lab.models.estimators.tree import TreeClassifier, TreeRegressor
from ensemble_lab.models.forest import Forest
from ensemble_lab.trees.nodes import shares
from ensemble_lab.trees.settings import OPTIONS


class _BaseForest(MatrixEstimator, Ensemble):
    def _fit(self, data: Dataset) -> None:
        committee = self._fit_model(Forest, data)
        self.member_skill_ = committee.skill(committee.views[0])

    def _forecast(self, X: Any) -> np.ndarray:
        return self._vote(self._matrix(X))

    def apply(self, X: Any) -> np.ndarray:
        """The leaf of each row in each tree: (rows, trees)."""
        X = self._matrix(X)
        return np.column_stack([tree.apply(X) for tree in self.members_])

    @property
    def estimators_(self) -> list[Any]:
        """The members as fitted single trees."""
        check_is_fitted(self)
        kind = TreeClassifier if is_classifier(self) else TreeRegressor
        learned = ("classes_", "features_", "n_features_in_", "feature_names_in_")
        state = {name: value for name, value in vars(self).items() if name in learned}
        options = {name: getattr(self, name) for name in OPTIONS}
        trees = [kind(**options) for _ in self.members_]
        for tree, nodes in zip(trees, self.members_, strict=True):
            tree._keep(state | {"tree_": nodes})
        return trees

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the impurity that a tree's splits remove, by vote weight."""
        check_is_fitted(self)
        per_tree = [shares(tree.gains(self.n_features_in_)) for tree in self.members_]
        return shares(np.average(per_tree, axis=0, weights=self.vote_weights_))


class ForestClassifier(Classifier, _BaseForest):
    """A random forest whose trees vote with weights. `TreeClassifier` explains the tree options.

    Parameters
    ----------
    n_estimators : int
        The forest is the first trees of any larger one with the same `random_state`.
    sampler : {"bootstrap", "subsample", "uniqueness", "sequential", "blocks"} or callable
        The last three need `start` and `end` in `fit`.
    max_samples : int, float or None
        Draws per tree: a count, or a share of the rows, whatever their weights.
    weighting : {"uniform", "accuracy", "variance", "min_variance"} or callable
    voting : {"soft", "hard"}
        Whether a tree votes with its leaf's class shares or for its likeliest class.
    skill_on : {"train", "oob"}
        The rows on which a tree is judged: the whole training set, or those out of its bag.
    oob_score : bool
    n_jobs : int or None
        Threads. They change no bit of the result.

    Attributes
    ----------
    member_skill_ : ndarray of shape (n_estimators,)
        Each tree's c: its accuracy, or for regression its correlation with the target.
    vote_weights_ : ndarray of shape (n_estimators,)
        They sum to 1.
    oob_score_, oob_share_ : float
        Accuracy (or R²) on the rows that were out of some bag, and their share of all rows.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        cp: float = 0.0,
        shrinkage: float = 0.0,
        splitter: str = "best",
        max_bins: int | None = None,
        max_subset_categories: int | None = 10,
        class_weight: Any = None,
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


class ForestRegressor(Regressor, _BaseForest):
    """A random forest for regression. The options are those of `ForestClassifier`."""

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        cp: float = 0.0,
        shrinkage: float = 0.0,
        splitter: str = "best",
        max_bins: int | None = None,
        max_subset_categories: int | None = 10,
        sampler: str | Callable = "bootstrap",
        max_samples: float | None = None,
        weighting: str | Callable = "uniform",
        skill_on: str = "train",
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

"""Single trees with scikit-learn's interface."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ensemble_lab.models.estimators.base import Classifier, MatrixEstimator, Regressor
from ensemble_lab.models.forest import SingleTree
from ensemble_lab.trees.nodes import expand, shares


class _BaseTree(MatrixEstimator):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree. A DataFrame may hold categories, ordered or not; NaN is missing."""
        data = self._training_set(X, y, sample_weight)
        grower, _ = self._model(SingleTree).as_forest().grower(data)
        self.tree_ = grower.grow(self._seed())
        return self

    def _forecast(self, X: Any) -> np.ndarray:
        leaves = self.apply(X)
        return expand(self.tree_.value[leaves], self.tree_.n_classes)

    def apply(self, X: Any) -> np.ndarray:
        """The node of `tree_` in which each row ends."""
        X = self._matrix(X)
        return self.tree_.apply(X)

    def get_depth(self) -> int:
        """The number of questions on the longest path."""
        check_is_fitted(self)
        return int(self.tree_.depth.max())

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        check_is_fitted(self)
        return int((self.tree_.left == 0).sum())

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the impurity that the splits remove."""
        check_is_fitted(self)
        return shares(self.tree_.gains(self.n_features_in_))


class TreeClassifier(Classifier, _BaseTree):
    """A classification tree. By default its splits are exact, at midpoints.

    Parameters
    ----------
    criterion : {"gini", "entropy"}
    max_depth : int or None
        The tree is the top of any deeper one with the same `random_state`, unless `cp` is set.
    min_samples_split, min_samples_leaf : int or float
        The fewest rows to split a node, and in a leaf; a count or a share. rpart has 20 and 7.
    min_weight_fraction_leaf : float
        The least share of the total weight in a leaf.
    max_features : int, float, {"sqrt", "log2"} or None
        How many features each node tries, drawn at random.
    cp : float
        rpart's complexity parameter: a branch stays only if, per split, it lowers the number of
        misclassified rows by more than this share of the root's. 0 prunes nothing.
    shrinkage : float
        Hierarchical shrinkage, in rows: each step from a node's value to its child's is divided
        by 1 + shrinkage / (the node's rows). It changes no split.
    splitter : {"best", "random"}
        "random" tries one random cut on each feature, as extra trees do.
    max_bins : int or None
        Cut only between at most this many bins of each feature (up to 255). None is exact.
    max_subset_categories : int or None
        A feature with more unordered categories has them put in order once for the whole tree.
        None lets every node choose a subset, as rpart does.
    class_weight : dict, "balanced" or None
    random_state : int, RandomState or None
        Decides the features that a node tries, and which of two equally good ones wins.

    Attributes
    ----------
    tree_ : Tree
        The nodes, as arrays.

    Examples
    --------
    >>> tree = TreeClassifier().fit([[1], [2], [4]], ["up", "up", "down"])
    >>> float(tree.tree_.threshold[0]), tree.predict([[2.9], [3.1]]).tolist()
    (3.0, ['up', 'down'])
    """

    def __init__(
        self,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        cp: float = 0.0,
        shrinkage: float = 0.0,
        splitter: str = "best",
        max_bins: int | None = None,
        max_subset_categories: int | None = None,
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())


class TreeRegressor(Regressor, _BaseTree):
    """A regression tree. The options are those of `TreeClassifier`; `cp` counts squared error."""

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        cp: float = 0.0,
        shrinkage: float = 0.0,
        splitter: str = "best",
        max_bins: int | None = None,
        max_subset_categories: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

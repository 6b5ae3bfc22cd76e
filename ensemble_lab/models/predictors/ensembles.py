"""The steps of trees, and of members that vote."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ensemble_lab.models.predictors.steps import Predictor, step
from ensemble_lab.models.voting import Forecaster, VotingRule, WeightedVote
from ensemble_lab.trees.nodes import Tree, expand
from ensemble_lab.trees.routing import SUBSET


@step
@dataclass(eq=False)
class DecisionTree:
    """The fields of a `Tree` that its forecasts need."""

    left: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    flags: np.ndarray
    subsets: np.ndarray
    value: np.ndarray
    n_classes: int

    @classmethod
    def of(cls, tree: Tree) -> "DecisionTree":
        """A copy of `tree` without its counts and impurities."""
        return cls(**{name: getattr(tree, name) for name in cls.__dataclass_fields__})

    def __post_init__(self) -> None:
        # The compiled routing checks no bounds, and these arrays may come from a file.
        nodes = np.arange(len(self.left))
        whole = all(len(a) == len(nodes) > 0 for a in (self.feature, self.threshold, self.flags))
        ordered = (self.left == 0) | ((nodes < self.left) & (self.left < len(nodes) - 1))
        starts = self.threshold[self.flags & SUBSET > 0].astype(np.int64)
        counts = self.subsets[starts]
        listed = (starts >= 0) & (counts >= 0) & (starts + counts < len(self.subsets))
        if not (whole and ordered.all() and listed.all() and self.feature.min() >= 0):
            raise ValueError("a tree's nodes do not fit together")

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if self.feature.max() >= X.shape[1]:
            raise ValueError("a tree asks for a column that is not there")
        tree = Tree._make(getattr(self, name, None) for name in Tree._fields)
        return expand(self.value[tree.apply(np.ascontiguousarray(X))], self.n_classes)


class _Voter(Forecaster):
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    def forecast(self, X: np.ndarray) -> np.ndarray:
        return self.predictor(X)


@step
@dataclass(eq=False)
class Vote:
    """The weighted mean of the members' forecasts, or of their likeliest classes if `hard`."""

    members: Sequence[Predictor]
    weights: np.ndarray
    hard: bool
    n_classes: int

    def __call__(self, X: np.ndarray) -> np.ndarray:
        rule = VotingRule(None, self.hard, self.weights)
        return next(
            WeightedVote(list(map(_Voter, self.members)), [rule], self.n_classes).predict(X)
        )


@step
@dataclass(eq=False)
class AdaBoostVote:
    """AdaBoost's forecast from trees that each give a value, or the position of a class.

    Classes follow SAMME (Zhu and others 2009), and values take the weighted median (Drucker 1997).
    """

    trees: Sequence[Predictor]
    weights: np.ndarray
    n_classes: int

    def __call__(self, X: np.ndarray) -> np.ndarray:
        X = X.astype(np.float32).astype(np.float64)  # scikit-learn's trees compare so.
        votes = np.array([tree(X) for tree in self.trees])
        return self._probabilities(votes) if self.n_classes else self._median(votes.T)

    def _probabilities(self, votes: np.ndarray) -> np.ndarray:
        from scipy.special import softmax

        classes, others = np.arange(self.n_classes), self.n_classes - 1
        margins = np.zeros((votes.shape[1], self.n_classes))
        for vote, weight in zip(votes, self.weights, strict=True):
            margins += np.where(vote[:, None] == classes, weight, -1 / others * weight)
        return softmax(margins / self.weights.sum() / others, axis=1)

    def _median(self, votes: np.ndarray) -> np.ndarray:
        order = np.argsort(votes, axis=1)
        reached = np.cumsum(self.weights[order], axis=1)
        middle = (reached >= 0.5 * reached[:, -1:]).argmax(axis=1)
        rows = np.arange(len(votes))
        return votes[rows, order[rows, middle]]

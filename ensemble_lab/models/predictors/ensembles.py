"""The steps in which members vote."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ensemble_lab.models.predictors.steps import Predictor, step
from ensemble_lab.models.predictors.tree import DecisionTree
from ensemble_lab.models.voting import Forecaster, VotingRule, WeightedVote
from ensemble_lab.trees.views import WHOLE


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
        members: list = [
            m.for_rows(X) if isinstance(m, DecisionTree) else _Voter(m) for m in self.members
        ]
        rule = VotingRule(WHOLE, self.hard, self.weights)
        return next(WeightedVote(members, [rule], self.n_classes).predict(X))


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

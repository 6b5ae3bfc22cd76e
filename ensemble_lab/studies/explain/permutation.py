"""How much the error on held-out rows grows when a feature is shuffled."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.evaluation.formulas import quadratic_losses
from ensemble_lab.models.forest import ForestFit
from ensemble_lab.models.model import Fit
from ensemble_lab.models.voting import WeightedVote
from ensemble_lab.trees.nodes import expand, narrow

ShuffledForecasts = Iterator[
    tuple[int, np.ndarray]
]  # Features, each with the forecasts after its shuffle.


def shuffled_losses(fit: Fit, test: Dataset, repeats: int, seed: int) -> np.ndarray:
    """(features, rows): how much each row's squared error grows when a feature is shuffled."""
    rng, forecast = np.random.default_rng(seed), next(fit.predict(test.X))
    base, growth = quadratic_losses(test.y, forecast), np.zeros((test.X.shape[1], len(test)))
    for _ in range(repeats):
        order = rng.permutation(len(test))
        if isinstance(fit, ForestFit):
            shuffled = _tree_by_tree(fit, test.X, order, forecast)
        else:
            shuffled = _feature_by_feature(fit, test.X, order)
        for feature, changed in shuffled:
            growth[feature] += (quadratic_losses(test.y, changed) - base) / repeats
    return growth


def _feature_by_feature(fit: Fit, X: pd.DataFrame, order: np.ndarray) -> ShuffledForecasts:
    """Predict again for each feature, but for those on which no tree of the model splits."""
    gains = fit.gains()
    for feature in np.flatnonzero(gains[0]).tolist() if gains else range(X.shape[1]):
        shuffled = X.copy(deep=False)
        shuffled.isetitem(feature, X.iloc[:, feature].array.take(order))
        yield feature, next(fit.predict(shuffled))


def _tree_by_tree(
    fit: ForestFit, X: pd.DataFrame, order: np.ndarray, forecast: np.ndarray
) -> ShuffledForecasts:
    """A shuffle changes only the votes of the trees that split on the feature."""
    committee, matrix = fit.committee, np.array(fit.matrix(X), order="C")
    rule = committee.rules[0]
    vote = WeightedVote(committee.members, [rule], committee.n_classes)
    changes: dict[int, np.ndarray] = {}
    for index, say in enumerate(rule.weights / rule.weights.sum()):
        tree, read = committee.members[index], vote.reader(index)
        before = read(tree.apply(matrix))[0]
        for feature in np.unique(tree.feature[tree.left > 0]).tolist():
            column = matrix[:, feature].copy()
            matrix[:, feature] = column[order]
            change = say * (read(tree.apply(matrix))[0] - before)
            changes[feature] = changes.get(feature, 0) + change
            matrix[:, feature] = column
    for feature, change in changes.items():
        yield feature, expand(narrow(forecast) + change.T, committee.n_classes)

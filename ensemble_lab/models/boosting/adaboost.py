"""`estimator=adaboost`."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.models.boosting.base import BoostedFit, Booster
from ensemble_lab.models.predictors.libraries import from_sklearn
from ensemble_lab.models.predictors.steps import Predictor
from ensemble_lab.models.tuning.space import Range, Space

_DEFAULTS = {"learning_rate": 1.0, "min_samples_split": 2, "min_samples_leaf": 1}
_OPTIONS = {*_DEFAULTS, "max_features"}


class AdaBoostFit(BoostedFit):
    def staged(self, X: Any, rounds: list[int]) -> Iterator[np.ndarray]:
        return (replace(self.fitted, estimator=self._first(n)).forecast(X) for n in rounds)

    def step(self, rounds: int) -> Predictor:
        return from_sklearn(self._first(rounds))

    def leaves(self) -> list[int]:
        return [tree.get_n_leaves() for tree in self.fitted.estimator.estimators_]

    def gain(self, rounds: int) -> np.ndarray:
        return self._first(rounds).feature_importances_

    def _first(self, rounds: int) -> Any:
        booster = copy(self.fitted.estimator)
        booster.estimators_ = booster.estimators_[:rounds]
        booster.estimator_weights_ = booster.estimator_weights_[:rounds]
        return booster


class AdaBoost(Booster):
    """scikit-learn's AdaBoost on its own trees."""

    library = "AdaBoost"
    fit_type = AdaBoostFit
    additive: ClassVar = _OPTIONS
    seconds_per_value = 5e-8

    def __init__(self, n_estimators: int = 50, max_depth: int | None = 3, **options: Any) -> None:
        super().__init__(n_estimators, max_depth, **_DEFAULTS | options)

    def known_options(self) -> set[str]:
        return _OPTIONS

    def estimator(self, data: Dataset, rounds: int) -> Any:
        from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        options = dict(self.options)
        learning_rate = options.pop("learning_rate", 1.0)
        kind = DecisionTreeClassifier if data.classes else DecisionTreeRegressor
        tree = kind(max_depth=self.depth, **options)
        kind = AdaBoostClassifier if data.classes else AdaBoostRegressor
        return kind(tree, n_estimators=rounds, learning_rate=learning_rate)

    def space(self, data: Dataset) -> Space:
        return {"learning_rate": [0.3], "max_depth": [1, 3, 6], "n_estimators": [10, 25, 50, 100]}

    def ranges(self, data: Dataset) -> Space:
        return {"learning_rate": Range(0.03, 1.0, log=True), "max_depth": Range(1, 8)}

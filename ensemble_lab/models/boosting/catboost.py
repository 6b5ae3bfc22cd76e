"""`estimator=catboost`."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, import_extra
from ensemble_lab.models.boosting.base import BoostedFit, Booster, names
from ensemble_lab.models.predictors.libraries import CatBoostModel
from ensemble_lab.models.predictors.steps import Predictor
from ensemble_lab.models.tuning.space import Range, Space

# CatBoost picks these by the number of rounds, which would make a short fit differ from the
# start of a long one. They are its choices for fewer than 200.
_FIXED = {"leaf_estimation_iterations": 1, "max_ctr_complexity": 1, "boosting_type": "Plain"}


class CatBoostFit(BoostedFit):
    def staged(self, X: Any, rounds: list[int]) -> Iterator[np.ndarray]:
        return (self.fitted.forecast(X, ntree_end=count, thread_count=1) for count in rounds)

    def step(self, rounds: int) -> Predictor:
        with TemporaryDirectory() as folder:  # CatBoost writes only to files.
            self._first(rounds).save_model(path := str(Path(folder) / "model"))
            return CatBoostModel(Path(path).read_bytes(), self.fitted.n_classes > 0)

    def leaves(self) -> list[int]:
        return self.fitted.estimator.get_tree_leaf_counts().tolist()

    def gain(self, rounds: int) -> np.ndarray:
        first = self._first(rounds)
        return first.get_feature_importance(type="PredictionValuesChange", thread_count=1)

    def _first(self, rounds: int) -> Any:
        booster = self.fitted.estimator.copy()
        booster.shrink(rounds)
        return booster


class CatBoost(Booster):
    library = "CatBoost"
    fit_type = CatBoostFit
    additive: ClassVar = names(
        """learning_rate l2_leaf_reg subsample colsample_bylevel random_strength border_count
        bagging_temperature bootstrap_type one_hot_max_size min_child_samples grow_policy
        loss_function auto_class_weights scale_pos_weight leaf_estimation_iterations
        max_ctr_complexity"""
    )
    aliases: ClassVar = {
        "iterations": "n_estimators",
        "depth": "max_depth",
        "rsm": "colsample_bylevel",
    }
    seconds_per_value = 3e-9

    def __init__(self, n_estimators: int = 100, max_depth: int | None = 6, **options: Any) -> None:
        super().__init__(n_estimators, max_depth, **{"learning_rate": 0.1} | options)

    def known_options(self) -> set[str]:
        return self.additive | names(
            "boosting_type model_shrink_rate monotone_constraints langevin"
        )

    def nested(self) -> set[str]:
        # Without a learning rate, CatBoost derives one from the number of rounds.
        return super().nested() if "learning_rate" in self.options else set()

    def estimator(self, data: Dataset, rounds: int) -> Any:
        catboost = import_extra("catboost", "estimator=catboost")
        if self.depth is None:
            raise InputError("CatBoost's trees need a limit; give estimator.max_depth up to 16.")
        kind = catboost.CatBoostClassifier if data.classes else catboost.CatBoostRegressor
        return kind(n_estimators=rounds, max_depth=self.depth, **_FIXED | self.options)

    def space(self, data: Dataset) -> Space:
        return super().space(data) | {"max_depth": [3, 6]}

    def ranges(self, data: Dataset) -> Space:
        return {"max_depth": Range(2, 8), "l2_leaf_reg": Range(0.5, 100.0, log=True)}

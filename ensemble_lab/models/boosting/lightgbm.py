"""`estimator=lightgbm`."""

import re
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import import_extra
from ensemble_lab.models.boosting.base import BoostedFit, Booster, names
from ensemble_lab.models.predictors.libraries import LightGBMModel
from ensemble_lab.models.predictors.steps import Predictor
from ensemble_lab.models.tuning.space import Range, Space

_TREES_AT_ONCE = 32


class LightGBMFit(BoostedFit):
    def staged(self, X: Any, rounds: list[int]) -> Iterator[np.ndarray]:
        if len(rounds) < 3 or self.fitted.estimator.objective_ not in ("binary", "regression"):
            yield from (self.fitted.forecast(X, num_iteration=count) for count in rounds)
            return
        from scipy.special import expit

        # LightGBM would start from the first tree each time. Adding the leaves' values in its own
        # order gives its bits.
        booster, values = self.fitted.estimator.booster_, self._leaf_values()
        matrix, total, done = np.asarray(X, np.float64, order="C"), np.zeros(len(X)), 0
        for count in rounds:
            while step := min(count, len(values), done + _TREES_AT_ONCE) - done:
                leaves = booster.predict(matrix, done, step, pred_leaf=True, num_threads=1)
                for own, reached in zip(values[done:], leaves.T, strict=False):
                    total += own[reached]
                done += step
            if self.fitted.n_classes:
                yield self.fitted.completed(np.column_stack([1 - expit(total), expit(total)]))
            else:
                yield self.fitted.completed(total)

    def step(self, rounds: int) -> Predictor:
        return LightGBMModel(self.fitted.estimator.booster_.model_to_string(rounds).encode())

    def leaves(self) -> list[int]:
        return list(map(len, self._leaf_values()))

    def _leaf_values(self) -> list[np.ndarray]:
        text = self.fitted.estimator.booster_.model_to_string()
        lines = re.findall(r"^leaf_value=(.*)", text, re.MULTILINE)
        return [np.array(line.split(), np.float64) for line in lines]

    def trees_per_round(self, total: int) -> int:
        # LightGBM stops when no split is left, so the total may fall short of the rounds.
        return self.fitted.estimator.booster_.num_model_per_iteration()

    def gain(self, rounds: int) -> np.ndarray:
        gains = self.fitted.estimator.booster_.feature_importance("gain", rounds)
        return gains * self.fitted.units.unit**2


class LightGBM(Booster):
    library = "LightGBM"
    fit_type = LightGBMFit
    additive: ClassVar = names(
        """learning_rate num_leaves min_child_samples min_child_weight min_split_gain subsample
        subsample_freq colsample_bytree feature_fraction_bynode reg_alpha reg_lambda max_bin
        max_delta_step class_weight objective extra_trees path_smooth cat_smooth cat_l2
        max_cat_threshold max_cat_to_onehot min_data_per_group scale_pos_weight is_unbalance
        monotone_constraints alpha"""
    )
    aliases: ClassVar = {
        "min_data_in_leaf": "min_child_samples",
        "feature_fraction": "colsample_bytree",
        "bagging_fraction": "subsample",
        "lambda_l1": "reg_alpha",
        "lambda_l2": "reg_lambda",
    }

    def __init__(
        self, n_estimators: int = 100, max_depth: int | None = None, **options: Any
    ) -> None:
        super().__init__(
            n_estimators, max_depth, **{"learning_rate": 0.1, "num_leaves": 31} | options
        )

    def known_options(self) -> set[str]:
        return self.additive | names("boosting_type drop_rate linear_tree")

    def estimator(self, data: Dataset, rounds: int) -> Any:
        lightgbm = import_extra("lightgbm", "estimator=lightgbm")
        # Left alone, LightGBM times two ways of summing and takes the faster.
        options = {"n_jobs": 1, "verbose": -1, "deterministic": True, "force_col_wise": True}
        if "subsample" in self.options:  # It does nothing without a frequency.
            options["subsample_freq"] = 1
        kind = lightgbm.LGBMClassifier if data.classes else lightgbm.LGBMRegressor
        return kind(n_estimators=rounds, max_depth=self.depth or -1, **options | self.options)

    def space(self, data: Dataset) -> Space:
        leaves: Space = {"num_leaves": [4, 12, 40], "subsample": [0.8], "colsample_bytree": [0.6]}
        return super().space(data) | leaves

    def ranges(self, data: Dataset) -> Space:
        return {
            "num_leaves": Range(3, 128, log=True),
            "min_child_samples": Range(3, 200, log=True),
            "colsample_bytree": Range(0.2, 1.0),
            "reg_lambda": Range(0.01, 100.0, log=True),
        }

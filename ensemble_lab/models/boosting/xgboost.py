"""`estimator=xgboost`."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, ClassVar

import numpy as np
from threadpoolctl import threadpool_limits

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, require_number
from ensemble_lab.models.boosting.base import BoostedFit, Booster, names
from ensemble_lab.models.committee import MAX_MEMBERS
from ensemble_lab.models.design import Design
from ensemble_lab.models.predictors.libraries import XGBoostModel
from ensemble_lab.models.predictors.steps import Predictor
from ensemble_lab.models.tuning.space import Range, Space
from ensemble_lab.trees.features import Features

_SET_BY_US = names("random_state enable_categorical feature_types missing")
# XGBoost's own parameters that its scikit-learn interface passes on without listing them.
_UNLISTED = names(
    """sample_type normalize_type rate_drop one_drop skip_drop updater feature_selector top_k
    huber_slope quantile_alpha max_cached_hist_node tweedie_variance_power refresh_leaf
    process_type seed_per_iteration"""
)
_PROBABILITIES = ("binary:logistic", "reg:logistic", "multi:softprob", "multi:softmax")


class XGBoostFit(BoostedFit):
    def staged(self, X: Any, rounds: list[int]) -> Iterator[np.ndarray]:
        from xgboost import DMatrix

        booster = self.fitted.estimator.get_booster()
        # XGBoost remembers a matrix's margins, so each number of rounds goes on from the last.
        matrix = DMatrix(X, feature_types=booster.feature_types, nthread=1)
        for count in rounds:
            stop = count if count < max(self.rounds) else 0  # 0 stands for all the rounds.
            output = booster.predict(matrix, iteration_range=(0, stop))
            if self.fitted.n_classes and output.ndim == 1:
                output = np.column_stack([1 - output, output])
            yield self.fitted.completed(output)

    def step(self, rounds: int) -> Predictor:
        booster = self.fitted.estimator.get_booster()
        booster = booster if rounds == max(self.rounds) else booster[:rounds]
        return XGBoostModel(bytes(booster.save_raw("ubj")))

    def leaves(self) -> list[int]:
        if self.fitted.estimator.booster == "gblinear":
            return []
        return [tree.count("leaf=") for tree in self.fitted.estimator.get_booster().get_dump()]

    def gain(self, rounds: int) -> np.ndarray:
        score = self.fitted.estimator.get_booster()[:rounds].get_score(importance_type="total_gain")
        gains = [score.get(f"f{j}", 0.0) for j in range(len(self.design.source))]
        return np.array(gains) * self.fitted.units.unit**2


class XGBoost(Booster):
    library = "XGBoost"
    fit_type = XGBoostFit
    additive: ClassVar = names(
        """learning_rate gamma reg_lambda reg_alpha min_child_weight max_delta_step max_leaves
        max_bin grow_policy subsample colsample_bytree colsample_bylevel colsample_bynode
        scale_pos_weight num_parallel_tree base_score tree_method objective n_jobs
        max_cat_to_onehot max_cat_threshold monotone_constraints interaction_constraints
        huber_slope quantile_alpha tweedie_variance_power"""
    )
    aliases: ClassVar = {
        "eta": "learning_rate",
        "lambda": "reg_lambda",
        "alpha": "reg_alpha",
        "nrounds": "n_estimators",
        "nthread": "n_jobs",
        "min_split_loss": "gamma",
    }

    def __init__(self, n_estimators: int = 100, max_depth: int | None = 6, **options: Any) -> None:
        super().__init__(n_estimators, max_depth, **{"learning_rate": 0.3} | options)

    def known_options(self) -> set[str]:
        from xgboost import XGBClassifier

        return (XGBClassifier().get_params().keys() | _UNLISTED) - _SET_BY_US

    def check(self, data: Dataset) -> None:
        objective = self.options.get("objective", _PROBABILITIES[0])
        if data.classes and objective not in _PROBABILITIES:
            raise InputError(
                f"estimator.objective={objective} gives no probabilities, which the scores need; "
                "leave it at null, or use binary:logistic or multi:softprob."
            )
        require_number("n_estimators", self.n_estimators, 1, MAX_MEMBERS, whole=True)
        most = min(1000, 10 * MAX_MEMBERS // self.n_estimators)
        parallel = self.options.get("num_parallel_tree", 1)
        require_number("num_parallel_tree", parallel, 1, most, whole=True)
        require_number("n_jobs", self.options.get("n_jobs", 1), -1, 1024, whole=True)
        super().check(data)

    def estimator(self, data: Dataset, rounds: int) -> Any:
        from xgboost import XGBClassifier, XGBRegressor

        options = {"n_jobs": 1, **self.options}
        if options.get("objective") == "multi:softmax":  # The same trees, with probabilities.
            options["objective"] = "multi:softprob"
        if options.get("booster") != "gblinear":
            options["max_depth"] = self.depth or 0
        if (unordered := Features.of(data.X).unordered(data.X.shape[1])).any():
            kinds = ["c" if is_category else "q" for is_category in unordered]
            options |= {"enable_categorical": True, "feature_types": kinds}
        return (XGBClassifier if data.classes else XGBRegressor)(n_estimators=rounds, **options)

    def design(self, estimator: Any, data: Dataset) -> Design:
        return Design(data.X, "codes", fill=False)

    def space(self, data: Dataset) -> Space:
        trees: Space = {"max_depth": [1, 3, 6], "subsample": [0.8], "colsample_bynode": [0.5]}
        return super().space(data) | trees

    def ranges(self, data: Dataset) -> Space:
        return {
            "max_depth": Range(1, 9),
            "min_child_weight": Range(0.3, 100.0, log=True),
            "colsample_bynode": Range(0.15, 1.0),
            "reg_lambda": Range(0.1, 300.0, log=True),
        }

    def fit_rounds(self, data: Dataset, rounds: list[int], seed: int) -> BoostedFit:
        from joblib import effective_n_jobs

        # XGBoost's sums may depend on its threads, so their number is an option and not ours.
        # It takes no more than OpenMP allows, which a sweep holds at one.
        threads = effective_n_jobs(self.options.get("n_jobs") or 1)
        with threadpool_limits(threads, "openmp") if threads > 1 else nullcontext():
            return super().fit_rounds(data, rounds, seed)

"""`estimator=xgboost` and `adaboost`. A sweep over rounds reads them all off the longest fit."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, require_number, suggest
from ensemble_lab.models.adapter import check_parameters, fit_on
from ensemble_lab.models.committee import MAX_MEMBERS
from ensemble_lab.models.design import Design
from ensemble_lab.models.members import Fitted
from ensemble_lab.models.model import Fit, Model
from ensemble_lab.trees.features import Features
from ensemble_lab.trees.settings import Settings
from ensemble_lab.trees.views import NO_LIMIT

_SET_BY_US = {"random_state", "enable_categorical", "feature_types", "missing"}
# XGBoost's own parameters that its scikit-learn interface passes on without listing them.
_UNLISTED = {"sample_type", "normalize_type", "rate_drop", "one_drop", "skip_drop", "updater"}
_UNLISTED |= {"feature_selector", "top_k", "huber_slope", "quantile_alpha", "max_cached_hist_node"}
_UNLISTED |= {"tweedie_variance_power", "refresh_leaf", "process_type", "seed_per_iteration"}
_ALIASES = {"eta": "learning_rate", "lambda": "reg_lambda", "nrounds": "n_estimators"}
_ALIASES |= {"alpha": "reg_alpha", "nthread": "n_jobs", "min_split_loss": "gamma"}
_TRIED: set[str] = set()


@dataclass
class _XGBoostFit(Fit):
    fitted: Fitted
    features: Features
    rounds: list[int]
    n_features: int

    def predict(self, X: pd.DataFrame) -> Iterator[np.ndarray]:
        matrix = self.features.matrix(X)
        for rounds in self.rounds:
            part = {"iteration_range": (0, rounds)} if rounds < max(self.rounds) else {}
            yield self.fitted.forecast(matrix, **part)

    def sizes(self) -> list[dict[str, float]]:
        if not self._has_trees():
            return [{} for _ in self.rounds]
        leaves = [tree.count("leaf=") for tree in self.fitted.estimator.get_booster().get_dump()]
        per_round = len(leaves) // max(self.rounds)
        return [{"leaves": fmean(leaves[: rounds * per_round])} for rounds in self.rounds]

    def gains(self) -> list[np.ndarray] | None:
        if not self._has_trees():
            return None
        booster = self.fitted.estimator.get_booster()
        scores = [booster[:n].get_score(importance_type="total_gain") for n in self.rounds]
        names = [f"f{j}" for j in range(self.n_features)]
        return [np.array([score.get(name, 0.0) for name in names]) for score in scores]

    def _has_trees(self) -> bool:
        return self.fitted.estimator is not None and self.fitted.estimator.booster != "gblinear"


class XGBoost(Model):
    """XGBoost under its scikit-learn names. An option left at None has XGBoost's default."""

    def __init__(self, n_estimators: int = 100, max_depth: int | None = 6, **options: Any) -> None:
        self.n_estimators, self.max_depth = n_estimators, max_depth
        self.options = {name: value for name, value in options.items() if value is not None}

    def nested(self) -> set[str]:
        # DART rescales earlier trees and the linear booster has none, so neither has a prefix.
        additive = self.options.get("booster", "gbtree") == "gbtree"
        return {"estimator.n_estimators"} if additive and "rate_drop" not in self.options else set()

    def check(self, data: Dataset) -> None:
        """Names are looked up. Values are tried on a few rows, as only XGBoost knows its limits."""
        require_number("n_estimators", self.n_estimators, 1, MAX_MEMBERS, whole=True)
        trial = repr((self.max_depth, self.options, data.n_classes, data.X.dtypes.to_numpy()))
        if trial in _TRIED:
            return
        from xgboost import XGBClassifier

        known = (XGBClassifier().get_params().keys() | _UNLISTED) - _SET_BY_US
        for name in self.options.keys() - known:
            advice = suggest(_ALIASES.get(name, name), sorted(known))
            raise InputError(f"estimator.{name} is not an option of xgboost. {advice}")
        firsts = np.unique(data.y, return_index=True)[1]
        try:
            self._fit(data.take(firsts if data.classes else firsts[[0, -1]]), [1], 0)
        except (ValueError, TypeError, AssertionError) as error:
            reason = re.sub(r"^\[[\d:]+\] \S+ ", "", str(error).splitlines()[0])
            raise InputError(f"XGBoost refuses these options: {reason}") from None
        _TRIED.add(trial)

    def fit_together(self, models: Sequence[Any], data: Dataset, seed: int, threads: int) -> Fit:
        return self._fit(data, [model.n_estimators for model in models], seed)

    def _fit(self, data: Dataset, rounds: list[int], seed: int) -> Fit:
        from xgboost import XGBClassifier, XGBRegressor

        features, depth = Features.of(data.X), Settings(max_depth=self.max_depth).depth
        # XGBoost's sums may depend on its threads, so their number is an option and not ours.
        options = {"n_jobs": 1, **self.options}
        if options.get("booster") != "gblinear":
            options["max_depth"] = 0 if depth == NO_LIMIT else depth
        if (unordered := features.unordered(data.X.shape[1])).any():
            kinds = ["c" if is_category else "q" for is_category in unordered]
            options |= {"enable_categorical": True, "feature_types": kinds}
        booster = (XGBClassifier if data.classes else XGBRegressor)(
            n_estimators=max(rounds), random_state=seed, **options
        )
        fitted = Fitted.train(booster, features.matrix(data.X), data.y, data.weight, data.n_classes)
        return _XGBoostFit(fitted, features, rounds, len(unordered))


@dataclass
class _AdaBoostFit(Fit):
    stages: list[Fitted]
    design: Design
    n_features: int

    def predict(self, X: pd.DataFrame) -> Iterator[np.ndarray]:
        matrix = self.design(X)
        return (stage.forecast(matrix) for stage in self.stages)

    def sizes(self) -> list[dict[str, float]]:
        trees = [getattr(stage.estimator, "estimators_", ()) for stage in self.stages]
        return [{"leaves": fmean([tree.get_n_leaves() for tree in own] or [1])} for own in trees]

    def gains(self) -> list[np.ndarray] | None:
        if self.stages[0].estimator is None:
            return None
        return [
            np.bincount(self.design.source, stage.estimator.feature_importances_, self.n_features)
            for stage in self.stages
        ]


@dataclass(kw_only=True, eq=False)
class AdaBoost(Model):
    """scikit-learn's AdaBoost on its own trees."""

    n_estimators: int = 50
    learning_rate: float = 1.0
    max_depth: int | None = 3
    max_features: float | str | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1

    def nested(self) -> set[str]:
        return {"estimator.n_estimators"}

    def check(self, data: Dataset) -> None:
        require_number("n_estimators", self.n_estimators, 1, MAX_MEMBERS, whole=True)
        check_parameters(self._booster(data, self.n_estimators))

    def fit_together(self, models: Sequence[Any], data: Dataset, seed: int, threads: int) -> Fit:
        design = Design(data.X)
        booster = self._booster(data, max(model.n_estimators for model in models))
        fitted = fit_on(booster, design(data.X), data, seed)
        stages = [_first_rounds(fitted, model.n_estimators) for model in models]
        return _AdaBoostFit(stages, design, data.X.shape[1])

    def _booster(self, data: Dataset, rounds: int) -> Any:
        from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        tree = (DecisionTreeClassifier if data.classes else DecisionTreeRegressor)(
            max_depth=Settings(max_depth=self.max_depth).depth,
            max_features=self.max_features,
            min_samples_split=self.min_samples_split,
            min_samples_leaf=self.min_samples_leaf,
        )
        kind = AdaBoostClassifier if data.classes else AdaBoostRegressor
        return kind(tree, n_estimators=rounds, learning_rate=self.learning_rate)


def _first_rounds(fitted: Fitted, rounds: int) -> Fitted:
    if fitted.estimator is None:
        return fitted
    booster = copy(fitted.estimator)
    booster.estimators_ = booster.estimators_[:rounds]
    booster.estimator_weights_ = booster.estimator_weights_[:rounds]
    return replace(fitted, estimator=booster)

"""Which of several settings is the simplest."""

from collections.abc import Sequence
from typing import Any

from ensemble_lab.report.estimate import Estimate
from ensemble_lab.report.words import is_number

# Earlier keys count for more. Options are listed from the plainest, and a user's own come last.
_OPTIONS = {
    "estimator": "linear tree svm bagging random_forest extra_trees bagged_svm adaboost xgboost "
    "lightgbm catboost blend",
    "tune": "none grid random optuna",
    "weighting": "uniform accuracy variance min_variance greedy",
    "sampler": "bootstrap subsample blocks uniqueness sequential",
}
# 1 where a larger number makes a model more complex, and -1 where it makes it simpler.
_NUMBERS = {
    "estimator.max_depth": 1,
    "estimator.n_estimators": 1,
    "estimator.min_samples_leaf": -1,
    "estimator.min_samples_split": -1,
    "estimator.cp": -1,
    "estimator.shrinkage": -1,
    "estimator.max_features": 1,
    "estimator.max_samples": 1,
}


def simplest(estimates: Sequence[Estimate]) -> Estimate | None:
    """The estimate of the simplest setting, and of equally simple ones that nearest to the best.

    None if nothing that is known makes any of them simpler than another.
    """
    complexity = {each: _complexity(each.candidate) for each in estimates}
    if len(set(complexity.values())) < 2:
        return None
    return min(estimates, key=lambda each: (complexity[each], abs(each.gap)))


def _complexity(setting: Any) -> tuple[float, ...]:
    ranks: list[float] = []
    for key, listed in _OPTIONS.items():
        names = [None, *listed.split()]
        ranks.append(names.index(setting.get(key)) if setting.get(key) in names else len(names))
    for key, sign in _NUMBERS.items():
        ranks.append(sign * setting[key] if is_number(setting.get(key)) else 0)
    return tuple(ranks)

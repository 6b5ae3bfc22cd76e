"""The shipped estimators by name, for what has no config to build them from."""

from collections.abc import Callable
from functools import partial

from ensemble_lab.models.boosting import AdaBoost, CatBoost, LightGBM, XGBoost
from ensemble_lab.models.forest import Forest, SingleTree
from ensemble_lab.models.linear import Linear
from ensemble_lab.models.model import Model
from ensemble_lab.models.svm import SVM, BaggedSVM

MODELS: dict[str, Callable[[], Model]] = {
    "random_forest": Forest,
    "bagging": partial(Forest, max_features=None),
    "extra_trees": partial(Forest, splitter="random"),
    "tree": SingleTree,
    "xgboost": XGBoost,
    "lightgbm": LightGBM,
    "catboost": CatBoost,
    "adaboost": AdaBoost,
    "linear": Linear,
    "svm": SVM,
    "bagged_svm": partial(BaggedSVM, n_estimators=20, max_samples=300, max_iter=200),
}


def option_names() -> set[str]:
    """The options of all of them."""
    return set().union(*(build().option_names() for build in MODELS.values()))

"""The steps of other libraries' models.

The boosting libraries have lasting formats of their own, which hold no code. scikit-learn has
only pickles, which run code and break between versions, so its models are stored as their numbers.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.models.predictors.ensembles import AdaBoostVote
from ensemble_lab.models.predictors.steps import Affine, Chain, Predictor, Softmax, step
from ensemble_lab.models.predictors.tree import DecisionTree
from ensemble_lab.trees.routing import MISSING_LEFT

_WITH_STEPS = ("Ridge", "ElasticNet", "LogisticRegression", "SVC", "SVR")
_KERNEL_VALUES = 2**22  # Held at once.


@step
@dataclass(eq=False)
class XGBoostModel:
    """A booster in XGBoost's UBJSON."""

    model: bytes

    def __call__(self, X: np.ndarray) -> np.ndarray:
        from xgboost import Booster, DMatrix

        booster = Booster(model_file=bytearray(self.model))
        return booster.predict(DMatrix(X, feature_types=booster.feature_types))


@step
@dataclass(eq=False)
class LightGBMModel:
    """A booster in LightGBM's text format."""

    model: bytes

    def __call__(self, X: np.ndarray) -> np.ndarray:
        from lightgbm import Booster

        return np.asarray(Booster(model_str=self.model.decode()).predict(X))


@step
@dataclass(eq=False)
class CatBoostModel:
    """A model in CatBoost's binary format. It takes categories as integers, -1 if missing."""

    model: bytes
    classifies: bool

    def __call__(self, X: np.ndarray) -> np.ndarray:
        from catboost import CatBoostClassifier, CatBoostRegressor

        model = CatBoostClassifier() if self.classifies else CatBoostRegressor()
        model.load_model(blob=self.model)
        frame = pd.DataFrame(X, columns=model.feature_names_)
        for j in model.get_cat_feature_indices():
            frame.isetitem(j, np.nan_to_num(X[:, j], nan=-1).astype(np.int64))
        return model.predict_proba(frame) if self.classifies else model.predict(frame)


@step
@dataclass(eq=False)
class SupportVectors:
    """Sums of a kernel between each row and the `vectors`, which are prepared training rows."""

    vectors: np.ndarray
    coefficients: np.ndarray
    intercept: np.ndarray
    kernel: str
    gamma: float
    degree: int
    coef0: float

    def __call__(self, X: np.ndarray) -> np.ndarray:
        from sklearn.metrics import pairwise_kernels

        options = {name: getattr(self, name) for name in ("gamma", "degree", "coef0")}
        size = max(1, _KERNEL_VALUES // len(self.vectors))
        sums = [
            pairwise_kernels(rows, self.vectors, self.kernel, filter_params=True, **options)
            @ self.coefficients
            for rows in np.split(X, range(size, len(X), size))
        ]
        return np.concatenate(sums) + self.intercept


@step
@dataclass(eq=False)
class OneVersusOne:
    """Each class's margin from those of all pairs: its wins, with their sum to break ties."""

    n_classes: int

    def __call__(self, margins: np.ndarray) -> np.ndarray:
        wins, sums = np.zeros((2, len(margins), self.n_classes))
        for margin, pair in zip(margins.T, combinations(range(self.n_classes), 2), strict=True):
            wins[:, pair] += np.column_stack([margin >= 0, margin < 0])
            sums[:, pair] += np.column_stack([margin, -margin])
        return wins + sums / (3 * (np.abs(sums) + 1))


def has_steps(estimator: Any) -> bool:
    """Whether it is a linear model or an SVM whose forecasts `from_sklearn` reproduces."""
    kind, options = type(estimator), estimator.get_params()
    is_known = kind.__module__.startswith("sklearn.") and kind.__name__ in _WITH_STEPS
    return (
        is_known and options.get("probability") is not True and not callable(options.get("kernel"))
    )


def from_sklearn(estimator: Any) -> Predictor:
    """One of the built-in estimators, giving values, probabilities or an SVM's margins."""
    if hasattr(estimator, "support_vectors_"):
        return _machine(estimator)
    if hasattr(estimator, "estimator_weights_"):
        trees = [_tree(member) for member in estimator.estimators_]
        n_classes = int(getattr(estimator, "n_classes_", 0))
        return AdaBoostVote(trees, estimator.estimator_weights_[: len(trees)], n_classes)
    linear = Affine(estimator.coef_.T, np.asarray(estimator.intercept_))
    return Chain([linear, Softmax()]) if hasattr(estimator, "classes_") else linear


def _machine(svm: Any) -> Predictor:
    n_classes = len(getattr(svm, "classes_", ()))
    coefficients, intercept = svm.dual_coef_.T, svm.intercept_
    if n_classes == 2:  # One margin for each class.
        coefficients, intercept = coefficients * [-1, 1], intercept * [-1, 1]
    elif n_classes > 2:
        # A vector has a coefficient against each other class, in the order of those classes.
        owner = np.repeat(np.arange(n_classes), svm.n_support_)
        coefficients = np.column_stack(
            [
                np.select([owner == i, owner == j], [coefficients[:, j - 1], coefficients[:, i]])
                for i, j in combinations(range(n_classes), 2)
            ]
        )
    vectors = svm.support_vectors_
    sums: Predictor = Affine(vectors.T @ coefficients, intercept)
    if svm.kernel != "linear" and len(vectors):
        kernel = svm.kernel, float(svm._gamma), svm.degree, svm.coef0
        sums = SupportVectors(vectors, coefficients, intercept, *kernel)
    return Chain([sums, OneVersusOne(n_classes)]) if n_classes > 2 else sums


def _tree(estimator: Any) -> DecisionTree:
    """scikit-learn's tree, renumbered so that each right child follows its left one."""
    tree, order = estimator.tree_, [0]
    left = np.zeros(tree.node_count, np.uint32)
    for position, node in enumerate(order):
        if tree.children_left[node] > 0:
            left[position] = len(order)
            order += [tree.children_left[node], tree.children_right[node]]
    value = tree.value[order, 0]
    if hasattr(estimator, "classes_"):
        value = estimator.classes_[value.argmax(axis=1)][:, None].astype(np.float64)
    feature = tree.feature[order].clip(0).astype(np.uint32)
    flags = (MISSING_LEFT * tree.missing_go_to_left[order].astype(bool)).astype(np.uint8)
    return DecisionTree(
        left, feature, tree.threshold[order], flags, np.zeros(0, np.int32), value, 0
    )

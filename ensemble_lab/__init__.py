"""Fast, leak-free sweeps for studying tree ensembles on financial data."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Imported on first use, so that `ensemble-lab --help` never waits for scikit-learn.
_HOMES = {
    "TreeClassifier": "models.estimators.tree",
    "TreeRegressor": "models.estimators.tree",
    "ForestClassifier": "models.estimators.forest",
    "ForestRegressor": "models.estimators.forest",
    "BaggedClassifier": "models.estimators.bagging",
    "BaggedRegressor": "models.estimators.bagging",
    "TunedClassifier": "models.estimators.tuned",
    "TunedRegressor": "models.estimators.tuned",
    "BlendClassifier": "models.estimators.tuned",
    "BlendRegressor": "models.estimators.tuned",
    "Model": "models.model",
    "Cost": "models.model",
    "Randomness": "models.model",
    "Fit": "models.model",
    "PurgedHoldout": "evaluation.cross_validators",
    "PurgedKFold": "evaluation.cross_validators",
    "WalkForward": "evaluation.cross_validators",
    "CombinatorialPurgedKFold": "evaluation.cross_validators",
    "bootstrap_score": "inference.bootstrap",
    "average_uniqueness": "spans",
    "concurrency": "spans",
    "sequential_bootstrap": "spans",
    "Dataset": "data.dataset",
    "prepare": "data.preparation",
    "Study": "studies.base",
    "StudyInParts": "studies.base",
    "Part": "studies.base",
    "Declaration": "evaluation.declaration",
    "Metric": "evaluation.metrics",
    "Periods": "evaluation.metrics",
    "Result": "runs",
    "Score": "runs",
    "load": "runs",
    "run": "sweep.api",
    "fit": "forecasting.fitting",
    "load_model": "forecasting.model",
    "InputError": "errors",
}
__all__ = [*_HOMES, "theory"]


def __getattr__(name: str) -> Any:
    if name == "theory":
        return import_module("ensemble_lab.theory")
    if name in _HOMES:
        return getattr(import_module(f"ensemble_lab.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'ensemble_lab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)

"""Boosting by other libraries. A sweep over rounds reads them all off the longest fit."""

from ensemble_lab.models.boosting.adaboost import AdaBoost
from ensemble_lab.models.boosting.catboost import CatBoost
from ensemble_lab.models.boosting.lightgbm import LightGBM
from ensemble_lab.models.boosting.xgboost import XGBoost

__all__ = ["AdaBoost", "CatBoost", "LightGBM", "XGBoost"]

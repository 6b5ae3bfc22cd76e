"""The built-in fits as predictors. Any other fit stays whole."""

from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ensemble_lab.models.adapter import PlainFit
from ensemble_lab.models.bagged import CommitteeFit
from ensemble_lab.models.blend import BlendFit
from ensemble_lab.models.boosting.base import BoostedFit
from ensemble_lab.models.design import Design
from ensemble_lab.models.forest import ForestFit
from ensemble_lab.models.members import Fitted
from ensemble_lab.models.model import Fit
from ensemble_lab.models.predictors import libraries, steps
from ensemble_lab.models.predictors.ensembles import Vote
from ensemble_lab.models.predictors.steps import Chain, Predictor
from ensemble_lab.models.predictors.tree import DecisionTree
from ensemble_lab.models.units import Units

_PLAIN_ESTIMATORS = ("Ridge", "ElasticNet", "LogisticRegression", "SVC", "SVR")


def export(fit: Fit, position: int) -> Predictor:
    """The model at `position` among those that share `fit`."""
    if isinstance(fit, BlendFit):
        stack: Any = fit.matrix
        places = {at: (one, own) for one, ats in stack.fits for own, at in enumerate(ats)}
        return _vote(fit, position, lambda at: places[at][0].export(places[at][1]))
    if isinstance(fit, ForestFit):
        trees, view = fit.committee.members, fit.committee.rules[position].member_view
        vote = _vote(fit, position, lambda at: DecisionTree.of(trees[at].cut(view)))
        return Chain([steps.Codes(), vote])
    if isinstance(fit, BoostedFit):
        return Chain([*_design(fit.design), _fitted(fit.fitted, fit.rounds[position])])
    if isinstance(fit, PlainFit) and _is_plain(fit.fitted):
        return Chain([*_design(fit.design), _fitted(fit.fitted)])
    if isinstance(fit, CommitteeFit) and isinstance(fit.matrix, Design):
        members = fit.committee.members
        if all(map(_is_plain, members)):
            vote = _vote(fit, position, lambda at: _fitted(members[at]))
            return Chain([*_design(fit.matrix), vote])
    return steps.WholeFit(fit, position)


def _is_plain(member: Any) -> bool:
    if not isinstance(member, Fitted) or member.estimator is None:
        return isinstance(member, Fitted)
    kind, options = type(member.estimator), member.estimator.get_params()
    is_ours = kind.__module__.startswith("sklearn.") and kind.__name__ in _PLAIN_ESTIMATORS
    return (
        is_ours and options.get("probability") is not True and not callable(options.get("kernel"))
    )


def _vote(fit: CommitteeFit, position: int, member: Any) -> Vote:
    """The vote of the members that have a say; `member` exports one by its position."""
    rule = fit.committee.rules[position]
    voters = np.flatnonzero(rule.weights)
    members = [member(at) for at in voters]
    return Vote(members, rule.weights[voters], rule.hard, fit.committee.n_classes)


def _design(design: Design) -> list[Predictor]:
    """The steps that give the design's values as a matrix, whatever its form."""
    width = len(design.names)

    def by_column(values: np.ndarray, for_categories: float) -> np.ndarray:
        spread = np.full(width, for_categories)
        spread[design.numeric] = values
        return spread

    found: list[Predictor] = [steps.Codes()]
    if design.units:
        units = [design.units.get(j, Units()) for j in range(width)]
        found.append(steps.Standardise(*np.array([(one.origin, one.unit) for one in units]).T))
    if design.fill:
        found.append(steps.Fill(by_column(design.mean, np.nan)))
    if design.standardise:
        found.append(steps.Standardise(by_column(design.mean, 0.0), by_column(design.spread, 1.0)))
    if design.levels:
        columns = design.source[len(design.numeric) :]
        levels = np.concatenate(list(design.levels.values()))
        found.append(steps.Indicators(np.array(design.numeric, np.int64), columns, levels))
    return found


def _fitted(fitted: Fitted, rounds: int | None = None) -> Predictor:
    """Another library's estimator, cut to `rounds` if it is a booster."""
    classes = steps.Classes(fitted.seen, fitted.n_classes)
    if fitted.estimator is None:
        return classes
    output = _library(fitted, rounds)
    if not fitted.n_classes:
        return Chain([output, steps.Quantity(fitted.units.origin, fitted.units.unit)])
    if fitted.calibration is None:
        return Chain([output, classes])
    slope, offsets = fitted.calibration
    calibrated = steps.Affine(slope * np.eye(len(offsets)), offsets)
    return Chain([output, calibrated, steps.Softmax(), classes])


def _library(fitted: Fitted, rounds: int | None) -> Predictor:
    estimator = fitted.estimator
    match type(estimator).__module__.partition(".")[0]:
        case "xgboost":
            booster = estimator.get_booster()
            booster = booster if rounds == estimator.n_estimators else booster[:rounds]
            return libraries.XGBoostModel(bytes(booster.save_raw("ubj")))
        case "lightgbm":
            return libraries.LightGBMModel(estimator.booster_.model_to_string(rounds).encode())
        case "catboost":
            first = estimator.copy()
            first.shrink(rounds)
            with TemporaryDirectory() as folder:  # CatBoost writes only to files.
                first.save_model(path := str(Path(folder) / "model"))
                return libraries.CatBoostModel(Path(path).read_bytes(), fitted.n_classes > 0)
    if rounds is not None:
        estimator = copy(estimator)
        estimator.estimators_ = estimator.estimators_[:rounds]
    return libraries.from_sklearn(estimator)

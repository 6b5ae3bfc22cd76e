"""What a scikit-learn-compatible estimator can read, judged from the parts that it is made of."""

import inspect
from typing import Any

import pandas as pd

from ensemble_lab.errors import InputError
from ensemble_lab.models.design import Design, Form
from ensemble_lab.models.model import Randomness

_TREES = ("sklearn.tree", "sklearn.ensemble", "xgboost", "lightgbm", "catboost")
_ENCODERS = (
    "sklearn.compose._column_transformer",
    "sklearn.preprocessing._encoders",
    "sklearn.preprocessing._target_encoder",
)
_PASSING_ON = ("sklearn.pipeline", "sklearn.compose", "sklearn.model_selection")
# LightGBM refuses names with punctuation, and CatBoost a missing category.
_NATIVE_FORMS: dict[str, Form] = {
    "lightgbm": "plain frame",
    "catboost": "coded frame",
    "ensemble_lab": "frame",
}
_SEEDS = ("random_state", "random_seed", "seed")
_SHARES = (
    "bagging_fraction",
    "colsample_bylevel",
    "colsample_bynode",
    "colsample_bytree",
    "feature_fraction",
    "max_features",
    "max_samples",
    "rate_drop",
    "rsm",
    "subsample",
)
_LOSSES = ("objective", "loss", "loss_function")
_SQUARED_LOSSES = (None, "reg:squarederror", "regression", "squared_error", "RMSE", "linear")
_IN_TARGET_UNITS = (
    "base_score",
    "ccp_alpha",
    "gamma",
    "max_delta_step",
    "min_impurity_decrease",
    "min_split_gain",
    "reg_alpha",
)


def parts(estimator: Any) -> list[Any]:
    """The estimator and those within it, in the order of a pipeline's steps."""
    inner = [part for part in estimator.get_params().values() if hasattr(part, "get_params")]
    return [estimator, *(part for part in inner if not isinstance(part, type))]


def check_parameters(estimator: Any) -> None:
    """Raise scikit-learn's complaint about a parameter now, not in the middle of a sweep."""
    for part in parts(estimator):
        if hasattr(part, "_parameter_constraints"):
            try:
                part._validate_params()
            except ValueError as error:
                raise InputError(str(error)) from None


def seeded_copy(estimator: Any, seed: int, *, keep_given: bool = False) -> Any:
    """An unfitted copy in which every part's seed, or every one left unset, is `seed`."""
    from sklearn.base import clone

    estimator = clone(estimator)
    for part in parts(estimator):
        options = part.get_params(deep=False)
        given = [name for name in _SEEDS if options.get(name) is not None]
        # CatBoost lists only the options that were set, so its signature must tell.
        taken = options.keys() | inspect.signature(type(part)).parameters.keys()
        if not (given and keep_given):
            for name in given or [name for name in _SEEDS if name in taken][:1]:
                part.set_params(**{name: seed})
    return estimator


def randomness_of(estimator: Any) -> Randomness:
    """Whether any part samples rows, features or thresholds. Breaking ties does not count."""
    for part in parts(estimator):
        options = part.get_params(deep=False)
        # A share of exactly 1 takes everything, but max_features=1 is a count.
        shares = [options.get(name) for name in _SHARES]
        if (
            any(isinstance(share, float) and 0 < share < 1 for share in shares)
            or isinstance(options.get("max_features"), int | str)
            or any(options.get(name) is True for name in ("bootstrap", "shuffle", "extra_trees"))
            or options.get("splitter") == "random"
            or type(part).__name__.startswith("ExtraTrees")
        ):
            return Randomness.UNMEASURED
    return Randomness.NONE


def design_for(estimator: Any, X: pd.DataFrame) -> Design:
    """The features as they are, but for what some step of the estimator could not read."""
    steps = _steps(estimator)
    forms = {_native_form(step) for step in steps}
    form = forms.pop() if len(forms) == 1 else "indicators"
    if any(_module(part).startswith(_ENCODERS) for part in parts(estimator)):
        form = "frame"
    return Design(X, form, fill=not _reads_missing(estimator), rescale=_grows_trees(steps))


def ignores_target_units(estimator: Any) -> bool:
    """Whether another unit of the target would change nothing but the rounding."""
    options = [part.get_params(deep=False) for part in parts(estimator)]
    return (
        _grows_trees(_steps(estimator)[-1:])
        and all(own.get(name) in _SQUARED_LOSSES for own in options for name in _LOSSES)
        and not any(own.get(name) for own in options for name in _IN_TARGET_UNITS)
        and not any(own.get("criterion") == "poisson" for own in options)
    )


def _steps(estimator: Any) -> list[Any]:
    """The parts that do the work, without the pipelines and searches around them."""
    return [part for part in parts(estimator) if len(parts(part)) == 1]


def _module(part: Any) -> str:
    return type(part).__module__


def _grows_trees(steps: list[Any]) -> bool:
    return all(_module(step).startswith(_TREES) for step in steps)


def _native_form(step: Any) -> Form:
    from_dtype = getattr(step, "categorical_features", None) == "from_dtype"
    if from_dtype or getattr(step, "enable_categorical", False):
        return "plain frame"
    return _NATIVE_FORMS.get(_module(step).partition(".")[0], "indicators")


def _reads_missing(estimator: Any) -> bool:
    from sklearn.utils import get_tags

    for part in parts(estimator):
        if _module(part).startswith("sklearn.impute"):
            return True
        reads = hasattr(part, "__sklearn_tags__") and get_tags(part).input_tags.allow_nan
        if not (reads or _module(part).startswith(_PASSING_ON)):
            return False
    return True

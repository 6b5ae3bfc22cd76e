"""The target: regression or classes, and which class is the positive one."""

import re

import numpy as np
import pandas as pd

from ensemble_lab.data.io.names import name_key
from ensemble_lab.data.options import Options
from ensemble_lab.data.problems import Problem, Unsettled, quoted
from ensemble_lab.errors import InputError, suggest

MAX_CLASSES = 200
_MOST_NUMBERED_CLASSES = 10
_CUT_CLASSES = {"sign": ("down", "up"), "threshold": ("down", "flat", "up")}
# Labels that name the event one tries to detect, whatever the other label is.
_EVENTS = re.compile(
    r"yes|y|true|t|ja|oui|s[ií]|\+|pos(itive)?|up|buy|long|high|rise|gain|win|"
    r"bad|default(ed|s)?|charged off|fail(ed|s|ure)?|fraud|bankrupt|churn(ed)?|late"
)


def cut(values: np.ndarray, options: Options) -> np.ndarray:
    """Class numbers from low to high. A value on a boundary is 'down' of two, 'flat' of three."""
    if options.classes == "sign":
        return (values > options.center).astype(np.int64)
    low, high = options.center - options.threshold, options.center + options.threshold
    return (values >= low).astype(np.int64) + (values > high)


def encode(column: pd.Series, options: Options) -> tuple[np.ndarray, tuple[str, ...] | None]:
    """A dataset's `y` and `classes` from a typed column without missing values."""
    name = quoted(column.name)
    numeric = column.dtype.kind == "f"
    if not numeric and (options.classes or options.task == "regression"):
        key = "classes" if options.classes else "task"
        raise InputError(
            f"dataset.{key} needs a numeric target, but {name} holds labels (row "
            f"{column.index[0]}: {quoted(column.iloc[0])}); leave the option out."
        )
    if options.classes:
        column = _cut_column(column, options)
    distinct = column.unique()
    if len(distinct) == 1:
        raise InputError(
            f"The target {name} is {quoted(label(distinct[0]))} in every row: a single class "
            "leaves nothing to learn. Choose another dataset.target, or add other rows."
        )
    if column.dtype.kind == "f" and _task(column, distinct, options) == "regression":
        if options.positive is not None:
            raise InputError(f"dataset.positive needs two classes, but {name} is a quantity.")
        return column.to_numpy(), None
    if len(distinct) > MAX_CLASSES:
        raise InputError(
            f"The target {name} has {len(distinct):,} classes, and the limit is {MAX_CLASSES}. "
            "Choose another dataset.target; for a number, use dataset.task=regression."
        )
    labels = column.astype("category").cat.remove_unused_categories().cat
    y, classes = labels.codes.to_numpy(np.int64), tuple(map(label, labels.categories))
    if options.task is None and not options.classes:
        _refuse_stray_labels(column, y, classes)
    if len(classes) == 2 and _positive(classes, options) == 0:
        return 1 - y, classes[::-1]
    if len(classes) > 2 and options.positive is not None:
        raise InputError(f"dataset.positive needs two classes, but {name} has {len(classes)}.")
    return y, classes


def within_dates(column: pd.Series, time: np.ndarray, options: Options) -> pd.Series:
    """Each value less its date's mean, or its rank there, from -0.5 to 0.5 with ties averaged.

    Examples
    --------
    >>> values, time = pd.Series([3.0, 1.0, 5.0, 9.0]), np.zeros(4)
    >>> within_dates(values, time, Options(relative="rank")).tolist()
    [-0.125, -0.375, 0.125, 0.375]
    """
    if column.dtype.kind != "f":
        raise InputError(f"dataset.relative needs numbers, but {quoted(column.name)} holds labels.")
    by_date = column.groupby(time)
    if by_date.ngroups == len(column):
        raise InputError("dataset.relative compares the rows of a date, but each has one row.")
    if options.relative == "demean":
        return column - by_date.transform("mean")
    return (by_date.rank() - 0.5) / by_date.transform("size") - 0.5


def label(value: object) -> str:
    """A value as a class or asset name, with whole numbers written whole."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _cut_column(column: pd.Series, options: Options) -> pd.Series:
    names = _CUT_CLASSES[str(options.classes)]
    codes = cut(column.to_numpy(), options)
    if len(np.unique(codes)) < len(names):
        raise InputError(
            f"dataset.classes={options.classes} leaves a class empty: {quoted(column.name)} runs "
            f"from {column.min():.4g} to {column.max():.4g}, with median {column.median():.4g}. "
            f"Change dataset.center ({options.center:g})"
            + (f" or dataset.threshold ({options.threshold:g})." if len(names) == 3 else ".")
        )
    return pd.Series(pd.Categorical.from_codes(codes, names), column.index, name=column.name)


def _refuse_stray_labels(column: pd.Series, y: np.ndarray, classes: tuple[str, ...]) -> None:
    """One mistyped label would turn a problem of two classes into one of three."""
    count = np.bincount(y)
    strays = np.flatnonzero(count == 1)
    if len(strays) and (count >= 10).sum() == len(classes) - len(strays) == 2:
        cause = (
            f"The target {quoted(column.name)} has two classes, and {quoted(classes[strays[0]])} "
            f"only in row {column.index[y == strays[0]][0]}. Correct it, list it in "
            "dataset.missing, or make it a class with dataset.task=classification."
        )
        raise Unsettled(
            Problem(cause, {"missing": [f"{column.name}:{classes[at]}" for at in strays]})
        )


def _task(column: pd.Series, distinct: np.ndarray, options: Options) -> str:
    if options.task:
        return options.task
    few = len(distinct) <= min(_MOST_NUMBERED_CLASSES, len(column) // 2)
    numbered = len(distinct) == 2 or (few and (distinct % 1 == 0).all())
    return "classification" if numbered and not options.forward else "regression"


def _positive(classes: tuple[str, ...], options: Options) -> int:
    """The position of the positive class: as named, else the event, else the later in order."""
    keys = [name_key(name) for name in classes]
    if options.positive is None:
        negated = re.fullmatch(rf"(no|not|non)[ -]?{re.escape(keys[0])}", keys[1])
        return (
            0 if negated or (_EVENTS.fullmatch(keys[0]) and not _EVENTS.fullmatch(keys[1])) else 1
        )
    wanted = name_key(label(options.positive))
    # YAML reads a bare yes or no as a boolean.
    for key in (wanted, {"true": "yes", "false": "no"}.get(wanted)):
        if key in keys:
            return keys.index(key)
    raise InputError(f"dataset.positive={options.positive} is no class. {suggest(wanted, classes)}")

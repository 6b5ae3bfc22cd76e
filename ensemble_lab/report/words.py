"""What a reader sees in place of keys, option names and metric names."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import pandas as pd

from ensemble_lab.evaluation.declaration import DATA_KEYS

if TYPE_CHECKING:
    from ensemble_lab.evaluation.metrics import Metric
    from ensemble_lab.runs import Run

Setting = Mapping[str, Any]  # Parameter values by key. None means that the key does not apply.

PARTITION_WORDS = {"train": "training", "test": "test", "oob": "out-of-bag"}
_KEYS = {
    "estimator.max_depth": "depth",
    "estimator.n_estimators": "members",
    "estimator.max_features": "features per split",
    "estimator.max_samples": "rows per member",
    "estimator.min_samples_leaf": "least rows per leaf",
    "estimator.min_samples_split": "least rows to split",
    "estimator.cp": "complexity cp",
    "dataset.n_rows": "rows",
    "dataset.path": "file",
    "tune": "tuning",
    "split.train_size": "training size",
    "split.n_splits": "folds",
}
_AXES = {"estimator.max_depth": "maximum depth", "estimator.n_estimators": "ensemble size"}
_OPTIONS = {
    "xgboost": "XGBoost",
    "adaboost": "AdaBoost",
    "bagged_svm": "bagged SVM",
    "svm": "SVM",
    "lightgbm": "LightGBM",
    "catboost": "CatBoost",
    "extra_trees": "extra trees",
    "linear": "linear model",
    "min_variance": "minimum variance",
    "lending_club": "Lending Club",
    "friedman": "Friedman",
    "coqueret": "Coqueret",
    "kfold": "k-fold",
    "walk_forward": "walk-forward",
    "random_forest": "random forest",
    "factor_panel": "factor panel",
}
_PHRASES = {
    "dataset.normalize=true": "ranked features",
    "dataset.normalize=false": "raw features",
    "dataset.classes=none": "numeric target",
    "dataset.classes=sign": "two classes",
    "dataset.classes=threshold": "three classes",
    "tune=none": "untuned",
    "tune=grid": "tuned on a grid",
    "tune=random": "tuned by random search",
    "tune=optuna": "tuned by Optuna",
}
_SELF_EXPLAINING = {"study", "dataset", "estimator", "dataset.path"}


# A parameter's key leads to its label, and a pair of a key and a value to that value's label.
# A user's label for a value or a metric stands alone in a sentence, and is kept under KEY=VALUE.
Labels = Mapping[str | tuple[str, str], str]
_labels: ContextVar[Labels] = ContextVar("labels")


@contextmanager
def labelled(labels: Labels) -> Iterator[None]:
    """Within the block, use `labels` before any others."""
    token = _labels.set({**_labels.get({}), **labels})
    try:
        yield
    finally:
        _labels.reset(token)


def printable(text: str) -> str:
    """`text` on one line, without the control characters that would steer a terminal."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else " " for character in text)


def capital(text: str) -> str:
    """`text` with its first letter in upper case, unless it opens with a symbol or a typed name."""
    return text if re.match(r"t |\w-|\w*[_./]\w", text) else text[:1].upper() + text[1:]


def prose(sentences: Iterable[str]) -> str:
    """The sentences that are not empty, each with its capital and its full stop."""
    return " ".join(f"{capital(sentence)}." for sentence in sentences if sentence)


def is_number(value: Any) -> bool:
    """Whether a parameter's value has a place on a numeric axis."""
    return isinstance(value, int | float) and not isinstance(value, bool)


def listing(parts: Iterable[str]) -> str:
    """The parts as in a sentence: a, b and c."""
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def every(count: int) -> str:
    """All of several things, as in "both cases" or "all 3 cases" of a sweep."""
    return "both" if count == 2 else f"all {count:,}"


def key_words(key: str) -> str:
    """A parameter's name in words."""
    return _labels.get({}).get(key) or _KEYS.get(key) or key.rpartition(".")[2].replace("_", " ")


def axis_words(key: str) -> str:
    """A parameter's name as the label of an axis."""
    return capital(_labels.get({}).get(key) or _AXES.get(key) or key_words(key))


def value_text(value: Any) -> str:
    """A parameter's value much as it is typed."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return "no limit" if value == math.inf else f"{value:,.12g}"
    return str(value)


def names_options(key: str) -> bool:
    """Whether the values of `key` are the names of options, and not numbers or users' text."""
    is_group = "." not in key and key != "seed"
    labelled = any(isinstance(name, tuple) and name[0] == key for name in _labels.get({}))
    return is_group or labelled or key == "estimator.voting"


def users_label(key: str, value: Any) -> str:
    """What `report.labels` calls a parameter's value; empty if it does not name it."""
    return _labels.get({}).get(f"{key}={value_text(value)}", "")


def is_phrase(key: str, value: Any) -> bool:
    """Whether a value's words stand alone, without the parameter's name."""
    return bool(users_label(key, value)) or f"{key}={value_text(value)}" in _PHRASES


def value_words(key: str, value: Any) -> str:
    """A parameter's value in words. Only the names of built-in options are reworded."""
    text = "all" if (key, value) == ("estimator.max_features", "none") else value_text(value)
    usual = _PHRASES.get(f"{key}={text}") or (
        _OPTIONS.get(text, text) if names_options(key) else text
    )
    return users_label(key, value) or _labels.get({}).get((key, text), usual)


def setting_words(setting: Setting) -> str:
    """Several parameters in one phrase.

    Examples
    --------
    >>> setting_words({"estimator": "xgboost", "weighting": None, "estimator.max_depth": 4.0})
    'XGBoost, depth 4'
    """
    return ", ".join(_phrase(key, value) for key, value in setting.items() if value is not None)


def _phrase(key: str, value: Any) -> str:
    name, text = key_words(key), value_words(key, value)
    if key in _SELF_EXPLAINING or is_phrase(key, value):
        return text
    if value == math.inf:
        return f"unlimited {name}"
    counted = key.endswith(("n_estimators", "n_classes", "n_splits", "n_rows", "max_features"))
    if counted and value == 1:
        name = re.sub(r"s\b", "", name, count=1)
    return f"{text} {name}" if counted or names_options(key) else f"{name} {text}"


def metric_words(metric: Metric) -> str:
    """A metric's name in words, with the period that it covers if that matters."""
    label = _labels.get({}).get(f"metric={metric.name}", metric.label)
    if metric.period == "period":
        return f"{label} per period"
    is_said = re.search("annual|year", label, re.IGNORECASE)
    return f"{label} a year" if metric.period == "year" and not is_said else label


def where(places: Sequence[str], total: int, keys: Sequence[str]) -> str:
    """Some of `total` places, each a setting of `keys` in words, to be put into a sentence.

    Examples
    --------
    >>> where(["credit", "diamonds"], 5, ["dataset"]), where(["depth 2", "depth 4"], 2, ["depth"])
    (' on credit and diamonds', ' in both cases')
    """
    if not any(places):
        return ""
    by_data = set(keys) <= set(DATA_KEYS)
    link, noun = ("on", "datasets") if by_data else ("in", "cases")
    if len(places) == total > 1:
        return f" {link} {every(total)} {noun}"
    if len(places) > 4:
        return f" {link} {len(places):,} of the {total:,} {noun}"
    return f" {'on' if keys[0] in DATA_KEYS else 'with'} {listing(places)}"


def varying_keys(cells: pd.DataFrame, keys: Sequence[str]) -> list[str]:
    """The keys that tell `cells` apart, without those that merely do not apply to some."""
    chosen = [key for key in keys if cells[key].nunique() > 1]
    for key in keys:
        if key not in chosen and cells[key].nunique(dropna=False) > 1:
            told_apart = len(cells[chosen].drop_duplicates()) if chosen else 1
            if len(cells[[*chosen, key]].drop_duplicates()) > told_apart:
                chosen.append(key)
    return sorted((key for key in keys if key in chosen), key=lambda key: key == "seed")


def naming_keys(cells: pd.DataFrame, keys: Sequence[str]) -> list[str]:
    """`keys` without those that merely follow from the components that were swept."""

    def follows(key: str, others: list[str]) -> bool:
        distinct = len(cells[[*others, key]].drop_duplicates())
        return bool(others) and distinct == len(cells[others].drop_duplicates())

    estimator = [key for key in keys if key == "estimator"]
    groups = [key for key in keys if "." not in key]
    groups = [k for k in groups if k in ("dataset", "estimator") or not follows(k, estimator)]
    return [key for key in keys if key in groups or ("." in key and not follows(key, groups))]


def settings(frame: pd.DataFrame, keys: Sequence[str]) -> list[dict[str, Any]]:
    """The `keys` of each row as plain Python values, with None where a key does not apply."""
    columns = [[None if pd.isna(v) else v for v in frame[key].tolist()] for key in keys]
    return [
        {key: c[row] for key, c in zip(keys, columns, strict=True)} for row in range(len(frame))
    ]


def with_short_paths(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` with each data file named by the shortest ending that tells the files apart."""
    if "dataset.path" not in frame:
        return frame
    parts = {path: PurePath(str(path)).parts for path in frame["dataset.path"].dropna().unique()}
    for length in range(1, max(map(len, parts.values()), default=0) + 1):
        names = {path: "/".join(ending[-length:]) for path, ending in parts.items()}
        if len(set(names.values())) == len(names):
            return frame.assign(**{"dataset.path": frame["dataset.path"].map(names)})
    return frame


def cell_labels(run: Run) -> dict[str, str]:
    """A phrase for each cell that tells it from the others."""
    cells = with_short_paths(run.cells)
    keys = varying_keys(cells, run.keys) or ["estimator"]
    return dict(zip(cells["cell"], map(setting_words, settings(cells, keys)), strict=True))

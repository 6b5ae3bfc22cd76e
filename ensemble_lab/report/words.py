"""What a reader sees in place of keys, option names and metric names."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import pandas as pd

from ensemble_lab.report.options import Measure

if TYPE_CHECKING:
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
    "split.n_splits": "folds",
    "study.n_estimators": "voters",
    "study.n_classes": "classes",
    "study.p": "voter accuracy",
}
_AXES = {"estimator.max_depth": "maximum depth", "estimator.n_estimators": "ensemble size"}
_OPTIONS = {
    "xgboost": "XGBoost",
    "adaboost": "AdaBoost",
    "bagged_svm": "bagged SVM",
    "svm": "SVM",
    "linear": "linear model",
    "min_variance": "minimum variance",
    "lending_club": "Lending Club",
    "friedman": "Friedman",
    "coqueret": "Coqueret",
    "kfold": "k-fold",
    "walk_forward": "walk-forward",
    "random_forest": "random forest",
    "factor_panel": "factor panel",
    "long_short": "long-short",
    **{f"above_{level}": f"above-{level}" for level in ("zero", "median", "mean")},
}
_METRICS = {
    "auc": "AUC",
    "rmse": "RMSE",
    "mae": "MAE",
    "mse": "squared error",
    "r2": "R²",
    "brier": "Brier score",
    "bias2": "bias²",
    "oob_share": "share out of bag",
    "variance_formula": "formula's variance",
    "variance_measured": "measured variance",
    "threshold_probability": "P(X>N/k)",
    "sharpe": "Sharpe ratio",
    "t_stat": "t-statistic",
    "t_stat_newey_west": "Newey-West t",
    "p_value": "p-value",
    "p_value_newey_west": "Newey-West p-value",
    "rank_ic": "rank IC",
}
_PHRASES = {
    ("dataset.normalize", "true"): "ranked features",
    ("dataset.normalize", "false"): "raw features",
    ("dataset.classes", "none"): "numeric target",
    ("dataset.classes", "sign"): "two classes",
    ("dataset.classes", "threshold"): "three classes",
}
_NEVER_SPLIT = {"leaves", "support_vectors", "bag_size", "bag_uniqueness", "oob_share"}
_SELF_EXPLAINING = {"study", "dataset", "estimator", "dataset.path"}


def capital(text: str) -> str:
    """`text` with its first letter in upper case, unless it opens with a symbol or a typed name."""
    return text if re.match(r"\w-|\w*[_./]\w", text) else text[:1].upper() + text[1:]


def listing(parts: Iterable[str]) -> str:
    """The parts as in a sentence: a, b and c."""
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def key_words(key: str) -> str:
    """A parameter's name in words."""
    return _KEYS.get(key) or key.rpartition(".")[2].replace("_", " ")


def axis_words(key: str) -> str:
    """A parameter's name as the label of an axis."""
    return capital(_AXES.get(key) or key_words(key))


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
    return key in ("study.rule", "estimator.voting") or ("." not in key and key != "seed")


def value_words(key: str, value: Any) -> str:
    """A parameter's value in words. Only the names of built-in options are reworded."""
    text = "all" if (key, value) == ("estimator.max_features", "none") else value_text(value)
    return _OPTIONS.get(text, text) if names_options(key) else text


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
    if key in _SELF_EXPLAINING:
        return text
    if (key, text) in _PHRASES:
        return _PHRASES[key, text]
    if value == math.inf:
        return f"unlimited {name}"
    counted = key.endswith(("n_estimators", "n_classes", "n_splits", "n_rows", "max_features"))
    if counted and value == 1:
        name = re.sub(r"s\b", "", name, count=1)
    return f"{text} {name}" if counted or names_options(key) else f"{name} {text}"


def metric_words(metric: str) -> str:
    """A metric's name in words."""
    for prefix, word in {"benchmark_": "equal-weight", "annual_": "annual"}.items():
        if metric.startswith(prefix):
            return f"{word} {metric_words(metric.removeprefix(prefix))}"
    return _METRICS.get(metric) or metric.replace("_", " ")


def measure_words(measure: Measure) -> str:
    """A metric's name in words, with its partition if it has one that matters."""
    name = metric_words(measure.metric)
    if measure.partition is None or measure.metric in _NEVER_SPLIT:
        return name
    return f"{PARTITION_WORDS.get(measure.partition, measure.partition)} {name}"


def varying_keys(cells: pd.DataFrame, keys: Sequence[str]) -> list[str]:
    """The keys that tell `cells` apart, without those that merely do not apply to some."""
    chosen = [key for key in keys if cells[key].nunique() > 1]
    for key in keys:
        if key not in chosen and cells[key].nunique(dropna=False) > 1:
            told_apart = len(cells[chosen].drop_duplicates()) if chosen else 1
            if len(cells[[*chosen, key]].drop_duplicates()) > told_apart:
                chosen.append(key)
    return sorted((key for key in keys if key in chosen), key=lambda key: key == "seed")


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

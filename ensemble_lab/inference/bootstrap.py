"""Bootstrap a fitted model's test score."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ensemble_lab.errors import InputError, require_choice, require_number
from ensemble_lab.evaluation import formulas, metrics
from ensemble_lab.evaluation.blocks import FEWEST_BLOCKS, Blocks, effective_count
from ensemble_lab.spans import Spans

_MOST_DRAWS = 10_000_000


class Bootstrap(NamedTuple):
    """The score of each resample, NaN where undefined, and the others' mean and deviation."""

    draws: np.ndarray
    mean: float
    std: float


def bootstrap_score(
    model: Any,
    X: Any,
    y: ArrayLike,
    metric: str | Callable[..., float] | None = None,
    *,
    n_bootstraps: int = 1000,
    response_method: str = "predict",
    sample_weight: ArrayLike | None = None,
    time: ArrayLike | None = None,
    label_end: ArrayLike | None = None,
    entity: ArrayLike | None = None,
    random_state: int | None = 0,
) -> Bootstrap:
    """How much a fitted model's score would vary on other test sets like this one.

    The model predicts once, and its forecasts are resampled.

    Parameters
    ----------
    metric
        A standard metric's name, or a function ``metric(y, forecast)``. By default accuracy for a
        model with ``classes_``, and otherwise r2.
    response_method
        The model's method that forecasts for a function. As in scikit-learn, ``predict_proba``
        of two classes gives the second one's probability.
    time, label_end
        Each row's date, and when its label ends if that is after the next date. Blocks of whole
        dates are then resampled, since rows of one date, or with overlapping labels, err together.
    entity
        Without `time`: each row's group, such as its borrower. Whole groups are then resampled.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = np.zeros((100, 1)), ["up"] * 80 + ["down"] * 20
    >>> draws, mean, std = bootstrap_score(DummyClassifier().fit(X, y), X, y)
    >>> len(draws), round(mean, 2), round(std, 2)
    (1000, 0.8, 0.04)
    """
    require_number("n_bootstraps", n_bootstraps, 2, _MOST_DRAWS, whole=True)
    rows = np.shape(X)[0]
    given = {
        "y": y,
        "sample_weight": sample_weight,
        "time": time,
        "label_end": label_end,
        "entity": entity,
    }
    for name, column in given.items():
        if column is not None:
            _require_one_per_row(name, column, rows)
    weight = None if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
    if weight is not None and not (weight.min() >= 0 and 0 < weight.sum() < np.inf):
        raise InputError("sample_weight must be finite, not negative and not all 0.")

    resample = _resampler(rows, time, label_end, entity, np.random.default_rng(random_state))
    formula, truth, forecast = _scoring(model, X, np.asarray(y), metric, response_method)
    draws = np.full(n_bootstraps, np.nan)
    for index in range(n_bootstraps):
        drawn = resample()
        weights = None if weight is None else weight[drawn]
        if weights is None or weights.any():
            draws[index] = formula(truth[drawn], forecast.take(drawn, axis=0), weights)
    defined = draws[~np.isnan(draws)]
    if len(defined) < 2:
        raise InputError(
            "The metric is undefined on these rows; it needs more than one value of y."
        )
    return Bootstrap(draws, float(defined.mean()), float(defined.std(ddof=1)))


def _require_one_per_row(name: str, column: Any, rows: int) -> None:
    if np.shape(column) != (rows,) or rows == 0:
        raise InputError(
            f"{name} has shape {np.shape(column)} and X has {rows:,} rows; give one value a row."
        )
    missing = np.flatnonzero(pd.isna(column))
    if len(missing):
        raise InputError(f"{name} is missing at position {missing[0]}; drop that row.")


def _resampler(
    rows: int, time: Any, label_end: Any, entity: Any, rng: np.random.Generator
) -> Callable[[], np.ndarray]:
    if time is None and label_end is not None:
        raise InputError("label_end needs the labels' starts too; give time.")
    if time is None and entity is None:
        return lambda: rng.integers(rows, size=rows)
    block = _of_entities(entity) if time is None else _of_dates(time, label_end)
    order = np.argsort(block, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(block[order])) + 1)
    # Drawing one block fewer undoes the bootstrap's (n − 1)/n shortfall in variance.
    count = len(members)
    return lambda: np.concatenate([members[i] for i in rng.integers(count, size=count - 1)])


def _of_entities(entity: Any) -> np.ndarray:
    block = pd.factorize(pd.Series(entity))[0]
    if effective_count(block) < FEWEST_BLOCKS:
        raise InputError(
            "The rows make fewer than three independent groups; test on more entities."
        )
    return block


def _of_dates(time: Any, label_end: Any) -> np.ndarray:
    if label_end is None:
        date = pd.factorize(pd.Series(time), sort=True)[0]
        blocks = Blocks.of_dates(date)
    else:
        spans = Spans(time, label_end)
        date = spans.date
        blocks = Blocks.of_dates(date, spans.date_end - date)
    block = blocks.locate(date)
    if effective_count(block) < FEWEST_BLOCKS:
        raise InputError(
            f"The {blocks.dates:,} dates make fewer than three independent blocks; "
            "test on a longer period."
        )
    return block


def _scoring(
    model: Any, X: Any, y: np.ndarray, metric: Any, response_method: str
) -> tuple[metrics.Formula, np.ndarray, np.ndarray]:
    """The metric's formula, with the targets and forecasts in the form that it takes."""
    if callable(metric):
        forecast = _response(model, response_method, X)
        binary = response_method == "predict_proba" and forecast.shape[1] == 2
        return (
            metrics.Metric.from_function("metric", metric),
            y,
            forecast[:, 1] if binary else forecast,
        )
    if metric is None:
        metric = "accuracy" if hasattr(model, "classes_") else "r2"
    require_choice("metric", metric, [*metrics.CLASSIFICATION, *metrics.REGRESSION])
    if metric in metrics.REGRESSION:
        if y.dtype.kind not in "biuf":
            raise InputError(
                f"metric={metric} needs numbers in y; for labels, try accuracy or auc."
            )
        forecast = _response(model, "predict", X).reshape(y.shape)
        return metrics.REGRESSION[metric], y.astype(np.float64), forecast.astype(np.float64)
    position = pd.Index(getattr(model, "classes_", np.unique(y))).get_indexer(y)
    # Accuracy can count a class that training lacked as a miss, but not labels of another kind.
    if (position.max() if metric == "accuracy" else position.min()) < 0:
        raise InputError(
            f"y holds {y[position.argmin()]}, which is not among the model's classes; "
            "label the test rows as the training rows were."
        )
    if metric == "accuracy":
        right = _response(model, "predict", X).reshape(y.shape) == y
        return lambda _, drawn, weight: formulas.mean(drawn, weight), right, right
    # A margin ranks rows as well as a probability does.
    margins = metric == "auc" and not hasattr(model, "predict_proba")
    forecast = _response(model, "decision_function" if margins else "predict_proba", X)
    if forecast.ndim == 1:
        forecast = np.column_stack([-forecast, forecast])
    return metrics.CLASSIFICATION[metric], position, forecast.astype(np.float64)


def _response(model: Any, method: str, X: Any) -> np.ndarray:
    if not hasattr(model, method):
        raise InputError(f"{type(model).__name__} has no {method}; choose another metric.")
    return np.asarray(getattr(model, method)(X))

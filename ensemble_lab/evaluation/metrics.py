"""A metric is one record. The standard ones are listed here, and a study declares its own."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from ensemble_lab.errors import InputError, require_choice
from ensemble_lab.evaluation import formulas, influence
from ensemble_lab.evaluation.blocks import jackknife_groups

Formula = Callable[[np.ndarray, np.ndarray, np.ndarray | None], float]
SCALES = ("linear", "proportion", "log", "log_complement")
_USUAL_MARGIN = 0.01
STATISTICS = ("mean", "volatility", "sharpe")


class Periods(NamedTuple):
    """A `statistic` of a `column` in one of the study's tables, which has a `date` for each row.

    It is `overlapping` if each date's value rests on labels that may reach past the next date.
    """

    table: str
    column: str
    statistic: str = "mean"
    overlapping: bool = False


@dataclass(frozen=True)
class Metric:
    """All that is known of a metric. It has an interval if it has `error`, `periods` or `formula`.

    Attributes
    ----------
    higher_is_better
        None for a metric that only describes, and so picks no winner.
    label
        Its name in a report; by default `name` with spaces.
    unit
        Such as "return", "count" or "variance". "score" marks a number without a unit, which
        compares across datasets, and "target" one in the units of the target.
    period
        "period" or "year", for a figure that depends on the length of time that it covers.
    scale
        The scale of its interval: "linear", "proportion" (0 to 1), "log" (positive) or
        "log_complement" (below 1, as R² is).
    margin
        The smallest difference that matters. On the log scale it is a share of the score. By
        default it is 1% of the score.
    no_skill
        The score of having no model, and the words for that.
    error, shared_error
        The metrics that hold its standard error, and the part of it that all seeds share.
    periods
        Where it is a statistic of a table of periods.
    benchmark, yearly
        The metrics that hold the same figure for the benchmark, and for a year.
    names_partition
        Whether its partition is worth saying: "test AUC", but plain "leaves".
    observed
        Whether it is the measurement that a formula is checked against. Figures draw it as dots.
    of_forecasts
        Whether it scores forecasts. A run folder keeps this, but not the `formula`.
    rests_on_rarest_class
        Whether its precision is set by the rarest class, and not by the number of rows.
    formula
        Computes it from ``(y, forecast, weight)``, as described in `score`.
    exact_influence
        Gives each row's influence from the same arguments; otherwise a jackknife does.
    of_rows
        For a metric that is a mean: gives each row's value from ``(y, forecast)``.
    """

    name: str
    higher_is_better: bool | None = None
    _: KW_ONLY
    label: str = ""
    unit: str = ""
    period: str = ""
    scale: str = "linear"
    margin: float | None = None
    no_skill: tuple[float, str] | None = None
    error: str | None = None
    shared_error: str | None = None
    periods: Periods | None = None
    benchmark: str | None = None
    yearly: str | None = None
    names_partition: bool = True
    observed: bool = False
    of_forecasts: bool = False
    rests_on_rarest_class: bool = False
    formula: Formula | None = field(default=None, repr=False)
    exact_influence: Callable[..., np.ndarray] | None = field(default=None, repr=False)
    of_rows: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        require_choice(f"{self.name}: higher_is_better", self.higher_is_better, (True, False, None))
        require_choice(f"{self.name}: scale", self.scale, SCALES)
        if self.periods is not None:
            object.__setattr__(self, "periods", Periods(*self.periods))
            require_choice(f"{self.name}: statistic", self.periods.statistic, STATISTICS)
        object.__setattr__(self, "label", self.label or self.name.replace("_", " "))
        object.__setattr__(self, "of_forecasts", self.of_forecasts or self.formula is not None)

    def __call__(
        self, y: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None = None
    ) -> float:
        assert self.formula is not None
        return self.formula(y, forecast, weight) if len(y) else math.nan

    def influence(
        self,
        y: np.ndarray,
        forecast: np.ndarray,
        weight: np.ndarray | None,
        date: np.ndarray | None,
        row: np.ndarray,
    ) -> np.ndarray:
        """Each row's part in the metric's sampling error.

        `row` holds each row's position in the dataset, or its group, so that the jackknife leaves
        out the same rows together in every fold and seed.
        """
        if self.exact_influence is not None:
            return self.exact_influence(y, forecast, weight)
        return influence.by_jackknife(self, y, forecast, weight, jackknife_groups(row, date))

    def margin_at(self, value: float) -> float:
        """The smallest difference from a score of `value` that matters."""
        if self.margin is None:
            return _USUAL_MARGIN * abs(value)
        return self.margin * (abs(value) if self.scale == "log" else 1)

    def as_data(self) -> dict[str, Any]:
        """The record without its functions, for a manifest."""
        stored = [each for each in fields(self) if each.repr]
        return {
            each.name: getattr(self, each.name)
            for each in stored
            if getattr(self, each.name) != each.default
        }

    @classmethod
    def from_function(
        cls, name: str, function: Callable[..., float], higher_is_better: bool | None = True
    ) -> Self:
        """A metric from ``function(y, forecast)``, given ``sample_weight=`` if there is any."""
        return cls(name, higher_is_better, formula=partial(_call_users_function, function))


def _call_users_function(
    function: Callable[..., float], y: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None
) -> float:
    forecast = _as_expected(getattr(function, "func", function), forecast)
    if weight is None:
        return float(function(y, forecast))
    try:
        return float(function(y, forecast, sample_weight=weight))
    except TypeError as error:
        if "sample_weight" not in str(error):
            raise
        raise InputError(
            "The data has sample weights but the metric takes none; "
            "give its function a sample_weight parameter."
        ) from error


def _as_expected(function: Callable[..., float], forecast: np.ndarray) -> np.ndarray:
    """scikit-learn's metrics want classes, or of two classes the positive one's probability."""
    if forecast.ndim == 1 or not function.__module__.startswith("sklearn.metrics"):
        return forecast
    wanted = list(inspect.signature(function).parameters)[1]
    if wanted not in ("y_score", "y_proba") and function.__name__ != "log_loss":
        return forecast.argmax(axis=1)
    return forecast[:, 1] if forecast.shape[1] == 2 else forecast


def _mean_of(of_rows: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> dict[str, Any]:
    """The functions of a metric that is the mean of a value for each row."""
    return {
        "of_rows": of_rows,
        "formula": lambda y, forecast, weight: formulas.mean(of_rows(y, forecast), weight),
        "exact_influence": lambda y, forecast, w: influence.on_mean(of_rows(y, forecast), w),
    }


def by_name(*metrics: Metric) -> Mapping[str, Metric]:
    """The records by their names."""
    return {metric.name: metric for metric in metrics}


CLASSIFICATION = by_name(
    Metric(
        "auc",
        True,
        label="AUC",
        unit="score",
        scale="proportion",
        margin=0.01,
        no_skill=(0.5, "chance"),
        rests_on_rarest_class=True,
        formula=formulas.auc,
        exact_influence=influence.on_auc,
    ),
    Metric(
        "accuracy", True, unit="score", scale="proportion", margin=0.01, **_mean_of(formulas.hits)
    ),
    Metric("log_loss", False, scale="log", margin=0.01, **_mean_of(formulas.log_losses)),
    Metric(
        "brier",
        False,
        label="Brier score",
        scale="log",
        margin=0.01,
        **_mean_of(formulas.brier_losses),
    ),
    Metric(
        "average_precision",
        True,
        unit="score",
        scale="proportion",
        margin=0.01,
        rests_on_rarest_class=True,
        formula=formulas.average_precision,
        exact_influence=influence.on_average_precision,
    ),
)
REGRESSION = by_name(
    Metric(
        "rmse",
        False,
        label="RMSE",
        unit="target",
        scale="log",
        margin=0.005,
        formula=formulas.rmse,
        exact_influence=influence.on_rmse,
    ),
    Metric(
        "mae",
        False,
        label="MAE",
        unit="target",
        scale="log",
        margin=0.005,
        **_mean_of(formulas.absolute_errors),
    ),
    Metric(
        "r2",
        True,
        label="R²",
        unit="score",
        scale="log_complement",
        margin=0.001,
        no_skill=(0.0, "the test rows' own mean"),
        formula=formulas.r2,
        exact_influence=influence.on_r2,
    ),
    Metric(
        "r2_zero",
        True,
        label="R² against zero",
        unit="score",
        scale="log_complement",
        margin=0.001,
        no_skill=(0.0, "a forecast of zero"),
        formula=formulas.r2_zero,
        exact_influence=influence.on_r2_zero,
    ),
)
# Every study knows these: the scores of forecasts, and what a fit says of itself.
STANDARD = {
    **CLASSIFICATION,
    **REGRESSION,
    **by_name(
        Metric("leaves", unit="count", names_partition=False),
        Metric("support_vectors", unit="count", names_partition=False),
        Metric("effective_members", unit="count", names_partition=False),
        Metric("member_loss", label="members' mean loss", unit="variance"),
        Metric("diversity", unit="variance"),
        Metric("oob_share", label="share out of bag", unit="share", names_partition=False),
        Metric("seconds", label="seconds of the whole fit", unit="seconds", names_partition=False),
    ),
}


def standard_for(forecast: np.ndarray) -> Mapping[str, Metric]:
    """The standard metrics of the task that `forecast` is for."""
    return REGRESSION if forecast.ndim == 1 else CLASSIFICATION


def score(
    y: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None = None
) -> dict[str, float]:
    """Every standard metric of the task, NaN where it is undefined.

    Parameters
    ----------
    y
        Targets, or positions in the list of classes.
    forecast
        Shape (rows,) for regression, or probabilities of shape (rows, classes).
    weight
        Sample weights.

    Examples
    --------
    >>> score(np.array([0.0, 2.0]), np.array([1.0, 1.0]))["rmse"]
    1.0
    """
    metrics = standard_for(forecast)
    if weight is not None and not weight.any():
        return dict.fromkeys(metrics, math.nan)
    forecast = np.asarray(forecast, dtype=np.float64)
    known = formulas.ranking_scores(y, forecast, weight) if forecast.ndim == 2 and len(y) else {}
    return {
        name: known[name] if name in known else metric(y, forecast, weight)
        for name, metric in metrics.items()
    }

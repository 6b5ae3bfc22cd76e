"""The standard metrics, equal to scikit-learn's at a fraction of their cost, and users' own."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ensemble_lab.errors import InputError
from ensemble_lab.evaluation.blocks import jackknife_groups

_HIGHER = {"auc", "accuracy", "r2", "rank_ic", "t_stat", "t_stat_newey_west"}
_HIGHER |= {"mean_return", "annual_return", "excess_return", "sharpe", "annual_sharpe"}
_LOWER = {"log_loss", "brier", "rmse", "mae", "mse", "max_drawdown"}
_EPSILON = float(np.finfo(np.float64).eps)


def higher_is_better(name: str) -> bool | None:
    """Which way a built-in metric improves; None for one that only describes, such as leaves."""
    return True if name in _HIGHER else False if name in _LOWER else None


def score(
    y: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None = None
) -> dict[str, float]:
    """Every standard metric of the task, NaN where it is undefined.

    Parameters
    ----------
    y
        Targets, or positions in the list of classes.
    forecast
        Shape (rows,) gives rmse, mae and r2. Probabilities of shape (rows, classes) give auc,
        accuracy, log_loss and brier.
    weight
        Sample weights.

    Examples
    --------
    >>> score(np.array([0.0, 2.0]), np.array([1.0, 1.0]))
    {'rmse': 1.0, 'mae': 1.0, 'r2': 0.0}
    """
    metrics = REGRESSION if forecast.ndim == 1 else CLASSIFICATION
    if len(y) == 0 or (weight is not None and not weight.any()):
        return dict.fromkeys(metrics, math.nan)
    forecast = np.asarray(forecast, dtype=np.float64)
    return {name: metric(y, forecast, weight) for name, metric in metrics.items()}


def mean(values: np.ndarray, weight: np.ndarray | None) -> float:
    """A weighted mean. It avoids BLAS, whose sums depend on the number of threads."""
    if weight is None:
        return float(values.sum() / len(values))
    return float((values * weight).sum() / weight.sum())


def hits(y: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Whether each row's likeliest class is right. The first class wins a tie."""
    if probability.shape[1] == 2:
        return (probability[:, 1] > probability[:, 0]) == (y == 1)
    return probability.argmax(axis=1) == y


def log_losses(y: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Each row's negative log-likelihood, clipped as in scikit-learn to at most 36.04."""
    given = probability.ravel().take(np.arange(0, probability.size, probability.shape[1]) + y)
    return -np.log(given.clip(_EPSILON, 1 - _EPSILON, out=given), out=given)


def brier_losses(y: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Each row's squared error: of the positive class among two, or summed over more."""
    if probability.shape[1] == 2:
        return np.square(probability[:, 1] - y)
    return np.square(probability - (y[:, None] == np.arange(probability.shape[1]))).sum(axis=1)


def ranked_classes(y: np.ndarray, n_classes: int, weight: np.ndarray | None) -> list[int]:
    """The classes whose AUC against the rest is averaged; none unless two are present."""
    present = y if weight is None else y[weight > 0]
    if n_classes == 2:
        return [1] if 0 < np.count_nonzero(present) < len(present) else []
    classes = np.flatnonzero(np.bincount(present)).tolist()
    return classes if len(classes) > 1 else []


def placements(positive: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    """The share of the other class that each row is ranked rightly against; a tie counts half.

    Their mean over either class is the AUC (DeLong, DeLong and Clarke-Pearson, 1988).
    """
    _, level = np.unique(forecast, return_inverse=True)
    key = 2 * level + positive
    mass = np.bincount(key, weight, 2 * (level.max() + 1)).reshape(-1, 2)
    reached = mass.cumsum(axis=0)
    below = (reached - mass / 2) / reached[-1]
    return np.column_stack([1 - below[:, 1], below[:, 0]]).ravel()[key]


def _binary_auc(positive: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None) -> float:
    if weight is not None:
        return mean(placements(positive, forecast, weight), weight * positive)
    # Sorting values is several times faster than sorting positions.
    everyone, chosen = np.sort(forecast), np.sort(forecast.compress(positive))
    ranks = everyone.searchsorted(chosen).sum() + everyone.searchsorted(chosen, "right").sum()
    count = len(chosen)
    return (int(ranks) - count**2) / (2 * count * (len(everyone) - count))


def _auc(y: np.ndarray, probability: np.ndarray, weight: np.ndarray | None) -> float:
    classes = ranked_classes(y, probability.shape[1], weight)
    areas = [_binary_auc(y == label, probability[:, label], weight) for label in classes]
    return math.fsum(areas) / len(areas) if areas else math.nan


def _r2(y: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None) -> float:
    if np.ptp(y if weight is None else y[weight > 0]) == 0:
        return math.nan
    return 1 - mean(np.square(y - forecast), weight) / mean(np.square(y - mean(y, weight)), weight)


Formula = Callable[[np.ndarray, np.ndarray, np.ndarray | None], float]
CLASSIFICATION: dict[str, Formula] = {
    "auc": _auc,
    "accuracy": lambda y, forecast, weight: mean(hits(y, forecast), weight),
    "log_loss": lambda y, forecast, weight: mean(log_losses(y, forecast), weight),
    "brier": lambda y, forecast, weight: mean(brier_losses(y, forecast), weight),
}
REGRESSION: dict[str, Formula] = {
    "rmse": lambda y, forecast, weight: math.sqrt(mean(np.square(y - forecast), weight)),
    "mae": lambda y, forecast, weight: mean(np.abs(y - forecast), weight),
    "r2": _r2,
}


@dataclass(frozen=True)
class Metric:
    """A user's metric: ``function(y, forecast)``, given ``sample_weight=`` where there are weights.

    `y` and `forecast` are as in `score`.
    """

    function: Callable[..., float]
    higher_is_better: bool | None = True

    def __call__(
        self, y: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None = None
    ) -> float:
        if len(y) == 0:
            return math.nan
        forecast = self._as_expected(forecast)
        if weight is None:
            return float(self.function(y, forecast))
        try:
            return float(self.function(y, forecast, sample_weight=weight))
        except TypeError as error:
            if "sample_weight" not in str(error):
                raise
            raise InputError(
                "The data has sample weights but the metric takes none; "
                "give its function a sample_weight parameter."
            ) from error

    def _as_expected(self, forecast: np.ndarray) -> np.ndarray:
        """scikit-learn's metrics want classes, or of two classes the positive one's probability."""
        function = getattr(self.function, "func", self.function)
        if forecast.ndim == 1 or not function.__module__.startswith("sklearn.metrics"):
            return forecast
        wanted = list(inspect.signature(function).parameters)[1]
        if wanted not in ("y_score", "y_proba") and function.__name__ != "log_loss":
            return forecast.argmax(axis=1)
        return forecast[:, 1] if forecast.shape[1] == 2 else forecast

    def influence(
        self,
        y: np.ndarray,
        forecast: np.ndarray,
        weight: np.ndarray | None,
        date: np.ndarray | None,
        row: np.ndarray,
    ) -> np.ndarray:
        """Each row's part in the metric's sampling error, by a grouped jackknife.

        `row` holds positions in the dataset, so that every fold and seed forms the same groups.
        A group's whole influence is booked on its middle row, where no block of dates can cut it.
        """
        group = jackknife_groups(row, date)
        influence, share = np.zeros((2, len(y)))
        if len(y) == 0 or np.ptp(group) == 0:
            return influence
        whole = self(y, forecast, weight)
        for label in np.unique(group):
            kept, members = group != label, np.flatnonzero(group == label)
            middle = members[len(members) // 2]
            try:
                rest = self(y[kept], forecast[kept], None if weight is None else weight[kept])
            except (ValueError, ZeroDivisionError):  # Say, the group held the only positive.
                return np.full(len(y), np.nan)
            share[middle] = 1 - mean(kept, weight)
            influence[middle] = (1 - share[middle]) * (whole - rest)
        return influence - share * influence.sum()

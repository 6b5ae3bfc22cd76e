"""A target that is a weighted sum of other columns."""

import numpy as np
import pandas as pd

_SAMPLE = 2_000
_MOST_COLUMNS = 200
_ROUNDING = 0.01  # What may be left of the target, as a share of its spread.
_OF_CHANGES = 0.1


def summands(X: pd.DataFrame, target: pd.Series, previous: pd.Series | None = None) -> list[str]:
    """The columns of which the target is a linear combination, up to rounding; often none.

    A slow series is nearly a sum of its own lags. So given its `previous` values, what is left
    must also be far smaller than its changes.

    Examples
    --------
    >>> X = pd.DataFrame(np.random.default_rng(0).random((50, 3)), columns=["a", "b", "c"])
    >>> summands(X, 1 + X.a - 2 * X.c), summands(X, X.a * X.c)
    (['a', 'c'], [])
    """
    rows = np.random.default_rng(0).permutation(len(X))[:_SAMPLE]
    x, y = X.iloc[rows].to_numpy(float), target.to_numpy()[rows]
    columns = _usable(x, y)
    complete = ~np.isnan(x[:, columns]).any(axis=1)
    x, y = x[complete][:, columns], y[complete] - y[complete].mean()
    if len(columns) < 2 or not y.any():
        return []
    x = (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    weights = np.linalg.lstsq(x, y)[0]
    residual = y - x @ weights
    changes = np.inf if previous is None else (target - previous).std()
    if not _is_rounding(residual, y) or residual.std() > _OF_CHANGES * changes:
        return []
    order = np.argsort(-np.abs(weights))
    for count in range(1, len(order) + 1):
        some = x[:, order[:count]]
        if _is_rounding(y - some @ np.linalg.lstsq(some, y)[0], y):
            break
    return list(X.columns[np.sort(columns[order[:count]])])


def _usable(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The columns to fit on: those closest to the target, while enough rows are complete."""
    missing = np.isnan(x)
    filled = np.where(missing, 0, x - np.nansum(x, axis=0) / np.maximum((~missing).sum(axis=0), 1))
    closeness = np.abs((y - y.mean()) @ filled) / (np.linalg.norm(filled, axis=0) + 1e-300)
    columns = np.argsort(-closeness, kind="stable")[:_MOST_COLUMNS]
    columns = columns[np.argsort(missing[:, columns].sum(axis=0), kind="stable")]
    complete = (~np.logical_or.accumulate(missing[:, columns], axis=1)).sum(axis=0)
    return columns[complete >= 2 * np.arange(len(columns)) + 20]


def _is_rounding(residual: np.ndarray, y: np.ndarray) -> bool:
    # One huge row can make any fit look exact, so the typical row must fit too.
    typical = np.median(np.abs(y - np.median(y))) or y.std()
    return bool(
        residual.std() < _ROUNDING * y.std() and np.median(np.abs(residual)) < _ROUNDING * typical
    )

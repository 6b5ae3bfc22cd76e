"""Columns that restate the target: one by one, or as the parts of a weighted sum."""

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.dependence import sample

_FEWEST_ROWS = 20  # With fewer, an honest feature can follow the target by chance.
_SAMPLE = 2_000
_MOST_COLUMNS = 200
_ROUNDING = 0.01  # What may be left of the target, as a share of its spread.
_OF_CHANGES = 0.1


def copies_of(
    X: pd.DataFrame, target: pd.Series, codes: np.ndarray | None, previous: pd.Series | None
) -> list[str]:
    """The columns that are the target, recoded or transformed, or whose ranges are its classes.

    `codes` are the rows' classes, or None for regression. Where there is time, `previous` is the
    target's last known value.
    """
    if len(X) < _FEWEST_ROWS:
        return [name for name in X if len(X) > 4 and X[name].tolist() == target.tolist()]
    values = target.to_numpy() if target.dtype.kind == "f" else None
    some, every, found = sample(len(X), _SAMPLE), np.arange(len(X)), []
    for name, column in X.items():
        is_number = column.dtype.kind == "f"
        x = (column if is_number else column.cat.codes.replace(-1, np.nan)).to_numpy(float)
        # A sample clears most columns; one that it does not is judged on every row.
        is_copy = all(_gives_away(x, is_number, values, codes, rows) for rows in (some, every))
        if is_copy and not _is_lag(column, target, previous):
            found.append(str(name))
    return found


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
    rows = sample(len(X), _SAMPLE)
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


def _is_lag(column: pd.Series, target: pd.Series, previous: pd.Series | None) -> bool:
    """Whether a column is closer to the target's past than to its present, as an honest one is."""
    if previous is None or column.dtype.kind != "f":
        return False
    both = pd.DataFrame({"x": column, "now": target, "before": previous}).dropna()
    linear, ranked = (both.corr(method).x.abs() for method in ("pearson", "spearman"))
    is_transform = ranked.now > max(ranked.before, 1 - 1e-12)
    return bool(linear.before > linear.now and not is_transform)


def _gives_away(
    x: np.ndarray,
    is_number: bool,
    values: np.ndarray | None,
    codes: np.ndarray | None,
    rows: np.ndarray,
) -> bool:
    """Whether `x`, in those of `rows` where it is known, all but fixes the target.

    The target is given as its numeric `values`, its class `codes`, or both.
    """
    known = rows[~np.isnan(x[rows])]
    x = x[known]
    if len(x) < max(_FEWEST_ROWS, len(rows) / 4) or np.ptp(x) == 0:
        return False
    levels, level = np.unique(x, return_inverse=True)
    if is_number and values is not None and np.ptp(values[known]) > 0:
        rank = np.unique(values[known], return_inverse=True)[1]
        if abs(np.corrcoef(level, rank)[0, 1]) > 0.999:
            return True
    if codes is None:
        return False
    y = codes[known]
    minority = len(y) - np.bincount(y).max()
    if minority < 5:
        return False
    if len(levels) <= len(x) / 10:
        pairs, count = np.unique(level * (y.max() + 1) + y, return_counts=True)
        majority = np.zeros(len(levels), int)
        np.maximum.at(majority, pairs // (y.max() + 1), count)
        return bool(len(y) - majority.sum() <= 0.02 * minority)
    # A number whose ranges are the classes, such as the return whose sign is the label.
    changes = np.diff(y[np.argsort(level)]) != 0
    return bool(is_number and minority >= 25 and changes.sum() == len(np.unique(y)) - 1)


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

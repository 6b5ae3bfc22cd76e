"""The prices, and the dates, between which a ready-made target is the return."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.dependence import sample
from ensemble_lab.data.panel import Panel

_SPANS = (*range(1, 31), 36, 40, 42, 48, 50, 52, 60, 63, 90, 100, 120, 126, 180, 200, 250, 252)
_DELAYS = (0, 1, 2, 3, 4, 5)  # Dates between a row and the price at which its trade is opened.
_SAMPLE = 400
_FEWEST_ROWS = 30
_FEWEST_PRICES = 20


class Window(NamedTuple):
    """The dates of a return's first and last price, counted from its row's date."""

    start: int
    end: int


_WINDOWS = [
    *(Window(-span, 0) for span in _SPANS),
    *(Window(delay, delay + span) for delay in _DELAYS for span in _SPANS),
]


def matching_windows(table: pd.DataFrame, panel: Panel, target: pd.Series) -> dict[str, Window]:
    """The columns whose return, or its direction, the target follows; each with its window."""
    rows = np.flatnonzero(target.notna())
    rows = rows[sample(len(rows), _SAMPLE)]
    is_sign = target.nunique() <= 3
    if len(rows) < _FEWEST_ROWS or not (is_sign or target.dtype.kind == "f"):
        return {}
    y = target.iloc[rows].to_numpy()
    if is_sign:
        code = np.unique(y, return_inverse=True)[1]
        y = code - code.max() / 2
    elif y.min() > 0:  # It may be a ratio of prices, which is 1 where they stay the same.
        y = y - 1
    steps, step = np.unique(_WINDOWS, return_inverse=True)
    first, last = step.reshape(-1, 2).T
    others = panel.rows_after(rows, steps)
    found: dict[str, Window] = {}
    for name, column in table.select_dtypes(float).items():
        values = column.to_numpy()
        if name == target.name or not _is_slow(values, rows, others[steps == 1][0]):
            continue
        # Vendors write a missing price as 0, and a bid-ask midpoint with a minus sign.
        price = np.abs(values[others])
        log_price = np.log(np.where((others < 0) | (price == 0), np.nan, price))
        change = log_price[last] - log_price[first]
        rose, fell = change > 0, change < 0
        agreed = np.count_nonzero(rose & (y > 0) | fell & (y < 0), axis=1)
        compared = np.count_nonzero((rose | fell) & (y != 0), axis=1)
        share = np.abs(2 * agreed - compared) / np.maximum(compared, 1) * (compared >= _FEWEST_ROWS)
        to_beat = 0.95 if is_sign else 0.97
        # Long windows that nearly coincide can agree equally well in sign.
        for best in np.flatnonzero(share > max(share.max() - 0.02, 0.8)):
            known = (rose[best] | fell[best]) & (y != 0)
            closeness = _closeness(y[known], change[best, known], is_sign)
            if closeness > to_beat:
                found[str(name)], to_beat = _WINDOWS[best], closeness
    return found


def _is_slow(values: np.ndarray, rows: np.ndarray, next_rows: np.ndarray) -> bool:
    """Whether a column changes less from date to date than from row to row, as a price does."""
    now, later = np.abs(values[[rows, next_rows]][:, next_rows >= 0])
    known = ~np.isnan(now + later)
    now, later = now[known], later[known]
    if len(set(now)) < _FEWEST_PRICES:
        return False
    shuffled = np.random.default_rng(0).permutation(now)
    return bool((np.abs(later - now) < np.abs(shuffled - now)).mean() > 0.6)


def _closeness(y: np.ndarray, change: np.ndarray, is_sign: bool) -> float:
    if not is_sign:  # Ranks treat simple, log and percent returns alike, and forgive a split.
        return pd.Series(y).rank().corr(pd.Series(change).rank()) if np.ptp(y) > 0 else 0
    rises = [change[side] > 0 for side in (y < 0, y > 0)]
    return abs(rises[0].mean() - rises[1].mean()) if min(map(len, rises)) >= 10 else 0

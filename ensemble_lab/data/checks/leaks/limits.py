"""How well a dated target can be forecast without a leak."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.dependence import likeness, sample
from ensemble_lab.data.io.names import words
from ensemble_lab.spans import Spans

# The highest believable rank correlations, and AUCs.
RETURN_LIMIT, SURPRISE_LIMIT = 0.5, 0.95
DIRECTION_LIMIT, LABEL_LIMIT = 0.85, 0.98
FROM_RETURNS_LIMIT = 0.92  # For any label, if the features used are all returns.
PERSISTENT = 0.35  # Returns over two dates, the least that overlap, have 0.5.
_SEASONS = (2, 3, 4, 5, 6, 7, 12, 24, 48, 52)
_MOST_GRADES = 10  # Such as the deciles of a return.
_SAMPLE = 3_000
_RETURN = re.compile(r"\b(retx?|rets|returns?|fwd|forward|logret|exret|pnl)\b(?! on\b)")
_DIRECTION = re.compile(r"\b(up|down|direction|sign|bin|rises?|falls?|outperforms?|buy|sell)\b")


@dataclass(frozen=True, eq=False)
class Past:
    """What a target's own past says about it.

    Attributes
    ----------
    persistence
        Its greatest likeness, of either sign, to an earlier label of the same asset.
    earlier
        For each row, the row of that earlier label, or -1. Empty unless the target persists.
    knows_assets
        False where rows share dates and no column tells them apart, which hides a persistence.
    """

    persistence: float
    earlier: np.ndarray
    knows_assets: bool

    @classmethod
    def of(cls, target: pd.Series, spans: Spans, asset: np.ndarray) -> "Past":
        """Compare each label with the last one that had ended, and with those a season before."""
        key = asset.astype(np.int64) * len(spans.dates) + spans.date
        order = np.argsort(key, kind="stable")
        ordered = key[order]

        def before(rows: np.ndarray, lag: int) -> np.ndarray:
            found = order[np.maximum(np.searchsorted(ordered, key[rows] - lag, "right") - 1, 0)]
            is_known = (asset[found] == asset[rows]) & (spans.date_end[found] <= spans.date[rows])
            return np.where(is_known, found, -1)

        rows, span = sample(len(target), _SAMPLE), usual_span(spans)
        strength = {}
        for lag in (span, *(season for season in _SEASONS if season > span)):
            found = before(rows, lag)
            strength[lag] = abs(likeness(target, found[found >= 0], rows[found >= 0]))
        lag = max(strength, key=strength.__getitem__)
        knows_assets = bool(asset.any()) or len(spans.dates) == len(target)
        earlier = before(np.arange(len(target)), lag) if strength[lag] >= PERSISTENT else rows[:0]
        return cls(strength[lag], earlier, knows_assets)


def usual_span(spans: Spans) -> int:
    """How many dates the median label covers."""
    return int(np.median(spans.date_end - spans.date))


def is_named_return(name: object) -> bool:
    """Whether a column has a name such as RET or fwd_5d."""
    return bool(_RETURN.search(" ".join(words(str(name)))))


def is_named_direction(*names: object) -> bool:
    """Whether a label's name, or one of its classes, speaks of a move up or down."""
    return any(is_named_return(n) or _DIRECTION.search(" ".join(words(str(n)))) for n in names)


def looks_like_return(column: pd.Series) -> bool:
    """Whether a column takes both signs, and has a return's name or is a small fraction."""
    if column.dtype.kind != "f" or not column.min() < 0 < column.max():
        return False
    low, high = column.quantile([0.1, 0.9])
    return is_named_return(column.name) or -0.5 < low < 0 < high < 0.5


def correlation_limit(target: pd.Series, follows_price: bool, past: Past) -> float | None:
    """The highest believable rank correlation of a forecast with a numeric target.

    None for a level, such as a volatility, a ratio or sales, which can be forecast very well.
    """
    is_two_sided = target.min() < 0 < target.max()
    is_graded = target.nunique() <= _MOST_GRADES
    is_gross = target.min() < 1 < target.max() and abs(target.median() - 1) < 0.1
    is_named = is_named_return(target.name) and (is_two_sided or is_graded or is_gross)
    if follows_price or is_named:
        return RETURN_LIMIT + (1 - RETURN_LIMIT) * past.persistence
    if past.persistence >= PERSISTENT or not (is_two_sided or is_graded):
        return None
    return RETURN_LIMIT if past.knows_assets and looks_like_return(target) else SURPRISE_LIMIT


def auc_limit(target: pd.Series, classes: tuple[str, ...], follows_price: bool) -> float:
    """The highest believable AUC: lower for the direction of a price than for other labels."""
    is_direction = follows_price or is_named_direction(target.name, *classes)
    return DIRECTION_LIMIT if is_direction else LABEL_LIMIT

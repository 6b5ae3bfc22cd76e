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
DIRECTION_LIMIT, LABEL_LIMIT = 0.85, 0.97
PERSISTENT = 0.35  # Returns over two dates, the least that overlap, have 0.5.
_SEASONS = (2, 3, 4, 5, 6, 7, 12, 24, 48, 52)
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
        For each row, the row of that earlier label; -1 where there is none.
    """

    persistence: float
    earlier: np.ndarray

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
        return cls(strength[lag], before(np.arange(len(target)), lag))


def usual_span(spans: Spans) -> int:
    """How many dates the median label covers."""
    return int(np.median(spans.date_end - spans.date))


def is_named_return(name: object) -> bool:
    """Whether a column has a name such as RET or fwd_5d."""
    return bool(_RETURN.search(" ".join(words(str(name)))))


def correlation_limit(target: pd.Series, persistence: float, knows_assets: bool) -> float | None:
    """The highest believable rank correlation of a forecast with a numeric target.

    None for a level, such as a volatility, a ratio or sales, which can be forecast very well.
    Unless `knows_assets`, a level cannot be told by its persistence.
    """
    is_two_sided = target.min() < 0 < target.max()
    is_graded = target.nunique() <= 10  # Such as -1, 0 and 1, or the quintile of a return.
    is_gross = target.min() < 1 < target.max() and abs(target.median() - 1) < 0.1
    if is_named_return(target.name) and (is_two_sided or is_graded or is_gross):
        return RETURN_LIMIT + (1 - RETURN_LIMIT) * persistence
    if persistence >= PERSISTENT or not (is_two_sided or is_graded):
        return None
    low, high = target.quantile([0.1, 0.9])
    is_fraction = -0.5 < low < 0 < high < 0.5 and knows_assets
    return RETURN_LIMIT if is_fraction else SURPRISE_LIMIT


def auc_limit(target: pd.Series, classes: tuple[str, ...]) -> float:
    """The highest believable AUC: lower for the direction of a price than for other labels."""
    text = " ".join(words(" ".join([str(target.name), *classes])))
    is_direction = len(classes) == 2 and (_DIRECTION.search(text) or _RETURN.search(text))
    return DIRECTION_LIMIT if is_direction else LABEL_LIMIT

"""When a backtest trades, when it refits, and what it may know each time."""

from dataclasses import dataclass
from numbers import Real
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, require_number
from ensemble_lab.evaluation.purging import ended_by
from ensemble_lab.evaluation.splits import spans_of
from ensemble_lab.spans.times import time_text
from ensemble_lab.studies.backtest.universe import Universe, market_of

_UNIVERSES: WeakKeyDictionary[Dataset, dict[tuple, Universe]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Schedule:
    """A backtest's calendar. Counts are in dates.

    Parameters
    ----------
    start, end
        The first and last dates on which to form a portfolio. A year or month stands for all of it.
    warmup
        Without `start`, trading begins once labels from this many dates have ended. It is a
        count, not a share, so that adding later data moves nothing.
    window
        How many dates to train on; None lets the training set expand.
    refit
        How many dates each fit serves.
    """

    start: str | int | None
    end: str | int | None
    warmup: int
    window: int | None
    refit: int

    def __post_init__(self) -> None:
        require_number("study.warmup", self.warmup, 1, whole=True)
        require_number("study.refit", self.refit, 1, whole=True)
        if self.window is not None:
            require_number("study.window", self.window, 1, whole=True)
        for key, value in (("start", self.start), ("end", self.end)):
            if not isinstance(value, str | Real | None):
                raise InputError(f"study.{key}={value} is not valid; give one date.")

    def universe(self, data: Dataset, needs_history: bool = True) -> Universe:
        """What is traded, worked out once per dataset.

        Without the need for history, every date from the first label to the last may be traded.
        """
        known, key = _UNIVERSES.setdefault(data, {}), (self, needs_history)
        if key not in known:
            dates = self._after_warmup(data) if needs_history else self._labelled(data)
            known[key] = Universe(market_of(data), dates[0], dates[-1])
        return known[key]

    def known(self, data: Dataset, time: np.generic) -> np.ndarray:
        """The rows of `data` that a fit at `time` may learn from."""
        return ended_by(spans_of(data), time, self.window)

    def training_sizes(self, data: Dataset, times: np.ndarray) -> np.ndarray:
        """About how many rows `known` gives at each of these times."""
        spans = spans_of(data)
        ended = np.sort(spans.end).searchsorted(times, "right")
        if self.window is None:
            return ended
        return np.minimum(ended, self.window * len(data) // len(spans.dates))

    def _after_warmup(self, data: Dataset) -> np.ndarray:
        dates, spans = pd.unique(market_of(data).time)[:-1], spans_of(data)
        first_to_end = pd.Series(spans.end).groupby(spans.date).min().sort_values().to_numpy()
        history = np.minimum(
            first_to_end.searchsorted(dates, "right"), spans.dates.searchsorted(dates)
        )
        chosen = self._within_bounds(dates, history >= self.warmup, f"study.warmup={self.warmup}")
        if not history[chosen][0]:
            raise InputError(
                f"No label has ended by study.start={self.start}, so there is nothing to fit; "
                f"start after {time_text(first_to_end[0])}."
            )
        return dates[chosen]

    def _labelled(self, data: Dataset) -> np.ndarray:
        dates, labelled = pd.unique(market_of(data).time)[:-1], spans_of(data).dates
        dates = dates[(dates >= labelled[0]) & (dates <= labelled[-1])]
        return dates[self._within_bounds(dates, np.ones(len(dates), bool), "dataset.horizon")]

    def _within_bounds(self, dates: np.ndarray, chosen: np.ndarray, limit: str) -> np.ndarray:
        """The dates from `start` to `end`. Without a start, those that `limit` leaves."""
        remedy = f"lower {limit}"
        if self.start is not None:
            chosen, remedy = dates >= _bound("start", self.start, dates), "move study.start"
        if self.end is not None:
            chosen = chosen & (dates <= _bound("end", self.end, dates))
            remedy += " or move study.end"
        if chosen.sum() < 2:
            raise InputError(
                f"A backtest needs 2 dates, and this one has {chosen.sum()} of the {len(dates):,} "
                f"from {time_text(dates[0])} to {time_text(dates[-1])}; {remedy}."
            )
        return chosen


def _bound(key: str, value: str | int, dates: np.ndarray) -> np.datetime64 | float:
    if dates.dtype.kind != "M":
        if isinstance(value, str):
            raise InputError(f"study.{key}={value} is not valid; this dataset's times are numbers.")
        return value
    try:
        period = pd.Period(str(value))
        return (period.start_time if key == "start" else period.end_time).to_datetime64()
    except (ValueError, AttributeError):
        raise InputError(
            f"study.{key}={value} is not valid; give a date like 2008-01-31."
        ) from None

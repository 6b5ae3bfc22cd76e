"""Reading times, and measuring the distance between them in bars."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ensemble_lab.errors import InputError


def as_times(name: str, values: ArrayLike, like: np.ndarray | None = None) -> np.ndarray:
    """`values` as int64, float64 or datetime64 (in UTC, if zoned), comparable with `like`."""
    if np.ndim(values) != 1:
        raise InputError(f"{name} must be one column of numbers or datetimes.")
    index = pd.Index(values)
    if index.hasnans:
        raise InputError(f"{name} is missing in row {index.isna().argmax()}; drop that row.")
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if index.inferred_type in ("datetime64", "datetime", "date"):
        times = pd.to_datetime(index, utc=True, cache=False).tz_localize(None).to_numpy()
    elif index.inferred_type in ("integer", "empty"):
        times = index.to_numpy(np.int64)
    elif index.inferred_type == "floating" and np.isfinite(index.to_numpy(float)).all():
        times = index.to_numpy(float)
    else:
        raise InputError(f"{name} must hold finite numbers or datetimes; try pandas.to_datetime.")
    if like is not None and (times.dtype.kind == "M") != (like.dtype.kind == "M"):
        raise InputError(f"{name} and start must both be numbers or both be datetimes.")
    return times


def on_clock(
    start: np.ndarray, end: np.ndarray, bars: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The starts and ends as numbers whose differences are proportional to counts of bars."""
    if bars is None and start.dtype.kind == "M":
        # A label on every bar reveals the calendar, so nights and weekends need not count.
        starts, ends = np.unique(start), np.unique(end)
        if 2 * np.isin(ends, starts).sum() > len(ends):
            bars = np.union1d(starts, ends)
    if bars is not None:
        return np.searchsorted(bars, start, "right"), np.searchsorted(bars, end, "right")
    if start.dtype.kind == "M":
        return start.view(np.int64), end.view(np.int64)
    return start, end


def time_text(time: np.generic) -> str:
    """A time as text, the same whatever its unit. It also seeds the fit that is made then."""
    return str(np.datetime_as_string(time, "auto") if isinstance(time, np.datetime64) else time)

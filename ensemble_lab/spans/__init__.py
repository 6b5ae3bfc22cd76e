"""Label overlap: concurrency, uniqueness and the sequential bootstrap.

A label covers the span (start, end], so labels that only touch do not overlap. The measures
follow López de Prado (2018), chapter 4.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ensemble_lab.errors import require_number
from ensemble_lab.spans.labels import Spans
from ensemble_lab.spans.times import as_times

__all__ = ["Spans", "average_uniqueness", "compile_kernels", "concurrency", "sequential_bootstrap"]


def concurrency(
    start: ArrayLike,
    end: ArrayLike,
    *,
    entity: ArrayLike | None = None,
    bars: ArrayLike | None = None,
) -> pd.Series:
    """How many labels cover the bar that closes at each time.

    Parameters
    ----------
    start, end, entity
        As in `Spans`.
    bars
        The times at which to count. By default, every time at which a label starts or ends.

    Returns
    -------
    Series
        Indexed by time (in UTC, if it had a zone), or by entity and time.

    Examples
    --------
    >>> concurrency([0, 2, 4], [3, 4, 6], bars=range(1, 7)).tolist()
    [1, 1, 2, 1, 1, 1]
    """
    spans = Spans(start, end, entity)
    times = None if bars is None else as_times("bars", bars, like=spans.start)

    def count(start: np.ndarray, end: np.ndarray) -> pd.Series:
        at = np.union1d(start, end) if times is None else times
        covering = np.searchsorted(np.sort(start), at) - np.searchsorted(np.sort(end), at)
        return pd.Series(covering, pd.Index(at, name="time"), name="concurrency")

    if entity is None:
        return count(spans.start, spans.end)
    groups = pd.Series(spans.start).groupby(np.asarray(entity)).indices
    counts = {name: count(spans.start[rows], spans.end[rows]) for name, rows in groups.items()}
    return pd.concat(counts, names=["entity"])


def average_uniqueness(
    start: ArrayLike,
    end: ArrayLike,
    *,
    entity: ArrayLike | None = None,
    bars: ArrayLike | None = None,
) -> np.ndarray:
    """Each label's mean of 1 / concurrency over its span. The arguments are those of `Spans`.

    Examples
    --------
    >>> average_uniqueness([0, 2, 4], [3, 4, 6]).round(3).tolist()
    [0.833, 0.75, 1.0]
    """
    return Spans(start, end, entity, bars).uniqueness()


def sequential_bootstrap(
    start: ArrayLike,
    end: ArrayLike,
    size: int | None = None,
    random_state: int | np.random.Generator | None = 0,
    *,
    entity: ArrayLike | None = None,
    bars: ArrayLike | None = None,
) -> np.ndarray:
    """Draw labels, each in proportion to the uniqueness it would have among the earlier draws.

    Parameters
    ----------
    start, end, entity, bars
        As in `Spans`.
    size
        The number of draws; by default, as many as there are labels.

    Returns
    -------
    ndarray
        Row positions, in the order drawn.
    """
    spans = Spans(start, end, entity, bars)
    size = len(spans) if size is None else size
    require_number("size", size, 0, whole=True)
    return spans.sequential(size, np.random.default_rng(random_state))


def compile_kernels() -> None:
    """Compile this package's kernels, or load them from the cache."""
    sequential_bootstrap([0], [1])

"""The spans of a set of labels, and every question about their overlap."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ensemble_lab.errors import InputError
from ensemble_lab.spans.pieces import Pieces, count_covering, running_total
from ensemble_lab.spans.times import as_times, on_clock


class Spans:
    """Labels that cover (start, end], in any order.

    Parameters
    ----------
    start, end
        Numbers or datetimes, one per label. A label that ends as it starts is an instant.
    entity
        The asset of each label. Uniqueness counts overlap within an asset only.
    bars
        The times at which bars close. Without it, numbers count bars. For datetimes, where most
        labels end as another starts, the labels' own times are the bars; sparser labels reveal
        no calendar and are measured in elapsed time.
    """

    def __init__(
        self,
        start: ArrayLike,
        end: ArrayLike,
        entity: ArrayLike | None = None,
        bars: ArrayLike | None = None,
    ) -> None:
        start = as_times("start", start)
        end = as_times("end", end, like=start)
        self.entity = None if entity is None else np.asarray(entity)
        self.bars = None if bars is None else np.unique(as_times("bars", bars, like=start))
        if not len(start):
            raise InputError("There are no labels; give at least one start and end.")
        for name, column in (("end", end), ("entity", self.entity)):
            if column is not None and len(column) != len(start):
                raise InputError(
                    f"start has {len(start):,} rows and {name} has {len(column):,}; "
                    "give one of each per label."
                )
        common = np.result_type(start, end)
        self.start, self.end = start.astype(common), end.astype(common)
        if (backward := self.end < self.start).any():
            row = backward.argmax()
            raise InputError(
                f"The label in row {row} ends ({end[row]}) before it starts ({start[row]}); "
                "correct or drop it."
            )

    def __len__(self) -> int:
        return len(self.start)

    def take(self, rows: np.ndarray) -> "Spans":
        """The labels at these positions."""
        entity = None if self.entity is None else self.entity[rows]
        return Spans(self.start[rows], self.end[rows], entity, self.bars)

    @cached_property
    def dates(self) -> np.ndarray:
        """The distinct starts, in order."""
        return np.unique(self.start)

    @cached_property
    def date(self) -> np.ndarray:
        """Each label's position in `dates`."""
        return np.searchsorted(self.dates, self.start)

    @cached_property
    def date_end(self) -> np.ndarray:
        """How many `dates` come before each label's end. An instant counts its own date."""
        return np.maximum(np.searchsorted(self.dates, self.end), self.date + 1)

    def clear_of(self, rows: np.ndarray, embargo: int = 0) -> np.ndarray:
        """A mask of the labels that overlap none of these rows' labels, of any entity.

        `embargo` lengthens these rows' labels by that many dates.
        """
        covered = count_covering(self.date[rows], self.date_end[rows] + embargo, len(self.dates))
        covered_before = running_total(covered > 0)
        return covered_before[self.date_end] == covered_before[self.date]

    def uniqueness(self, rows: np.ndarray | None = None) -> np.ndarray:
        """Each label's mean of 1 / concurrency; with `rows`, within that bag, repeats included."""
        bag = slice(None) if rows is None else rows
        # Averaging the shared part, not the unique one, gives a lone label exactly 1.
        shared = 1 - 1 / np.maximum(self._pieces.coverage(bag), 1)
        return 1 - self._pieces.mean(shared, bag)

    def sequential(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """The rows of one sequential bootstrap sample, in the order drawn."""
        from ensemble_lab.spans.sequential import draw  # Splitting should not wait for numba.

        return draw(self._pieces, size, rng)

    @cached_property
    def _pieces(self) -> Pieces:
        n = len(self)
        start, end = on_clock(self.start, self.end, self.bars)
        instant = start == end
        # Labels can overlap only within a lane: one per entity, and another for its instants.
        lane = instant.astype(np.int64)
        if self.entity is not None:
            lane += 2 * pd.factorize(self.entity)[0]
        times, rank = np.unique(np.concatenate([start, end]), return_inverse=True)
        cuts, cut = np.unique(np.tile(lane, 2) * len(times) + rank, return_inverse=True)
        first, stop = cut[:n], cut[n:] + instant
        length = np.diff(times[cuts % len(times)], append=times[0]).astype(float)
        length[count_covering(first, stop, len(cuts)) == 0] = 0
        length[first[instant]] = max(length.max(), 1)
        return Pieces(first, stop, length)

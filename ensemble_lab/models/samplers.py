"""Samplers and bags: which rows each member of an ensemble trains on, and which it leaves out.

A sampler is a function ``(rows, size, rng) -> positions``, where `size` is the count that
`max_samples` asks for, or None. Where rows come in groups, it is given the groups in their place.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ensemble_lab.errors import InputError, count_of, require_number
from ensemble_lab.seeds import stream
from ensemble_lab.spans import Spans


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows that a sampler draws from, with their labels' spans where there is time."""

    count: int
    spans: Spans | None = None

    def __len__(self) -> int:
        return self.count

    def timed(self, sampler: str) -> Spans:
        """The spans, for a sampler that cannot do without them."""
        if self.spans is None:
            raise InputError(
                f"sampler={sampler} needs to know when each label starts and ends; use a dataset "
                "with time (from Python, pass start= and end= to fit), or sampler=bootstrap."
            )
        return self.spans

    @cached_property
    def mean_uniqueness(self) -> float:
        return float(self.timed("uniqueness").uniqueness().mean())

    @cached_property
    def by_date(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows in order of date, and where each date starts among them."""
        date = self.timed("blocks").date
        return np.argsort(date, kind="stable"), np.append(0, np.cumsum(np.bincount(date)))


def _checked_draw(
    sampler: Callable, rows: Rows, size: int | None, rng: np.random.Generator
) -> np.ndarray:
    """The positions that a sampler draws, which may be the user's own."""
    drawn = np.asarray(sampler(rows, size, rng))
    valid = drawn.ndim == 1 and drawn.dtype.kind in "iu" and len(drawn)
    if not valid or drawn.min() < 0 or drawn.max() >= len(rows):
        raise InputError(
            f"A sampler must return one or more row positions from 0 to {len(rows) - 1}."
        )
    return drawn.astype(np.int64, copy=False)


class Groups:
    """Rows that are drawn a whole group at a time, given each row's group."""

    def __init__(self, group: np.ndarray) -> None:
        codes, self.position = np.unique(group, return_inverse=True)
        self.count = len(codes)

    def draw(self, sampler: Callable, size: int | None, rng: np.random.Generator) -> np.ndarray:
        """The rows of the groups that `sampler` draws: `size` rows on average."""
        n_rows = len(self.position)
        size = size and max(1, round(size * self.count / n_rows))
        drawn = _checked_draw(sampler, Rows(self.count), size, rng)
        times_drawn = np.bincount(drawn, minlength=self.count)
        return np.repeat(np.arange(n_rows), times_drawn[self.position])


def bootstrap(rows: Rows, size: int | None, rng: np.random.Generator) -> np.ndarray:
    """Draw with replacement; by default as many as there are rows."""
    return rng.integers(len(rows), size=size or len(rows))


def subsample(rows: Rows, size: int | None, rng: np.random.Generator) -> np.ndarray:
    """Draw without replacement; by default 63.2%, the share of rows that a bootstrap reaches."""
    size = size or math.ceil(0.632 * len(rows))
    if size > len(rows):
        raise InputError(
            f"max_samples={size} is more than the {len(rows):,} training rows, and subsample "
            "draws without replacement; lower it or give a share."
        )
    return rng.choice(len(rows), size, replace=False, shuffle=False)


def uniqueness(rows: Rows, size: int | None, rng: np.random.Generator) -> np.ndarray:
    """A bootstrap with its size scaled by the mean uniqueness (López de Prado 2018, 4.5)."""
    return bootstrap(rows, max(1, round(rows.mean_uniqueness * (size or len(rows)))), rng)


def sequential(rows: Rows, size: int | None, rng: np.random.Generator) -> np.ndarray:
    """The sequential bootstrap: a label's chance is its uniqueness among the draws so far."""
    return rows.timed("sequential").sequential(size or len(rows), rng)


def blocks(
    rows: Rows, size: int | None, rng: np.random.Generator, block_dates: int | None = None
) -> np.ndarray:
    """Runs of `block_dates` whole dates, drawn with replacement and wrapping round at the end.

    By default a run is four times the longest label or the cube root of the number of dates,
    whichever is more, but at most a quarter of the dates.
    """
    spans, (order, starts) = rows.timed("blocks"), rows.by_date
    n_dates = len(starts) - 1
    if block_dates is None:
        longest = int((spans.date_end - spans.date).max())
        block_dates = max(1, min(max(4 * longest, round(n_dates ** (1 / 3))), n_dates // 4))
    require_number("sampler.block_dates", block_dates, 1, n_dates, whole=True)
    wanted = max(1, round(n_dates * (size or len(rows)) / len(rows)))
    firsts = rng.integers(n_dates, size=math.ceil(wanted / block_dates))
    dates = (firsts[:, None] + np.arange(block_dates)).ravel()[:wanted] % n_dates
    counts = starts[dates + 1] - starts[dates]
    offsets = starts[dates] - (np.cumsum(counts) - counts)
    return order[np.repeat(offsets, counts) + np.arange(counts.sum())]


def everything(rows: Rows, size: int | None, rng: np.random.Generator) -> np.ndarray:
    """Every row once, as for a single tree."""
    return np.arange(len(rows))


SAMPLERS: dict[str, Callable] = {
    sampler.__name__: sampler for sampler in (bootstrap, subsample, uniqueness, sequential, blocks)
}


class Bags:
    """Each member's rows, drawn from (seed, member) alone: ten are the first ten of a hundred.

    Rows of weight 0 are never drawn. Other weights don't change the draw; they enter the fit.
    Rows that share a code in `group` are drawn together, and are out of bag together.
    """

    def __init__(
        self,
        weight: np.ndarray,
        spans: Spans | None,
        sampler: Callable,
        max_samples: float | None,
        seed: int,
        group: np.ndarray | None = None,
    ) -> None:
        self.n_rows, self.spans, self.sampler, self.seed = len(weight), spans, sampler, seed
        self.pool = None if weight.all() else np.flatnonzero(weight)
        if self.pool is not None and spans is not None:
            spans = spans.take(self.pool)
        self.rows = Rows(int(np.count_nonzero(weight)), spans)
        self.group, self.drawable_groups = group, None
        if group is not None:
            self.drawable_groups = Groups(group[weight > 0])
        self.size = None
        if max_samples is not None:
            self.size = count_of("max_samples", max_samples, len(self.rows), rounding=round)
            if self.size > 100 * max(len(self.rows), 10_000):
                raise InputError(f"max_samples={max_samples} is over 100 times the rows; lower it.")

    def member_seed(self, member: int) -> int:
        """The seed of the member's own randomness."""
        return stream(self.seed, "member", member)

    def draw(self, member: int) -> np.ndarray:
        """The positions of the member's rows, with repeats."""
        rng = np.random.default_rng(stream(self.seed, "bag", member))
        if self.drawable_groups is None:
            drawn = _checked_draw(self.sampler, self.rows, self.size, rng)
        else:
            drawn = self.drawable_groups.draw(self.sampler, self.size, rng)
        return drawn if self.pool is None else self.pool[drawn]

    def packed(self, drawn: np.ndarray) -> np.ndarray:
        """A bag as one bit per row."""
        mask = np.zeros(self.n_rows, dtype=bool)
        mask[drawn] = True
        return np.packbits(mask)

    def left_out(self, packed: np.ndarray) -> np.ndarray:
        """The rows that share no group and no span of time with a bag. Both are packed bits."""
        drawn = np.unpackbits(packed, count=self.n_rows).view(bool)
        if self.group is not None:
            drawn = np.isin(self.group, self.group[drawn])
        clear = ~drawn if self.spans is None else self.spans.clear_of(np.flatnonzero(drawn))
        return np.packbits(clear)

"""The bags of one ensemble, and the rows that each leaves out."""

from collections.abc import Callable

import numpy as np

from ensemble_lab.errors import InputError, count_of
from ensemble_lab.models.samplers import Groups, Rows, checked_draw
from ensemble_lab.seeds import stream
from ensemble_lab.spans import Spans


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
            drawn = checked_draw(self.sampler, self.rows, self.size, rng)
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

"""The bags of one ensemble, and the rows that each leaves out."""

from collections.abc import Callable

import numpy as np

from ensemble_lab.errors import InputError
from ensemble_lab.models.samplers import Rows
from ensemble_lab.seeds import stream
from ensemble_lab.spans import Spans
from ensemble_lab.trees.settings import count_of


class Bags:
    """Each member's rows, drawn from (seed, member) alone: ten are the first ten of a hundred.

    Rows of weight 0 are never drawn. Other weights don't change the draw; they enter the fit.
    """

    def __init__(
        self,
        weight: np.ndarray,
        spans: Spans | None,
        sampler: Callable,
        max_samples: float | None,
        seed: int,
    ) -> None:
        self.n_rows, self.spans, self.sampler, self.seed = len(weight), spans, sampler, seed
        self.pool = None if weight.all() else np.flatnonzero(weight)
        if self.pool is not None and spans is not None:
            spans = spans.take(self.pool)
        self.rows = Rows(int(np.count_nonzero(weight)), spans)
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
        drawn = np.asarray(self.sampler(self.rows, self.size, rng))
        valid = drawn.ndim == 1 and drawn.dtype.kind in "iu" and len(drawn)
        if not valid or drawn.min() < 0 or drawn.max() >= len(self.rows):
            raise InputError(
                f"A sampler must return one or more row positions from 0 to {len(self.rows) - 1}."
            )
        return drawn.astype(np.int64, copy=False) if self.pool is None else self.pool[drawn]

    def packed(self, drawn: np.ndarray) -> np.ndarray:
        """A bag as one bit per row."""
        mask = np.zeros(self.n_rows, dtype=bool)
        mask[drawn] = True
        return np.packbits(mask)

    def left_out(self, packed: np.ndarray) -> np.ndarray:
        """Likewise, the rows whose labels overlap nothing in that bag."""
        drawn = np.unpackbits(packed, count=self.n_rows).view(bool)
        clear = ~drawn if self.spans is None else self.spans.clear_of(np.flatnonzero(drawn))
        return np.packbits(clear)

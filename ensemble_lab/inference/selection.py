"""The winner's curse: the best of several noisy scores is better than its method is."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ensemble_lab.inference.gaps import Gap

_DRAWS = 2_000
_CONTENDS = 8  # No resample would choose a rival that is this many standard errors behind.


def selection_bias(from_winner: Sequence[Gap], sign: int) -> float:
    """What to subtract from the winner's score, given the others' differences from it.

    This is the bootstrap bias correction of Tsamardinos, Greasidou and Borboudakis (2018), to
    first order: a resample moves the scores by some noise and those of the blocks that it left
    out by the opposite, so choose on the first and score on the second.

    `sign` is 1 where higher is better and -1 where lower is.
    """
    rivals = [each for each in from_winner if abs(each.value) < _CONTENDS * each.error]
    width = max((np.size(each.blocks) for each in rivals), default=0)
    rng = np.random.default_rng(1)
    draws = np.arange(2 * _DRAWS)
    lead, held_out = np.zeros((2, 2 * _DRAWS))
    for start in range(0, len(rivals), 256):
        batch = rivals[start : start + 256]
        gap, error, own = np.array([(e.value, e.error, e.own_variance) for e in batch]).T[..., None]
        blocks = np.array([np.broadcast_to(each.blocks, width) for each in batch])
        noise = error * (_coarse(blocks / error, bits=24) @ _multipliers(width))
        # The rows show much of the seed's noise, so only an excess counts. It at most doubles the
        # variance, or resamples would pick erratic rivals, which say nothing about this winner.
        shared = np.square(blocks).sum(axis=1, keepdims=True)
        noise *= np.sqrt(np.clip(own / np.where(shared > 0, shared, 1), 1, 2))
        noise += np.sqrt(own) * (shared == 0) * rng.standard_normal(noise.shape)
        noise = np.hstack([noise, -noise])
        chosen = (sign * gap + noise).argmax(axis=0)
        score, moved = sign * gap[chosen, 0], noise[chosen, draws]
        held_out = np.where(score + moved > lead, score - moved, held_out)
        lead = np.maximum(lead, score + moved)
    # The winner's method is no worse than all its rivals' scores, whatever the noise.
    farthest = max((abs(each.value) for each in rivals), default=0.0)
    return -sign * max(float(held_out.mean()), -farthest)


@cache
def _multipliers(blocks: int) -> np.ndarray:
    """How much more or less than once each resample holds each block."""
    return _coarse(np.random.default_rng(0).standard_normal((blocks, _DRAWS)), bits=10)


def _coarse(values: np.ndarray, bits: int) -> np.ndarray:
    """Round so that a matrix product is exact, and so the same on any number of threads."""
    return np.round(values * 2**bits) / 2**bits

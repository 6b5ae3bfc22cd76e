"""The winner's curse: the best of several noisy scores is better than its method is."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from ensemble_lab.inference.gaps import Gap

_DRAWS = 2_000
_RUNS = 16
_TRIALS_AT_ONCE = 64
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
        # The seed's noise moves with the rows', as settings share fits, and at most doubles it:
        # resamples would otherwise pick erratic rivals, which say nothing about this winner.
        shared = np.square(blocks).sum(axis=1, keepdims=True)
        noise *= np.sqrt(1 + np.minimum(own, shared) / np.where(shared > 0, shared, 1))
        noise += np.sqrt(own) * (shared == 0) * rng.standard_normal(noise.shape)
        noise = np.hstack([noise, -noise])
        chosen = (sign * gap + noise).argmax(axis=0)
        score, moved = sign * gap[chosen, 0], noise[chosen, draws]
        held_out = np.where(score + moved > lead, score - moved, held_out)
        lead = np.maximum(lead, score + moved)
    # The winner's method is no worse than all its rivals' scores, whatever the noise.
    farthest = max((abs(each.value) for each in rivals), default=0.0)
    return -sign * max(float(held_out.mean()), -farthest)


def overfitting_probability(returns: np.ndarray, statistic: str) -> float:
    """How often the best trial on half of the dates is below the median on the other half.

    This is the probability of backtest overfitting of Bailey, Borwein, López de Prado and Zhu.
    The dates are cut into 16 runs, and every choice of 8 of them makes a half. It is about 0.5
    when the choice is no better than chance, and NaN without two trials and 32 common dates.

    Parameters
    ----------
    returns
        Shape (dates, trials). Identical trials count once.
    statistic
        What trials are judged by: "mean" or "sharpe".
    """
    returns = returns[~np.isnan(returns).any(axis=1)]
    if len(returns) < 2 * _RUNS or (returns := np.unique(returns, axis=1)).shape[1] < 2:
        return math.nan
    runs = np.array_split(returns, _RUNS)
    counts = _over_halves(np.array([[len(run)] for run in runs], dtype=np.float64))
    scores = np.empty((len(counts), returns.shape[1]), dtype=np.float32)
    for start in range(0, returns.shape[1], _TRIALS_AT_ONCE):
        trials = slice(start, start + _TRIALS_AT_ONCE)
        mean, square = (
            _over_halves(np.array([(run[:, trials] ** power).sum(axis=0) for run in runs])) / counts
            for power in (1, 2)
        )
        spread = np.sqrt(np.maximum(square - mean**2, 0)) if statistic == "sharpe" else 1.0
        scores[:, trials] = mean / np.where(spread > 0, spread, np.inf)
    other_half = scores[::-1]  # In this order of the halves, the reverse holds their complements.
    chosen = other_half[np.arange(len(scores)), scores.argmax(axis=1), None]
    lead = (other_half < chosen).sum(axis=1) - (other_half > chosen).sum(axis=1)
    return float(np.mean((lead < 0) + (lead == 0) / 2))


def _over_halves(by_run: np.ndarray) -> np.ndarray:
    """From (runs, trials), the sums over each choice of half of the runs. It avoids BLAS."""
    sums, sizes = np.zeros((1, by_run.shape[1])), np.zeros(1, dtype=np.int64)
    for left, run in zip(range(_RUNS - 1, -1, -1), by_run, strict=True):
        without, within = sizes + left >= _RUNS // 2, sizes < _RUNS // 2
        sums = np.concatenate([sums[without], sums[within] + run])
        sizes = np.concatenate([sizes[without], sizes[within] + 1])
    return sums


@cache
def _multipliers(blocks: int) -> np.ndarray:
    """How much more or less than once each resample holds each block."""
    return _coarse(np.random.default_rng(0).standard_normal((blocks, _DRAWS)), bits=10)


def _coarse(values: np.ndarray, bits: int) -> np.ndarray:
    """Round so that a matrix product is exact, and so the same on any number of threads."""
    return np.round(values * 2**bits) / 2**bits

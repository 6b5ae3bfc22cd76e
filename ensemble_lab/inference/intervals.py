"""Intervals, paired comparisons and the winner's curse, from the blocks' influences."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

ALPHA = 0.05
_PROPORTIONS = ("auc", "accuracy", "simulated_accuracy")
_POSITIVE = ("log_loss", "brier", "rmse", "mae", "volatility", "annual_volatility")
_DRAWS = 2_000
_CONTENDS = 8  # Standard errors behind the winner, past which no resample would choose it.
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Evidence:
    """A mean score, and what is known of its sampling error.

    Attributes
    ----------
    blocks
        Each independent block's influence. Scores on the same data share their blocks.
    private
        Variance that no other score shares, such as a Monte Carlo error's. NaN if the error is
        not known at all.
    freedom
        The degrees of freedom of the variance.
    trials
        The number of independent observations, which bounds a proportion that came out 0 or 1.
    by_seed
        The mean score under each seed.
    luck
        Of a difference: the part of `private` that is due to the fits, as judged from the seeds.
    """

    value: float
    blocks: np.ndarray | float = 0.0
    private: float = 0.0
    freedom: float = math.inf
    trials: float = math.inf
    by_seed: Mapping[Any, float] = field(default_factory=dict)
    luck: float = 0.0

    @cached_property
    def error(self) -> float:
        """The standard error."""
        return math.sqrt(np.square(self.blocks).sum() + self.private)


def interval(metric: str, evidence: Evidence) -> tuple[float, float]:
    """The 95% interval of a score, on a scale that keeps it within the metric's range.

    Examples
    --------
    >>> [round(end, 4) for end in interval("accuracy", Evidence(1.0, trials=100))]
    [0.963, 1.0]
    """
    value = evidence.value
    critical = float(stdtrit(evidence.freedom, 1 - ALPHA / 2))
    margin = critical * evidence.error
    if math.isnan(margin):
        return math.nan, math.nan
    if metric in _PROPORTIONS and 0 < value < 1:
        return _wilson(value, margin**2 / (value * (1 - value)))
    if metric in _PROPORTIONS:
        return _wilson(value, max(margin, critical**2 / evidence.trials))
    if metric in _POSITIVE and value > 0:
        return _on_log_scale(value, margin)
    if metric == "r2" and value < 1:
        low, high = _on_log_scale(1 - value, margin)
        return 1 - high, 1 - low
    return value - margin, value + margin


def _wilson(value: float, pull: float) -> tuple[float, float]:
    """Wilson's interval, where `pull` is the squared critical value over the number of trials."""
    root = math.sqrt(pull * value * (1 - value) + pull**2 / 4)
    low, high = ((value + pull / 2 + side * root) / (1 + pull) for side in (-1, 1))
    return min(max(low, 0.0), value), max(min(high, 1.0), value)


def _on_log_scale(value: float, margin: float) -> tuple[float, float]:
    factor = math.exp(margin / value)
    return value / factor, value * factor


def difference(first: Evidence, second: Evidence, paired: bool = True) -> Evidence:
    """The first score minus the second, which if `paired` was taken on the same blocks.

    Its error is at least what the seeds' disagreement implies, so that the luck of one fit does
    not pass for a better method.
    """
    gap = first.value - second.value
    freedom = min(first.freedom, second.freedom)
    if not paired:
        return Evidence(gap, private=first.error**2 + second.error**2, freedom=freedom)
    blocks, private = first.blocks - second.blocks, first.private + second.private
    error = Evidence(gap, blocks, private).error
    rounding = _ROUNDING * abs(first.value)
    if abs(gap) <= rounding and error <= rounding:
        return Evidence(0.0)
    gaps = {s: first.by_seed[s] - second.by_seed[s] for s in first.by_seed if s in second.by_seed}
    spread = float(np.var(list(gaps.values()), ddof=1)) / len(gaps) if len(gaps) > 1 else 0.0
    luck = max(0.0, spread - error**2)
    return Evidence(gap, blocks, private + luck, freedom, by_seed=gaps, luck=luck)


def simultaneous(differences: Sequence[Evidence]) -> tuple[np.ndarray, np.ndarray]:
    """The margins of intervals that all hold with 95%, and the p-values that go with them.

    Šidák's correction holds whatever the correlation between the comparisons. Identical ones
    count once, and a difference that is known exactly does not count.
    """
    gap = np.array([each.value for each in differences])
    error = np.array([each.error for each in differences])
    freedom = np.array([each.freedom for each in differences])
    count = max(1, len(set(zip(gap[error > 0], error[error > 0], strict=True))))
    margin, p_value = _t_test(gap, error, freedom, count)
    # A few seeds measure the fits' luck only roughly, so a difference must also pass their own
    # t-test. On one degree of freedom, that would pass next to nothing.
    luck = np.sqrt([each.luck for each in differences])
    seeds = np.array([max(len(each.by_seed) - 1, 2) for each in differences])
    seeds_margin, seeds_p_value = _t_test(gap, luck, seeds, count=1)
    return np.maximum(margin, seeds_margin), np.maximum(p_value, seeds_p_value * (luck > 0))


def _t_test(
    gap: np.ndarray, error: np.ndarray, freedom: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Two-sided margins and p-values, corrected for `count` tests."""
    level = -math.expm1(math.log1p(-ALPHA) / count)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = np.where((gap == 0) & (error == 0), 0, np.abs(gap) / error)
        p_value = -np.expm1(count * np.log1p(-2 * stdtr(freedom, -statistic)))
    return -stdtrit(freedom, level / 2) * error, p_value


def selection_bias(from_winner: Sequence[Evidence], sign: int) -> float:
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
        gap, error, private = np.array([(e.value, e.error, e.private) for e in batch]).T[..., None]
        blocks = np.array([np.broadcast_to(each.blocks, width) for each in batch])
        noise = error * (_coarse(blocks / error, bits=24) @ _multipliers(width))
        noise += np.sqrt(private) * rng.standard_normal(noise.shape)
        noise = np.hstack([noise, -noise])
        chosen = (sign * gap + noise).argmax(axis=0)
        score, luck = sign * gap[chosen, 0], noise[chosen, draws]
        held_out = np.where(score + luck > lead, score - luck, held_out)
        lead = np.maximum(lead, score + luck)
    return -sign * float(held_out.mean())


@cache
def _multipliers(blocks: int) -> np.ndarray:
    """How much more or less than once each resample holds each block."""
    return _coarse(np.random.default_rng(0).standard_normal((blocks, _DRAWS)), bits=10)


def _coarse(values: np.ndarray, bits: int) -> np.ndarray:
    """Round so that a matrix product is exact, and so the same on any number of threads."""
    return np.round(values * 2**bits) / 2**bits

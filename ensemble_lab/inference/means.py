"""A mean score with its sampling error, and the difference between two of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Mean:
    """A mean score, and what is known of its sampling error.

    Attributes
    ----------
    blocks
        Each independent block's influence. Scores on the same data share their blocks.
    own_variance
        Variance that no other score shares, such as a Monte Carlo error's. NaN if the error is
        not known at all.
    freedom
        The degrees of freedom of the variance.
    trials
        The number of independent observations, which bounds a proportion that came out 0 or 1.
    basis
        Where the error comes from: "rows", "groups", "dates" or "simulation". It is "too few"
        if the test set has too few independent blocks.
    by_seed
        The mean score under each seed.
    seed_variance
        Of a difference: the part of `own_variance` that the seeds' disagreement adds.
    """

    value: float
    blocks: np.ndarray | float = 0.0
    own_variance: float = 0.0
    freedom: float = math.inf
    trials: float = math.inf
    basis: str = ""
    by_seed: Mapping[Any, float] = field(default_factory=dict)
    seed_variance: float = 0.0

    @cached_property
    def error(self) -> float:
        """The standard error."""
        return math.sqrt(np.square(self.blocks).sum() + self.own_variance)


def difference(first: Mean, second: Mean, paired: bool = True) -> Mean:
    """The first score minus the second, which if `paired` was taken on the same blocks.

    Its error is at least what the seeds' disagreement implies, so that one fortunate fit does
    not pass for a better method.
    """
    gap = first.value - second.value
    freedom = min(first.freedom, second.freedom)
    if not paired:
        return Mean(gap, own_variance=first.error**2 + second.error**2, freedom=freedom)
    blocks, own = first.blocks - second.blocks, first.own_variance + second.own_variance
    error = Mean(gap, blocks, own).error
    rounding = _ROUNDING * abs(first.value)
    if abs(gap) <= rounding and error <= rounding:
        return Mean(0.0)
    gaps = {s: first.by_seed[s] - second.by_seed[s] for s in first.by_seed if s in second.by_seed}
    spread = float(np.var(list(gaps.values()), ddof=1)) / len(gaps) if len(gaps) > 1 else 0.0
    excess = max(0.0, spread - error**2)
    return Mean(gap, blocks, own + excess, freedom, by_seed=gaps, seed_variance=excess)

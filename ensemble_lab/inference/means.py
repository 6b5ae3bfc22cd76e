"""A mean score over folds and seeds, with what is known of its error."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

FitName = tuple[int, int]
"""A fit's seed, and its fold or refit."""


@dataclass(frozen=True, eq=False)
class Mean:
    """A mean score. Its `error` is that of the test set alone; `gaps` adds the rest.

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
    rarest
        The number of test rows of the rarest class, where the metric rests on that.
    basis
        Where the error comes from: "rows", "groups", "dates" or "simulation". It is "too few"
        if the test set has too few independent blocks.
    tested_per_trained
        Distinct test observations for each distinct training observation.
    distinct_share
        Distinct test observations for each forecast; below 1 where rows are tested repeatedly.
    by_fit
        Each fit's score.
    jackknife
        For each fit that has members, its scores without each group of them.
    unmeasured
        Whether its fits draw at random, and have no jackknife to show how much that matters.
    """

    value: float
    blocks: np.ndarray | float = 0.0
    own_variance: float = 0.0
    freedom: float = math.inf
    trials: float = math.inf
    rarest: float = math.inf
    basis: str = ""
    tested_per_trained: float = 0.0
    distinct_share: float = 1.0
    by_fit: Mapping[FitName, float] = field(default_factory=dict)
    jackknife: Mapping[FitName, np.ndarray] = field(default_factory=dict)
    unmeasured: bool = False

    @cached_property
    def error(self) -> float:
        """The standard error."""
        return math.sqrt(np.square(self.blocks).sum() + self.own_variance)

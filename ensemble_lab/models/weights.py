"""Weighting schemes: how much say each member has.

A scheme is a function of the members that returns one non-negative number for each. Only the
ratios matter, and if all are 0 the weights are equal.
"""

from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ensemble_lab.errors import InputError


class Evidence(NamedTuple):
    """The members' forecasts of evenly spaced training rows.

    Attributes
    ----------
    forecasts
        (rows, members, width): the value, the second of two classes' share, or each class's share.
    y, weight
        (rows,): the targets, as positions among the classes, and the sample weights.
    held_out
        (rows, members): whether the member learned nothing from the row.
    judged
        (rows, members): whether the row counts for the member, as `skill_on` says.
    """

    forecasts: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    held_out: np.ndarray
    judged: np.ndarray


class Members:
    """What a scheme may know of the members. Nothing is worked out until a scheme asks."""

    def __init__(
        self, count: int, skill: Callable[[], np.ndarray], evidence: Callable[[], Evidence]
    ) -> None:
        self._count, self._skill, self._evidence = count, skill, cache(evidence)

    def __len__(self) -> int:
        return self._count

    @cached_property
    def skill(self) -> np.ndarray:
        """Each member's c: its accuracy, or its correlation with the target, floored at 0."""
        return self._skill()

    @cached_property
    def errors(self) -> np.ndarray:
        """(rows, members): forecast less target. With three or more classes, a row per class.

        Errors are scaled by the root of the row's weight, and are 0 where the row is not judged.
        """
        forecasts, y, weight, _, judged = self._evidence()
        width = forecasts.shape[2]
        errors = forecasts.transpose(1, 2, 0) - (
            y if width == 1 else y == np.arange(width)[:, None]
        )
        errors *= np.sqrt(weight * judged.T)[:, None]
        return errors.reshape(len(self), -1).T


def uniform(members: Members) -> np.ndarray:
    """An equal say for all."""
    return np.ones(len(members))


def accuracy(members: Members) -> np.ndarray:
    """A say in proportion to c."""
    return members.skill


def variance(members: Members) -> np.ndarray:
    """A say in proportion to 1 − c²."""
    return 1 - members.skill**2


def min_variance(members: Members) -> np.ndarray:
    """The non-negative weights that minimise the ensemble's mean squared error.

    That error is (w'μ)² + w'Σw, with μ the members' mean errors and Σ their covariance, shrunk
    as by Ledoit and Wolf (2004). Compare Beck, Kozbur and Wolf, arXiv 2308.15384.
    """
    from scipy.linalg import solve_triangular
    from scipy.optimize import nnls
    from sklearn.covariance import ledoit_wolf

    errors = members.errors
    if len(members) == 1 or len(errors) < 2 or not errors.any():
        return uniform(members)
    errors = errors / np.abs(errors).max()
    mean = errors.mean(axis=0)
    with threadpool_limits(1):  # The order of BLAS's sums depends on its threads.
        moments = ledoit_wolf(errors)[0] + np.outer(mean, mean)
        moments += 1e-10 * moments.diagonal().max() * np.eye(len(members))  # Members may be equal.
        # Minimising w'Qw with Σw = 1 is, up to scale, minimising ½w'Qw − Σw: least squares.
        root = np.linalg.cholesky(moments)
        return nnls(root.T, solve_triangular(root, uniform(members), lower=True))[0]


SCHEMES: dict[str, Callable] = {
    scheme.__name__: scheme for scheme in (uniform, accuracy, variance, min_variance)
}


def weigh(scheme: Callable, members: Members) -> np.ndarray:
    """The scheme's weights, checked, with the largest at 1 so that equal weights sum exactly."""
    weights = np.asarray(scheme(members), dtype=np.float64)
    if weights.shape != (len(members),) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(
            f"A weighting scheme must return {len(members)} finite, non-negative numbers, one per "
            f"member; it returned {np.array2string(weights.ravel(), threshold=6, precision=3)}."
        )
    return weights / weights.max() if weights.any() else uniform(members)

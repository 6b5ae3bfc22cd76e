"""Weighting schemes: how much say each member has.

A scheme is a function of the members that returns one non-negative number for each. Only the
ratios matter, and if all are 0 the weights are equal.
"""

from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ensemble_lab.errors import InputError, require_number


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
    def forecasts(self) -> np.ndarray:
        """(rows, members): values or the second class's probability; with more, a third axis."""
        forecasts = self._evidence().forecasts
        return forecasts[..., 0] if forecasts.shape[2] == 1 else forecasts

    @property
    def targets(self) -> np.ndarray:
        """(rows,): the values, or positions in the list of classes."""
        return self._evidence().y

    @property
    def sample_weight(self) -> np.ndarray:
        """(rows,): the rows' weights, of which the largest is 1."""
        return self._evidence().weight

    @property
    def held_out(self) -> np.ndarray:
        """(rows, members): whether the member's forecast owes nothing to the row's label."""
        return self._evidence().held_out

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


def greedy(members: Members, steps: int = 50) -> np.ndarray:
    """Add, `steps` times, the member that lowers the held-out squared error most.

    A member may be added again (Caruana, Niculescu-Mizil, Crew and Ksikes, 2004). On a row that it
    trained on, it is given the mean forecast of the members that did not.
    """
    require_number("weighting.steps", steps, 1, 10_000, whole=True)
    rows = members.held_out.any(axis=1)
    if not rows.any():
        raise InputError(
            "weighting=greedy found no out-of-bag row: every label overlaps every bag. "
            "Use sampler=blocks, or a smaller max_samples."
        )
    held_out, y = members.held_out[rows, :, None], members.targets[rows]
    forecasts = members.forecasts[rows].reshape(len(y), len(members), -1)
    forecasts = np.where(held_out, forecasts, forecasts.mean(1, where=held_out, keepdims=True))
    width = forecasts.shape[2]
    errors = forecasts - (y[:, None] if width == 1 else np.eye(width)[y.astype(int)])[:, None]
    errors *= np.sqrt(members.sample_weight[rows])[:, None, None] / (np.abs(errors).max() or 1)
    errors = errors.swapaxes(0, 1).reshape(len(members), -1)

    # Adding errors e to those summed so far, s, raises the squared error by 2 s'e + e'e.
    rise, counts = np.square(errors).sum(axis=1), np.zeros(len(members))
    with threadpool_limits(1):  # The order of BLAS's sums depends on its threads.
        for _ in range(steps):
            best = rise.argmin()
            counts[best] += 1
            rise += 2 * (errors @ errors[best])
    return counts


SCHEMES: dict[str, Callable] = {
    scheme.__name__: scheme for scheme in (uniform, accuracy, variance, min_variance, greedy)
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

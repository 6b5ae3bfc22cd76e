"""How often a vote is right."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, gammaln, xlog1py, xlogy

from ensemble_lab.errors import InputError
from ensemble_lab.theory.arguments import correlations, numbers, plain
from ensemble_lab.theory.plurality import log_chance_to_win

MOST_VOTERS = 1_000_000
MOST_CLASSES = 10_000


def threshold_probability(n_estimators: ArrayLike, p: ArrayLike, n_classes: ArrayLike = 2) -> Any:
    """P(X > N/k), where X of N independent voters are right, each with probability `p`.

    This is the formula of López de Prado (2018), chapter 6. More than N/k votes are not enough
    to win among k > 2 classes, so it can far exceed `vote_accuracy`.

    Examples
    --------
    >>> round(threshold_probability(10, 0.4, n_classes=3), 6)
    0.617719
    """
    n, p, k, _ = checked(n_estimators, p, n_classes, 0.0)
    return plain(betainc(n // k + 1, n - n // k, p))


def vote_accuracy(
    n_estimators: ArrayLike, p: ArrayLike, n_classes: ArrayLike = 2, correlation: ArrayLike = 0.0
) -> Any:
    """The exact probability that the right class gets the most votes. Tied classes share a tie.

    Parameters
    ----------
    p
        The probability that one voter is right. A wrong voter picks any other class alike.
    correlation
        The correlation between two voters being right, for two classes only. The number of right
        votes is then beta-binomial.

    Examples
    --------
    >>> round(vote_accuracy(3, 0.7), 6)
    0.784
    >>> round(vote_accuracy(10, 0.4, n_classes=3), 6)
    0.497795
    >>> vote_accuracy(101, 0.6, correlation=1)
    0.6
    """
    n, p, k, rho = checked(n_estimators, p, n_classes, correlation)
    if ((k > 2) & (rho != 0)).any():
        raise InputError(
            "Correlated votes have a formula for n_classes=2 only; "
            "set correlation=0, or simulate them with study=vote."
        )
    # With ties shared, the last of an even number of voters changes nothing.
    half = (n + 1) // 2
    accuracy = np.array(betainc(half, half, p))
    for at in map(tuple, np.argwhere((k > 2) | (rho != 0))):
        accuracy[at] = _summed(int(n[at]), p[at], int(k[at]), rho[at])
    return plain(accuracy)


def checked(
    n_estimators: ArrayLike, p: ArrayLike, n_classes: ArrayLike, correlation: ArrayLike
) -> tuple[np.ndarray, ...]:
    """The arguments as arrays of one shape, once they are known to describe possible voters."""
    n = numbers("n_estimators", n_estimators, 1, MOST_VOTERS, whole=True)
    k = numbers("n_classes", n_classes, 2, MOST_CLASSES, whole=True)
    n, p, k, rho = np.broadcast_arrays(n, numbers("p", p, 0, 1), k, correlations(correlation, n))
    # Any lower, and some count of votes would have a negative probability.
    rarer = np.minimum(p, 1 - p)
    unreachable = (rarer > 0) & (rarer * (1 - rho) + (n - 1) * rho < -1e-15)
    if unreachable.any():
        n, p, rho, rarer = (each.flat[unreachable.argmax()] for each in (n, p, rho, rarer))
        raise InputError(
            f"correlation={rho} is beyond the beta-binomial model of {n:,.0f} voters with p={p}; "
            f"give more than {-rarer / (n - 1 - rarer):.6g}."
        )
    return n, p, k, rho


def _summed(n: int, p: float, k: int, rho: float) -> float:
    """Sum, over the number of right votes, its probability times that of winning with it."""
    if n == 1 or rho == 1 or p in (0, 1):
        return p
    right = np.arange(n + 1)
    log_mass = -gammaln(right + 1) - gammaln(n - right + 1)
    if rho == 0:
        log_mass += xlogy(right, p) + xlog1py(n - right, -p)
    else:
        log_mass += _log_rising(p, rho, n) + _log_rising(1 - p, rho, n)[::-1]
    log_mass -= log_mass.max()
    return min(1.0, np.exp(log_mass + log_chance_to_win(n, k)).sum() / np.exp(log_mass).sum())


def _log_rising(p: float, rho: float, n: int) -> np.ndarray:
    """The beta-binomial's factor for 0 to n votes of one kind, in a form that allows ρ < 0."""
    factors = np.maximum(p * (1 - rho) + rho * np.arange(n), 0)
    return np.concatenate([[0], xlogy(1, factors).cumsum()])

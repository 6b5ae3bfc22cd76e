"""Split an ensemble's squared error into its members' mean error less their diversity.

For weights w that sum to 1, votes v and their mean m (Krogh and Vedelsby, 1995):

    (m − y)² = Σ w (v − y)² − Σ w (v − m)²
"""

import math
from collections.abc import Iterator

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.models.voting import Outcomes, WeightedVote, slabs
from ensemble_lab.trees.nodes import narrow


def decompose(
    vote: WeightedVote, outcomes: Outcomes, y: np.ndarray, weight: np.ndarray | None, threads: int
) -> Iterator[tuple[np.ndarray, dict[str, float]]]:
    """Each rule's forecasts, with its `effective_members`, `member_loss` and `diversity`.

    The loss is the mean squared error, or for classes the Brier score.
    """
    targets = (y[None] if vote.width == 1 else y == np.arange(vote.width)[:, None]).astype(float)
    share = np.ones(len(y)) if weight is None else weight / (weight.max() or math.nan)
    share = share / share.sum()
    # Each slab has its own sums, so that threads share none.
    shape = len(vote.members), vote.kind.max() + 1
    by_slab = {slab.start: np.zeros(shape) for slab in slabs(len(y))}

    def watch(member: int, slab: slice, votes: np.ndarray) -> None:
        _squared_errors(votes, targets, share, slab.start, by_slab[slab.start][member])

    forecasts = vote.mean(outcomes, len(y), threads, watch)
    losses = sum(by_slab.values(), np.zeros(shape))
    for rule, kind, forecast in zip(vote.rules, vote.kind, forecasts, strict=True):
        total, own = math.fsum(rule.weights), np.empty(1)
        _squared_errors(narrow(forecast).T[None].copy(), targets, share, 0, own)
        member_loss = math.fsum(rule.weights * losses[: len(rule.weights), kind]) / total
        measures = {
            "effective_members": total**2 / math.fsum(rule.weights**2),
            "member_loss": member_loss,
            "diversity": max(member_loss - float(own[0]), 0.0),
        }
        yield forecast, measures


@kernel()
def _squared_errors(
    votes: np.ndarray, targets: np.ndarray, share: np.ndarray, start: int, out: np.ndarray
) -> None:
    """Of each kind of vote (kinds, width, rows), for the rows from `start` on."""
    weight = share[start:]
    for kind in range(len(votes)):
        total = 0.0
        for label in range(votes.shape[1]):
            vote, target = votes[kind, label], targets[label, start:]
            for row in range(len(vote)):
                total += weight[row] * (vote[row] - target[row]) ** 2
        out[kind] = total

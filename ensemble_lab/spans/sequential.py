"""The exact sequential bootstrap, without a matrix of labels by bars.

A label's chance is proportional to the mean, over its bars, of 1 / (1 + c), where c counts the
draws that cover the bar. Counts only grow, so chances worked out from old counts bound the
present ones. We propose a label and one of its bars from old counts, and accept with probability
(1 + old c) / (1 + present c). Refreshing the old counts after each batch of proposals keeps that
probability high, however long the labels are.
"""

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.spans.pieces import Pieces, running_total


def draw(pieces: Pieces, size: int, rng: np.random.Generator) -> np.ndarray:
    """The rows of one sample of `size` labels, in the order drawn."""
    first, stop, length = pieces
    rows = np.empty(size, np.int64)
    drawn = 0
    while drawn < size:
        old = pieces.coverage(rows[:drawn]) + 1.0
        batch = min(max(len(first), drawn) // 2, 2 * (size - drawn)) + 32
        chance = pieces.mean(1 / old, slice(None))
        # Independent proposals, as from rng.choice, without a search for each one.
        proposed = np.repeat(np.arange(len(first)), rng.multinomial(batch, chance / chance.sum()))
        rng.shuffle(proposed)
        area, added = running_total(length / old), np.zeros(len(length) + 1, np.int64)
        drawn = _accept(
            proposed, rng.random((batch, 2)), first, stop, area, old, added, rows, drawn
        )
    return rows


@kernel()
def _accept(
    proposed: np.ndarray,
    uniform: np.ndarray,
    first: np.ndarray,
    stop: np.ndarray,
    area: np.ndarray,
    old: np.ndarray,
    added: np.ndarray,
    rows: np.ndarray,
    drawn: int,
) -> int:
    """Append the accepted proposals to ``rows[:drawn]``, and return the new number of draws.

    `added` is a Fenwick tree of this batch's changes in coverage from one piece to the next.
    """
    for i in range(len(proposed)):
        if drawn == len(rows):
            break
        label = proposed[i]
        piece, high = first[label], stop[label]
        target = area[piece] + uniform[i, 0] * (area[high] - area[piece])
        while high - piece > 1:
            middle = (piece + high) >> 1
            below = area[middle] <= target
            piece, high = (middle if below else piece), (high if below else middle)
        extra, node = 0, piece + 1
        while node > 0:
            extra += added[node]
            node &= node - 1
        if uniform[i, 1] * (old[piece] + extra) < old[piece]:
            rows[drawn] = label
            drawn += 1
            _add(added, first[label], 1)
            _add(added, stop[label], -1)
    return drawn


@kernel(inline=True)
def _add(tree: np.ndarray, piece: int, change: int) -> None:
    node = piece + 1
    while node < len(tree):
        tree[node] += change
        node += node & -node

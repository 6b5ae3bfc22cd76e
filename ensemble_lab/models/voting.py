"""Add up members' votes for many views of one ensemble, consulting each member once per row."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.threads import map_threads
from ensemble_lab.trees.encoding import read_only
from ensemble_lab.trees.nodes import value_width

# Shares of the vote this close are a tie that rounding has broken.
_TIE = 1e-12


class Member(Protocol):
    def consult(self, X: Any, depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A table of values (entries, width), and each row's entry per depth (depths, rows)."""


class Ballot(NamedTuple):
    """One way to count the votes: the members cut at `depth`, of which the first few vote."""

    depth: int
    hard: bool
    weights: np.ndarray


def tally(
    members: Sequence[Member],
    X: Any,
    ballots: Sequence[Ballot],
    n_classes: int,
    threads: int = 1,
    left_out: np.ndarray | None = None,
) -> np.ndarray:
    """The weighted mean vote under each ballot: (ballots, counts, rows, width).

    Votes are added in the members' order, so the bits don't depend on `threads` or on the other
    ballots. With `left_out` (packed bits, members × rows) there is a second count, in which a
    member votes only on its own out-of-bag rows, and a row without a vote is NaN.
    """
    n_rows, width = X.shape[0], value_width(n_classes)
    depths, level = np.unique([ballot.depth for ballot in ballots], return_inverse=True)
    hard = np.array([ballot.hard for ballot in ballots])
    order = np.lexsort([hard, level])
    weights = np.zeros((max(len(ballot.weights) for ballot in ballots), len(ballots)))
    for column, ballot in enumerate(ballots):
        weights[: len(ballot.weights), column] = ballot.weights
    means = np.empty((len(ballots), 1 + (left_out is not None), width, n_rows))
    # Out of bag there is a second set of lines, and a last one for the weight that voted.
    lines = width if left_out is None else 2 * width + 1
    # The slab depends on the rows alone: another library's member may round by its batch size.
    slabs = max(1, min(2 * round(n_rows / 8192), 8), n_rows // 32768)
    slab = 8 * -(-n_rows // (8 * slabs))

    def count(start: int) -> None:
        rows, out = X[start : start + slab], means[..., start : start + slab]
        size = rows.shape[0]
        totals, votes = np.zeros((len(ballots), lines, size)), np.empty((lines, size))
        for index in np.flatnonzero(weights.any(axis=1)).tolist():
            if left_out is not None:
                votes[-1] = np.unpackbits(left_out[index, start // 8 :], count=size)
            table, entries = members[index].consult(rows, depths)
            _add(read_only(table), entries, order, level, hard, weights[index], votes, totals)
        np.divide(totals[:, :width], weights.cumsum(axis=0)[-1, :, None, None], out=out[:, 0])
        if left_out is not None:
            with np.errstate(invalid="ignore"):
                np.divide(totals[:, width:-1], totals[:, -1:], out=out[:, 1])
        if n_classes:
            _restore_ties(out)

    map_threads(count, range(0, n_rows, slab), threads)
    return means.swapaxes(2, 3)


def _restore_ties(shares: np.ndarray) -> None:
    if shares.shape[2] == 1:
        shares[np.abs(shares - 0.5) < _TIE] = 0.5
    else:
        most = shares.max(axis=2, keepdims=True)
        np.copyto(shares, most, where=most - shares < _TIE)


@kernel(inline=True)
def likeliest(table: np.ndarray, entry: int) -> int:
    """The class with the largest share; the first wins a tie."""
    if table.shape[1] == 1:
        return int(table[entry, 0] > 0.5)
    best = 0
    for label in range(1, table.shape[1]):
        best = label if table[entry, label] > table[entry, best] else best
    return best


@kernel()
def cast_votes(table: np.ndarray, entries: np.ndarray, hard: bool, votes: np.ndarray) -> None:
    """Write one member's votes into the first lines of `votes`, (width, rows)."""
    width = table.shape[1]
    if width == 1:
        for row in range(len(entries)):
            value = table[entries[row], 0]
            votes[0, row] = 1.0 * (value > 0.5) if hard else value
        return
    for row in range(len(entries)):
        entry = entries[row]
        choice = likeliest(table, entry) if hard else 0
        for label in range(width):
            votes[label, row] = 1.0 * (label == choice) if hard else table[entry, label]


@kernel()
def _add(
    table: np.ndarray,
    entries: np.ndarray,
    order: np.ndarray,
    level: np.ndarray,
    hard: np.ndarray,
    weights: np.ndarray,
    votes: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add one member's votes to each ballot's totals. `order` groups ballots with equal votes."""
    width, cast = table.shape[1], -1
    for ballot in order:
        weight = weights[ballot]
        if weight == 0:
            continue
        if cast != 2 * level[ballot] + hard[ballot]:
            cast = 2 * level[ballot] + hard[ballot]
            cast_votes(table, entries[level[ballot]], hard[ballot], votes)
            if len(votes) > width:
                for line in range(width):
                    vote, allowed, masked = votes[line], votes[2 * width], votes[width + line]
                    for row in range(len(vote)):
                        masked[row] = vote[row] * allowed[row]
        for line in range(len(votes)):
            total, vote = totals[ballot, line], votes[line]
            for row in range(len(vote)):
                total[row] += weight * vote[row]

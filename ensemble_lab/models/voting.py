"""The weighted vote of fitted members, for many ensembles of the same members at once."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from typing import Any, NamedTuple, Protocol

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.threads import map_threads
from ensemble_lab.trees.nodes import expand, narrow, value_width

_TIE = 1e-12  # Shares of the vote this close are a tie that rounding has broken.
# A batch of members votes on a slab of rows, so that its features and totals stay in the cache.
_BATCH, _VOTES_AT_ONCE = 16, 2**20
_EVERY_ROW = np.empty(0, dtype=np.int64)

Reader = Callable[[np.ndarray], np.ndarray]
Outcomes = Callable[[int, slice], np.ndarray]  # What `Member.apply` gives for a member and rows.
Watcher = Callable[[int, slice, np.ndarray], None]  # Is given a member, rows and its votes on them.


class Member(Protocol):
    """A member forecasts in two steps, so that the costly one serves all its views."""

    def apply(self, X: Any) -> np.ndarray:
        """The outcome of each row, such as its leaf in a tree."""

    def reader(self, views: tuple) -> Reader:
        """A function from outcomes to a new array of forecasts: (views, width, rows)."""


class Forecaster:
    """A member with a single view, whose outcomes are its forecasts."""

    def forecast(self, X: Any) -> np.ndarray:
        """(rows,), or (rows, classes)."""
        raise NotImplementedError

    def apply(self, X: Any) -> np.ndarray:
        return narrow(self.forecast(X))

    def reader(self, views: tuple) -> Reader:
        return lambda outcomes: np.stack([outcomes.T] * len(views)).copy(order="C")


class VotingRule(NamedTuple):
    """One ensemble: the view of each member that votes, and the weights of the first members."""

    member_view: Hashable
    hard: bool
    weights: np.ndarray


class WeightedVote:
    """Members and the rules by which they vote. It holds no training data.

    Votes are added in the members' order, so a forecast's bits depend neither on the number of
    threads nor on the other rules.

    Attributes
    ----------
    kind
        For each rule, its place among the distinct votes that a member casts.
    """

    def __init__(
        self, members: Sequence[Member], rules: Sequence[VotingRule], n_classes: int
    ) -> None:
        self.members, self.rules = members, rules
        self.n_classes, self.width = n_classes, value_width(n_classes)
        # Rules that differ only in their weights add up the same votes.
        kinds: dict[tuple[Hashable, bool], int] = {}
        self.kind = np.array([kinds.setdefault(rule[:2], len(kinds)) for rule in rules])
        self._views = tuple(view for view, _ in kinds)
        self._hard = [number for (_, hard), number in kinds.items() if hard]
        self._weights = np.zeros((max(len(rule.weights) for rule in rules), len(rules)))
        for column, rule in enumerate(rules):
            self._weights[: len(rule.weights), column] = rule.weights

    def predict(self, X: Any, threads: int = 1) -> Iterator[np.ndarray]:
        """Each rule's forecasts."""

        def outcomes(index: int, rows: slice) -> np.ndarray:
            return self.members[index].apply(X[rows])

        return self.mean(outcomes, X.shape[0], threads)

    def mean(
        self, outcomes: Outcomes, n_rows: int, threads: int, watch: Watcher | None = None
    ) -> Iterator[np.ndarray]:
        """Each rule's forecasts for rows whose outcomes are given. `watch` sees every vote."""
        totals = np.zeros((len(self.kind), self.width, n_rows))

        def add(readers: dict[int, Reader], slab: slice) -> None:
            votes = {index: read(outcomes(index, slab)) for index, read in readers.items()}
            weights, rows = self._weights[list(readers)], [_EVERY_ROW]
            _add(_batch(votes.values()), _batch(rows), self.kind, weights, slab.start, totals)
            if watch is not None:
                for index, own in votes.items():
                    watch(index, slab, own)

        self._poll(add, n_rows, threads)
        return self._forecasts(totals, self._weights.cumsum(axis=0)[-1])

    def out_of_bag(
        self, outcomes: Outcomes, left_out: np.ndarray, n_rows: int, threads: int
    ) -> Iterator[np.ndarray]:
        """The same, where members vote only on the rows that they left out; NaN without a vote.

        `left_out` holds packed bits, members × rows.
        """
        totals = np.zeros((len(self.kind), self.width, n_rows))
        weights, column = np.unique(self._weights, axis=1, return_inverse=True)
        weights, first = np.ascontiguousarray(weights), np.zeros(weights.shape[1], dtype=np.int64)
        turnout = np.zeros((weights.shape[1], 1, n_rows))

        def add(readers: dict[int, Reader], slab: slice) -> None:
            voters, size = list(readers), slab.stop - slab.start
            bits = np.unpackbits(left_out[voters, slab.start // 8 :], axis=1, count=size)
            rows = [np.flatnonzero(own) for own in bits.view(bool)]
            votes = [
                readers[index](outcomes(index, slab).take(own, axis=0))
                for index, own in zip(voters, rows, strict=True)
            ]
            _add(_batch(votes), _batch(rows), self.kind, self._weights[voters], slab.start, totals)
            present, rows = bits.astype(np.float64)[:, None, None], [_EVERY_ROW]
            _add(_batch(present), _batch(rows), first, weights[voters], slab.start, turnout)

        self._poll(add, n_rows, threads)
        return self._forecasts(totals, (turnout[place] for place in column.ravel()))

    def reader(self, index: int) -> Reader:
        """A function from a member's outcomes to its distinct votes: (kinds, width, rows)."""
        forecasts = self.members[index].reader(self._views)

        def votes(outcomes: np.ndarray) -> np.ndarray:
            values = forecasts(outcomes)
            for kind in self._hard:
                _harden(values[kind])
            return values

        return votes

    def _poll(self, add: Callable[[dict, slice], None], n_rows: int, threads: int) -> None:
        """Call `add` for each slab of rows with the readers of each batch of members in turn."""
        voters, parts = np.flatnonzero(self._weights.any(axis=1)).tolist(), slabs(n_rows)
        votes_of_one = len(self._views) * self.width * (parts[0].stop if parts else 1)
        step = max(1, min(_BATCH, _VOTES_AT_ONCE // votes_of_one))
        for first in range(0, len(voters), step):
            readers = {index: self.reader(index) for index in voters[first : first + step]}
            map_threads(partial(add, readers), parts, threads)

    def _forecasts(self, totals: np.ndarray, weights: Iterable[Any]) -> Iterator[np.ndarray]:
        """One rule's at a time, since for classes they take twice the room of the totals."""
        for total, weight in zip(totals, weights, strict=True):
            with np.errstate(invalid="ignore"):  # No member votes on some rows out of bag.
                means = total / weight
            if self.n_classes:
                _restore_ties(means)
            yield expand(means.T, self.n_classes)


def slabs(n_rows: int) -> list[slice]:
    """Runs of rows that start at multiples of 8, as packed bits do.

    They depend on the rows alone, since another library's member may round by its batch size.
    """
    count = max(1, min(2 * round(n_rows / 8192), 8), n_rows // 32768)
    size = 8 * max(1, -(-n_rows // (8 * count)))
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


@kernel(inline=True)
def likeliest(shares: np.ndarray, row: int) -> int:
    """The class with the largest share in a column of (width, rows). The first wins a tie."""
    if len(shares) == 1:
        return int(shares[0, row] > 0.5)
    best = 0
    for label in range(1, len(shares)):
        best = label if shares[label, row] > shares[best, row] else best
    return best


@kernel()
def _harden(shares: np.ndarray) -> None:
    """Give the whole of each row's vote to its likeliest class."""
    width, n_rows = shares.shape
    for row in range(n_rows):
        choice = likeliest(shares, row)
        for label in range(width):
            shares[label, row] = choice if width == 1 else label == choice


@kernel()
def _restore_ties(shares: np.ndarray) -> None:
    for row in range(shares.shape[1]):
        most = 0.5 if len(shares) == 1 else shares[likeliest(shares, row), row]
        for label in range(len(shares)):
            if abs(most - shares[label, row]) < _TIE:
                shares[label, row] = most


def _batch(arrays: Iterable[np.ndarray]) -> tuple[np.ndarray, ...]:
    """Repeats fill the tuple up, since numba would compile again for each length."""
    return tuple(islice(cycle(arrays), _BATCH))


@kernel()
def _add(
    votes: tuple, rows: tuple, kind: np.ndarray, weights: np.ndarray, start: int, totals: np.ndarray
) -> None:
    """Add the votes of some members, with their `weights` (members, rules), to each rule's totals.

    A member votes on its `rows`, counted from `start`, or on all rows if it lists none.
    """
    for rule in range(len(kind)):
        for line in range(totals.shape[1]):
            total = totals[rule, line, start:]
            for member in range(len(weights)):
                weight = weights[member, rule]
                if weight == 0:
                    continue
                vote, own = votes[member][kind[rule], line], rows[member]
                if len(own):
                    for i in range(len(vote)):
                        total[np.uintp(own[i])] += weight * vote[i]
                else:
                    for i in range(len(vote)):
                        total[i] += weight * vote[i]

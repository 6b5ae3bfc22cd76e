"""Fitted members beside their training set: every depth, size and weighting is read off it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ensemble_lab.errors import InputError, require_choice, require_number
from ensemble_lab.models.bags import Bags
from ensemble_lab.models.skill import measure_skill
from ensemble_lab.models.voting import Ballot, Member, cast_votes, tally
from ensemble_lab.models.weights import Members, weigh
from ensemble_lab.threads import map_threads
from ensemble_lab.trees.encoding import read_only
from ensemble_lab.trees.nodes import NO_LIMIT, expand, value_width

MAX_MEMBERS = 100_000
_ERROR_ROWS = 50_000
_VALUES_AT_ONCE = 2**24


@dataclass(frozen=True)
class View:
    """One ensemble within a committee: its first `size` members, cut at `depth`."""

    size: int
    weighting: Callable
    voting: str = "soft"
    skill_on: str = "train"
    depth: int = NO_LIMIT

    def __post_init__(self) -> None:
        require_number("n_estimators", self.size, 1, MAX_MEMBERS, whole=True)
        require_choice("voting", self.voting, ["soft", "hard"])
        require_choice("skill_on", self.skill_on, ["train", "oob"])


class Committee:
    """Members fitted once for all `views`.

    Parameters
    ----------
    train
        Takes a seed and the positions of a bag's rows, and returns a fitted member.
    X, y, weight
        The training set, with `X` as the members read it, and its sample weights.
    """

    def __init__(
        self,
        views: Sequence[View],
        train: Callable[[int, np.ndarray], Member],
        bags: Bags,
        X: Any,
        y: np.ndarray,
        weight: np.ndarray | None,
        n_classes: int,
        threads: int,
    ) -> None:
        self.views, self.bags, self.n_classes, self.threads = views, bags, n_classes, threads
        self.X, self.y = X, y.astype(np.float64)
        self.weight = np.ones(len(y)) if weight is None else weight / weight.max()
        self.depths = np.unique([view.depth for view in views])
        self._skills: dict[str, np.ndarray] = {}

        def fit(index: int) -> tuple[Any, np.ndarray]:
            drawn = bags.draw(index)
            return train(bags.member_seed(index), drawn), bags.packed(drawn)

        fitted = map_threads(fit, range(max(view.size for view in views)), threads)
        self.members = [member for member, _ in fitted]
        self._drawn = [bits for _, bits in fitted]

    @cached_property
    def left_out(self) -> np.ndarray:
        """Packed bits, members × rows: who may vote on which training row out of bag."""
        return np.array([self.bags.left_out(bits) for bits in self._drawn])

    @cached_property
    def ballots(self) -> list[Ballot]:
        """How each view counts the votes."""
        return [
            Ballot(view.depth, self._is_hard(view), weigh(view.weighting, self._members_of(view)))
            for view in self.views
        ]

    def predict(self, X: Any) -> Iterator[np.ndarray]:
        """Each view's forecasts."""
        return (forecast for (forecast,) in self._forecasts(X, None))

    def in_sample(self) -> Iterator[list[np.ndarray]]:
        """Each view's forecasts for the training rows: by all members, and out of bag."""
        return self._forecasts(self.X, self.left_out)

    def skill(self, view: View) -> np.ndarray:
        """The c of each of the view's members; NaN for one that has no out-of-bag row."""
        if view.skill_on not in self._skills:

            def measure(index: int) -> np.ndarray:
                table, entries = self.members[index].consult(self.X, self.depths)
                weight, out = self._weight_for(index, view.skill_on), np.empty(len(self.depths))
                measure_skill(read_only(table), entries, self.y, weight, self.n_classes > 0, out)
                return out

            measured = map_threads(measure, range(len(self.members)), self.threads)
            self._skills[view.skill_on] = np.array(measured)
        return self._skills[view.skill_on][: view.size, self.depths.searchsorted(view.depth)].copy()

    def has_measured(self, view: View) -> bool:
        """Whether `skill` is already known for this view."""
        return view.skill_on in self._skills

    def votes(self, view: View, X: Any) -> np.ndarray:
        """Each member's own vote: (members, width, rows)."""
        votes = np.empty((view.size, value_width(self.n_classes), X.shape[0]))
        for member, out in zip(self.members, votes, strict=False):
            table, entries = member.consult(X, np.array([view.depth]))
            cast_votes(read_only(table), entries[0], self._is_hard(view), out)
        return votes

    def _is_hard(self, view: View) -> bool:
        return view.voting == "hard" and self.n_classes > 0

    def _weight_for(self, member: int, skill_on: str) -> np.ndarray:
        if skill_on == "train":
            return self.weight
        return self.weight * np.unpackbits(self.left_out[member], count=len(self.y))

    def _members_of(self, view: View) -> Members:
        def skill() -> np.ndarray:
            skill = self.skill(view)
            self._require_evidence(not np.isnan(skill).all())
            return np.where(np.isnan(skill), np.nanmean(skill), skill)

        return Members(view.size, skill, lambda: self._errors(view))

    def _errors(self, view: View) -> np.ndarray:
        """Errors on evenly spaced rows, scaled by the root of their weight; 0 within the bag."""
        width = value_width(self.n_classes)
        rows = slice(None, None, -(-len(self.y) * width // _ERROR_ROWS))
        X = self.X[rows]
        errors = self.votes(view, np.ascontiguousarray(X) if isinstance(X, np.ndarray) else X)
        errors -= self.y[rows] if width == 1 else self.y[rows] == np.arange(width)[:, None]
        for member, error in enumerate(errors):
            error *= np.sqrt(self._weight_for(member, view.skill_on)[rows])
        self._require_evidence(view.skill_on == "train" or self.left_out[: view.size].any())
        return errors.reshape(view.size, -1).T

    @staticmethod
    def _require_evidence(found: Any) -> None:
        if not found:
            raise InputError(
                "skill_on=oob found no out-of-bag row: every label overlaps every bag. "
                "Use sampler=blocks, a smaller max_samples, or skill_on=train."
            )

    def _forecasts(self, X: Any, left_out: np.ndarray | None) -> Iterator[list[np.ndarray]]:
        step = max(1, _VALUES_AT_ONCE // (X.shape[0] * max(1, self.n_classes - 1)))
        for start in range(0, len(self.views), step):
            ballots = self.ballots[start : start + step]
            for counts in tally(self.members, X, ballots, self.n_classes, self.threads, left_out):
                yield [expand(values, self.n_classes) for values in counts]

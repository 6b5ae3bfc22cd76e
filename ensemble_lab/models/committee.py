"""Fitted members beside their training rows. Every size and weighting is read off them."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, require_choice, require_number
from ensemble_lab.evaluation.formulas import has_forecast
from ensemble_lab.models.skill import accuracy, correlation
from ensemble_lab.models.voting import Member, Outcomes, VotingRule, WeightedVote
from ensemble_lab.models.weights import Evidence, Members, weigh
from ensemble_lab.threads import map_threads
from ensemble_lab.trees.nodes import narrow, value_width

MAX_MEMBERS = 100_000
_EVIDENCE_VALUES = 50_000  # Of each member, for a scheme that reads the forecasts themselves.
_FORECASTS_AT_ONCE = 2**24
_OUTCOMES_KEPT = 2**25


@dataclass(frozen=True)
class View:
    """One ensemble within a committee: its first `size` members, each seen as `member_view`."""

    size: int
    weighting: Callable
    voting: str = "soft"
    skill_on: str = "train"
    member_view: Hashable = None

    def __post_init__(self) -> None:
        require_number("n_estimators", self.size, 1, MAX_MEMBERS, whole=True)
        require_choice("voting", self.voting, ["soft", "hard"])
        require_choice("skill_on", self.skill_on, ["train", "oob"])


class Committee:
    """Members fitted once for all `views`. Answers come in the views' order.

    Parameters
    ----------
    data
        The training set, of which only the targets and weights are kept.
    outcomes
        Takes a member's position and a slice of the training rows, and applies it to them.
    left_out
        Takes a member's position, and says in packed bits which rows it learned nothing from.
    """

    def __init__(
        self,
        members: Sequence[Any],
        views: Sequence[View],
        data: Dataset,
        outcomes: Outcomes,
        left_out: Callable[[int], np.ndarray],
        threads: int,
    ) -> None:
        self.members, self.views, self.threads = members, views, threads
        self.y, self.n_classes = data.y.astype(np.float64), data.n_classes
        self.weight = data.weight_or_ones / data.weight_or_ones.max()
        self.member_views = tuple(dict.fromkeys(view.member_view for view in views))
        self._apply, self._left_out_by = outcomes, left_out
        self._skills: dict[str, np.ndarray] = {}

    @classmethod
    def of_held_out(
        cls,
        members: Sequence[Member],
        forecasts: Sequence[np.ndarray],
        views: Sequence[View],
        data: Dataset,
        threads: int,
    ) -> "Committee":
        """`Forecaster`s, judged by their held-out `forecasts` of `data`; NaN where there is none.

        The views must have ``skill_on="oob"``.
        """

        def outcomes(index: int, rows: slice) -> np.ndarray:
            return np.nan_to_num(narrow(forecasts[index][rows]))

        def left_out(index: int) -> np.ndarray:
            return np.packbits(has_forecast(forecasts[index]))

        return cls(members, views, data, outcomes, left_out, threads)

    @cached_property
    def left_out(self) -> np.ndarray:
        """Packed bits, members × rows: who may vote on which training row out of bag."""
        return np.array([self._left_out_by(index) for index in range(len(self.members))])

    @cached_property
    def rules(self) -> list[VotingRule]:
        """How each view counts the votes."""
        return [self._rule(view, weigh(view.weighting, self._as_seen(view))) for view in self.views]

    def predict(self, X: Any) -> Iterator[np.ndarray]:
        """Forecasts for new rows."""
        for vote in self.votes_in_turn(X.shape[0]):
            yield from vote.predict(X, self.threads)

    def in_sample(self) -> Iterator[np.ndarray]:
        """Forecasts for the training rows, by all members."""
        for vote in self.votes_in_turn(len(self.y)):
            yield from vote.mean(self._outcomes, len(self.y), self.threads)

    def out_of_bag(self) -> Iterator[np.ndarray]:
        """Forecasts for the training rows by the members that left them out; NaN if none did."""
        for vote in self.votes_in_turn(len(self.y)):
            yield from vote.out_of_bag(self._outcomes, self.left_out, len(self.y), self.threads)

    def outcomes_on(self, X: Any) -> Outcomes:
        """The members' outcomes on new rows, slab by slab. As many as is cheap are kept."""
        count = _OUTCOMES_KEPT // (2 * max(1, X.shape[0]) * value_width(self.n_classes))
        kept: dict[tuple[int, int], np.ndarray] = {}

        def outcomes(index: int, rows: slice) -> np.ndarray:
            if (found := kept.get((index, rows.start))) is None:
                found = self.members[index].apply(X[rows])
                if index < count:
                    kept[index, rows.start] = found
            return found

        return outcomes

    def votes_in_turn(self, n_rows: int) -> Iterator[WeightedVote]:
        """The views' votes, in groups whose forecasts fit in memory together."""
        step = max(1, _FORECASTS_AT_ONCE // (max(1, n_rows) * value_width(self.n_classes)))
        for start in range(0, len(self.views), step):
            yield WeightedVote(self.members, self.rules[start : start + step], self.n_classes)

    def member_votes(self, view: View, X: Any) -> np.ndarray:
        """Each member's own vote: (members, width, rows)."""
        return self._member_votes(view, lambda index: self.members[index].apply(X))

    def skill(self, view: View) -> np.ndarray:
        """The c of each of the view's members; NaN for one that has no out-of-bag row."""
        if view.skill_on not in self._skills:
            measure, outcomes = accuracy if self.n_classes else correlation, self._outcomes

            def skills(index: int) -> np.ndarray:
                read, weight = self.members[index].reader(self.member_views), self.weight
                if view.skill_on == "oob":
                    weight = weight * np.unpackbits(left_out[index], count=len(weight))
                return measure(read, outcomes(index, slice(None)), self.y, weight)

            left_out = self.left_out if view.skill_on == "oob" else np.empty(0)
            measured = map_threads(skills, range(len(self.members)), self.threads)
            self._skills[view.skill_on] = np.array(measured)
        column = self.member_views.index(view.member_view)
        return self._skills[view.skill_on][: view.size, column].copy()

    def has_measured(self, view: View) -> bool:
        """Whether `skill` is already known for this view."""
        return view.skill_on in self._skills

    @cached_property
    def _outcomes(self) -> Outcomes:
        """Skill and the votes in and out of bag all need these, so we keep as many as is cheap."""
        apply, count = self._apply, min(len(self.members), _OUTCOMES_KEPT // self._n_values)
        kept = map_threads(lambda index: apply(index, slice(None)), range(count), self.threads)
        return lambda index, rows: kept[index][rows] if index < count else apply(index, rows)

    @property
    def _n_values(self) -> int:
        return len(self.y) * value_width(self.n_classes)

    def _rule(self, view: View, weights: np.ndarray) -> VotingRule:
        return VotingRule(view.member_view, view.voting == "hard" and self.n_classes > 0, weights)

    def _member_votes(self, view: View, outcomes: Callable[[int], np.ndarray]) -> np.ndarray:
        vote = WeightedVote(self.members, [self._rule(view, np.ones(view.size))], self.n_classes)
        return np.concatenate([vote.reader(index)(outcomes(index)) for index in range(view.size)])

    def _as_seen(self, view: View) -> Members:
        """The view's members as its weighting scheme sees them."""

        def skill() -> np.ndarray:
            skill = self.skill(view)
            _require_rows(not np.isnan(skill).all())
            return np.where(np.isnan(skill), np.nanmean(skill), skill)

        return Members(view.size, skill, lambda: self._evidence(view))

    def _evidence(self, view: View) -> Evidence:
        rows = slice(None, None, -(-self._n_values // _EVIDENCE_VALUES))
        votes = self._member_votes(view, lambda index: self._outcomes(index, rows))
        left_out = self.left_out[: view.size]
        _require_rows(view.skill_on == "train" or left_out.any())
        held_out = np.array([np.unpackbits(bits, count=len(self.y))[rows] for bits in left_out])
        judged = held_out if view.skill_on == "oob" else np.ones_like(held_out)
        return Evidence(
            forecasts=votes.transpose(2, 0, 1),
            y=self.y[rows],
            weight=self.weight[rows],
            held_out=held_out.view(bool).T,
            judged=judged.view(bool).T,
        )


def _require_rows(found: Any) -> None:
    if not found:
        raise InputError(
            "skill_on=oob found no out-of-bag row: every label overlaps every bag. "
            "Use sampler=blocks, a smaller max_samples, or skill_on=train."
        )

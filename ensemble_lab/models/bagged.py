"""What the models whose members vote have in common: forests, bagging and bagged SVMs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import require_choice
from ensemble_lab.models.committee import Committee, View
from ensemble_lab.models.diversity import decompose
from ensemble_lab.models.jackknife import without_each_group
from ensemble_lab.models.model import Fit, Model, Randomness
from ensemble_lab.models.samplers import Bags, bootstrap
from ensemble_lab.models.voting import Member, Outcomes
from ensemble_lab.models.weights import uniform
from ensemble_lab.threads import map_threads

_FEWEST_VOTES = 7  # On a row out of bag, on average; fewer say little of the whole ensemble.


@dataclass
class CommitteeFit(Fit):
    """A committee, and how to turn a dataset's features into what its members read."""

    committee: Committee
    matrix: Callable[[pd.DataFrame], Any]
    _tested: tuple[pd.DataFrame, Outcomes] | None = field(default=None, kw_only=True, repr=False)

    def __len__(self) -> int:
        return len(self.committee.views)

    def predict(self, X: pd.DataFrame) -> Iterator[np.ndarray]:
        return self.committee.predict(self.matrix(X))

    def assess(self, test: Dataset) -> Iterator[tuple[np.ndarray, dict[str, float]]]:
        outcomes = self._outcomes_on(test.X)
        for vote in self.committee.votes_in_turn(len(test)):
            yield from decompose(vote, outcomes, test.y, test.weight, self.committee.threads)

    def _outcomes_on(self, X: pd.DataFrame) -> Outcomes:
        """Test rows are both assessed and jackknifed, and go down the trees once for the two."""
        if self._tested is None or self._tested[0] is not X:
            self._tested = X, self.committee.outcomes_on(self.matrix(X))
        return self._tested[1]

    def in_sample(self, data: Dataset) -> Iterator[dict[str, np.ndarray]]:
        forecasts = zip(self.committee.in_sample(), self.out_of_bag(), strict=True)
        return ({"train": train, "oob": oob} for train, oob in forecasts)

    def out_of_bag(self) -> Iterator[np.ndarray]:
        """The ``oob`` forecasts alone, at a fraction of the cost of `in_sample`."""
        return self.committee.out_of_bag()

    def members(self, X: pd.DataFrame) -> Iterator[np.ndarray]:
        """Per model, (members, rows): each member's forecast, or its vote for the last class."""
        matrix = self.matrix(X)
        return (self.committee.member_votes(view, matrix)[:, -1] for view in self.committee.views)

    def exported_vote(self, position: int, member: Callable[[int], Any]) -> Any:
        """One model's vote as a step. `member` exports a member that has a say, by its position."""
        from ensemble_lab.models.predictors.ensembles import Vote

        rule = self.committee.rules[position]
        voters = np.flatnonzero(rule.weights)
        members = [member(at) for at in voters.tolist()]
        return Vote(members, rule.weights[voters], rule.hard, self.committee.n_classes)

    def brief_tables(self) -> list[dict[str, pd.DataFrame]]:
        # Scoring each member takes about as long as growing a shallow one.
        return Fit.tables(self)

    def weights(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Per model, its members' c and their shares of the vote."""
        for view, rule in zip(self.committee.views, self.committee.rules, strict=True):
            yield self.committee.skill(view), rule.weights / rule.weights.sum()

    def tables(self) -> list[dict[str, pd.DataFrame]]:
        return [
            own | {"members": pd.DataFrame({"member": np.arange(len(c)), "skill": c, "weight": w})}
            for own, (c, w) in zip(Fit.tables(self), self.weights(), strict=True)
        ]


@dataclass
class BaggedFit(CommitteeFit):
    """A committee whose members were fitted on bags."""

    sampling: Bags

    def jackknife(self, X: pd.DataFrame) -> Iterator[list[np.ndarray]]:
        return without_each_group(self.committee, self._outcomes_on(X), len(X))

    def bags(self) -> Iterator[np.ndarray]:
        """The rows of each member of the largest model."""
        return map(self.sampling.draw, range(len(self.committee.members)))


@dataclass(kw_only=True, eq=False)
class VotedModel(Model):
    """Members fitted on bags. Size, weighting and voting are all read off one fit."""

    n_estimators: int = 100
    max_samples: float | None = None
    voting: str = "soft"
    skill_on: str = "train"
    class_weight: Any = None

    has_members = True

    def unused(self, data: Dataset) -> set[str]:
        return set() if data.classes else {"estimator.voting", "estimator.class_weight"}

    def nested(self) -> set[str]:
        return {"estimator.n_estimators", "estimator.voting", "estimator.skill_on", "weighting"}

    def randomness(self, data: Dataset) -> Randomness:
        return Randomness.MEMBERS

    def check(self, data: Dataset) -> None:
        self.view(data)
        if self.class_weight is not None:
            require_choice("class_weight", self.class_weight, ["balanced"])
        bags = Bags(np.ones(len(data)), None, self.sampler or bootstrap, self.max_samples, 0)
        if data.time is None:  # Finds a sampler that needs time, or more rows than there are.
            bags.draw(0)

    def has_fair_out_of_bag(self, data: Dataset) -> bool:
        # Any other scheme has seen the labels of the rows that a member left out.
        if getattr(self.weighting, "func", self.weighting) not in (None, uniform):
            return False
        bags = self.bags(data, seed=0)
        left_out = np.unpackbits(bags.left_out(bags.packed(bags.draw(0))), count=len(data))
        return bool(self.n_estimators * left_out.mean() >= _FEWEST_VOTES)

    def view(self, data: Dataset) -> View:
        """This model's place within a committee fitted on `data`."""
        return View(self.n_estimators, self.weighting or uniform, self.voting, self.skill_on)

    def bags(self, data: Dataset, seed: int) -> Bags:
        """The members' bags of these training rows."""
        sampler = self.sampler or bootstrap
        return Bags(data.weight_or_ones, data.spans, sampler, self.max_samples, seed, data.group)


def fit_committee(
    views: Sequence[View],
    train: Callable[[int, np.ndarray], Member],
    bags: Bags,
    apply: Callable[[Any, slice], np.ndarray],
    data: Dataset,
    threads: int,
) -> Committee:
    """Fit as many members as the largest view needs.

    `train` takes a seed and the positions of a bag's rows. `apply` takes a member and a slice of
    the training rows, and gives their outcomes.
    """

    def fit(index: int) -> tuple[Member, np.ndarray]:
        drawn = bags.draw(index)
        return train(bags.member_seed(index), drawn), bags.packed(drawn)

    fitted = map_threads(fit, range(max(view.size for view in views)), threads)
    members, drawn = [member for member, _ in fitted], [bits for _, bits in fitted]
    return Committee(
        members,
        views,
        data,
        outcomes=lambda index, rows: apply(members[index], rows),
        left_out=lambda index: bags.left_out(drawn[index]),
        threads=threads,
    )


def applied_to(X: Any) -> Callable[[Member, slice], np.ndarray]:
    """The `apply` of members that read the training set's features as `X`."""
    return lambda member, rows: member.apply(X[rows])

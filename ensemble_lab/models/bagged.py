"""What the models whose members vote have in common: forests, bagging and bagged SVMs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import require_choice
from ensemble_lab.models.bags import Bags
from ensemble_lab.models.committee import Committee, View
from ensemble_lab.models.model import Fit, Model
from ensemble_lab.models.samplers import bootstrap
from ensemble_lab.models.weights import uniform
from ensemble_lab.trees.nodes import NO_LIMIT


@dataclass
class CommitteeFit(Fit):
    """A committee, and how to turn a dataset's features into what its members read."""

    committee: Committee
    matrix: Callable[[pd.DataFrame], np.ndarray]

    def predict(self, X: pd.DataFrame) -> Iterator[np.ndarray]:
        return self.committee.predict(self.matrix(X))

    def in_sample(self, data: Dataset) -> Iterator[dict[str, np.ndarray]]:
        return ({"train": train, "oob": oob} for train, oob in self.committee.in_sample())

    def out_of_bag(self) -> Iterator[np.ndarray]:
        """The ``oob`` forecasts alone."""
        return (oob for _, oob in self.committee.in_sample())

    def bags(self) -> Iterator[np.ndarray]:
        """The rows of each member of the largest model."""
        return map(self.committee.bags.draw, range(len(self.committee.members)))

    def members(self, X: pd.DataFrame) -> Iterator[np.ndarray]:
        """Per model, (members, rows): each member's forecast, or its vote for the last class."""
        matrix = self.matrix(X)
        return (self.committee.votes(view, matrix)[:, -1] for view in self.committee.views)

    def tables(self) -> list[dict[str, pd.DataFrame]]:
        return [
            {"members": pd.DataFrame({"member": np.arange(len(c)), "skill": c, "weight": share})}
            for c, share in self.weights()
        ]

    def brief_tables(self) -> list[dict[str, pd.DataFrame]]:
        # Scoring each member takes about as long as growing a shallow one.
        return [{} for _ in self.committee.views]

    def weights(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Per model, its members' c and their shares of the vote."""
        for view, ballot in zip(self.committee.views, self.committee.ballots, strict=True):
            yield self.committee.skill(view), ballot.weights / ballot.weights.sum()


@dataclass(kw_only=True, eq=False)
class VotedModel(Model):
    """Members fitted on bags. Size, weighting and voting are all read off one fit."""

    n_estimators: int = 100
    max_samples: float | None = None
    voting: str = "soft"
    skill_on: str = "train"
    class_weight: str | None = None

    has_members = True

    def unused(self, data: Dataset) -> set[str]:
        return set() if data.classes else {"estimator.voting", "estimator.class_weight"}

    def nested(self) -> set[str]:
        return {"estimator.n_estimators", "estimator.voting", "estimator.skill_on", "weighting"}

    def check(self, data: Dataset) -> None:
        self.view()
        if self.class_weight is not None:
            require_choice("class_weight", self.class_weight, ["balanced"])
        bags = Bags(np.ones(len(data)), None, self.sampler or bootstrap, self.max_samples, 0)
        if data.time is None:  # Finds a sampler that needs time, or more rows than there are.
            bags.draw(0)

    def view(self, depth: int = NO_LIMIT) -> View:
        """This model's place within a shared committee."""
        return View(self.n_estimators, self.weighting or uniform, self.voting, self.skill_on, depth)

    def convene(
        self,
        models: Sequence["VotedModel"],
        train: Callable,
        X: Any,
        data: Dataset,
        seed: int,
        threads: int,
    ) -> Committee:
        """Fit the members with `train`; `X` is how they address the training rows."""
        weight = np.ones(len(data)) if data.weight is None else data.weight
        sampler = self.sampler or bootstrap
        bags = Bags(weight, data.spans, sampler, self.max_samples, seed, data.group)
        views = [model.view() for model in models]
        return Committee(views, train, bags, X, data.y, data.weight, data.n_classes, threads)

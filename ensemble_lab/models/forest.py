"""`estimator=tree`, `bagging` and `random_forest`. They start fast, without scikit-learn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.models.bagged import CommitteeFit, VotedModel
from ensemble_lab.models.committee import View
from ensemble_lab.models.model import Fit, Model
from ensemble_lab.models.samplers import everything
from ensemble_lab.trees.features import Features
from ensemble_lab.trees.grower import Grower, fitting_weight
from ensemble_lab.trees.nodes import NO_LIMIT
from ensemble_lab.trees.settings import Settings


@dataclass
class ForestFit(CommitteeFit):
    grower: Grower

    def sizes(self) -> list[dict[str, float]]:
        depths = self.committee.depths
        leaves = np.cumsum([tree.n_leaves(depths) for tree in self.committee.members], axis=0)
        return [
            {"leaves": leaves[view.size - 1, depths.searchsorted(view.depth)] / view.size}
            for view in self.committee.views
        ]

    def gains(self) -> list[np.ndarray]:
        trees, n_features = self.committee.members, self.committee.X.shape[1]
        return [
            np.average(
                [tree.gains(n_features, ballot.depth) for tree in trees[: len(ballot.weights)]],
                axis=0,
                weights=ballot.weights,
            )
            for ballot in self.committee.ballots
        ]


class TreeFit(ForestFit):
    def in_sample(self, data: Dataset) -> Iterator[dict[str, np.ndarray]]:
        return Fit.in_sample(self, data)  # Nothing is out of its bag.

    def tables(self) -> list:
        return Fit.tables(self)  # Nor has it members to list.


@dataclass(kw_only=True, eq=False)
class Forest(VotedModel):
    """Our own trees on bags. Depth is read off one fit too, unless `cp` prunes them."""

    criterion: str = "gini"
    max_depth: int | None = None
    max_features: float | str | None = "sqrt"
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    cp: float = 0.0

    def unused(self, data: Dataset) -> set[str]:
        return super().unused(data) | (set() if data.classes else {"estimator.criterion"})

    def nested(self) -> set[str]:
        # Whether a branch earns its cp depends on how deep it may grow.
        return super().nested() | (set() if self.cp else {"estimator.max_depth"})

    def check(self, data: Dataset) -> None:
        self._settings(data).rules(len(data), data.X.shape[1], data.n_classes)
        super().check(data)

    def view(self, depth: int = NO_LIMIT) -> View:
        return super().view(Settings.of(self).depth)

    def fit_together(
        self, models: Sequence["Forest"], data: Dataset, seed: int, threads: int
    ) -> ForestFit:
        features = Features.of(data.X)
        X = features.matrix(data.X)
        class_weight = self.class_weight if data.classes else None
        weight = fitting_weight(data.y, data.classes, data.weight, class_weight)
        settings = replace(self._settings(data), max_depth=max(m.view().depth for m in models))
        unordered = features.unordered(X.shape[1])
        grower = Grower(X, data.y, weight, data.n_classes, unordered, settings, threads)
        committee = self.convene(models, grower.grow, X, data, seed, threads)
        return ForestFit(committee, features.matrix, grower)

    def _settings(self, data: Dataset) -> Settings:
        settings = Settings.of(self)
        return settings if data.classes else replace(settings, criterion="squared_error")


@dataclass(kw_only=True, eq=False)
class SingleTree(Model):
    """One tree on all the rows: a forest of one, without a sampler."""

    criterion: str = "gini"
    max_depth: int | None = None
    max_features: float | str | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    cp: float = 0.0
    class_weight: str | None = None

    def unused(self, data: Dataset) -> set[str]:
        return super().unused(data) | self._forest().unused(data)

    def nested(self) -> set[str]:
        return self._forest().nested() & {"estimator.max_depth"}

    def check(self, data: Dataset) -> None:
        self._forest().check(data)

    def fit_together(
        self, models: Sequence["SingleTree"], data: Dataset, seed: int, threads: int
    ) -> TreeFit:
        forests = [model._forest() for model in models]
        return TreeFit(**vars(forests[0].fit_together(forests, data, seed, threads)))

    def _forest(self) -> Forest:
        forest = Forest(n_estimators=1, class_weight=self.class_weight, **vars(Settings.of(self)))
        forest.sampler = everything
        return forest

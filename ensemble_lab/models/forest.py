"""`estimator=tree`, `bagging`, `random_forest` and `extra_trees`. They need no scikit-learn."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.models.bagged import BaggedFit, VotedModel, fit_committee
from ensemble_lab.models.committee import View
from ensemble_lab.models.forest_cost import forest_cost
from ensemble_lab.models.model import Cost, Fit, Model, Randomness
from ensemble_lab.models.samplers import everything
from ensemble_lab.models.tuning.space import Range, Space
from ensemble_lab.trees.binning import encode_in_bins
from ensemble_lab.trees.encoding import encode
from ensemble_lab.trees.features import Features
from ensemble_lab.trees.grower import Grower, fitting_weight
from ensemble_lab.trees.settings import OPTIONS, Settings, view_of
from ensemble_lab.trees.views import NO_LIMIT, WHOLE, TreeView, count_leaves, loosest

_VIEW_KEYS = {f"estimator.{name}" for name in TreeView._fields}


@dataclass
class ForestFit(BaggedFit):
    grower: Grower

    def export(self, position: int = 0) -> Callable[[pd.DataFrame], np.ndarray]:
        from ensemble_lab.models.predictors.steps import Chain, Codes
        from ensemble_lab.models.predictors.tree import DecisionTree

        trees, view = self.committee.members, self.committee.rules[position].member_view
        vote = self.exported_vote(position, lambda at: DecisionTree.of(trees[at].cut(view)))
        return Chain([Codes(), vote])

    def sizes(self) -> list[dict[str, float]]:
        tree_views: Any = self.committee.member_views
        counts = [count_leaves(tree, tree_views) for tree in self.committee.members]
        leaves = dict(zip(tree_views, np.cumsum(counts, axis=0).T, strict=True))
        return [
            {"leaves": leaves[view.member_view][view.size - 1] / view.size}
            for view in self.committee.views
        ]

    def gains(self) -> list[np.ndarray]:
        trees, n_features = self.committee.members, len(self.grower.data.unordered)
        return [
            np.average(
                [tree.cut(view).gains(n_features) for tree in trees[: len(weights)]],
                axis=0,
                weights=weights,
            )
            for view, _, weights in self.committee.rules
        ]


class TreeFit(ForestFit):
    """A single tree has no votes to weigh, and no row is out of its bag."""

    def in_sample(self, data: Dataset) -> Iterator[dict[str, np.ndarray]]:
        return ({"train": forecast} for forecast in self.committee.in_sample())

    assess = Fit.assess
    tables = Fit.tables


@dataclass(kw_only=True, eq=False)
class Forest(VotedModel, Settings):
    """Our own trees on bags. The options of a `TreeView` are read off one fit too."""

    max_features: float | str | None = "sqrt"
    max_subset_categories: int | None = 10

    def unused(self, data: Dataset) -> set[str]:
        return super().unused(data) | (set() if data.classes else {"estimator.criterion"})

    def nested(self) -> set[str]:
        return super().nested() | _VIEW_KEYS

    def space(self, data: Dataset) -> Space:
        if data.time is not None:  # Dated targets are mostly noise, and panels are long.
            return {
                "max_features": ["sqrt", 0.5],
                "max_depth": [1, 2, 3, 5, 8],
                "shrinkage": [0, 100, 300, 1000, 3000, 10_000, 100_000],
            }
        return {
            "max_features": ["sqrt", 0.6] if data.classes else ["sqrt", 0.6, 1.0],
            "min_samples_split": [2, 10, 50],
            "shrinkage": [0, 3, 10, 30, 100, 300],
        }

    def ranges(self, data: Dataset) -> Space:
        return {"max_features": Range(0.05, 1.0), "min_samples_leaf": Range(1, 30, log=True)}

    def view(self, data: Dataset) -> View:
        n_rows = len(data) if data.weight is None else int(np.count_nonzero(data.weight))
        rules = self.rules(n_rows, data.X.shape[1], data.n_classes)
        return replace(super().view(data), member_view=view_of(rules))

    def cost(self, data: Dataset, rows: int) -> Cost:
        return forest_cost(self, data, rows, self.n_estimators, self.max_samples)

    def warm_up(self) -> None:
        super().warm_up()
        # A process's first kernel takes far longer to load than a small fit takes to run.
        data = Dataset(pd.DataFrame({"x": [0.0, 1.0]}), np.arange(2.0))
        Forest(n_estimators=1, max_bins=self.max_bins).forecast(data, data.X)

    def grower(self, data: Dataset, threads: int = 1) -> tuple[Grower, Features]:
        """The training set, ready for this forest's trees, and how its columns were read."""
        features = Features.of(data.X)
        weight = fitting_weight(data.y, data.weight, self.class_weight if data.classes else None)
        max_bins = self.rules(len(data), data.X.shape[1], data.n_classes).max_bins
        if max_bins == NO_LIMIT:
            encoding = encode(features.matrix(data.X), features.unordered(data.X.shape[1]), threads)
        else:
            encoding = encode_in_bins(data.X, features, weight, max_bins, threads)
        return Grower(encoding, data.y, weight, data.n_classes, self), features

    def fit_together(
        self, models: Sequence["Forest"], data: Dataset, seed: int, threads: int
    ) -> ForestFit:
        views = [model.view(data) for model in models]
        tree_views: set[Any] = {view.member_view for view in views}
        if len(tree_views) == 1:  # The trees are then kept as that view sees them.
            grower, features = self.grower(data, threads)
            grow, views = grower.grow, [replace(view, member_view=WHOLE) for view in views]
        else:
            grower, features = replace(self, **loosest(tree_views)._asdict()).grower(data, threads)
            grow = grower.grow_unpruned
        # A class of weight 0 is never drawn, like a row of weight 0.
        bags = self.bags(replace(data, weight=grower.weight), seed)
        committee = fit_committee(views, grow, bags, grower.apply, data, threads)
        return ForestFit(committee, features.matrix, bags, grower)


@dataclass(kw_only=True, eq=False)
class SingleTree(Model, Settings):
    """One tree on all the rows: a forest of one, without a sampler."""

    class_weight: Any = None

    def unused(self, data: Dataset) -> set[str]:
        return super().unused(data) | self.as_forest().unused(data)

    def nested(self) -> set[str]:
        return set(_VIEW_KEYS)

    def randomness(self, data: Dataset) -> Randomness:
        n_features = data.X.shape[1]
        rules = self.rules(len(data), n_features, data.n_classes)
        orders = rules.max_subset_categories < NO_LIMIT
        is_random = rules.max_features < n_features or rules.splitter or orders
        return Randomness.UNMEASURED if is_random else Randomness.NONE

    def check(self, data: Dataset) -> None:
        self.as_forest().check(data)

    def cost(self, data: Dataset, rows: int) -> Cost:
        return self.as_forest().cost(data, rows)

    def warm_up(self) -> None:
        self.as_forest().warm_up()

    def space(self, data: Dataset) -> Space:
        return {
            "min_samples_leaf": [1, 10],
            "max_depth": [1, 2, 3, 4, 6, 8, 12, None],
            "shrinkage": [0, 10, 30, 100, 1000],
        }

    def ranges(self, data: Dataset) -> Space:
        return {"min_samples_leaf": Range(1, 200, log=True)}

    def fit_together(
        self, models: Sequence["SingleTree"], data: Dataset, seed: int, threads: int
    ) -> TreeFit:
        forests = [model.as_forest() for model in models]
        return TreeFit(**vars(forests[0].fit_together(forests, data, seed, threads)))

    def as_forest(self) -> Forest:
        """The forest whose only tree this is."""
        options = {name: getattr(self, name) for name in OPTIONS}
        forest = Forest(n_estimators=1, class_weight=self.class_weight, **options)
        forest.sampler = everything
        return forest

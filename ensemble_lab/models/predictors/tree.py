"""The step of one tree."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ensemble_lab.models.predictors.steps import step
from ensemble_lab.trees.categories import CategoryOrders
from ensemble_lab.trees.nodes import Tree, expand
from ensemble_lab.trees.routing import RANKED, SUBSET


@step
@dataclass(eq=False)
class DecisionTree:
    """The fields of a `Tree` that its forecasts need. The last two are its `orders`."""

    left: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    flags: np.ndarray
    subsets: np.ndarray
    value: np.ndarray
    n_classes: int
    rank_starts: np.ndarray = field(default_factory=lambda: np.zeros(1, np.int64))
    ranks: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint32))

    @classmethod
    def of(cls, tree: Tree) -> "DecisionTree":
        """`tree` without its counts and impurities, and with values in its leaves alone."""
        value = np.where(tree.left[:, None] == 0, tree.value, 0)
        splits = tree.left, tree.feature, tree.threshold, tree.flags, tree.subsets
        return cls(*splits, value, tree.n_classes, *tree.orders)

    def __post_init__(self) -> None:
        # The compiled routing checks no bounds, and these arrays may come from a file.
        size, is_inner = len(self.left), self.left != 0
        per_node = self.feature, self.threshold, self.flags, self.value
        children = np.sort(self.left[is_inner])
        starts = self.threshold[is_inner & (self.flags & SUBSET > 0)].astype(np.int64)
        counts = self.subsets[starts]
        first, stop = (self.rank_starts[self._ranked_features() + end] for end in (0, 1))
        conditions = [
            all(len(array) == size for array in per_node) and self.feature.min() >= 0,
            np.array_equal(children, np.arange(1, size, 2)) and size % 2,
            self.left[is_inner] > np.flatnonzero(is_inner),
            (starts >= 0) & (counts >= 0) & (starts + counts < len(self.subsets)),
            (first >= 0) & (first < stop) & (stop <= len(self.ranks)),
        ]
        if not all(map(np.all, conditions)):
            raise ValueError("a tree's nodes do not fit together")

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return expand(self.value[self.for_rows(X).apply(np.ascontiguousarray(X))], self.n_classes)

    def for_rows(self, X: np.ndarray) -> Tree:
        """The tree, once it is sure that `X` has the columns that it reads."""
        is_inner = self.left > 0
        if self.feature[is_inner].max(initial=0) >= X.shape[1]:
            raise ValueError("a tree asks for a column that is not there")
        codes = X[:, self._ranked_features()]
        if ((codes < 0) | (codes > 2**31)).any():
            raise ValueError("a tree takes a column of numbers for categories")
        unused: Any = None
        return Tree(
            left=self.left,
            feature=self.feature * is_inner,
            threshold=np.where(is_inner, self.threshold, np.nan),
            flags=self.flags * is_inner,
            value=self.value,
            impurity=unused,
            weight=unused,
            n_rows=unused,
            depth=self._depths(),
            subsets=self.subsets,
            orders=CategoryOrders(self.rank_starts, self.ranks),
            n_classes=self.n_classes,
            row_weight=1.0,
        )

    def _ranked_features(self) -> np.ndarray:
        return np.unique(self.feature[(self.left > 0) & (self.flags & RANKED > 0)])

    def _depths(self) -> np.ndarray:
        depth, nodes = np.zeros(len(self.left), np.int32), np.zeros(1, np.int64)
        while len(parents := nodes[self.left[nodes] > 0]):
            nodes = np.concatenate([self.left[parents], self.left[parents] + 1])
            depth[nodes] = depth[parents[0]] + 1
        return depth

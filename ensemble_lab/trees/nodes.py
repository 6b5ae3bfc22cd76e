"""A grown tree."""

from typing import NamedTuple

import numpy as np

from ensemble_lab.compiled import read_only
from ensemble_lab.trees.categories import CategoryOrders
from ensemble_lab.trees.encoding import Encoding
from ensemble_lab.trees.routing import RANKED, Splits, route
from ensemble_lab.trees.views import WHOLE, TreeView, ViewReader, node_maps, value_tables

_BLOCK = 256


class Tree(NamedTuple):
    """Arrays with one entry per node. The root is node 0, and children follow their parent.

    Attributes
    ----------
    left
        The left child, or 0 at a leaf. The right child is the next node.
    feature, threshold
        A row goes left if its value is at most the threshold. A leaf has 0 and NaN.
    flags
        `MISSING_LEFT` if missing values go left. `SUBSET` if the split is on categories: then
        `threshold` points into `subsets`, at a count followed by the sorted codes that go left.
        `RANKED` if it is on categories that `orders` ranks: then the rank meets the threshold.
    value
        (nodes, width): the mean, the second of two classes' share, or every class's share.
    impurity
        Squared error, Gini index or entropy (in bits), times `weight`. Targets or weights beyond
        10^±90 are first brought near 1, so that it stays finite.
    n_classes
        0 for regression.
    row_weight
        The mean weight of a training row.
    """

    left: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    flags: np.ndarray
    value: np.ndarray
    impurity: np.ndarray
    weight: np.ndarray
    n_rows: np.ndarray
    depth: np.ndarray
    subsets: np.ndarray
    orders: CategoryOrders
    n_classes: int
    row_weight: float

    def select(self, nodes: slice | np.ndarray, subsets: np.ndarray) -> "Tree":
        """A copy that holds only these nodes."""
        per_node = (array[nodes].copy() for array in self[:-4])
        return Tree._make([*per_node, subsets, *self[-3:]])

    def cut(self, view: TreeView) -> "Tree":
        """The view as a tree of its own."""
        if view == WHOLE:
            return self
        kept = node_maps(self, (view,))[:, 0] == np.arange(len(self.left))
        tree = self.select(kept, self.subsets)
        tree.left[:] = (np.cumsum(kept) - 1)[tree.left] * kept[tree.left]
        is_leaf = tree.left == 0
        tree.feature[is_leaf], tree.threshold[is_leaf], tree.flags[is_leaf] = 0, np.nan, 0
        return tree._replace(value=value_tables(tree, np.array([float(view.shrinkage)]))[:, 0])

    def subset(self, node: int) -> np.ndarray:
        """The category codes that a `SUBSET` or `RANKED` split sends left."""
        if self.flags[node] & RANKED:
            start, stop = self.orders.starts[self.feature[node] :][:2]
            return np.flatnonzero(self.orders.ranks[start : stop - 1] <= self.threshold[node])
        start = int(self.threshold[node]) + 1
        return self.subsets[start : start + self.subsets[start - 1]]

    def risk(self) -> np.ndarray:
        """What pruning counts in each node: squared error, or the weight of misclassified rows."""
        if not self.n_classes:
            return self.impurity
        return self.weight * (1 - expand(self.value, self.n_classes).max(axis=1))

    def drops(self) -> np.ndarray:
        """The impurity that each node's split removes; 0 at a leaf."""
        is_inner = self.left > 0
        after = self.impurity[self.left] + self.impurity[self.left + is_inner]
        return np.maximum(self.impurity - after, 0) * is_inner

    def gains(self, n_features: int) -> np.ndarray:
        """The impurity that each feature's splits remove."""
        return np.bincount(self.feature, self.drops(), n_features)

    def apply(self, X: np.ndarray, known: np.ndarray | None = None) -> np.ndarray:
        """The leaf of each row of a float64 matrix. Leaves that are `known` (not 0) are kept."""
        leaves = np.zeros(len(X), np.uint32) if known is None else known
        return self._route(read_only(X.ravel()), (X.shape[1], 1), None, leaves)

    def apply_binned(self, data: Encoding, rows: slice, known: np.ndarray | None) -> np.ndarray:
        """The same for some rows of the binned training set."""
        chosen = range(data.ranks.shape[1])[rows]
        leaves = np.zeros(len(chosen), np.uint32) if known is None else known
        cells, strides = data.ranks.ravel()[chosen.start :], (chosen.step, data.ranks.shape[1])
        return self._route(cells, strides, data.upper, leaves)

    def _route(
        self, cells: np.ndarray, strides: tuple, levels: np.ndarray | None, leaves: np.ndarray
    ) -> np.ndarray:
        splits = Splits(*self[:4], self.depth, self.subsets, self.orders)
        route(splits, cells, strides, levels, leaves, np.empty((3, _BLOCK), np.uint32))
        return leaves

    def reader(self, views: tuple[TreeView, ...]) -> ViewReader:
        """A function from the leaves that `apply` gives to the forecasts of these views."""
        return ViewReader(self, views)

    def paths(self, X: np.ndarray) -> np.ndarray:
        """The node of each row at each depth from 0, or its leaf beyond that: (depths, rows)."""
        views = tuple(TreeView(max_depth=depth) for depth in range(self.depth.max() + 1))
        return node_maps(self, views)[self.apply(X)].T


def value_width(n_classes: int) -> int:
    """The columns of `Tree.value`: one per class, but one alone for regression or two classes."""
    return n_classes if n_classes > 2 else 1


def expand(values: np.ndarray, n_classes: int) -> np.ndarray:
    """Turn (rows, width) values into forecasts: (rows,) for regression, else (rows, classes)."""
    if n_classes == 0:
        return values[:, 0]
    if n_classes == 1:
        return np.ones_like(values)
    return np.column_stack([1 - values[:, 0], values[:, 0]]) if n_classes == 2 else values


def narrow(forecast: np.ndarray) -> np.ndarray:
    """The inverse of `expand`."""
    if forecast.ndim == 1:
        return forecast[:, None]
    if forecast.shape[1] == 1:
        return np.zeros_like(forecast)
    return forecast[:, 1:] if forecast.shape[1] == 2 else forecast


def shares(amounts: np.ndarray) -> np.ndarray:
    """`amounts` scaled to sum to 1, unless all are 0."""
    return amounts / (amounts.sum() or 1)

"""A grown tree."""

from typing import NamedTuple

import numpy as np

from ensemble_lab.trees.encoding import read_only
from ensemble_lab.trees.routing import route

NO_LIMIT = 2**31 - 1
_BLOCK = 512


class Tree(NamedTuple):
    """Arrays with one entry per node. The root is node 0, and children follow their parent.

    Attributes
    ----------
    left
        The left child, or 0 at a leaf. The right child is the next node.
    feature, threshold
        A row goes left if its value is at most the threshold.
    flags
        `MISSING_LEFT` if missing values go left. `SUBSET` if the split is on categories: then
        `threshold` points into `subsets`, at a count followed by the sorted codes that go left.
    value
        (nodes, width): the mean, the second of two classes' share, or every class's share.
    impurity
        Squared error, Gini index or entropy (in bits), times `weight`.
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

    def select(self, nodes: slice | np.ndarray, subsets: np.ndarray) -> "Tree":
        """A copy that holds only these nodes."""
        return Tree._make([*(array[nodes].copy() for array in self[:-1]), subsets])

    def subset(self, node: int) -> np.ndarray:
        """The category codes that a `SUBSET` split sends left."""
        start = int(self.threshold[node]) + 1
        return self.subsets[start : start + self.subsets[start - 1]]

    def n_leaves(self, depths: np.ndarray) -> np.ndarray:
        """The number of leaves when the tree is cut at each of `depths`."""
        splits = np.cumsum(np.bincount(self.depth[self.left > 0], minlength=1))
        return 1 + splits[np.minimum(depths, len(splits)) - 1]

    def drops(self) -> np.ndarray:
        """The impurity that each node's split removes; 0 at a leaf."""
        is_inner = self.left > 0
        after = self.impurity[self.left] + self.impurity[self.left + is_inner]
        return np.maximum(self.impurity - after, 0) * is_inner

    def gains(self, n_features: int, depth: int = NO_LIMIT) -> np.ndarray:
        """The impurity that each feature's splits remove, down to `depth`."""
        return np.bincount(self.feature, self.drops() * (self.depth < depth), n_features)

    def consult(self, X: np.ndarray, depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`value`, and the node of each row at each of the ascending `depths`: (depths, rows)."""
        nodes = np.empty((len(depths), len(X)), dtype=np.uint32)
        splits = self.left, self.feature, self.threshold, self.flags, self.subsets
        route(splits, read_only(X.ravel()), depths, nodes, np.empty((3, _BLOCK), dtype=np.uint32))
        return self.value, nodes

    def apply(self, X: np.ndarray) -> np.ndarray:
        """The leaf of each row of a C-ordered float64 matrix."""
        return self.consult(X, np.array([NO_LIMIT]))[1][0]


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


def shares(amounts: np.ndarray) -> np.ndarray:
    """`amounts` scaled to sum to 1, unless all are 0."""
    return amounts / (amounts.sum() or 1)

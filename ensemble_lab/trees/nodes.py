"""A grown tree, and the routing of rows through it."""

from typing import NamedTuple

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.trees.encoding import read_only

NO_LIMIT = 2**31 - 1
MISSING_LEFT, SUBSET = 1, 2
_BLOCK = 256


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
        _route(
            self.left,
            self.feature,
            self.threshold,
            self.flags,
            self.subsets,
            read_only(X),
            depths,
            nodes,
            np.empty(_BLOCK, dtype=np.uint32),
        )
        return self.value, nodes

    def apply(self, X: np.ndarray) -> np.ndarray:
        """The leaf of each row of a C-ordered float64 matrix."""
        return self.consult(X, np.array([NO_LIMIT]))[1][0]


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


@kernel(inline=True)
def _is_listed(subsets: np.ndarray, start: int, code: float) -> bool:
    low, size = start + 1, subsets[start]
    while size > 1:
        half = size >> 1
        low += half * (subsets[np.uintp(low + half)] <= code)
        size -= half
    return size > 0 and subsets[np.uintp(low)] == code


@kernel()
def _route(
    left: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    flags: np.ndarray,
    subsets: np.ndarray,
    X: np.ndarray,
    depths: np.ndarray,
    nodes: np.ndarray,
    active: np.ndarray,
) -> None:
    """Move a block of rows down a level at a time: no branch to mispredict, and loads overlap."""
    has_subsets = len(subsets) > 0
    for start in range(0, len(X), _BLOCK):
        size = min(_BLOCK, len(X) - start)
        block, at = X[start : start + size], nodes[len(depths) - 1, start : start + size]
        for i in range(size):
            at[i], active[i] = 0, i
        n_active, depth = size * (left[0] > 0), 0
        for level in range(len(depths)):
            while n_active and depth < depths[level]:
                kept = np.uintp(0)
                for i in range(n_active):
                    row = active[i]
                    node = at[row]
                    x = block[row, feature[node]]
                    right = x > threshold[node]
                    if x != x:
                        right = not flags[node] & MISSING_LEFT
                    elif has_subsets and flags[node] & SUBSET:
                        right = not _is_listed(subsets, int(threshold[node]), x)
                    child = np.uint32(left[node] + right)
                    at[row], active[kept] = child, row
                    kept += np.uintp(left[child] > 0)
                n_active, depth = np.int64(kept), depth + 1
            if level < len(depths) - 1:
                reached = nodes[level, start : start + size]
                for i in range(size):
                    reached[i] = at[i]

"""Grow any number of trees on one training set."""

import threading
from typing import Any

import numpy as np

from ensemble_lab.trees.categories import CategoryOrderer, CategoryOrders
from ensemble_lab.trees.depth_first import grow_nodes, mark_leaves
from ensemble_lab.trees.encoding import Encoding
from ensemble_lab.trees.nodes import Tree, value_width
from ensemble_lab.trees.ranges import relative_weights, safe_scale
from ensemble_lab.trees.scratch import make_scratch
from ensemble_lab.trees.settings import Settings, view_of

_LEAVES_KEPT = 2**25


def fitting_weight(
    y: np.ndarray, sample_weight: np.ndarray | None, class_weight: Any
) -> np.ndarray:
    """Each row's sample weight times its class's. `y` holds positions among the classes.

    `class_weight` is None, "balanced", or an array with a weight for each class.
    """
    weight = np.ones(len(y)) if sample_weight is None else sample_weight
    if class_weight is None:
        return weight
    if isinstance(class_weight, str):
        weight = weight * safe_scale(weight)
        totals = np.bincount(y, weight)
        class_weight = np.divide(totals.max(), totals, where=totals > 0, out=totals)
    return weight * class_weight[y]


class Grower:
    """A training set, encoded once.

    Parameters
    ----------
    y
        Targets, or positions among `n_classes` classes; regression has 0 classes.
    weight
        Rows of weight 0 are left out. Only ratios matter.

    Attributes
    ----------
    rows
        The rows of positive weight.
    targets
        (rows, 2): each row's weight in multiples of `unit`, and its target.
    """

    def __init__(
        self, data: Encoding, y: np.ndarray, weight: np.ndarray, n_classes: int, settings: Settings
    ) -> None:
        self.rows = np.flatnonzero(weight > 0)
        if len(self.rows) == 0:
            raise ValueError("Every row has a weight of zero; at least one must be positive.")
        self.data, self.weight = data, weight
        self.rules = settings.rules(len(self.rows), len(data.ranks), n_classes)
        weight, self.unit, self.weights_are_wide = relative_weights(weight)
        self.row_weight = float(weight[self.rows].mean() * self.unit)
        self.y_scale = safe_scale(y[self.rows])
        self.targets = np.column_stack([weight, y * self.y_scale])
        # A random cut needs an order, however few the categories are.
        most = -1 if self.rules.splitter else self.rules.max_subset_categories
        self._orderer = CategoryOrderer(data, self.targets, n_classes, most)
        by_subsets = data.unordered & ~self._orderer.is_ordered
        self._subset_codes = int(data.missing[by_subsets].max(initial=-1)) + 1
        self._per_thread = threading.local()  # Working memory, reused from tree to tree.
        # Growing a tree finds the leaves of its bag, which `apply` then need not find again.
        self._bag_leaves: dict[int, tuple[Tree, np.ndarray]] = {}

    def grow(self, seed: int, draws: np.ndarray | None = None) -> Tree:
        """A tree on these rows, which may repeat, or on all of them."""
        if self.rules.cp or self.rules.shrinkage:
            return self._grow(seed, self._bag(draws)).cut(view_of(self.rules))
        return self.grow_unpruned(seed, draws)

    def grow_unpruned(self, seed: int, draws: np.ndarray | None = None) -> Tree:
        """The tree off which the views of these or stricter settings can be read."""
        bag, n_rows = self._bag(draws), len(self.targets)
        tree = self._grow(seed, bag)
        if 4 * len(bag) > n_rows and n_rows * len(self._bag_leaves) < _LEAVES_KEPT:
            leaves = np.zeros(n_rows, np.uint32)
            mark_leaves(tree.left, tree.n_rows, bag, np.empty(len(tree.left), np.int64), leaves)
            self._bag_leaves[id(tree)] = tree, leaves
        return tree

    def apply(self, tree: Tree, rows: slice) -> np.ndarray:
        """The leaves of these training rows."""
        known = None
        if rows == slice(None):
            _, known = self._bag_leaves.pop(id(tree), (tree, None))
        if len(self.data.values):
            return tree.apply(self.data.values[rows], known)
        return tree.apply_binned(self.data, rows, known)

    def _grow(self, seed: int, bag: np.ndarray) -> Tree:
        rules, own = self.rules, self._per_thread
        if getattr(own, "n_rows", 0) < len(bag):
            own.n_rows = n = len(bag) + len(bag) // 8
            scratch = make_scratch(n, len(self.data.ranks), rules.n_classes, self._subset_codes)
            own.memory = self._room(n), scratch
        tree, scratch = own.memory
        tree = tree._replace(orders=self._orderer(bag, seed))
        n_nodes, n_codes = grow_nodes(
            self.data, self.targets, self.weights_are_wide, bag, seed, rules, tree, scratch
        )
        tree = tree.select(slice(n_nodes), tree.subsets[:n_codes].copy())
        if self.unit != 1:
            tree.weight[:] *= self.unit
            tree.impurity[:] *= self.unit
        if self.y_scale != 1:
            tree.value[:] /= self.y_scale
        return tree

    def _bag(self, draws: np.ndarray | None) -> np.ndarray:
        if draws is None:
            return self.rows << 32 | 1
        if 8 * len(draws) < len(self.targets):  # A small bag must not cost a pass over all rows.
            rows, counts = np.unique(draws, return_counts=True)
            return rows << 32 | counts
        counts = np.bincount(draws)
        rows = np.flatnonzero(counts > 0)
        return rows << 32 | counts[rows]

    def _room(self, n_rows: int) -> Tree:
        """Arrays for the largest possible tree. Pages that stay untouched cost no memory."""
        rules = self.rules
        size = 2 * min(max(n_rows // rules.min_samples_leaf, 1), 2 ** min(rules.max_depth, 32))
        # A subset lists the smaller side, and a row can be on that side only log2(rows) times.
        n_codes = n_rows * (n_rows.bit_length() + 1) if self._subset_codes else 0
        return Tree(
            left=np.empty(size, np.uint32),
            feature=np.empty(size, np.uint32),
            threshold=np.empty(size),
            flags=np.empty(size, np.uint8),
            value=np.empty((size, value_width(rules.n_classes))),
            impurity=np.empty(size),
            weight=np.empty(size),
            n_rows=np.empty(size, np.int32),
            depth=np.empty(size, np.int32),
            subsets=np.empty(n_codes, np.int32),
            orders=CategoryOrders(self._orderer.starts, np.empty(0, np.uint32)),
            n_classes=rules.n_classes,
            row_weight=self.row_weight,
        )

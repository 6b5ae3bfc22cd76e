"""Cost-complexity pruning, as rpart does it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ensemble_lab.compiled import kernel

if TYPE_CHECKING:
    from ensemble_lab.trees.nodes import Tree


def prune(tree: Tree, node_map: np.ndarray, cp: float) -> np.ndarray:
    """Drop the branches of a view that do not lower the risk by `cp` times the root's, per split.

    Takes the view's node map, and returns that of the pruned view.
    """
    risk = tree.risk()
    left = tree.left * (node_map[tree.left] == tree.left)
    pruned = np.empty_like(node_map)
    # The margin keeps rounding from saving a branch that gains exactly the threshold.
    _collapse(left, risk, (cp + 1e-13) * risk[0], np.empty((len(risk), 3)))
    _follow_parents(tree.left, left, pruned)
    return pruned


@kernel()
def _collapse(left: np.ndarray, risk: np.ndarray, alpha: float, branch: np.ndarray) -> None:
    """Turn weak branches into leaves, from the bottom up, by setting their `left` to 0.

    A branch's complexity is its gain per split. Like rpart, we leave out of it any child branch
    of lower complexity, weakest first, since that child would be pruned before its parent.
    `branch` is room for each node's gain, splits and complexity.
    """
    for node in range(len(left) - 1, -1, -1):
        gain, splits = 0.0, 0.0
        if left[node]:
            weak, strong = np.int64(left[node]), np.int64(left[node]) + 1
            if branch[strong, 2] < branch[weak, 2]:
                weak, strong = strong, weak
            gain = risk[node] - risk[weak] - risk[strong] + branch[weak, 0] + branch[strong, 0]
            splits = 1 + branch[weak, 1] + branch[strong, 1]
            for child in (weak, strong):
                if gain / splits > branch[child, 2]:
                    gain, splits = gain - branch[child, 0], splits - branch[child, 1]
        if splits == 0 or gain / splits <= alpha:
            left[node], gain, splits = 0, 0.0, 0.0
        branch[node, 0], branch[node, 1] = gain, splits
        branch[node, 2] = gain / splits if splits else alpha


@kernel()
def _follow_parents(left: np.ndarray, kept_left: np.ndarray, node_map: np.ndarray) -> None:
    """Map every node below a collapsed branch to that branch's top."""
    node_map[0] = 0
    for node in range(len(left)):
        child = left[node]
        if child:
            splits = kept_left[node] > 0 and node_map[node] == node
            node_map[child] = child if splits else node_map[node]
            node_map[child + 1] = child + 1 if splits else node_map[node]

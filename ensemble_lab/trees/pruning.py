"""Cost-complexity pruning, as rpart does it."""

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.trees.nodes import Tree, expand


def prune(tree: Tree, cp: float, n_classes: int) -> Tree:
    """Drop the branches that do not lower the risk by `cp` times the root's, per split.

    The risk is squared error, or the weight of misclassified rows.
    """
    risk = tree.impurity
    if n_classes:
        risk = tree.weight * (1 - expand(tree.value, n_classes).max(axis=1))
    left, kept = tree.left.copy(), np.zeros(len(risk), dtype=bool)
    # The margin keeps rounding from saving a branch that gains exactly the threshold.
    _collapse(left, risk, (cp + 1e-13) * risk[0], np.empty((len(risk), 3)), kept)
    pruned = tree.select(kept, tree.subsets)
    pruned.left[:] = (np.cumsum(kept) - 1)[left[kept]]
    return pruned


@kernel()
def _collapse(
    left: np.ndarray, risk: np.ndarray, alpha: float, branch: np.ndarray, kept: np.ndarray
) -> None:
    """Turn weak branches into leaves, from the bottom up, and mark the nodes that remain.

    A branch's complexity is its gain per split. Like rpart, we leave out of it any child branch
    of lower complexity, weakest first, since that child would be pruned before its parent.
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
    kept[0] = True
    for node in range(len(left)):
        if kept[node] and left[node]:
            kept[left[node]] = kept[left[node] + 1] = True

"""rpart's importance: a split's gain also goes to the features that could stand in for it."""

from itertools import pairwise

import numpy as np

from ensemble_lab.trees.grower import Grower
from ensemble_lab.trees.nodes import Tree

MAX_SURROGATES = 5


def surrogate_gains(tree: Tree, grower: Grower) -> np.ndarray:
    """Each feature's own gains, plus those of the splits it imitates times its adjusted agreement.

    A surrogate is the cut on another feature that sends most rows the same way. Its adjusted
    agreement is how far it gets from sending all with the majority to agreeing on every row.
    The five best count (Therneau and Atkinson, *An Introduction to Recursive Partitioning*).
    """
    n_features = len(grower.data.ranks)
    X = np.column_stack([grower.data.column(feature) for feature in range(n_features)])
    gains, drops = tree.gains(n_features), tree.drops()
    for above, below in pairwise(tree.paths(X)[:, grower.rows].astype(np.int64)):
        inner = tree.left[above] > 0
        rows, parents, nodes = grower.rows[inner], above[inner], below[inner]
        known = ~np.isnan(X[rows, tree.feature[parents]])
        splits, split = np.unique(parents[known], return_inverse=True)
        judged, goes_left = rows[known], (nodes == tree.left[parents])[known]
        sides = grower.targets[judged, :1] * np.column_stack([goes_left, ~goes_left])
        totals = _sum_by(split, sides, len(splits))
        agreement = np.column_stack(
            [_agreement(grower, j, judged, split, sides, len(splits)) for j in range(n_features)]
        )
        agreement[np.arange(len(splits)), tree.feature[splits]] = 0
        most, least = totals.max(axis=1, keepdims=True), totals.min(axis=1, keepdims=True)
        adjusted = np.divide(agreement - most, least, out=np.zeros_like(agreement), where=least > 0)
        place = np.argsort(-agreement, axis=1, kind="stable").argsort(axis=1)
        counted = (place < MAX_SURROGATES) & (adjusted > 1e-10)
        gains += (drops[splits, None] * adjusted * counted).sum(axis=0)
    return gains


def _sum_by(group: np.ndarray, values: np.ndarray, n_groups: int) -> np.ndarray:
    return np.column_stack([np.bincount(group, column, n_groups) for column in values.T])


def _agreement(
    grower: Grower, feature: int, rows: np.ndarray, split: np.ndarray, sides: np.ndarray, n: int
) -> np.ndarray:
    """Per split, the most weight that a cut on `feature` sends the same way. NaN never agrees."""
    ranks = grower.data.ranks[feature, rows].astype(np.int64)
    known = ranks != grower.data.missing[feature]
    keys, group = np.unique(split[known] << 32 | ranks[known], return_inverse=True)
    owner = keys >> 32
    # Per distinct value within a split: the weight going left, that going right, and the rows.
    sums = _sum_by(group, np.column_stack([sides[known], np.ones(known.sum())]), len(keys))
    if grower.data.unordered[feature]:
        return np.bincount(owner, sums[:, :2].max(axis=1, initial=0), n).astype(float)
    totals = _sum_by(owner, sums, n)
    below = sums.cumsum(axis=0) - (totals.cumsum(axis=0) - totals)[owner]
    above = totals[owner] - below
    agreed = np.maximum(below[:, 0] + above[:, 1], below[:, 1] + above[:, 0])
    # As in rpart, a surrogate must send at least two rows each way.
    allowed = np.minimum(below[:, 2], above[:, 2]) >= 2
    best = np.zeros(n)
    np.maximum.at(best, owner[allowed], agreed[allowed])
    return best

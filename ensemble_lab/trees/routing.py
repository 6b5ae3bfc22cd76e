"""Move rows down a tree, a block of rows and a level at a time.

That way no branch depends on the data, and the loads of different rows overlap.
"""

from typing import NamedTuple

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.trees.categories import CategoryOrders
from ensemble_lab.trees.instructions import prefetch

MISSING_LEFT, SUBSET, RANKED = 1, 2, 4
_STEPS = 4  # Levels between the passes that drop the rows which have arrived.


class Splits(NamedTuple):
    """The parts of a `Tree` that decide where a row goes."""

    left: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    flags: np.ndarray
    depth: np.ndarray
    subsets: np.ndarray
    orders: CategoryOrders


@kernel(inline=True)
def _is_listed(subsets: np.ndarray, start: int, code: float) -> bool:
    low, size = start + 1, subsets[start]
    while size > 1:
        half = size >> 1
        low += half * (subsets[np.uintp(low + half)] <= code)
        size -= half
    return size > 0 and subsets[np.uintp(low)] == code


@kernel(inline=True)
def _rank(orders: CategoryOrders, feature: int, code: float) -> float:
    """A category that the training rows lacked ranks as a missing value, which comes last."""
    start, last = orders.starts[feature], orders.starts[feature + 1] - 1
    return float(orders.ranks[np.uintp(min(start + int(code), last))])


@kernel(inline=True)
def _goes_right(splits: Splits, node: int, x: float) -> bool:
    flags, threshold = splits.flags[node], splits.threshold[node]
    if flags >= SUBSET and x == x:
        if flags & SUBSET:
            return not _is_listed(splits.subsets, int(threshold), x)
        x = _rank(splits.orders, splits.feature[node], x)
    return (x > threshold) | ((x != x) & (flags & MISSING_LEFT == 0) & (splits.left[node] > 0))


@kernel(inline=True)
def _descend(
    splits: Splits,
    cells: np.ndarray,
    strides: tuple[int, int],
    levels: np.ndarray | None,
    height: int,
    numbers_only: bool,
    n: int,
    leaves: np.ndarray,
    work: np.ndarray,
) -> bool:
    """Take the `n` rows in `work[0]` to their `leaves`. Returns if any value may be missing.

    With `numbers_only` that is faster, but only right without categories and missing values.
    """
    row, at, seen = work[1], work[2], 0.0
    row_stride, feature_stride = np.uintp(strides[0]), np.uintp(strides[1])
    for i in range(n):
        row[i], at[i] = work[0, i], 0
    while n:
        steps = height if height < 2 * _STEPS else _STEPS
        height -= steps
        for _ in range(steps):
            for i in range(n):
                node = at[i]
                feature, left = splits.feature[node], splits.left[node]
                if levels is None:
                    x = cells[row[i] * row_stride + feature]
                else:
                    x = levels[feature, cells[row[i] * row_stride + feature * feature_stride]]
                seen += x
                right = x > splits.threshold[node] if numbers_only else _goes_right(splits, node, x)
                at[i] = max(np.uint32(left + right), node)  # A row in a leaf stays there.
        kept = np.uintp(0)
        for i in range(n):
            node = leaves[row[i]] = at[i]
            row[kept], at[kept] = row[i], node
            kept += np.uintp(splits.left[node] > 0)
        n = np.int64(kept)  # type: ignore[assignment]
    return seen != seen


@kernel()
def route(
    splits: Splits,
    cells: np.ndarray,
    strides: tuple[int, int],
    levels: np.ndarray | None,
    leaves: np.ndarray,
    work: np.ndarray,
) -> None:
    """Fill those `leaves` that are 0, for a flattened matrix with (row, feature) `strides`.

    Its `cells` are values, or bins whose values are in `levels`. `work` has three lines as long
    as a block.
    """
    n_nodes, size = len(splits.left), work.shape[1]
    # Many rows touch most of the tree, and memory delivers it far faster in order.
    for node in range(0, n_nodes if 32 * len(leaves) > n_nodes else 0, 8):
        prefetch(splits.left, node)
        prefetch(splits.feature, node)
        prefetch(splits.threshold, node)
    height = n_nodes  # Finding a large tree's true height would take too long for a few rows.
    if n_nodes < 256:
        height = 0
        for depth in splits.depth:
            height = max(height, depth)
    careful = len(splits.subsets) + len(splits.orders.ranks) > 0
    for start in range(0, len(leaves), size):
        block, out = cells[start * strides[0] :], leaves[start : start + size]
        n = 0
        for i in range(len(out)):
            work[0, np.uintp(n)] = i
            n += out[i] == 0
        careful = careful or _descend(
            splits, block, strides, levels, height, np.True_, n, out, work
        )
        if careful:
            _descend(splits, block, strides, levels, height, np.False_, n, out, work)

"""Move rows down a tree, a block of rows and a level at a time.

That way no branch depends on the data, and the loads of different rows overlap.
"""

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.trees.categories import CategoryOrders

MISSING_LEFT, SUBSET, RANKED = 1, 2, 4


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
def _step(
    splits: tuple,
    cells: np.ndarray,
    stride: int,
    levels: np.ndarray | None,
    offset: np.ndarray,
    at: np.ndarray,
) -> int:
    """Take each row one level down, or leave it in its leaf. Returns how many moved."""
    left, feature, threshold, flags, subsets, orders = splits
    has_categories, moved = len(subsets) + len(orders.ranks) > 0, 0
    for i in range(len(at)):
        node = at[i]
        if levels is None:
            x = cells[offset[i] + feature[node]]
        else:
            x = levels[feature[node], cells[offset[i] + feature[node] * np.uintp(stride)]]
        right = x > threshold[node]
        if x != x:
            right = not flags[node] & MISSING_LEFT
        elif has_categories and flags[node] & RANKED:
            right = _rank(orders, feature[node], x) > threshold[node]
        elif has_categories and flags[node] & SUBSET:
            right = not _is_listed(subsets, int(threshold[node]), x)
        child = left[node]
        at[i] = max(np.uint32(child + (right & (child > 0))), node)  # Children follow their parent.
        moved += child > 0
    return moved


@kernel()
def route(
    splits: tuple,
    cells: np.ndarray,
    strides: tuple[int, int],
    levels: np.ndarray | None,
    leaves: np.ndarray,
    work: np.ndarray,
) -> None:
    """Fill `leaves` for the rows of a flattened matrix with these (row, feature) `strides`.

    Its `cells` are values, or bins whose values are in `levels`. `work` has three lines as long
    as a block.
    """
    left, n_rows = splits[0], len(leaves)
    row, offset, at = work[0], work[1], work[2]
    for start in range(0, n_rows, len(at)):
        n = min(len(at), n_rows - start)
        block, reached = cells[start * strides[0] :], leaves[start:]
        for i in range(n):
            row[i], offset[i], at[i] = i, i * strides[0], 0
        while n:
            moved = _step(splits, block, strides[1], levels, offset, at[:n])
            # Dropping the rows that have arrived costs a step, so wait until they are many.
            if 4 * moved < 3 * n:
                kept = np.uintp(0)
                for i in range(n):
                    node = reached[row[i]] = at[i]
                    row[kept], offset[kept], at[kept] = row[i], offset[i], node
                    kept += np.uintp(left[node] > 0)
                n = np.int64(kept)  # type: ignore[assignment]

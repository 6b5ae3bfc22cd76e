"""Move rows down a tree, a block of rows and a level at a time.

That way no branch depends on the data, and the loads of different rows overlap.
"""

import numpy as np

from ensemble_lab.compiled import kernel

MISSING_LEFT, SUBSET = 1, 2


@kernel(inline=True)
def _is_listed(subsets: np.ndarray, start: int, code: float) -> bool:
    low, size = start + 1, subsets[start]
    while size > 1:
        half = size >> 1
        low += half * (subsets[np.uintp(low + half)] <= code)
        size -= half
    return size > 0 and subsets[np.uintp(low)] == code


@kernel(inner=True)
def _step(splits: tuple, values: np.ndarray, offset: np.ndarray, at: np.ndarray) -> int:
    """Take each row one level down, or leave it in its leaf. Returns how many moved."""
    left, feature, threshold, flags, subsets = splits
    has_subsets, moved = len(subsets) > 0, 0
    for i in range(len(at)):
        node = at[i]
        x = values[offset[i] + feature[node]]
        right = x > threshold[node]
        if x != x:
            right = not flags[node] & MISSING_LEFT
        elif has_subsets and flags[node] & SUBSET:
            right = not _is_listed(subsets, int(threshold[node]), x)
        child = left[node]
        at[i] = max(np.uint32(child + (right & (child > 0))), node)  # Children follow their parent.
        moved += child > 0
    return moved


@kernel()
def route(splits: tuple, values: np.ndarray, leaves: np.ndarray, work: np.ndarray) -> None:
    """Fill `leaves` for the rows of a flattened matrix. `work` has 3 lines as long as a block."""
    left, n_rows = splits[0], len(leaves)
    row, offset, at = work[0], work[1], work[2]
    for start in range(0, n_rows, len(at)):
        n, n_features = min(len(at), n_rows - start), len(values) // n_rows
        block, reached = values[start * n_features :], leaves[start:]
        for i in range(n):
            row[i], offset[i], at[i] = i, i * n_features, 0
        while n:
            moved = _step(splits, block, offset, at[:n])
            # Dropping the rows that have arrived costs a step, so wait until they are many.
            if 4 * moved < 3 * n:
                kept = np.uintp(0)
                for i in range(n):
                    node = reached[row[i]] = at[i]
                    row[kept], offset[kept], at[kept] = row[i], offset[i], node
                    kept += np.uintp(left[node] > 0)
                n = np.int64(kept)  # type: ignore[assignment]

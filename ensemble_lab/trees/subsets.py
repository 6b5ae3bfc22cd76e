"""Split unordered categories into two subsets, chosen anew in each node as rpart does."""

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.trees.scratch import Items, Scratch
from ensemble_lab.trees.sorting import sort_items

# With more than two classes no single order of the categories is sure to hold the best subset.
# Every subset is tried if the feature, or else the node, has few; otherwise one order per class.
_FEW_IN_FEATURE, _FEW_IN_NODE = 10, 5
_TOP_RANK = 2**31 - 1


@kernel(inline=True)
def count_orders(ordered: Items, n: int, n_labels: int, n_categories: int) -> tuple[int, bool]:
    """How many orders of the node's categories to try, and whether they list every subset."""
    if n_labels <= 2:
        return 1, False
    present = 1
    for i in range(1, n):
        present += ordered.ranks[i] != ordered.ranks[i - 1]
    if n_categories <= _FEW_IN_FEATURE or present <= _FEW_IN_NODE:
        return (1 << (present - 1)) - 1, True
    return n_labels, False


@kernel(inner=True)
def _sorted(items: Items, n: int, top: int, n_labels: int, scratch: Scratch) -> int:
    return sort_items(items, n, np.int64(0), top, n_labels, scratch.reordered, scratch.sorting)


@kernel(inline=True)
def reorder(n: int, order: int, exhaustive: bool, n_labels: int, scratch: Scratch) -> int:
    """Rank the categories of `scratch.ordered` anew, into `scratch.reordered`. Counts its items.

    They are ranked by their side of subset number `order`, or by their mean target (their share
    of class `order`), which is where the best subset lies (Breiman et al. 1984, section 9.4).
    """
    pairs, categories, counts = scratch.ordered
    means, new_rank = scratch.category_mean, scratch.category_rank
    low, high, seen = np.inf, -np.inf, 0
    weight = total = 0.0
    for i in range(n):
        step, amount = pairs[2 * i], pairs[2 * i + 1]
        weight += step
        total += amount if n_labels == 1 else step * (amount == order)
        if i == n - 1 or categories[i + 1] != categories[i]:
            mean = float((order + 1) >> seen & 1) if exhaustive else total / weight
            means[categories[i]] = mean
            low, high, seen = min(low, mean), max(high, mean), seen + 1
            weight = total = 0.0
    # Means become whole numbers so that the integer sort serves here too.
    top, ranks = 1 if exhaustive else _TOP_RANK, scratch.rows.ranks
    for i in range(n):
        category = categories[i]
        # Where all means tie, no cut gains, but one may let the next split gain.
        share = (means[category] - low) / (high - low) if high > low else 0.0
        if high == low and category != categories[0]:
            share = 1.0
        ranks[i] = new_rank[category] = int(share * top + 0.5)
    return _sorted(Items(pairs, ranks, counts), n, top, n_labels, scratch)


@kernel(inline=True)
def send_fewer_left(ranks: np.ndarray, rows: np.ndarray, scratch: Scratch) -> None:
    """Make the left side the smaller one, so that categories new to the node join the larger."""
    goes_left, went_left, n_left = scratch.goes_left, scratch.category_rank, 0
    for i in range(len(rows)):
        category = ranks[rows[i] >> 32]
        n_left += goes_left[category]
        went_left[category] = goes_left[category]
    if 2 * n_left > len(rows):
        for i in range(len(rows)):
            category = ranks[rows[i] >> 32]
            goes_left[category] = not went_left[category]


@kernel(inline=True)
def write_subset(
    ranks: np.ndarray, rows: np.ndarray, missing: int, out: np.ndarray, scratch: Scratch
) -> bool:
    """Write the count and sorted codes of these rows' categories. Returns if one is missing."""
    for i in range(len(rows)):
        scratch.rows.ranks[i] = ranks[rows[i] >> 32]
    n, codes, count = (
        _sorted(scratch.rows, len(rows), missing, np.int64(1), scratch),
        scratch.reordered.ranks,
        0,
    )
    for i in range(n):
        if codes[i] != missing and (count == 0 or out[count] != codes[i]):
            count += 1
            out[count] = codes[i]
    out[0] = count
    return codes[n - 1] == missing

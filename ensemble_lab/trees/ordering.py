"""Put a node's rows in the orders that are worth scanning for one feature."""

from typing import Any, NamedTuple

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.trees.sorting import RADIX_BITS, sort_keys

# With more than two classes no single order of the categories is sure to hold the best subset.
# Every subset is tried if the feature, or else the node, has few; otherwise one order per class.
_FEW_IN_FEATURE, _FEW_IN_NODE = 10, 5
_TOP_RANK = 2**31 - 1


class Scratch(NamedTuple):
    """Working memory for growing one tree.

    `items` holds a weight and an amount per slot, and `counts` its rows. The node's own rows take
    the first slots; a histogram's bins start at `first_bin`.
    """

    keys: np.ndarray
    ordered: np.ndarray
    reordered: np.ndarray
    items: np.ndarray
    counts: np.ndarray
    first_bin: int
    tally: np.ndarray
    classes: np.ndarray
    category_mean: np.ndarray
    category_rank: np.ndarray
    goes_left: np.ndarray
    features: np.ndarray
    swaps: np.ndarray


def make_scratch(n_rows: int, n_features: int, n_classes: int, n_categories: int) -> Scratch:
    """Room for a bag of `n_rows` distinct rows."""
    return Scratch(
        keys=np.empty(n_rows, dtype=np.int64),
        ordered=np.empty(n_rows, dtype=np.int64),
        reordered=np.empty(n_rows, dtype=np.int64),
        items=np.empty(4 * n_rows),
        counts=np.ones(2 * n_rows, dtype=np.int32),
        first_bin=n_rows,
        tally=np.empty(2**RADIX_BITS, dtype=np.uint32),
        classes=np.empty((5, n_classes)),
        category_mean=np.empty(n_categories + 1),
        category_rank=np.empty(n_categories + 1, dtype=np.int64),
        goes_left=np.empty(n_categories + 1, dtype=np.bool_),
        features=np.arange(n_features),
        swaps=np.empty(n_features, dtype=np.int64),
    )


@kernel(inline=True)
def order_by_rank(ranks: np.ndarray, rows: np.ndarray, n_labels: int, scratch: Scratch) -> int:
    """Fill `scratch.ordered` with the node's items by rank. Returns how many; 0 if all tie.

    `n_labels` is the number of classes that items must keep apart: 1 under squared error.
    """
    keys, items, counts, n = scratch.keys, scratch.items, scratch.counts, len(rows)
    low, high = _TOP_RANK, 0
    for i in range(n):
        rank: Any = np.int64(ranks[np.uint32(rows[i] >> 32)])
        keys[i] = rank << 32 | i
        low, high = min(low, rank), max(high, rank)
    if low == high:
        return 0
    n_bins = (high - low + 1) * n_labels
    if n_bins > n:
        sort_keys(keys[:n], scratch.ordered, scratch.tally, low, high)
        return n

    bins, sizes = items[2 * scratch.first_bin :], counts[scratch.first_bin :]
    for b in range(n_bins):
        bins[2 * b] = bins[2 * b + 1] = 0.0
        sizes[b] = 0
    for i in range(n):
        amount, rank = items[2 * i + 1], (keys[i] >> 32) - low
        own = np.uint32(rank if n_labels == 1 else rank * n_labels + int(amount))
        bins[2 * np.uintp(own)] += items[2 * i]
        bins[2 * np.uintp(own) + 1] += amount
        sizes[own] += 1
    filled = b = 0
    for rank in range(low, high + 1):
        for label in range(n_labels):
            if n_labels > 1:
                bins[2 * b + 1] = label
            if sizes[b]:
                scratch.ordered[filled] = rank << 32 | (scratch.first_bin + b)
                filled += 1
            b += 1
    return filled


@kernel(inline=True)
def order_missing_first(ordered: np.ndarray, missing: int, out: np.ndarray) -> None:
    """Copy the keys with the missing values moved from the end to the front."""
    n = known = len(ordered)
    while ordered[known - 1] >> 32 == missing:
        known -= 1
    for i in range(n):
        out[i + n - known if i < known else i - known] = ordered[i]


@kernel(inline=True)
def count_category_orders(
    ordered: np.ndarray, n_labels: int, n_categories: int
) -> tuple[int, bool]:
    """How many orders of the node's categories to try, and whether they list every subset."""
    if n_labels <= 2:
        return 1, False
    present = 1
    for i in range(1, len(ordered)):
        present += ordered[i] >> 32 != ordered[i - 1] >> 32
    if n_categories <= _FEW_IN_FEATURE or present <= _FEW_IN_NODE:
        return (1 << (present - 1)) - 1, True
    return n_labels, False


@kernel(inner=True)
def order_categories(
    ordered: np.ndarray, order: int, exhaustive: bool, n_labels: int, scratch: Scratch
) -> None:
    """Rank the categories anew, and fill `scratch.reordered` with the items in that order.

    They are ranked by their side of subset number `order`, or by their mean target (their share
    of class `order`), which is where the best subset lies (Breiman et al. 1984, section 9.4).
    """
    means, new_rank, n = scratch.category_mean, scratch.category_rank, len(ordered)
    low, high, seen = np.inf, -np.inf, 0
    weight = total = 0.0
    for i in range(n):
        slot, category = np.uintp(np.uint32(ordered[i])), ordered[i] >> 32
        step, amount = scratch.items[2 * slot], scratch.items[2 * slot + 1]
        weight += step
        total += amount if n_labels == 1 else step * (amount == order)
        if i == n - 1 or ordered[i + 1] >> 32 != category:
            mean = float((order + 1) >> seen & 1) if exhaustive else total / weight
            means[category] = mean
            low, high, seen = min(low, mean), max(high, mean), seen + 1
            weight = total = 0.0
    # Means become whole numbers so that the integer sort serves here too.
    top = 1 if exhaustive else _TOP_RANK
    for i in range(n):
        category = ordered[i] >> 32
        # Where all means tie, no cut gains, but one may let the next split gain.
        share = (means[category] - low) / (high - low) if high > low else 0.0
        if high == low and category != ordered[0] >> 32:
            share = 1.0
        new_rank[category] = int(share * top + 0.5)
        scratch.keys[i] = new_rank[category] << 32 | np.uint32(ordered[i])
    sort_keys(scratch.keys[:n], scratch.reordered, scratch.tally, np.int64(0), top)

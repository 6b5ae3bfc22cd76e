"""Put a node's rows in the order of one feature, as items that can be scanned for a cut."""

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.trees.encoding import Encoding
from ensemble_lab.trees.instructions import add_pair
from ensemble_lab.trees.scratch import BINS_PER_ROW, Items, Scratch
from ensemble_lab.trees.sorting import copy_item, sort_items


@kernel(inline=True)
def drop_empty(items: Items, n: int) -> int:
    """Returns how many items remain; 0 if they all have one rank, so that there is no cut."""
    kept = 0
    for i in range(n):
        is_filled = items.pairs[2 * i] > 0
        copy_item(items, i, items, kept)
        kept += is_filled
    return kept if items.ranks[0] != items.ranks[np.uintp(kept - 1)] else 0


@kernel(inline=True)
def _fill_histogram(
    ranks: np.ndarray,
    rows: np.ndarray,
    n_ranks: int,
    n_labels: int,
    counted: bool,
    scratch: Scratch,
) -> int:
    """Add the rows into a bin for each rank and class. Rows are counted only if `counted`."""
    pairs, bins, n_bins = scratch.rows.pairs, scratch.ordered, n_ranks * n_labels
    for place in range(2 * n_bins):
        bins.pairs[place] = 0.0
    for place in range(n_bins):
        bins.ranks[place], bins.counts[place] = place, not counted
    if n_labels == 1:
        for i in range(len(rows)):
            add_pair(bins.pairs, 2 * np.intp(ranks[np.uint32(rows[i] >> 32)]), pairs, 2 * i)
    else:
        for rank in range(n_ranks):
            for label in range(n_labels):
                own = np.uint32(rank * n_labels + label)
                bins.ranks[own], bins.pairs[2 * np.intp(own) + 1] = rank, label
        for i in range(len(rows)):
            own = np.uint32(ranks[np.uint32(rows[i] >> 32)] * n_labels + int(pairs[2 * i + 1]))
            bins.pairs[2 * np.intp(own)] += pairs[2 * i]
    for i in range(len(rows) if counted else 0):
        label = int(pairs[2 * i + 1]) if n_labels > 1 else 0
        bins.counts[np.uint32(ranks[np.uint32(rows[i] >> 32)] * n_labels + label)] += 1
    return drop_empty(bins, n_bins)


@kernel(inline=True)
def order_rows(
    data: Encoding,
    feature: int,
    new_ranks: np.ndarray,
    rows: np.ndarray,
    n_labels: int,
    counted: bool,
    scratch: Scratch,
) -> int:
    """Fill `scratch.ordered`. Returns the number of items; 0 if the feature is constant here.

    `new_ranks` replaces the ranks of categories that the tree has put in order, or is empty.
    """
    ranks, own, n = data.ranks[feature], scratch.rows.ranks, len(rows)
    n_ranks = data.missing[feature] + 1
    if n_ranks * n_labels <= BINS_PER_ROW * n and len(new_ranks) == 0:
        return _fill_histogram(ranks, rows, n_ranks, n_labels, counted, scratch)
    low, high = n_ranks, 0
    for i in range(n):
        rank = np.int64(ranks[np.uint32(rows[i] >> 32)])
        if len(new_ranks):
            rank = np.int64(new_ranks[np.uintp(rank)])
        own[i] = rank
        low, high = min(low, rank), max(high, rank)  # type: ignore[assignment]
    if low == high:
        return 0
    return sort_items(scratch.rows, n, low, high, n_labels, scratch.ordered, scratch.sorting)


@kernel(inline=True)
def put_missing_first(ordered: Items, n: int, out: Items) -> int:
    """Copy the items, with the last rank's moved to the front. Returns how many those are."""
    known = n - 1
    while ordered.ranks[known - 1] == ordered.ranks[n - 1]:
        known -= 1
    for i in range(known, n):
        copy_item(ordered, i, out, i - known)
    for i in range(known):
        copy_item(ordered, i, out, i + n - known)
    return n - known

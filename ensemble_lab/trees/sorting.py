"""Sort items by rank, in time that grows only with their number.

Each rank sets one bit of a bitmap, and an item's place is the number of bits set before its own:

    ranks  5 1 5 6        bitmap  0 1 0 0 0 1 1        places  1 0 1 2

Where the ranks are so far apart that the bitmap would be mostly empty, their high bits are placed
first, which shows the few 64-bit words that are needed.
"""

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.trees.instructions import LANES, add_pair, count_below, count_bits
from ensemble_lab.trees.scratch import Items, SortSpace

_FEW = 32  # Up to this many items are simply compared with one another.
_LARGEST = 2**63 - 1


@kernel(inline=True)
def _close_gaps(space: SortSpace, n: int, top: int) -> int:
    """Replace `n` places of at most `top` by their order among the distinct ones; count those."""
    places, words, before = space
    n_words, one = (top >> 6) + 1, np.uint64(1)
    for word in range(n_words):
        words[word] = 0
    for i in range(n):
        place = np.uint64(places[i])
        words[place >> np.uint64(6)] |= one << (place & np.uint64(63))
    distinct = 0
    for word in range(n_words):
        before[word] = distinct
        distinct += count_bits(words[word])
    for i in range(n):
        place = np.uint64(places[i])
        own, lower_bits = place >> np.uint64(6), (one << (place & np.uint64(63))) - one
        places[i] = before[own] + count_bits(words[own] & lower_bits)
    return distinct


@kernel(inline=True)
def _place_by_rank(ranks: np.ndarray, n: int, low: int, high: int, space: SortSpace) -> int:
    places, shift = space.places, 0
    while (high - low) >> shift > 256 * n:
        shift += 6
    top = (high - low) >> shift
    for i in range(n):
        places[i] = (ranks[i] - low) >> shift
    while True:
        distinct = _close_gaps(space, n, top)
        if shift == 0:
            return distinct
        shift, top = shift - 6, 64 * distinct - 1
        for i in range(n):
            places[i] = places[i] << 6 | ((ranks[i] - low) >> shift) & 63


@kernel(inline=True)
def copy_item(source: Items, index: int, target: Items, place: int) -> None:
    """Overwrite one of the target's items."""
    old, new = np.uintp(index), np.uintp(place)
    weight, amount = source.pairs[old + old], source.pairs[old + old + np.uintp(1)]
    target.pairs[new + new], target.pairs[new + new + np.uintp(1)] = weight, amount
    target.ranks[new], target.counts[new] = source.ranks[old], source.counts[old]


@kernel(inline=True)
def _sort_few(source: Items, n: int, target: Items, keys: np.ndarray) -> None:
    for i in range(n):
        keys[i] = np.int64(source.ranks[i]) << 8 | i
    for i in range(LANES):
        keys[np.uintp(n + i)] = _LARGEST
    for i in range(n):
        place = 0
        for start in range(0, n, LANES):
            place += count_below(keys, start, keys[i])
        copy_item(source, i, target, place)


@kernel(inline=True)
def merge_items(
    source: Items, n: int, places: np.ndarray, n_labels: int, target: Items, size: int
) -> None:
    """Add each of `n` items to the one of the target's `size` items that `places` names."""
    for place in range(size):
        target.pairs[2 * place] = target.pairs[2 * place + 1] = 0.0
        target.counts[place] = 0
    for i in range(n):
        own = np.uint32(places[i])
        if n_labels == 1:
            add_pair(target.pairs, 2 * np.intp(own), source.pairs, 2 * i)
        else:
            target.pairs[2 * np.intp(own)] += source.pairs[2 * i]
            target.pairs[2 * np.intp(own) + 1] = source.pairs[2 * i + 1]
        target.ranks[own] = source.ranks[i]
        target.counts[own] += source.counts[i]


@kernel(inline=True)
def sort_items(
    source: Items, n: int, low: int, high: int, n_labels: int, target: Items, space: SortSpace
) -> int:
    """Put `n` items, whose ranks lie in [low, high], into `target` in order. Returns how many.

    Items of one rank may be merged. `n_labels` is the number of classes that must then be kept
    apart: 1 under squared error.
    """
    places = space.places
    if n <= _FEW:
        _sort_few(source, n, target, places)
        return n
    size = _place_by_rank(source.ranks, n, low, high, space)
    if size == n:
        for i in range(n):
            copy_item(source, i, target, places[i])
        return n
    if n_labels > 1:
        for i in range(n):
            places[i] = places[i] * n_labels + int(source.pairs[2 * i + 1])
        size = _close_gaps(space, n, size * n_labels - 1)
    merge_items(source, n, places, n_labels, target, size)
    return size

"""The working memory of one thread. Kernels allocate nothing, so it is made here."""

from typing import NamedTuple

import numpy as np

BINS_PER_ROW = 2  # A histogram is used where it has no more bins than this for each row.
SPARE = 256  # Room beyond the last item, for loops that work in whole blocks.


class Items(NamedTuple):
    """What a search for a cut adds up. An item is a row, or rows that share a rank (and a class).

    Attributes
    ----------
    pairs
        Each item's weight, followed by its amount: its weighted deviation from the node's mean
        under squared error, or else its class.
    ranks, counts
        Each item's rank in the feature at hand, and its number of rows.
    """

    pairs: np.ndarray
    ranks: np.ndarray
    counts: np.ndarray


class SortSpace(NamedTuple):
    """What `sort_items` works in."""

    places: np.ndarray
    words: np.ndarray
    before: np.ndarray


class Scratch(NamedTuple):
    """Everything that growing one tree works in.

    Attributes
    ----------
    rows, ordered, reordered
        The node's rows; the same in the order of a feature; and in another order of its values.
    classes
        Five sums for each class, which `scan_classes` describes.
    features, swaps
        The features in the order that a node tries them, and how to undo that shuffle.
    """

    rows: Items
    ordered: Items
    reordered: Items
    sorting: SortSpace
    spare_rows: np.ndarray
    stack: np.ndarray
    classes: np.ndarray
    category_mean: np.ndarray
    category_rank: np.ndarray
    goes_left: np.ndarray
    features: np.ndarray
    swaps: np.ndarray


def make_scratch(n_rows: int, n_features: int, n_classes: int, n_categories: int) -> Scratch:
    """Room for a bag of `n_rows` distinct rows. Pages that stay untouched cost no memory."""

    def items(size: int) -> Items:
        return Items(np.empty(2 * size), np.empty(size, np.uint32), np.empty(size, np.int32))

    size = n_rows + SPARE + 2 * n_classes  # A random cut has three items for each class.
    rows = items(size)
    rows.counts[:] = 1
    n_words = max(4, -(-n_classes // 64)) * size
    return Scratch(
        rows=rows,
        ordered=items(BINS_PER_ROW * size),
        reordered=items(size),
        sorting=SortSpace(
            np.empty(size, np.int64), np.empty(n_words, np.uint64), np.empty(n_words, np.uint32)
        ),
        spare_rows=np.empty(size, np.int64),
        stack=np.empty(3 * size, np.int64),
        classes=np.empty((5, n_classes)),
        category_mean=np.empty(n_categories + 1),
        category_rank=np.empty(n_categories + 1, np.int64),
        goes_left=np.empty(n_categories + 1, np.bool_),
        features=np.arange(n_features),
        swaps=np.empty(n_features, np.int64),
    )

"""Find the best split of one node."""

from typing import NamedTuple

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.trees.encoding import Encoding
from ensemble_lab.trees.ordering import (
    Scratch,
    count_category_orders,
    order_by_rank,
    order_categories,
    order_missing_first,
)
from ensemble_lab.trees.scanning import (
    SQUARED_ERROR,
    Node,
    allowed_cuts,
    scan_classes,
    scan_numbers,
)
from ensemble_lab.trees.settings import Rules


class BestCut(NamedTuple):
    """A cut between the ranks `below` and `above`; for categories, see `Scratch.goes_left`.

    `feature` is -1 where no cut is allowed.
    """

    feature: int
    below: int
    above: int
    has_missing: bool
    missing_left: bool


@kernel(inline=True)
def mix(key: int, step: int) -> np.int64:
    """The `step`-th random number of the stream `key` (SplitMix64, less its last bit)."""
    z = np.uint64(key) + np.uint64(step) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1))


@kernel(inline=True)
def best_split(
    data: Encoding,
    rows: np.ndarray,
    node: Node,
    key: int,
    rules: Rules,
    min_weight: float,
    scratch: Scratch,
) -> BestCut:
    """Try features in the random order that `key` gives; of equal gains, the first found wins.

    As in scikit-learn, a feature that is constant in the node counts towards `max_features`, but
    the search goes on until it has seen one that is not.
    """
    features, n_features = scratch.features, len(scratch.features)
    n_labels = 1 if rules.criterion == SQUARED_ERROR else rules.n_classes
    best, to_beat = BestCut(-1, 0, 0, False, False), -1.0
    tried, varied = 0, False
    while tried < n_features and (tried < rules.max_features or not varied):
        pick = tried + (((mix(key, tried + 3) >> 31) * (n_features - tried)) >> 32)
        feature = features[pick]
        features[pick], features[tried], scratch.swaps[tried] = features[tried], feature, pick
        tried += 1
        n_items = order_by_rank(data.ranks[feature], rows, n_labels, scratch)
        if n_items == 0:
            continue
        varied = True
        ordered, unordered = scratch.ordered[:n_items], data.unordered[feature]
        has_missing = ordered[-1] >> 32 == data.missing[feature]
        n_orders, exhaustive = 1 + has_missing, False
        if unordered:
            n_orders, exhaustive = count_category_orders(ordered, n_labels, data.missing[feature])
        for order in range(n_orders):
            keys = scratch.reordered[:n_items] if unordered or order else ordered
            if unordered:
                order_categories(ordered, order, exhaustive, n_labels, scratch)
            elif order:
                order_missing_first(ordered, data.missing[feature], keys)
            first, last = allowed_cuts(
                keys, scratch.counts, scratch.items, rules.min_samples_leaf, min_weight
            )
            # "Missing against known" was tried in the first order; here it has no threshold.
            while order and not unordered and keys[first] >> 32 == data.missing[feature]:
                first += 1
            if n_labels == 1:
                cut, to_beat = scan_numbers(keys, scratch.items, first, last, node, to_beat)
            else:
                cut, to_beat = scan_classes(
                    keys,
                    scratch.items,
                    first,
                    last,
                    node,
                    to_beat,
                    scratch.classes,
                    rules.criterion,
                )
            if cut < 0:
                continue
            best = BestCut(feature, keys[cut] >> 32, keys[cut + 1] >> 32, has_missing, order > 0)
            if unordered:
                for i in range(n_items):
                    category = ordered[i] >> 32
                    scratch.goes_left[category] = scratch.category_rank[category] <= best.below
        if to_beat >= node.impurity:  # Both sides are pure, so nothing can beat this cut.
            break
    # The next node's order must not depend on which nodes came before it.
    for i in range(tried - 1, -1, -1):
        pick = scratch.swaps[i]
        features[pick], features[i] = features[i], features[pick]
    return best

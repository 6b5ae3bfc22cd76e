"""Find the best split of one node."""

from typing import NamedTuple

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.trees.categories import CategoryOrders, part_of
from ensemble_lab.trees.encoding import Encoding
from ensemble_lab.trees.histogram import order_rows, put_missing_first
from ensemble_lab.trees.instructions import prefetch
from ensemble_lab.trees.scanning import (
    SQUARED_ERROR,
    Node,
    allowed_cuts,
    scan_classes,
    scan_numbers,
)
from ensemble_lab.trees.scratch import Scratch
from ensemble_lab.trees.settings import Rules
from ensemble_lab.trees.subsets import count_orders, reorder
from ensemble_lab.trees.thresholds import divide_at_random

_SMALL, _AHEAD = 32, 8  # The rows of a small node, and how many features ahead it fetches.


class BestCut(NamedTuple):
    """A cut between the ranks `below` and `above`; for a subset, see `Scratch.goes_left`.

    `feature` is -1 where no cut is allowed. `drawn` is a random threshold, or NaN.
    """

    feature: int
    below: int | np.int64
    above: int | np.int64
    drawn: float
    is_subset: bool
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
def _draw_feature(key: int, place: int, scratch: Scratch) -> None:
    """One step of a shuffle: put a feature that is not drawn yet in this place."""
    features, here = scratch.features, np.uintp(place)
    pick = np.uintp(place + (((mix(key, place + 3) >> 31) * (len(features) - place)) >> 32))
    features[pick], features[here], scratch.swaps[here] = features[here], features[pick], pick


@kernel(inline=True)
def _n_labels(rules: Rules) -> int:
    """How many classes items must keep apart."""
    return 1 if rules.criterion == SQUARED_ERROR else rules.n_classes


@kernel(inline=True)
def _cut_of_feature(
    data: Encoding,
    feature: int,
    is_ranked: bool,
    n: int,
    drawn: float,
    node: Node,
    to_beat: float,
    rules: Rules,
    min_weight: float,
    scratch: Scratch,
) -> tuple[BestCut, float]:
    """The best cut of the `n` items in `scratch.ordered` that beats `to_beat`, and the new gain.

    If the feature `is_ranked` by the tree, a missing value is just one more category.
    """
    n_labels, ordered = _n_labels(rules), scratch.ordered
    best = BestCut(-1, 0, 0, np.nan, False, False, False)
    missing = -1 if is_ranked else data.missing[feature]
    is_subset = data.unordered[feature] and not is_ranked
    has_missing = ordered.ranks[np.uintp(n - 1)] == missing
    n_orders, exhaustive = 1 + has_missing, False
    if is_subset:
        n_orders, exhaustive = count_orders(ordered, n, n_labels, data.n_categories[feature])
    for order in range(n_orders):
        items, size, skipped = scratch.reordered if is_subset or order else ordered, n, 0
        if is_subset:
            size = reorder(n, order, exhaustive, n_labels, scratch)
        elif order:  # "Missing against known" was tried in the first order, and is skipped here.
            skipped = put_missing_first(ordered, n, items)
        first, last = allowed_cuts(items, size, rules.min_samples_leaf, min_weight)
        first = max(first, skipped)
        if n_labels == 1:
            at, to_beat = scan_numbers(items, first, last, node, to_beat)
        else:
            classes = scratch.classes
            at, to_beat = scan_classes(items, first, last, node, to_beat, classes, rules.criterion)
        if at >= 0:
            below, above = np.int64(items.ranks[at]), np.int64(items.ranks[at + 1])
            if above == missing and not is_subset:  # Every known value goes left.
                below = np.int64(missing - 1)
            best = BestCut(feature, below, above, drawn, is_subset, has_missing, order > 0)
            for i in range(n if is_subset else 0):
                category = ordered.ranks[i]
                scratch.goes_left[category] = scratch.category_rank[category] <= below
    return best, to_beat


@kernel(inline=True)
def best_cut(
    data: Encoding,
    orders: CategoryOrders,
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
    n_labels = _n_labels(rules)
    best, to_beat = BestCut(-1, 0, 0, np.nan, False, False, False), -1.0
    drawn = tried = 0
    varied = False
    while tried < n_features and (tried < rules.max_features or not varied):
        # A small node would spend its time waiting for memory, so ranks are asked for early.
        while drawn <= tried or drawn < min(tried + _AHEAD, rules.max_features):
            _draw_feature(key, drawn, scratch)
            for i in range(len(rows) if len(rows) <= _SMALL else 0):
                prefetch(data.ranks[features[drawn]], rows[i] >> 32)
            drawn += 1
        feature = features[np.uintp(tried)]
        tried += 1
        new_ranks, threshold = orders.ranks[part_of(orders, feature)], np.nan
        if rules.splitter:
            share = mix(key, -tried) / 2.0**63
            n, threshold = divide_at_random(
                data, feature, new_ranks, rows, n_labels, share, scratch
            )
        else:
            counted = rules.min_samples_leaf > 1
            n = order_rows(data, feature, new_ranks, rows, n_labels, counted, scratch)
        if n == 0:
            continue
        varied = True
        cut, to_beat = _cut_of_feature(
            data,
            feature,
            len(new_ranks) > 0,
            n,
            threshold,
            node,
            to_beat,
            rules,
            min_weight,
            scratch,
        )
        best = cut if cut.feature >= 0 else best
        if to_beat >= node.impurity:  # Both sides are pure, so nothing can beat this cut.
            break
    # The next node's order must not depend on which nodes came before it.
    for i in range(drawn - 1, -1, -1):
        pick = scratch.swaps[i]
        features[pick], features[i] = features[i], features[pick]
    return best

"""Grow one tree, depth first.

A bag is an array of entries with a row in the high 32 bits and its number of draws in the low.
"""

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.trees.encoding import Encoding
from ensemble_lab.trees.nodes import Tree
from ensemble_lab.trees.ordering import Scratch
from ensemble_lab.trees.ranges import LIGHTEST
from ensemble_lab.trees.routing import MISSING_LEFT, SUBSET
from ensemble_lab.trees.scanning import SQUARED_ERROR, Node, class_impurity, purity_term
from ensemble_lab.trees.settings import Rules
from ensemble_lab.trees.sorting import sort_keys
from ensemble_lab.trees.splitting import BestCut, best_split, mix


@kernel(inline=True)
def _heaviest(rows: np.ndarray, targets: np.ndarray) -> float:
    heaviest = 0.0
    for i in range(len(rows)):
        heaviest = max(heaviest, targets[np.uint32(rows[i] >> 32), 0])
    return heaviest


@kernel(inline=True)
def _describe(
    rows: np.ndarray,
    targets: np.ndarray,
    unit: float,
    rules: Rules,
    value: np.ndarray,
    scratch: Scratch,
) -> tuple[Node, float]:
    """Load the node's items and set its `value`. Also returns its risk, which is 0 if it is pure.

    The risk is what pruning counts: squared error, or the weight of misclassified rows. Weights
    are counted in multiples of `unit`.
    """
    items, classes, n = scratch.items, scratch.classes, len(rows)
    first = targets[np.uint32(rows[0] >> 32), 1]
    # Measured from one of the node's own targets, rounding follows their spread, not their size.
    origin = 0.0 if rules.n_classes else first
    weight, total, mixed, scale = 0.0, 0.0, False, 1 / unit
    for i in range(n):
        row = np.uint32(rows[i] >> 32)
        step, y = np.uint32(rows[i]) * max(targets[row, 0] * scale, LIGHTEST), targets[row, 1]
        items[2 * i], items[2 * i + 1] = step, y - origin
        weight += step
        total += step * (y - origin)
        mixed |= y != first
    mean = total / weight
    value[0] = origin + mean if mixed else first
    impurity = purity = 0.0
    if rules.criterion == SQUARED_ERROR:
        for i in range(n):
            deviation = items[2 * i + 1] - mean
            items[2 * i + 1] = items[2 * i] * deviation
            impurity += items[2 * i + 1] * deviation
        risk = min(total, weight - total) if rules.n_classes else impurity
    else:
        for label in range(rules.n_classes):
            classes[0, label] = 0.0
        for i in range(n):
            classes[0, np.uint32(items[2 * i + 1])] += items[2 * i]
        risk = weight
        for label in range(rules.n_classes):
            classes[1, label] = purity_term(classes[0, label], rules.criterion)
            purity += classes[1, label]
            risk = min(risk, weight - classes[0, label])
            if rules.n_classes > 2:
                value[label] = classes[0, label] / weight
        impurity = class_impurity(weight, purity, rules.criterion)
    return Node(weight, impurity * mixed, purity), risk * mixed


@kernel(inline=True)
def _partition(
    data: Encoding, rows: np.ndarray, split: BestCut, scratch: Scratch
) -> tuple[np.int64, float]:
    """Move the rows that go left to the front, in order. Returns their count and the threshold."""
    ranks, spare = data.ranks[split.feature], scratch.keys
    unordered = data.unordered[split.feature]
    sent_left = data.missing[split.feature] if split.missing_left else -1
    n_left = n_right = np.uintp(0)
    below = above = 0
    for i in range(len(rows)):
        entry = rows[i]
        rank = ranks[np.uint32(entry >> 32)]
        left = scratch.goes_left[rank] if unordered else (rank <= split.below) | (rank == sent_left)
        below = entry if rank == split.below else below
        above = entry if rank == split.above else above
        rows[n_left] = spare[n_right] = entry
        n_left += np.uintp(left)
        n_right += np.uintp(not left)
    for j in range(n_right):
        rows[n_left + j] = spare[j]
    low, high = data.values[below >> 32, split.feature], data.values[above >> 32, split.feature]
    if high != high:  # Only missing values go right.
        return np.int64(n_left), np.inf
    middle = low / 2 + high / 2
    return np.int64(n_left), middle if middle < high else low


@kernel(inline=True)
def _shrink_left_subset(
    ranks: np.ndarray, rows: np.ndarray, goes_left: np.ndarray, seen: np.ndarray
) -> None:
    """Make the left side the smaller one, so that categories new to the node join the larger."""
    n_left = 0
    for i in range(len(rows)):
        category = ranks[rows[i] >> 32]
        n_left += goes_left[category]
        seen[category] = goes_left[category]
    if 2 * n_left > len(rows):
        for i in range(len(rows)):
            category = ranks[rows[i] >> 32]
            goes_left[category] = not seen[category]


@kernel(inline=True)
def _write_subset(
    ranks: np.ndarray, rows: np.ndarray, missing: int, out: np.ndarray, scratch: Scratch
) -> bool:
    """Write the count and sorted codes of these rows' categories. Returns if one is missing."""
    n, count = len(rows), 0
    for i in range(n):
        scratch.keys[i] = np.int64(ranks[rows[i] >> 32]) << 32 | i
    sort_keys(scratch.keys[:n], scratch.ordered, scratch.tally, np.int64(0), missing)
    for i in range(n):
        code = scratch.ordered[i] >> 32
        if code != missing and (count == 0 or out[count] != code):
            count += 1
            out[count] = code
    out[0] = count
    return scratch.ordered[n - 1] >> 32 == missing


@kernel()
def grow_nodes(
    data: Encoding,
    targets: np.ndarray,
    weights_are_wide: bool,
    bag: np.ndarray,
    seed: int,
    rules: Rules,
    tree: Tree,
    stack: np.ndarray,
    scratch: Scratch,
) -> tuple[int, int]:
    """Fill `tree`, given each row's (weight, y). Returns the nodes and `subsets` entries used.

    Where weights are too far apart to be added, each node counts them from its heaviest row.
    """
    n_nodes, n_codes, alpha = 1, 0, 0.0
    tree.n_rows[0], tree.depth[0] = len(bag), 0
    stack[0], stack[1], stack[2] = 0, 0, seed
    top = 3
    while top:
        top -= 3
        index, start, key = stack[top], stack[top + 1], stack[top + 2]
        rows, depth = bag[start : start + tree.n_rows[index]], tree.depth[index]
        unit = _heaviest(rows, targets) if weights_are_wide else 1.0
        node, risk = _describe(rows, targets, unit, rules, tree.value[index], scratch)
        doubled = rules.n_classes > 0 and rules.criterion == SQUARED_ERROR
        tree.weight[index] = node.weight * unit
        tree.impurity[index] = node.impurity * (1 + doubled) * unit
        tree.left[index] = tree.feature[index] = tree.flags[index] = 0
        tree.threshold[index] = np.nan
        if index == 0:
            alpha = rules.cp * risk * unit
        if risk <= alpha / unit or depth >= rules.max_depth or len(rows) < rules.min_samples_split:
            continue
        min_weight = rules.min_weight_fraction_leaf * tree.weight[0] / unit
        split = best_split(data, rows, node, key, rules, min_weight, scratch)
        if split.feature < 0:
            continue

        ranks, unordered = data.ranks[split.feature], data.unordered[split.feature]
        if unordered:
            _shrink_left_subset(ranks, rows, scratch.goes_left, scratch.category_rank)
        n_left, threshold = _partition(data, rows, split, scratch)
        if n_left == 0 or n_left == len(rows):  # Kernels check no bounds, so never recur forever.
            continue
        missing_left = split.missing_left if split.has_missing else 2 * n_left > len(rows)
        if unordered:
            out, threshold = tree.subsets[n_codes:], float(n_codes)
            missing_left = _write_subset(
                ranks, rows[:n_left], data.missing[split.feature], out, scratch
            )
            n_codes += out[0] + 1
        tree.left[index], tree.feature[index] = n_nodes, split.feature
        tree.threshold[index] = threshold
        tree.flags[index] = MISSING_LEFT * missing_left + SUBSET * unordered
        for side in range(1, -1, -1):
            child = n_nodes + side
            tree.n_rows[child] = len(rows) - n_left if side else n_left
            tree.depth[child] = depth + 1
            # Seeded by the node's path, so that cutting a tree short equals refitting it.
            stack[top], stack[top + 1] = child, start + side * n_left
            stack[top + 2] = mix(key, side + 1)
            top += 3
        n_nodes += 2
    return n_nodes, n_codes

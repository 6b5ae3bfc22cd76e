"""Grow one tree, depth first.

A bag is an array of entries with a row in the high 32 bits and its number of draws in the low.
"""

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.trees.categories import part_of
from ensemble_lab.trees.encoding import Encoding
from ensemble_lab.trees.nodes import Tree
from ensemble_lab.trees.ranges import LIGHTEST
from ensemble_lab.trees.routing import MISSING_LEFT, RANKED, SUBSET
from ensemble_lab.trees.scanning import SQUARED_ERROR, Node, class_impurity, purity_term
from ensemble_lab.trees.scratch import Scratch
from ensemble_lab.trees.settings import Rules
from ensemble_lab.trees.splitting import BestCut, best_cut, mix
from ensemble_lab.trees.subsets import send_fewer_left, write_subset
from ensemble_lab.trees.thresholds import threshold_of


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
    items, classes, n = scratch.rows.pairs, scratch.classes, len(rows)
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
    data: Encoding, new_ranks: np.ndarray, rows: np.ndarray, cut: BestCut, scratch: Scratch
) -> tuple[np.int64, int, int]:
    """Move the rows that go left to the front, in order.

    Returns their count, and a row of each of the two ranks between which the cut lies.
    """
    ranks, spare = data.ranks[cut.feature], scratch.spare_rows
    sent_left = data.missing[cut.feature] if cut.missing_left else -1
    n_left = n_right = np.uintp(0)
    below = above = 0
    for i in range(len(rows)):
        entry = rows[i]
        rank = np.uint32(ranks[np.uint32(entry >> 32)])
        if len(new_ranks):
            rank = new_ranks[rank]
        left = (rank <= cut.below) | (rank == sent_left)
        if cut.is_subset:
            left = scratch.goes_left[rank]
        below = entry if rank == cut.below else below
        above = entry if rank == cut.above else above
        rows[n_left] = spare[n_right] = entry
        n_left += np.uintp(left)
        n_right += np.uintp(not left)
    for j in range(n_right):
        rows[n_left + j] = spare[j]
    return np.int64(n_left), below >> 32, above >> 32


@kernel(inline=True)
def _split(
    data: Encoding,
    rows: np.ndarray,
    cut: BestCut,
    tree: Tree,
    index: int,
    used: int,
    scratch: Scratch,
) -> tuple[np.int64, int]:
    """Divide the rows, and write the node's question.

    Returns how many go left, and how many entries of `tree.subsets` are then `used`.
    """
    ranks, missing = data.ranks[cut.feature], data.missing[cut.feature]
    new_ranks = tree.orders.ranks[part_of(tree.orders, cut.feature)]
    if cut.is_subset:
        send_fewer_left(ranks, rows, scratch)
    n_left, row_below, row_above = _partition(data, new_ranks, rows, cut, scratch)
    if n_left == 0 or n_left == len(rows):  # Kernels check no bounds, so never recur forever.
        return np.int64(0), used
    if cut.is_subset:
        threshold, kind = float(used), SUBSET
        missing_left = write_subset(ranks, rows[:n_left], missing, tree.subsets[used:], scratch)
        used += tree.subsets[used] + 1
    elif len(new_ranks):
        halfway = (cut.below + cut.above) / 2
        threshold, kind = halfway if np.isnan(cut.drawn) else cut.drawn, RANKED
        missing_left = new_ranks[missing] <= threshold
    else:
        threshold, kind = threshold_of(data, cut.feature, row_below, row_above, cut.drawn), 0
        missing_left = cut.missing_left if cut.has_missing else 2 * n_left > len(rows)
    tree.feature[index], tree.threshold[index] = cut.feature, threshold
    tree.flags[index] = kind + MISSING_LEFT * missing_left
    return n_left, used


@kernel()
def grow_nodes(
    data: Encoding,
    targets: np.ndarray,
    weights_are_wide: bool,
    bag: np.ndarray,
    seed: int,
    rules: Rules,
    tree: Tree,
    scratch: Scratch,
) -> tuple[int, np.int64]:
    """Fill `tree`, given each row's (weight, y). Returns the nodes and `subsets` entries used.

    Where weights are too far apart to be added, each node counts them from its heaviest row.
    """
    n_nodes, n_codes, alpha, stack = 1, np.int64(0), 0.0, scratch.stack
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
        cut = best_cut(data, tree.orders, rows, node, key, rules, min_weight, scratch)
        if cut.feature < 0:
            continue
        n_left, n_codes = _split(data, rows, cut, tree, index, n_codes, scratch)
        if n_left == 0:
            continue
        tree.left[index] = n_nodes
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


@kernel()
def mark_leaves(
    left: np.ndarray, n_rows: np.ndarray, bag: np.ndarray, starts: np.ndarray, leaves: np.ndarray
) -> None:
    """Write the leaf of each row of a bag that `grow_nodes` has left in the order of its leaves."""
    starts[0] = 0
    for node in range(len(left)):
        child, start = left[node], starts[node]
        if child:
            starts[child], starts[child + 1] = start, start + n_rows[child]
        else:
            for entry in bag[start : start + n_rows[node]]:
                leaves[np.uint32(entry >> 32)] = node

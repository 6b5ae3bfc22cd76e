"""Scan sorted items for the cut that lowers impurity most."""

from typing import NamedTuple

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.trees.logarithm import x_log2_x
from ensemble_lab.trees.scratch import Items

# Gini on two classes is twice the squared error of a 0/1 target, so it takes that faster scan.
SQUARED_ERROR, GINI, ENTROPY = 0, 1, 2

# A gain must beat the best by this share of the node's impurity, so rounding breaks no tie.
TIE = 1e-11


class Node(NamedTuple):
    """The node being split. `impurity` is summed over its weight, not averaged."""

    weight: float
    impurity: float
    purity: float


@kernel(inline=True)
def purity_term(weight: float, criterion: int) -> float:
    """One class's term in a group's purity: w² under Gini, w log₂ w under entropy."""
    return weight * weight if criterion == GINI else x_log2_x(weight)


@kernel(inline=True)
def class_impurity(weight: float, purity: float, criterion: int) -> float:
    """A group's Gini index or entropy, times its weight, from the sum of its purity terms."""
    if criterion == GINI:
        return weight - purity / weight
    return x_log2_x(weight) - purity


@kernel(inline=True)
def allowed_cuts(items: Items, n: int, min_rows: int, min_weight: float) -> tuple[int, int]:
    """The first and last item after which a cut leaves enough rows and weight on both sides."""
    if min_rows == 1 and min_weight == 0:
        return 0, n - 2
    first, rows, weight = -1, 0, 0.0
    while (rows < min_rows or weight < min_weight) and first < n - 1:
        first += 1
        rows, weight = rows + items.counts[first], weight + items.pairs[2 * first]
    last, rows, weight = n - 1, 0, 0.0
    while (rows < min_rows or weight < min_weight) and last >= 0:
        rows, weight = rows + items.counts[last], weight + items.pairs[2 * last]
        last -= 1
    return first, last


@kernel(inline=True)
def scan_numbers(
    items: Items, first: int, last: int, node: Node, to_beat: float
) -> tuple[int, float]:
    """The last item left of the best cut (-1 if none beats `to_beat`), and the new gain to beat."""
    pairs, ranks, _ = items
    cut, weight, deviation = -1, 0.0, 0.0
    # A cut gains deviation² × node.weight / product, so comparing with a bar saves a division.
    bar, margin = to_beat / node.weight, TIE * node.impurity / node.weight
    for i in range(last + 1):
        weight += pairs[2 * i]
        deviation += pairs[2 * i + 1]
        product = weight * (node.weight - weight)
        if deviation * deviation > bar * product:  # noqa: SIM102
            if i >= first and product > 0 and ranks[i] != ranks[i + 1]:
                cut, bar = i, deviation * deviation / product + margin
    return cut, to_beat if cut < 0 else bar * node.weight


@kernel(inline=True)
def scan_classes(
    items: Items,
    first: int,
    last: int,
    node: Node,
    to_beat: float,
    classes: np.ndarray,
    criterion: int,
) -> tuple[int, float]:
    """Like `scan_numbers`, at a cost per item that does not grow with the number of classes.

    The rows of `classes` hold each class's weight in the node, its purity term there, and
    room for its weight on the left and its terms on either side.
    """
    pairs, ranks, _ = items
    for label in range(classes.shape[1]):
        classes[2, label] = classes[3, label] = 0.0
        classes[4, label] = classes[1, label]
    cut, weight, left, right = -1, 0.0, 0.0, node.purity
    for i in range(last + 1):
        step, own = pairs[2 * i], np.uint32(pairs[2 * i + 1])
        weight += step
        moved = classes[2, own] + step
        left_term = purity_term(moved, criterion)
        right_term = purity_term(max(classes[0, own] - moved, 0.0), criterion)
        left += left_term - classes[3, own]
        right += right_term - classes[4, own]
        classes[2, own], classes[3, own], classes[4, own] = moved, left_term, right_term
        if ranks[i] != ranks[i + 1] and i >= first and weight < node.weight:
            gain = node.impurity - class_impurity(weight, left, criterion)
            gain -= class_impurity(node.weight - weight, right, criterion)
            if gain > to_beat:
                cut, to_beat = i, gain + TIE * node.impurity
    return cut, to_beat

"""Scan items in order for the cut that lowers impurity most.

An item is a row, or the rows that share a rank (and a class). It has a weight, and an amount:
its weighted deviation from the node's mean under squared error, or else its class.
"""

from typing import NamedTuple

import numpy as np

from ensemble_lab.compiled import kernel

# Gini on two classes is twice the squared error of a 0/1 target, so it takes that faster scan.
SQUARED_ERROR, GINI, ENTROPY = 0, 1, 2

# A gain must beat the best by this share of the node's impurity, so rounding breaks no tie.
TIE = 1e-11

_WHOLE = np.arange(4096.0)
_X_LOG_X = _WHOLE * np.log2(np.maximum(_WHOLE, 1))


class Node(NamedTuple):
    """The node being split. `impurity` is summed over its weight, not averaged."""

    weight: float
    impurity: float
    purity: float


@kernel(inline=True)
def purity_term(weight: float, criterion: int) -> float:
    """One class's term in a group's purity: w² under Gini, w log₂ w under entropy."""
    if criterion == GINI:
        return weight * weight
    whole = int(weight)
    if whole == weight and whole < len(_X_LOG_X):
        return _X_LOG_X[np.uintp(whole)]
    return weight * np.log2(weight) if weight > 0 else 0.0


@kernel(inline=True)
def class_impurity(weight: float, purity: float, criterion: int) -> float:
    """A group's Gini index or entropy, times its weight, from the sum of its purity terms."""
    if criterion == GINI:
        return weight - purity / weight
    return purity_term(weight, criterion) - purity


@kernel(inline=True)
def allowed_cuts(
    keys: np.ndarray, counts: np.ndarray, items: np.ndarray, min_rows: int, min_weight: float
) -> tuple[int, int]:
    """The first and last item after which a cut leaves enough rows and weight on both sides."""
    first, rows, weight = -1, 0, 0.0
    while (rows < min_rows or weight < min_weight) and first < len(keys) - 1:
        first += 1
        slot = np.uintp(np.uint32(keys[first]))
        rows, weight = rows + counts[slot], weight + items[2 * slot]
    last, rows, weight = len(keys) - 1, 0, 0.0
    while (rows < min_rows or weight < min_weight) and last >= 0:
        slot = np.uintp(np.uint32(keys[last]))
        rows, weight = rows + counts[slot], weight + items[2 * slot]
        last -= 1
    return first, last


@kernel(inline=True)
def scan_numbers(
    keys: np.ndarray, items: np.ndarray, first: int, last: int, node: Node, to_beat: float
) -> tuple[int, float]:
    """The last item left of the best cut (-1 if none beats `to_beat`), and the new gain to beat."""
    cut, weight, deviation = -1, 0.0, 0.0
    bar = to_beat / node.weight
    for i in range(last + 1):
        slot = np.uint32(keys[i])
        weight += items[2 * np.uintp(slot)]
        deviation += items[2 * np.uintp(slot) + 1]
        # The gain is deviation² × node.weight / product; comparing thus saves a division.
        product = weight * (node.weight - weight)
        if deviation * deviation > bar * product:  # noqa: SIM102
            if i >= first and product > 0 and keys[i] >> 32 != keys[i + 1] >> 32:
                cut = i
                to_beat = deviation * deviation * node.weight / product + TIE * node.impurity
                bar = to_beat / node.weight
    return cut, to_beat


@kernel(inline=True)
def scan_classes(
    keys: np.ndarray,
    items: np.ndarray,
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
    for label in range(classes.shape[1]):
        classes[2, label] = classes[3, label] = 0.0
        classes[4, label] = classes[1, label]
    cut, weight, left, right = -1, 0.0, 0.0, node.purity
    for i in range(last + 1):
        slot = np.uint32(keys[i])
        step, own = items[2 * np.uintp(slot)], np.uint32(items[2 * np.uintp(slot) + 1])
        weight += step
        moved = classes[2, own] + step
        left_term = purity_term(moved, criterion)
        right_term = purity_term(max(classes[0, own] - moved, 0.0), criterion)
        left += left_term - classes[3, own]
        right += right_term - classes[4, own]
        classes[2, own], classes[3, own], classes[4, own] = moved, left_term, right_term
        if keys[i] >> 32 != keys[i + 1] >> 32 and i >= first and weight < node.weight:
            gain = node.impurity - class_impurity(weight, left, criterion)
            gain -= class_impurity(node.weight - weight, right, criterion)
            if gain > to_beat:
                cut, to_beat = i, gain + TIE * node.impurity
    return cut, to_beat

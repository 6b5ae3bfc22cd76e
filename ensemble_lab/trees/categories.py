"""Put the categories of a feature in order once for a whole tree (Wright and König, 2019).

Choosing the best subset in every node overfits where a feature has many categories. An order is
cut like any number, and it is learned from the tree's own bag, so out-of-bag rows stay unseen.
"""

from typing import NamedTuple

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.trees.encoding import Encoding
from ensemble_lab.trees.ranges import LIGHTEST


class CategoryOrders(NamedTuple):
    """The rank of each category of each feature that a tree has put in order.

    A feature's part of `ranks` runs from ``starts[feature]`` to the next start, and ends with the
    rank of a missing value. The other features' parts are empty.
    """

    starts: np.ndarray
    ranks: np.ndarray


@kernel(inline=True)
def part_of(orders: CategoryOrders, feature: int) -> slice:
    """Where one feature's ranks are."""
    return slice(orders.starts[np.uintp(feature)], orders.starts[np.uintp(feature + 1)])


class CategoryOrderer:
    """Orders the features with more than `most` categories, given each row's (weight, y)."""

    def __init__(self, data: Encoding, targets: np.ndarray, n_classes: int, most: int) -> None:
        self.data, self.targets, self.n_classes = data, targets, n_classes
        self.is_ordered = data.unordered & (data.n_categories > most)
        self.starts = np.append(0, np.cumsum(self.is_ordered * (data.missing + 1)))
        self.places = {
            feature: self._places(feature) for feature in np.flatnonzero(self.is_ordered).tolist()
        }

    def _places(self, feature: int) -> np.ndarray:
        """Each code's place among those that training rows hold. The rest count as missing."""
        is_held = (
            np.bincount(self.data.ranks[feature], minlength=self.data.missing[feature] + 1) > 0
        )
        is_held[-1] = False
        return np.where(is_held, is_held.cumsum() - 1, is_held.sum())

    def __call__(self, bag: np.ndarray, seed: int) -> CategoryOrders:
        """The orders of the tree on this bag."""
        ranks = np.empty(self.starts[-1], dtype=np.uint32)
        if not self.places:
            return CategoryOrders(self.starts, ranks)
        rng, rows = np.random.default_rng(seed), bag >> 32
        weight, y = self.targets[:, 0].take(rows), self.targets[:, 1].take(rows)
        weight = np.maximum(weight / weight.max(), LIGHTEST) * (bag & 0xFFFFFFFF)
        for feature, places in self.places.items():
            codes, size = places.take(self.data.ranks[feature].take(rows)), places[-1] + 1
            score = (
                y if self.n_classes <= 2 else _class_scores(codes, y, weight, size, self.n_classes)
            )
            order = np.argsort(_plausible_effects(codes, score, weight, size, rng), kind="stable")
            ranks[self.starts[feature] : self.starts[feature + 1]] = np.argsort(order)[places]
        return CategoryOrders(self.starts, ranks)


def _plausible_effects(
    codes: np.ndarray, y: np.ndarray, weight: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """A draw of each category's mean target from its posterior, under normal random effects.

    Where categories differ by more than their noise, this is their mean. Where they do not, as
    with a column of identifiers, it is random, so the order gives away nothing of the targets.
    """
    y = y - np.average(y, weights=weight)
    total = np.bincount(codes, weight, size)
    seen = total > 0
    inverse = np.divide(1, total, out=np.zeros(size), where=seen)
    mean = np.bincount(codes, weight * y, size) * inverse
    squares = np.bincount(codes, weight**2, size) * inverse
    random = rng.standard_normal(size)
    freedom = (total - squares).sum()
    if freedom < 1e-9 * total.sum():  # No category has two rows, so noise cannot be told apart.
        return random
    noise = (weight * (y - mean[codes]) ** 2).sum() / freedom * squares * inverse
    signal = np.average(mean**2 - noise, weights=total)
    if signal <= 0:
        return random
    reliability = seen * signal / (signal + noise)
    return reliability * mean + np.sqrt((1 - reliability) * signal) * random


def _class_scores(
    codes: np.ndarray, y: np.ndarray, weight: np.ndarray, size: int, n_classes: int
) -> np.ndarray:
    """A number for each row's class: the first principal component of the categories' shares.

    Follows Coppersmith, Hong and Hosking (1999).
    """
    labels = y.astype(np.int64)
    sums = np.bincount(codes * n_classes + labels, weight, size * n_classes)
    sums = sums.reshape(size, n_classes)
    total = sums.sum(axis=1, keepdims=True)
    excess = sums - total * sums.sum(axis=0) / total.sum()
    excess = np.divide(excess, np.sqrt(total), out=excess, where=total > 0)
    component = np.linalg.eigh(np.einsum("ij,ik->jk", excess, excess))[1][:, -1]
    return (component * np.sign(component[np.abs(component).round(9).argmax()]))[labels]

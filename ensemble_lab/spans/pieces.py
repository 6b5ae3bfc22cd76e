"""Time cut into pieces, within each of which the same labels are alive."""

from typing import NamedTuple

import numpy as np


class Pieces(NamedTuple):
    """Each entity's time, cut wherever one of its labels starts or ends.

    Label i covers the pieces ``first[i]:stop[i]``. There are at most two pieces a label, however
    many bars they hold; `length` counts those.
    """

    first: np.ndarray
    stop: np.ndarray
    length: np.ndarray

    def mean(self, values: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        """The mean of the pieces' `values` over the bars of each of these labels."""
        first, stop = self.first[rows], self.stop[rows]
        area, bars = running_total(values * self.length), running_total(self.length)
        return (area[stop] - area[first]) / (bars[stop] - bars[first])

    def coverage(self, rows: np.ndarray | slice) -> np.ndarray:
        """How many of these labels cover each piece."""
        return count_covering(self.first[rows], self.stop[rows], len(self.length))


def running_total(values: np.ndarray) -> np.ndarray:
    """The sums of the first 0, 1, ..., n values."""
    return np.cumulative_sum(values, include_initial=True)


def count_covering(first: np.ndarray, stop: np.ndarray, size: int) -> np.ndarray:
    """How many of the ranges ``first[i]:stop[i]`` hold each position below `size`."""
    change = np.bincount(first, minlength=size) - np.bincount(stop, minlength=size)[:size]
    return np.cumsum(change)

"""Group observations into blocks that can be treated as independent."""

import math
from dataclasses import dataclass

import numpy as np

FEWEST_BLOCKS = 2.5  # Three, allowing for their unequal sizes.
JACKKNIFE_GROUPS = 64
_MOST_DATE_BLOCKS = 32


def scatter(row: np.ndarray, groups: int) -> np.ndarray:
    """Deal rows into groups as if at random, a row always into the same one (SplitMix64)."""
    mixed = (row.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((mixed >> np.uint64(32)) % np.uint64(groups)).astype(np.int64)


def jackknife_groups(row: np.ndarray, date: np.ndarray | None) -> np.ndarray:
    """The groups that a jackknife leaves out in turn: scattered rows, or runs of whole dates."""
    if date is None:
        return scatter(row, JACKKNIFE_GROUPS)
    dates, position = np.unique(date, return_inverse=True)
    return position * JACKKNIFE_GROUPS // len(dates)


def count_date_blocks(dates: int, span: int = 1) -> int:
    """Into how many runs to cut `dates` dates, when a label covers `span` of them.

    Neighbouring blocks share the labels at their edge, which hides about span / (3 × length) of
    the variance. So a block is about six spans long, or down to two if five blocks need it.

    Examples
    --------
    >>> count_date_blocks(120), count_date_blocks(120, span=6), count_date_blocks(20, span=6)
    (20, 5, 1)
    """
    preferred = dates // max(6 * span - 5, round(1.2 * dates ** (1 / 3)))
    return max(1, min(preferred, _MOST_DATE_BLOCKS), min(5, dates // (2 * span - 1)))


def effective_count(block: np.ndarray) -> float:
    """The number of equal blocks that would be as informative as those that these rows are in."""
    return len(block) ** 2 / int(np.square(np.bincount(block)).sum())


def mean_error(values: np.ndarray, weight: np.ndarray, block: np.ndarray) -> tuple[float, float]:
    """The standard error of a weighted mean, and its degrees of freedom; NaN on too few blocks."""
    block = np.unique(block, return_inverse=True)[1]
    count = effective_count(block)
    if count < FEWEST_BLOCKS:
        return math.nan, math.nan
    parts = np.bincount(block, weight * (values - np.average(values, weights=weight)))
    return math.sqrt(np.square(parts).sum() * count / (count - 1)) / weight.sum(), count - 1


@dataclass(frozen=True)
class Blocks:
    """One dataset's test rows, cut into `count` blocks.

    Without time the rows are independent, and scattering them only bounds the memory.

    Attributes
    ----------
    first, dates
        Where there is time: the first test date's position, and the number of test dates.
    """

    count: int
    first: int = 0
    dates: int = 0

    @classmethod
    def of_dates(cls, date: np.ndarray, span: np.ndarray | int = 1) -> "Blocks":
        """Runs of whole dates, given each row's date and the number of dates its label covers."""
        dates = int(np.ptp(date)) + 1
        usual = max(1, math.ceil(np.quantile(span, 0.9)))
        return cls(count_date_blocks(dates, usual), int(date.min()), dates)

    def locate(self, position: np.ndarray) -> np.ndarray:
        """The block of each row, from its date where there is time and else its position."""
        if not self.dates:
            return scatter(position, self.count)
        # Dates outside the range wrap around: joining distant blocks keeps them independent.
        return (position.astype(np.int64) - self.first) * self.count // self.dates % self.count

"""From scores to portfolio weights, for all dates at once.

Arrays have one entry per asset and date. `date` numbers the dates from 0.
"""

from dataclasses import dataclass

import numpy as np

from ensemble_lab.errors import InputError, count_of, require_choice
from ensemble_lab.evaluation.cross_section import DateRanks

RULES = ("top", "above_zero", "above_median", "above_mean", "long_short")


@dataclass(frozen=True)
class Rule:
    """Which assets to hold. Each side sums to 1, or holds nothing.

    Parameters
    ----------
    name
        One of `RULES`. `long_short` buys the top and sells the bottom.
    size
        For `top` and `long_short`: a count of assets, or a share of those on offer.
    ties
        `shared` divides the last places among the assets tied for them. `strict` holds only
        scores above the cut-off, so it may hold fewer assets, or none.

    Examples
    --------
    >>> scores = DateRanks(np.array([0.1, 0.2, 0.2, 0.3]), date=np.zeros(4, int))
    >>> Rule("top", size=2).weights(scores).tolist()
    [0.0, 0.25, 0.25, 0.5]
    """

    name: str = "top"
    size: float = 0.2
    ties: str = "shared"

    def __post_init__(self) -> None:
        require_choice("study.rule", self.name, RULES)
        require_choice("study.ties", self.ties, ("shared", "strict"))
        count_of("study.size", self.size, total=1)
        if self.size == 1 and isinstance(self.size, float):
            raise InputError("study.size=1.0 would hold every asset; give 1 or a smaller share.")
        if self.name == "long_short" and 0.5 < self.size < 1:
            raise InputError(
                f"study.size={self.size} would buy and sell the same assets; give at most 0.5."
            )

    @property
    def sized(self) -> bool:
        """Whether `size` applies."""
        return self.name in ("top", "long_short")

    @property
    def assets_needed(self) -> int:
        """How many assets every date must offer."""
        if not self.sized or self.size < 1:
            return 1
        return int(self.size) * (2 if self.name == "long_short" else 1)

    def weights(
        self, ranks: DateRanks, zero: float = 0.0, value: np.ndarray | float = 1.0
    ) -> np.ndarray:
        """Each asset's weight, in proportion to its `value` within each side.

        `zero` is the score that forecasts neither gain nor loss.
        """
        long = fully_invested(value * self._bought(ranks, zero), ranks.date)
        if self.name != "long_short":
            return long
        sold = self._leading(ranks, ranks.below, ranks.above)
        return long - fully_invested(value * sold, ranks.date)

    def _bought(self, ranks: DateRanks, zero: float) -> np.ndarray:
        if self.name == "above_zero":
            return ranks.score > zero
        if self.name == "above_mean":
            mean = np.bincount(ranks.date, ranks.score)[ranks.date] / ranks.assets
            all_tied = ranks.equal == ranks.assets
            return np.where(all_tied, self.ties == "shared", ranks.score > mean)
        return self._leading(ranks, ranks.above, ranks.below)

    def _leading(self, ranks: DateRanks, ahead: np.ndarray, behind: np.ndarray) -> np.ndarray:
        """How much of a place each asset has among the leaders, from 0 to 1."""
        assets = ranks.assets
        if self.name == "above_median":
            places = assets // 2
        elif self.size >= 1:
            places = np.full_like(assets, self.size)
        elif self.ties == "strict":
            # Above the quantile at 1 - size, interpolated as in R and NumPy.
            places = np.ceil(np.round(self.size * (assets - 1), 9))
        else:
            places = np.maximum(np.floor(np.round(self.size * assets, 9) + 0.5), 1)
        if self.name == "long_short":
            places = np.minimum(places, assets // 2)
        if self.ties == "strict":
            return behind >= assets - places
        return np.clip((places - ahead) / ranks.equal, 0, 1)


def fully_invested(held: np.ndarray, date: np.ndarray) -> np.ndarray:
    """`held` scaled to sum to 1 on each date on which anything is held."""
    total = np.bincount(date, held)[date]
    return np.divide(held, total, out=np.zeros(len(held)), where=total > 0)

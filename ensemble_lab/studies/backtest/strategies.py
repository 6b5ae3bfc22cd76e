"""What a backtest wants to hold on each date, and what it is compared with."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, require_number
from ensemble_lab.evaluation.cross_section import summarize_ic
from ensemble_lab.spans.times import time_text
from ensemble_lab.studies.backtest.portfolios import Rule, fully_invested
from ensemble_lab.studies.backtest.quantiles import quantile_portfolios
from ensemble_lab.studies.backtest.results import Analysis
from ensemble_lab.studies.backtest.signals import Signal, class_worth, neutral_score
from ensemble_lab.studies.backtest.trading import Trading
from ensemble_lab.studies.backtest.universe import Universe


@dataclass(frozen=True, eq=False)
class AssetScores:
    """One model's score for each row of a universe.

    The cells that share the model keep in `memo` what they would each derive from it.
    """

    data: Dataset
    universe: Universe
    values: np.ndarray
    memo: dict[Any, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Strategy:
    """A way to trade scores, `delay` dates after they are made.

    Weights are given for the rows of ``universe.after(delay)``.
    """

    delay: int

    def __post_init__(self) -> None:
        require_number("study.delay", self.delay, 0, 10**9, whole=True)

    def check(self, data: Dataset, universe: Universe) -> None:
        """Raise `InputError` if it cannot trade this data."""
        if self.delay > len(universe.dates) - 2:
            raise InputError(
                f"study.delay={self.delay} leaves fewer than 2 of the {len(universe.dates):,} "
                "dates to trade; lower it."
            )

    def class_worth(self, data: Dataset, train: np.ndarray) -> np.ndarray:
        """What each class's probability adds to a score, judged on the `train` rows."""
        return class_worth(data, train)

    def weights(self, scores: AssetScores) -> np.ndarray:
        """What it wants to hold."""
        raise NotImplementedError

    def benchmark(self, universe: Universe) -> np.ndarray:
        """What would be held without a model."""
        raise NotImplementedError

    def analysis(self, scores: AssetScores, trading: Trading, per_year: float | None) -> Analysis:
        """What else there is to say of the scores."""
        raise NotImplementedError

    def notes(self, universe: Universe) -> list[str]:
        """Sentences that the report must show."""
        return []

    @property
    def is_long_short(self) -> bool:
        """Whether its return is a difference already, to be tested against zero."""
        return False


@dataclass(frozen=True)
class ByRule(Strategy):
    """Choose among each date's assets by a rule.

    Parameters
    ----------
    value
        The column to which holdings are proportional; None for equal weights.
    hold
        How many dates each choice is kept. The portfolio is the mean of those that are open,
        as in Jegadeesh and Titman (1993).
    quantiles
        How many portfolios the table `quantiles` sorts the assets into.
    """

    rule: Rule
    value: str | None
    hold: int
    quantiles: int

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("study.hold", self.hold, 1, 10**9, whole=True)
        require_number("study.quantiles", self.quantiles, 2, 100, whole=True)

    @property
    def is_long_short(self) -> bool:
        return self.rule.name == "long_short"

    def check(self, data: Dataset, universe: Universe) -> None:
        super().check(data, universe)
        rule, traded = self.rule, universe.after(self.delay)
        offered = np.bincount(traded.date, self._values(traded) > 0).astype(int)
        fewest = offered.argmin()
        if not offered[fewest]:
            raise InputError(
                f"study.weights={self.value} is blank or 0 for every asset on "
                f"{time_text(traded.dates[fewest])}; fill it in, or move study.start or study.end."
            )
        if universe.sizes.max() == 1:
            if rule.name not in ("above_zero", "long_short"):
                raise InputError(
                    f"study.rule={rule.name} compares assets, and this dataset has one; "
                    "use study.rule=above_zero, or long_short to sell it short as well."
                )
        elif rule.assets_needed > offered[fewest]:
            raise InputError(
                f"study.rule={rule.name} with study.size={rule.size} needs {rule.assets_needed} "
                f"assets, but {time_text(traded.dates[fewest])} has {offered[fewest]}; "
                "lower study.size, or give a share such as 0.2."
            )

    def weights(self, scores: AssetScores) -> np.ndarray:
        signal, neutral = self._signal(scores), neutral_score(scores.data)
        if self.is_long_short and scores.universe.sizes.max() == 1:
            return signal.portfolio(np.sign(signal.ranks.score - neutral), self.hold)
        return signal.portfolio(self.rule.weights(signal.ranks, neutral, signal.value), self.hold)

    def benchmark(self, universe: Universe) -> np.ndarray:
        traded = universe.after(self.delay)
        return fully_invested(self._values(traded), traded.date)

    def analysis(self, scores: AssetScores, trading: Trading, per_year: float | None) -> Analysis:
        trading = replace(trading, cost=0.0)
        key = (self.delay, self.value, self.hold, self.quantiles, trading, per_year)
        if key not in scores.memo:
            signal = self._signal(scores)
            ranking = Analysis(summarize_ic(signal.rank_ic), {"rank_ic": signal.rank_ic})
            sorting = quantile_portfolios(signal, self.quantiles, self.hold, trading, per_year)
            scores.memo[key] = ranking | sorting
        return scores.memo[key]

    def notes(self, universe: Universe) -> list[str]:
        notes = []
        if blank := np.count_nonzero(self._values(universe.after(self.delay)) == 0):
            notes.append(
                f"In {blank:,} cases an asset's {self.value} was blank or 0, so it was not bought."
            )
        if self.is_long_short:
            notes.append("A long-short portfolio's t-statistics test its return against zero.")
        return notes

    def _signal(self, scores: AssetScores) -> Signal:
        key = (self.delay, self.value)
        if key not in scores.memo:
            value = self._values(scores.universe)
            scores.memo[key] = Signal(scores.universe, scores.values, self.delay, value)
        return scores.memo[key]

    def _values(self, universe: Universe) -> np.ndarray:
        """Each row's value weight, with 0 for a blank."""
        if self.value is None:
            return np.ones(len(universe))
        column = universe.column("study.weights", self.value)
        if column.dtype.kind not in "fiu":
            raise InputError(
                f"study.weights={self.value} does not hold numbers; name a column such as the "
                "market value."
            )
        values = column.to_numpy(float, na_value=0.0)
        if (values < 0).any():
            raise InputError(
                f"study.weights={self.value} is {values.min():g} for "
                f"{universe.place(int(values.argmin()))}. Name a column that is never negative, "
                "such as the market value itself and not its logarithm."
            )
        return values

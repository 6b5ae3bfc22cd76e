"""The few portfolios of a sweep that its tables and figures show, and their numbers."""

from __future__ import annotations

import math
from functools import cached_property

import pandas as pd

from ensemble_lab.report import digits, words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.estimate import Estimate, grouped

_FEW = 6  # Up to this many portfolios are all shown.
_OF_TRADING = ("study.rule", "study.size", "study.ties", "study.cost", "study.factors")


class Portfolio:
    """One setting of a backtest. Its figures are means over its seeds."""

    def __init__(self, comparison: Comparison, estimate: Estimate) -> None:
        self.estimate, self._run = estimate, comparison.run
        self._naming = {key: estimate.setting[key] for key in comparison.naming_keys}
        self.was_chosen = estimate in comparison.winners
        self.config = self._run.manifest["configs"][comparison.cell(estimate)]
        self.cells = comparison.cells[estimate.at(comparison.keys)]

    def __getitem__(self, metric: str) -> float:
        return self._figures.get(metric, math.nan)

    def table(self, name: str) -> pd.DataFrame:
        """Its rows of one of the run's tables; none if there is no such table."""
        if name not in self._run.tables:
            return pd.DataFrame()
        table = self._run.tables[name]
        return table[table["cell"].isin(self.cells)]

    @property
    def name(self) -> str:
        """What tells it from the other portfolios of its problem."""
        own = {key: value for key, value in self._naming.items() if key in self.estimate.candidate}
        return words.setting_words(own) or "portfolio"

    @property
    def full_name(self) -> str:
        """What tells it from all others."""
        return words.setting_words(self._naming) or "portfolio"

    @property
    def scores_name(self) -> str:
        """What tells its scores from those of the others."""
        own = {key: value for key, value in self._naming.items() if key not in _OF_TRADING}
        return words.setting_words(own) or "scores"

    @property
    def is_long_short(self) -> bool:
        """Whether it is tested against zero, and has no benchmark."""
        return self.config.get("study.rule") == "long_short"

    @property
    def benchmark(self) -> str:
        """What it is compared with, in words."""
        if not math.isnan(self["trades"]):
            return "taking every trade"
        if self["assets_offered"] == 1:
            return "buying and holding"
        return "value weights" if self.config.get("study.weights") else "equal weights"

    @cached_property
    def per_year(self) -> float:
        """The periods in a year; NaN where the calendar is unknown."""
        for prefix in ("benchmark_", ""):
            if self[f"{prefix}mean_return"]:
                return self[f"{prefix}annual_return"] / self[f"{prefix}mean_return"]
        return math.nan

    @cached_property
    def _figures(self) -> dict[str, float]:
        results = self._run.results[self._run.results["cell"].isin(self.cells)]
        figures = results.groupby("metric")["value"].mean().to_dict()
        # From the table, since folders of format 1 have no such metric.
        returns = self.table("returns")
        last = returns[returns["date"] == returns["date"].iloc[-1]]
        return figures | {name: last[name].mean() for name in ("wealth", "benchmark_wealth")}


class Period:
    """The length of time in which some portfolios' figures are given: a year, if all can be."""

    def __init__(self, portfolios: list[Portfolio]) -> None:
        self._yearly = all(math.isfinite(each.per_year) for each in portfolios)
        self.words = "a year" if self._yearly else "per period"
        self.adjective = "yearly" if self._yearly else "per period"

    def length(self, portfolio: Portfolio) -> float:
        """How many of the portfolio's own periods it has."""
        return portfolio.per_year if self._yearly else 1.0

    def percent(self, portfolio: Portfolio, per_period: float) -> str:
        """A return in percent."""
        return percent(per_period * self.length(portfolio), 1 if self._yearly else 3)

    def sharpe(self, portfolio: Portfolio, per_period: float) -> str:
        """A Sharpe ratio."""
        return digits.number(per_period * self.length(portfolio) ** 0.5, 2 if self._yearly else 3)


def percent(share: float, places: int = 1) -> str:
    """A share in percent."""
    return "n/a" if math.isnan(share) else f"{digits.number(100 * share, places)}%"


def leaders(comparison: Comparison) -> list[list[Portfolio]]:
    """For each problem, the best portfolio of each estimator, or all of a few. The best is first.

    The best is the one that wins by the deciding metric, or else by the Sharpe ratio.
    """
    measures = comparison.deciding or comparison.find(["sharpe"])
    finished = [
        each
        for each in comparison.estimates(*measures)
        if each.at(comparison.keys) in comparison.cells
    ]
    finished = list({each.at(comparison.keys): each for each in finished}.values())
    chosen = []
    for rivals in grouped(finished, lambda each: each.contest).values():
        ranked = sorted(rivals, key=_standing)
        if len(finished) > _FEW:
            by_estimator = grouped(ranked, lambda each: each.setting.get("estimator"))
            ranked = [best for best, *_ in by_estimator.values()]
        chosen.append([Portfolio(comparison, each) for each in ranked])
    return chosen


def _standing(estimate: Estimate) -> tuple[bool, float]:
    higher = estimate.measure.metric.higher_is_better is not False
    return math.isnan(estimate.value), -estimate.value if higher else estimate.value

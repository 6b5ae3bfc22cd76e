"""Portfolios of each date's assets sorted by score, such as deciles, from lowest to highest."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.evaluation import performance
from ensemble_lab.evaluation.cross_section import DateRanks
from ensemble_lab.studies.backtest.portfolios import fully_invested
from ensemble_lab.studies.backtest.results import Analysis
from ensemble_lab.studies.backtest.signals import Signal
from ensemble_lab.studies.backtest.trading import Trading

SPREAD = "top_minus_bottom"


def memberships(ranks: DateRanks, count: int) -> Iterator[np.ndarray]:
    """How much of each asset is in each quantile. The cuts are those of `pandas.qcut`.

    Assets that are tied across a cut are divided between its two sides. So are those of a date
    that has fewer assets than there are quantiles.

    Examples
    --------
    >>> ranks = DateRanks(np.array([0.1, 0.2, 0.2, 0.3]), date=np.zeros(4, int))
    >>> [share.tolist() for share in memberships(ranks, 2)]
    [[1.0, 0.5, 0.5, 0.0], [0.0, 0.5, 0.5, 1.0]]
    """
    in_lower = np.zeros(len(ranks.score))
    for quantile in range(1, count + 1):
        whole = quantile * (ranks.assets - 1) // count + 1
        places = np.where(ranks.assets < count, quantile * ranks.assets / count, whole)
        up_to_here = np.clip((places - ranks.below) / ranks.equal, 0, 1)
        yield up_to_here - in_lower
        in_lower = up_to_here


def quantile_portfolios(
    signal: Signal, count: int, hold: int, trading: Trading, per_year: float | None
) -> Analysis:
    """The figures of the top less the bottom, its return on each date, and the table `quantiles`.

    There are at most as many quantiles as a typical date has assets.
    """
    universe, date = signal.universe, signal.ranks.date
    count = min(count, int(np.median(np.bincount(date, minlength=len(universe.dates)))))
    if count < 2:
        return Analysis()
    returns = {}
    for quantile, share in enumerate(memberships(signal.ranks, count), 1):
        wanted = signal.portfolio(fully_invested(share * signal.value, date), hold)
        returns[str(quantile)] = trading.run(universe, wanted).returns
    returns[SPREAD] = returns[str(count)] - returns["1"]
    rows: list[dict[str, Any]] = [
        {
            "quantile": name,
            **performance.summarize(each, per_year),
            "t_stat_newey_west": performance.newey_west_t(each),
        }
        for name, each in returns.items()
    ]
    figures = {SPREAD: rows[-1]["mean_return"], f"{SPREAD}_t": rows[-1]["t_stat_newey_west"]}
    if per_year is not None:
        figures[f"annual_{SPREAD}"] = rows[-1]["annual_return"]
    return Analysis(figures, {SPREAD: returns[SPREAD]}, {"quantiles": pd.DataFrame(rows)})

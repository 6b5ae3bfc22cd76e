"""The figures and tables of one backtest: a portfolio's ledger beside its benchmark's."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ensemble_lab.evaluation import performance
from ensemble_lab.spans.times import time_text
from ensemble_lab.studies.backtest.trading import Ledger

_BLOCKS = 5  # Sub-periods, where the dates do not span two calendar years.


@dataclass(frozen=True, eq=False)
class Analysis:
    """Some `figures` of a backtest, `columns` of its returns table, and `tables`."""

    figures: dict[str, float] = field(default_factory=dict)
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def __or__(self, other: "Analysis") -> "Analysis":
        return Analysis(
            self.figures | other.figures, self.columns | other.columns, self.tables | other.tables
        )


def against_benchmark(
    ours: Ledger,
    benchmark: Ledger,
    is_long_short: bool,
    n_subperiods: int | None,
    per_year: float | None,
) -> Analysis:
    """What every backtest reports."""
    # A long-short portfolio is already a difference, and owns none of the market's premium.
    rival = None if is_long_short else benchmark
    returns = _returns(ours, benchmark, rival)
    tables = {
        "holdings": ours.holdings(),
        "subperiods": _by_subperiod(returns, n_subperiods, per_year),
    }
    return Analysis(_figures(ours, benchmark, rival, per_year), returns, tables)


def _figures(
    ours: Ledger, benchmark: Ledger, rival: Ledger | None, per_year: float | None
) -> dict[str, float]:
    """The metrics. The excess return is over `rival`, or over nothing."""
    excess, gross, turnover = ours.returns, ours.gross.mean(), ours.turnover.mean()
    if rival is not None:
        excess = excess - rival.returns
        gross, turnover = gross - rival.gross.mean(), turnover - rival.turnover.mean()
    found = {
        **_describe(ours, per_year),
        **{f"benchmark_{name}": x for name, x in _describe(benchmark, per_year).items()},
        **performance.mean_tests(excess),
        # No cost closes the gap to a rival that trades as much, or opens one that is not there.
        "break_even_cost": gross / turnover if gross > 0 and turnover > 0 else np.nan,
        "assets_held": len(ours.positions[0]) / len(excess),
        "assets_offered": len(ours.universe) / len(excess),
        "periods": len(excess),
    }
    if per_year is not None:
        found["annual_excess_return"] = found["excess_return"] * per_year
    return found


def _returns(ours: Ledger, benchmark: Ledger, rival: Ledger | None) -> dict[str, np.ndarray]:
    """The columns of the table `returns`."""
    return {
        "date": ours.universe.dates,
        "until": ours.universe.next_dates,
        "return": ours.returns,
        "benchmark": benchmark.returns,
        "excess": ours.returns - (0 if rival is None else rival.returns),
        "wealth": performance.wealth(ours.returns),
        "benchmark_wealth": performance.wealth(benchmark.returns),
        "drawdown": performance.drawdown(ours.returns),
        "benchmark_drawdown": performance.drawdown(benchmark.returns),
        "turnover": ours.turnover,
    }


def _by_subperiod(
    returns: dict[str, np.ndarray], count: int | None, per_year: float | None
) -> pd.DataFrame:
    """The main figures for each calendar year, or for `count` runs of equally many dates."""
    rows = []
    for name, dates in _subperiods(returns["until"], count).items():
        ours, excess = returns["return"][dates], returns["excess"][dates]
        rows.append(
            {
                "subperiod": name,
                "periods": len(ours),
                "total_return": performance.wealth(ours)[-1] - 1,
                "benchmark_total_return": performance.wealth(returns["benchmark"][dates])[-1] - 1,
                **performance.summarize(ours, per_year),
                "excess_return": excess.mean(),
                "t_stat_newey_west": performance.newey_west_t(excess),
            }
        )
    return pd.DataFrame(rows)


def _subperiods(until: np.ndarray, count: int | None) -> dict[str, np.ndarray]:
    """The positions of each sub-period's returns. A return belongs to the date on which it ends."""
    if count is None and until.dtype.kind == "M":
        years = until.astype("datetime64[Y]")
        if years[0] < years[-1]:
            return {str(year): np.flatnonzero(years == year) for year in np.unique(years)}
    blocks = np.array_split(np.arange(len(until)), min(count or _BLOCKS, len(until)))
    return {f"{time_text(until[at[0]])} to {time_text(until[at[-1]])}": at for at in blocks}


def _describe(ledger: Ledger, per_year: float | None) -> dict[str, float]:
    return performance.summarize(ledger.returns, per_year) | {
        "final_wealth": performance.wealth(ledger.returns)[-1],
        "turnover": ledger.turnover.mean(),
        "assumed_returns": ledger.assumed,
    }

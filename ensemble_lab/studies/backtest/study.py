"""`study=backtest`: fit on the past, hold what scores best, and compare with holding everything."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, require_choice, require_number
from ensemble_lab.evaluation import performance
from ensemble_lab.evaluation.cross_section import DateRanks
from ensemble_lab.evaluation.splits import Fold, spans_of
from ensemble_lab.models.model import Model, fit_together
from ensemble_lab.runs import Result, Score
from ensemble_lab.seeds import stream
from ensemble_lab.studies.backtest.portfolios import Rule
from ensemble_lab.studies.backtest.schedule import Schedule, market_of, shown
from ensemble_lab.studies.backtest.trading import Ledger, Trading
from ensemble_lab.studies.backtest.universe import Universe
from ensemble_lab.studies.base import Cell, Study
from ensemble_lab.studies.scoring import predictions, scores
from ensemble_lab.threads import map_threads

_AFTER_THE_FIT = (
    "rule",
    "size",
    "ties",
    "cost",
    "missing_return",
    "carry",
    "periods_per_year",
    "keep_scores",
)


class Backtest(Study):
    """A walk-forward backtest. `conf/study/backtest.yaml` explains the options."""

    def __init__(
        self,
        *,
        rule: str = "top",
        size: float = 0.2,
        ties: str = "shared",
        cost: float = 0.0,
        missing_return: float = 0.0,
        carry: int | None = None,
        window: int | None = None,
        refit: int = 1,
        start: str | int | None = None,
        warmup: int = 24,
        end: str | int | None = None,
        periods_per_year: float | None = None,
        keep_scores: bool = False,
    ) -> None:
        require_choice("study.keep_scores", keep_scores, (True, False))
        if periods_per_year is not None:
            require_number("study.periods_per_year", periods_per_year, 0.01)
        self.rule = Rule(rule, size, ties)
        self.schedule = Schedule(start, end, warmup, window, refit)
        self.trading = Trading(cost, missing_return, carry)
        self.periods_per_year, self.keep_scores = periods_per_year, keep_scores

    def unused(self) -> set[str]:
        applies = {
            "split": False,
            "study.size": self.rule.sized,
            "study.ties": self.rule.name != "above_zero",
            "study.warmup": self.schedule.start is None,
        }
        return {key for key, used in applies.items() if not used}

    def shared(self, cell: Cell) -> set[str]:
        return cell.model.nested() | {f"study.{option}" for option in _AFTER_THE_FIT}

    def check(self, cell: Cell) -> None:
        universe, rule = self.schedule.universe(cell.data), self.rule
        if universe.sizes.max() == 1 and rule.name != "above_zero":
            raise InputError(
                f"study.rule={rule.name} compares assets, and this dataset has one; "
                "use study.rule=above_zero."
            )
        fewest = universe.sizes.argmin()
        if rule.assets_needed > universe.sizes[fewest]:
            raise InputError(
                f"study.rule={rule.name} with study.size={rule.size} needs {rule.assets_needed} "
                f"assets, but {shown(universe.dates[fewest])} has {universe.sizes[fewest]}; "
                "lower study.size, or give a share such as 0.2."
            )

    def run(self, cells: Sequence[Cell], threads: int) -> list[Result]:
        data, universe = cells[0].data, self.schedule.universe(cells[0].data)
        by_model = {id(cell.model): cell for cell in cells}
        walked = self._walk(
            [cell.model for cell in by_model.values()], data, cells[0].seed, threads
        )
        position = universe.find(spans_of(data).start, data.entity)
        signals = {
            key: _Signal(cell, universe, position, *forecasts)
            for (key, cell), forecasts in zip(by_model.items(), walked, strict=True)
        }
        return [cell.study._result(cell, signals[id(cell.model)]) for cell in cells]

    def _walk(
        self, models: list[Model], data: Dataset, seed: int, threads: int
    ) -> Iterator[Iterator[np.ndarray]]:
        """Each model's out-of-sample forecasts and scores for the whole universe."""
        universe = self.schedule.universe(data)
        fits = self.schedule.fits(universe)
        # Only down and up say which way the return goes; the positive class may be "bad".
        plain = data.classes in (None, ("down", "up"))
        realised = None if plain else _realised_returns(data)

        def forecast(step: tuple[np.generic, slice]) -> list[tuple[np.ndarray, np.ndarray]]:
            time, rows = step
            known = self.schedule.known(data, time)
            # Seeded by the date itself, so that moving the start leaves later fits as they were.
            dated_seed = stream(seed, "estimator", shown(time))
            fit = fit_together(models, data.take(known), dated_seed, max(threads // len(fits), 1))
            forecasts = fit.predict(universe.X.iloc[rows])
            if realised is None:
                return [(each, each[:, 1] if data.n_classes else each) for each in forecasts]
            payoff = _class_means(realised[known], data.y[known], data.n_classes)
            if data.n_classes == 2:
                return [(each, each[:, int(payoff[1] >= payoff[0])]) for each in forecasts]
            return [(each, (each * payoff).sum(axis=1)) for each in forecasts]

        for parts in zip(*map_threads(forecast, fits, threads), strict=True):
            yield map(np.concatenate, zip(*parts, strict=True))

    def _result(self, cell: Cell, signal: "_Signal") -> Result:
        universe = signal.universe
        weight = self.rule.weights(signal.ranking, zero=0.5 if cell.data.n_classes == 2 else 0)
        ours = self.trading.run(universe, weight)
        benchmark = self.trading.run(universe, universe.equal_weights())
        # A long-short portfolio is already a difference, and owns none of the market's premium.
        excess = ours.returns - (0 if self.rule.name == "long_short" else benchmark.returns)
        per_year = self.periods_per_year or universe.periods_per_year
        held, ranked = ours.holdings(), signal.rank_ic[~np.isnan(signal.rank_ic)]
        figures = {
            **_describe(ours, per_year),
            **{f"benchmark_{name}": x for name, x in _describe(benchmark, per_year).items()},
            **performance.mean_tests(excess),
            "rank_ic": ranked.mean() if len(ranked) else np.nan,
            "assets_held": len(held) / len(universe.dates),
            "periods": len(universe.dates),
        }
        returns = {
            "date": universe.dates,
            "until": universe.next_dates,
            "return": ours.returns,
            "benchmark": benchmark.returns,
            "excess": excess,
            "wealth": performance.wealth(ours.returns),
            "benchmark_wealth": performance.wealth(benchmark.returns),
            "drawdown": performance.drawdown(ours.returns),
            "benchmark_drawdown": performance.drawdown(benchmark.returns),
            "turnover": ours.turnover,
            "rank_ic": signal.rank_ic,
        }
        rows = {"date": universe.time, "entity": universe.entity}
        tables = {"returns": returns, "holdings": held}
        if self.keep_scores:
            tables["scores"] = rows | {"score": signal.score, "next_return": universe.next_return}
        return Result(
            [Score(name, float(value)) for name, value in figures.items()] + signal.metrics,
            {name: pd.DataFrame(columns) for name, columns in tables.items()},
            signal.predictions,
            [*cell.data.caveats, *market_of(cell.data).caveats, *self._notes(universe, per_year)],
        )

    def _notes(self, universe: Universe, per_year: float | None) -> list[str]:
        notes = []
        if missing := np.count_nonzero(np.isnan(universe.gain)):
            notes.append(
                f"In {missing:,} of {len(universe.gain):,} cases an asset had no later price, "
                f"and a return of {self.trading.missing_return:g} was assumed "
                "(study.missing_return); the metric assumed_returns counts those that were held."
            )
        if self.rule.name == "long_short":
            notes.append("A long-short portfolio's t-statistics test its return against zero.")
        if per_year is None:
            notes.append("Times are plain numbers; set study.periods_per_year for yearly figures.")
        return notes


class _Signal:
    """What all the cells with one model derive from its forecasts.

    `position` holds the row in `universe` of each labelled row, or -1.
    """

    def __init__(
        self,
        cell: Cell,
        universe: Universe,
        position: np.ndarray,
        forecast: np.ndarray,
        score: np.ndarray,
    ) -> None:
        if not np.isfinite(score).all():
            time = shown(universe.time[np.isfinite(score).argmin()])
            raise InputError(f"The forecast for {time} is not finite; check the estimator.")
        self.universe, self.score = universe, score
        self.ranking = DateRanks(score, universe.date)
        self.rank_ic = universe.rank_ic(self.ranking)
        rows = np.flatnonzero(position >= 0)
        test, forecast = cell.data.take(rows), forecast[position[rows]]
        self.metrics = scores(cell, test, forecast, "test", 0)
        fold = Fold(train=rows[:0], test=rows)
        self.predictions = [predictions(cell, fold, 0, test, forecast)] if len(rows) else []


def _describe(ledger: Ledger, per_year: float | None) -> dict[str, float]:
    trading = {"turnover": ledger.turnover.mean(), "assumed_returns": ledger.assumed}
    return performance.summarize(ledger.returns, per_year) | trading


def _realised_returns(data: Dataset) -> np.ndarray:
    """The next return of each labelled row. It is known by the time that the label ends."""
    market = market_of(data)
    everything = Universe(market, market.time[0], market.time[-1])
    return everything.next_return[everything.find(spans_of(data).start, data.entity)]


def _class_means(returns: np.ndarray, y: np.ndarray, n_classes: int) -> np.ndarray:
    """Each class's mean return. Names such as buy, hold and sell give no order to score by."""
    return pd.Series(returns).groupby(y).mean().reindex(range(n_classes)).fillna(0).to_numpy()

"""`study=backtest`: fit on the past, hold what scores best, and compare with holding everything."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.errors import InputError, require_choice, require_number
from ensemble_lab.evaluation import performance
from ensemble_lab.evaluation.cross_section import DateRanks
from ensemble_lab.evaluation.splits import Fold, spans_of
from ensemble_lab.runs import Result, Score
from ensemble_lab.studies.backtest.metrics import DECLARATION
from ensemble_lab.studies.backtest.portfolios import Rule
from ensemble_lab.studies.backtest.refits import Refit, forecasts
from ensemble_lab.studies.backtest.schedule import Schedule, market_of, shown
from ensemble_lab.studies.backtest.trading import Ledger, Trading
from ensemble_lab.studies.backtest.universe import Universe
from ensemble_lab.studies.base import Cell, Part, StudyInParts
from ensemble_lab.studies.folds import joined
from ensemble_lab.studies.scoring import predictions, scores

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


class Backtest(StudyInParts):
    """A walk-forward backtest. `conf/study/backtest.yaml` explains the options."""

    declaration = DECLARATION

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

    def parts(self, cell: Cell) -> list[Part]:
        schedule = self.schedule
        fits = schedule.fits(schedule.universe(cell.data))
        sizes = schedule.training_sizes(cell.data, np.array([time for time, _ in fits]))
        return [
            Part(Refit(time, rows), int(size), tested=int(rows.stop - rows.start))
            for (time, rows), size in zip(fits, sizes, strict=True)
        ]

    def compute(self, cells: Sequence[Cell], part: Part, threads: int) -> list[dict[str, Any]]:
        models = {id(cell.model): cell.model for cell in cells}
        data, seed = cells[0].data, cells[0].seed
        pieces = forecasts(list(models.values()), data, self.schedule, part.subject, seed, threads)
        by_model = dict(zip(models, pieces, strict=True))
        return [by_model[id(cell.model)] for cell in cells]

    def combine(self, cells: Sequence[Cell], pieces: Iterable[list[Any]]) -> Iterator[Result]:
        data, universe = cells[0].data, self.schedule.universe(cells[0].data)
        position = universe.find(spans_of(data).start, data.entity)
        model = None
        for cell, refits in zip(cells, pieces, strict=True):
            if cell.model is not model:
                model, signal = cell.model, _Signal(cell, universe, position, refits)
            yield cell.study._result(cell, signal)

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
            {name: pd.DataFrame(columns) for name, columns in tables.items()} | signal.tables,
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
        refits: list[dict[str, Any]],
    ) -> None:
        forecast = np.concatenate([refit["forecast"] for refit in refits])
        score = np.concatenate([refit["score"] for refit in refits])
        self.tables = joined([Result([], refit["tables"]) for refit in refits]).tables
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

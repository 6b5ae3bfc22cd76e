"""`study=backtest`: fit on the past, hold what scores best, and compare with holding everything."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, require_choice, require_number
from ensemble_lab.evaluation.splits import spans_of
from ensemble_lab.models.model import fit_together
from ensemble_lab.runs import Result, Score
from ensemble_lab.seeds import stream
from ensemble_lab.spans.times import time_text
from ensemble_lab.studies.backtest.events import Events, require_direction
from ensemble_lab.studies.backtest.factors import Factors
from ensemble_lab.studies.backtest.metrics import DECLARATION
from ensemble_lab.studies.backtest.portfolios import Rule
from ensemble_lab.studies.backtest.refits import OnPaths, RefitPiece, refits_of
from ensemble_lab.studies.backtest.results import against_benchmark
from ensemble_lab.studies.backtest.schedule import Schedule
from ensemble_lab.studies.backtest.signals import as_score
from ensemble_lab.studies.backtest.strategies import AssetScores, ByRule, Strategy
from ensemble_lab.studies.backtest.trading import Trading
from ensemble_lab.studies.backtest.universe import Universe, market_of
from ensemble_lab.studies.base import Cell, Part, StudyInParts
from ensemble_lab.studies.folds import joined, tagged

_OF_THE_RULE = ("rule", "size", "ties", "weights", "hold", "quantiles")
_AFTER_THE_FIT = (
    *_OF_THE_RULE,
    *("delay", "cost", "missing_return", "carry"),
    *("factors", "subperiods", "periods_per_year", "keep_scores"),
)
_PATHS_NOTE = (
    "Under split=combinatorial, models also learn from later dates, so no path could have been "
    "traded. Each figure is the mean over the paths."
)


class Backtest(StudyInParts):
    """A backtest. `conf/study/backtest.yaml` explains the options."""

    declaration = DECLARATION

    def __init__(
        self,
        *,
        rule: str = "top",
        size: float = 0.2,
        ties: str = "shared",
        weights: str | None = None,
        hold: int = 1,
        delay: int = 0,
        side: str | None = None,
        cost: float = 0.0,
        missing_return: float = 0.0,
        carry: int | None = None,
        window: int | None = None,
        refit: int = 1,
        start: str | int | None = None,
        warmup: int = 24,
        end: str | int | None = None,
        quantiles: int = 10,
        subperiods: int | None = None,
        factors: str | None = None,
        periods_per_year: float | None = None,
        keep_scores: bool = False,
    ) -> None:
        require_choice("study.keep_scores", keep_scores, (True, False))
        if periods_per_year is not None:
            require_number("study.periods_per_year", periods_per_year, 0.01)
        if subperiods is not None:
            require_number("study.subperiods", subperiods, 1, 1_000, whole=True)
        self.rule, self.side = Rule(rule, size, ties), side
        self.strategy: Strategy = ByRule(delay, self.rule, weights, hold, quantiles)
        if side not in (None, "model"):
            if weights is not None or hold != 1:
                raise InputError(
                    "With study.side, trades are weighted equally and held to their label's end; "
                    "leave out study.weights and study.hold."
                )
            self.strategy = Events(delay, str(side))
        self.schedule = Schedule(start, end, warmup, window, refit)
        self.trading = Trading(cost, missing_return, carry)
        self.factors = None if factors is None else Factors(str(factors))
        self.subperiods, self.periods_per_year = subperiods, periods_per_year
        self.keep_scores = keep_scores

    def unused(self) -> set[str]:
        applies = {
            "size": self.rule.sized,
            "ties": self.rule.name != "above_zero",
            "warmup": self.schedule.start is None,
        }
        if isinstance(self.strategy, Events):
            applies |= dict.fromkeys(_OF_THE_RULE, False)
        return {f"study.{option}" for option, used in applies.items() if not used}

    def ignored(self, cell: Cell) -> set[str]:
        on_paths = isinstance(refits_of(cell, self.schedule), OnPaths)
        return {"study.window", "study.refit", "study.warmup"} if on_paths else {"split"}

    def inputs(self) -> str:
        return self.factors.fingerprint if self.factors else ""

    def shared(self, cell: Cell) -> set[str]:
        return cell.model.nested() | {f"study.{option}" for option in _AFTER_THE_FIT}

    def check(self, cell: Cell) -> None:
        refits = refits_of(cell, self.schedule)
        if isinstance(refits, OnPaths):
            cell.split.check(cell.data)
        if self.side is None:
            require_direction(cell.data)
        self.strategy.check(cell.data, refits.universe)
        if self.factors:
            self.factors.check(refits.universe.after(self.strategy.delay))

    def final_rows(self, cell: Cell) -> Dataset:
        if self.schedule.window is None or "study.window" in self.ignored(cell):
            return cell.data
        newest = max(market_of(cell.data).time[-1], spans_of(cell.data).end.max())
        return cell.data.take(self.schedule.known(cell.data, newest))

    def parts(self, cell: Cell) -> list[Part]:
        return refits_of(cell, self.schedule).parts()

    def compute(self, cells: Sequence[Cell], part: Part, threads: int) -> list[RefitPiece]:
        data, refits = cells[0].data, refits_of(cells[0], self.schedule)
        refit = refits.refit(part)
        models = {id(cell.model): cell.model for cell in cells}
        seed = stream(cells[0].seed, "estimator", refit.name)
        fit = fit_together(list(models.values()), data.take(refit.train), seed, threads)
        worth = self.strategy.class_worth(data, refit.train) if data.classes else None
        forecasts = fit.predict(refits.universe.X.iloc[refit.scored])
        pieces = {
            model: {
                "forecast": forecast,
                "score": as_score(forecast, worth),
                "tables": tagged(tables, **refit.columns),
            }
            for model, forecast, tables in zip(models, forecasts, fit.brief_tables(), strict=True)
        }
        return [pieces[id(cell.model)] for cell in cells]

    def combine(
        self, cells: Sequence[Cell], pieces: Iterable[list[RefitPiece]]
    ) -> Iterator[Result]:
        data, refits = cells[0].data, refits_of(cells[0], self.schedule)
        model = None
        for cell, own in zip(cells, pieces, strict=True):
            if cell.model is not model:
                model = cell.model
                paths = [AssetScores(data, refits.universe, values) for values in refits.paths(own)]
                _require_finite(paths)
                tables = (Result([], piece["tables"]) for piece in own)
                of_model = joined([refits.accuracy(cell, own), *tables])
            traded = [cell.study._trade(scores) for scores in paths]
            result = _over_paths(traded) if isinstance(refits, OnPaths) else traded[0]
            notes = [*data.caveats, *cell.study._notes(refits.universe), *result.notes]
            yield replace(joined([result, of_model]), notes=notes)

    def _trade(self, scores: AssetScores) -> Result:
        """The figures and tables of trading one set of scores."""
        strategy, scored = self.strategy, scores.universe
        universe = scored.after(strategy.delay)
        per_year = self.periods_per_year or universe.periods_per_year
        ours = self.trading.run(universe, strategy.weights(scores))
        benchmark = self.trading.run(universe, strategy.benchmark(scored))
        found = against_benchmark(
            ours, benchmark, strategy.is_long_short, self.subperiods, per_year
        )
        found |= strategy.analysis(scores, self.trading, per_year)
        if self.factors:
            found |= self.factors.analysis(universe, ours.returns, ours.exposure, per_year)
        tables = {"returns": pd.DataFrame(found.columns), **found.tables}
        if self.keep_scores:
            columns = {"date": scored.time, "entity": scored.entity, "score": scores.values}
            tables["scores"] = pd.DataFrame(columns | {"next_return": scored.next_return})
        return Result([Score(name, float(value)) for name, value in found.figures.items()], tables)

    def _notes(self, scored: Universe) -> list[str]:
        universe = scored.after(self.strategy.delay)
        notes = list(universe.market.caveats)
        if missing := np.count_nonzero(np.isnan(universe.gain)):
            notes.append(
                f"In {missing:,} of {len(universe):,} cases an asset's next price was unknown, "
                f"and a return of {self.trading.missing_return:g} was assumed "
                "(study.missing_return); the metric assumed_returns counts those that were held."
            )
        notes += self.strategy.notes(scored)
        if self.factors:
            notes += self.factors.notes(universe)
        if (self.periods_per_year or universe.periods_per_year) is None:
            notes.append("Times are plain numbers; set study.periods_per_year for yearly figures.")
        return notes


def _require_finite(paths: Sequence[AssetScores]) -> None:
    for scores in paths:
        if not (finite := np.isfinite(scores.values)).all():
            time = time_text(scores.universe.time[finite.argmin()])
            raise InputError(f"The forecast for {time} is not finite; check the estimator.")


def _over_paths(traded: Sequence[Result]) -> Result:
    """Each figure's mean over the paths, the spread of their Sharpe ratios, and their tables."""
    by_path = pd.DataFrame([{s.metric: s.value for s in result.scores} for result in traded])
    spreads = by_path.filter(["sharpe", "annual_sharpe"]).std().add_suffix("_spread")
    figures = by_path.mean().to_dict() | spreads.to_dict()
    numbered = [Result([], tagged(result.tables, path=path)) for path, result in enumerate(traded)]
    return Result(
        [Score(str(name), value) for name, value in figures.items()],
        joined(numbered).tables | {"paths": by_path.rename_axis("path").reset_index()},
        notes=[_PATHS_NOTE],
    )

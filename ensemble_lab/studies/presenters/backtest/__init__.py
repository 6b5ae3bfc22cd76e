"""The finding, tables and figures of `study=backtest`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from ensemble_lab.report import digits, words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.findings.describing import description
from ensemble_lab.report.options import FigureSpec
from ensemble_lab.report.presenter import Presenter
from ensemble_lab.report.tables.table import Table, Text
from ensemble_lab.studies.presenters.backtest import tables
from ensemble_lab.studies.presenters.backtest.findings import against_benchmark, overfitting
from ensemble_lab.studies.presenters.backtest.portfolios import Period, leaders

if TYPE_CHECKING:
    from ensemble_lab.report.figures.style import Chart


class BacktestPresenter(Presenter):
    """The best portfolios against their benchmark, and the tables of an asset-pricing paper."""

    name = "backtest"
    labels: ClassVar[words.Labels] = {
        ("study.rule", "long_short"): "long-short",
        **{("study.rule", f"above_{n}"): f"above-{n}" for n in ("zero", "median", "mean")},
    }

    def findings(self, comparison: Comparison, usual: list[str]) -> list[str]:
        best = [rivals[0] for rivals in leaders(comparison)]
        about_forecasts = any(measure.metric.of_forecasts for measure in comparison.deciding)
        # A score of the forecasts has no returns to cut into halves, so the Sharpe ratio stands in.
        searched = comparison.scored("sharpe") if about_forecasts else comparison.winners
        own = against_benchmark(best, Period(best)) + overfitting(searched)
        if (
            comparison.asked and comparison.keys and not usual
        ):  # Nothing competes, as in a sweep over horizons.
            return [*description(comparison), *own]
        return [*usual, *own] if about_forecasts or comparison.baseline else [*own, *usual]

    def tables(self, comparison: Comparison, usual: list[Table]) -> list[Table]:
        shown = [each for rivals in leaders(comparison) for each in rivals]
        period = Period(shown)
        first, *rest = (_with_deflated(t, comparison) if t.name == "winners" else t for t in usual)
        if not comparison.keys and not comparison.asked:
            first = replace(first, aside=True)  # It lists some fifty metrics.
        own = [
            tables.performance(shown, period),
            tables.factors(shown, period),
            tables.paths(shown, period),
            tables.quantiles(shown, period),
            tables.subperiods(shown),
        ]
        return [first, *rest, *filter(None, own)]

    def figures(self, comparison: Comparison, usual: list[FigureSpec]) -> list[FigureSpec]:
        ratios = comparison.find(["sharpe"] if comparison.keys else ["sharpe", "benchmark_sharpe"])
        metrics = tuple(measure.name for measure in comparison.measures.yearly(ratios))
        return usual if comparison.asked else [replace(spec, metrics=metrics) for spec in usual]

    def charts(self, comparison: Comparison) -> Iterator[Chart]:
        from ensemble_lab.studies.presenters.backtest import charts

        problems = leaders(comparison)
        yield charts.wealth(problems, len(comparison.cells))
        if sorted_ := tables.with_own_quantiles([each for rivals in problems for each in rivals]):
            yield charts.quantiles(sorted_)


def _with_deflated(table: Table, comparison: Comparison) -> Table:
    ratios = [
        (w.deflated_sharpe, w.deflated_excess_sharpe, w.overfitting) for w in comparison.winners
    ]
    cells = [[Text(digits.number(ratio, 3), order=ratio) for ratio in pair] for pair in ratios]
    return replace(
        table,
        header=[
            *table.header,
            Text("Deflated Sharpe"),
            Text("Deflated excess Sharpe"),
            Text("Probability of overfitting", order=-1),
        ],
        rows=[row + more for row, more in zip(table.rows, cells, strict=True)],
    )

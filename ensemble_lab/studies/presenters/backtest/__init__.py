"""The finding and the figures of `study=backtest`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from ensemble_lab.inference.intervals import ALPHA
from ensemble_lab.report import digits, words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.findings import value_words
from ensemble_lab.report.options import FigureSpec
from ensemble_lab.report.presenter import Presenter
from ensemble_lab.report.tables.table import Table, Text

if TYPE_CHECKING:
    from ensemble_lab.report.figures.style import Chart


class BacktestPresenter(Presenter):
    """The portfolio against equal weight, and its wealth through time."""

    name = "backtest"
    labels: ClassVar[words.Labels] = {
        ("study.rule", "long_short"): "long-short",
        **{("study.rule", f"above_{n}"): f"above-{n}" for n in ("zero", "median", "mean")},
    }

    def findings(self, comparison: Comparison, usual: list[str]) -> list[str]:
        several = len(comparison.winners) > 1
        return [*usual, *(_deflated(comparison) if several else _against_benchmark(comparison))]

    def tables(self, comparison: Comparison, usual: list[Table]) -> list[Table]:
        return [_with_deflated(t, comparison) if t.name == "winners" else t for t in usual]

    def figures(self, comparison: Comparison, usual: list[FigureSpec]) -> list[FigureSpec]:
        metrics = ("sharpe",) if comparison.keys else ("sharpe", "benchmark_sharpe")
        return usual if comparison.asked else [replace(spec, metrics=metrics) for spec in usual]

    def charts(self, comparison: Comparison) -> Iterator[Chart]:
        from ensemble_lab.studies.presenters.backtest.wealth import wealth

        yield wealth(comparison)


def _with_deflated(table: Table, comparison: Comparison) -> Table:
    ratios = [(w.deflated_sharpe, w.deflated_excess_sharpe) for w in comparison.winners]
    cells = [[Text(digits.number(ratio, 3), order=ratio) for ratio in pair] for pair in ratios]
    return replace(
        table,
        header=[*table.header, Text("Deflated Sharpe"), Text("Deflated excess Sharpe")],
        rows=[row + more for row, more in zip(table.rows, cells, strict=True)],
    )


def _deflated(comparison: Comparison) -> list[str]:
    winners = comparison.winners
    if any(math.isnan(winner.deflated_excess_sharpe) for winner in winners):
        return []
    real = [dict(winner.problem) for winner in winners if winner.deflated_excess_sharpe >= 0.95]
    where = f" ({'; '.join(map(words.setting_words, real))})" if 0 < len(real) < 4 else ""
    return [
        "by its deflated Sharpe ratio, which allows for the selection, the winner's excess "
        f"return is significant on {len(real) or 'none'} of them{where}"
    ]


def _against_benchmark(comparison: Comparison) -> list[str]:
    winners, ratios = comparison.winners, comparison.scored("sharpe")
    if not winners and len(ratios) != 1:
        return []
    chosen = winners[0] if winners else ratios[0]
    ours, theirs, t, p = (
        comparison.beside(chosen, name)
        for name in ("sharpe", "benchmark_sharpe", "t_stat_newey_west", "p_value_newey_west")
    )
    sentences, whose = [], "the winner's" if winners else "the portfolio's"
    if theirs and winners and chosen.measure.name == "sharpe":
        sentences.append(f"equal weight has a Sharpe ratio of {value_words(theirs)} per period")
    elif ours and theirs:
        sentences.append(
            f"{whose} Sharpe ratio per period is {value_words(ours)}, against "
            f"{value_words(theirs)} for equal weight"
        )
    if t and p:
        clear = p.value < ALPHA
        side = "significantly above" if t.value > 0 else "significantly below"
        verdict = side if clear else "not significantly different from"
        caveat = ", before allowing for the selection" if winners and clear and t.value > 0 else ""
        config = comparison.run.manifest["configs"][comparison.cell(t)]
        against = "zero" if config.get("study.rule") == "long_short" else "equal weight's"
        sentences.append(
            f"{whose} mean return is {verdict} {against} (Newey-West t = {t.value:.2f}{caveat})"
        )
    if winners and not math.isnan(winners[0].deflated_sharpe):
        own, excess = winners[0].deflated_sharpe, winners[0].deflated_excess_sharpe
        sentences.append(
            f"its deflated Sharpe ratio, which is significant from 0.95, is {own:.3f}, and "
            f"{digits.number(excess, 3)} for its excess return"
        )
    return sentences

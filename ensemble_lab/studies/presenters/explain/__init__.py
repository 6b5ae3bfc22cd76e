"""The finding, the text and the figures of `study=explain`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.findings.describing import description
from ensemble_lab.report.options import FigureSpec
from ensemble_lab.report.presenter import Presenter
from ensemble_lab.studies.presenters.explain import findings
from ensemble_lab.studies.presenters.explain.text import describe

if TYPE_CHECKING:
    from ensemble_lab.report.figures.style import Chart


class ExplainPresenter(Presenter):
    """Trees, split scans, conditional means and importance."""

    name = "explain"

    def findings(self, comparison: Comparison, usual: list[str]) -> list[str]:
        run = comparison.run
        own = [*findings.first_questions(run), *findings.most_important(run)]
        return [*own, *(usual or description(comparison))]

    def text(self, comparison: Comparison) -> str:
        return describe(comparison.run)

    def figures(self, comparison: Comparison, usual: list[FigureSpec]) -> list[FigureSpec]:
        return []

    def charts(self, comparison: Comparison) -> Iterator[Chart]:
        from ensemble_lab.studies.presenters.explain import features, tree

        # Where estimators are compared, what they share comes before one tree's drawing.
        kinds = (features, tree) if "estimator" in comparison.keys else (tree, features)
        for chart in (chart for kind in kinds for chart in kind.charts(comparison.run)):
            # A cell's id depends on where its data file lies, and a figure's numbers must not.
            yield replace(chart, data=chart.data.drop(columns="cell", errors="ignore"))

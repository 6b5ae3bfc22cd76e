"""How a study, or a table that any study may hold, adds its own part to a report."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from ensemble_lab.report.comparison import Comparison
    from ensemble_lab.report.figures.style import Chart
    from ensemble_lab.report.options import FigureSpec
    from ensemble_lab.report.tables.table import Table
    from ensemble_lab.report.words import Labels


class Presenter:
    """Sentences, tables and figures beyond those that every comparison gets.

    A presenter is asked only about a comparison that has a finished cell. It reads the run folder
    and computes no fit.
    """

    name = ""
    labels: ClassVar[Labels] = {}  # The words for its study's options and their values.

    def applies(self, comparison: Comparison) -> bool:
        """Whether it has a part in this comparison; by default, if the study names it."""
        return comparison.declaration.presenter == self.name

    def findings(self, comparison: Comparison, usual: list[str]) -> list[str]:
        """The finding's sentences, given the `usual` ones. The report capitalises and ends each."""
        return usual

    def tables(self, comparison: Comparison, usual: list[Table]) -> list[Table]:
        """The tables, given the `usual` ones, of which the first is the comparison table."""
        return usual

    def text(self, comparison: Comparison) -> str:
        """Preformatted text of at most 80 columns."""
        return ""

    def figures(self, comparison: Comparison, usual: list[FigureSpec]) -> list[FigureSpec]:
        """The figures of estimates that are drawn unless `report.figures` names others."""
        return usual

    def charts(self, comparison: Comparison) -> Iterable[Chart]:
        """Figures that it draws itself, which come first. Import matplotlib only in here."""
        return ()

"""The text and the figures of `study=explain`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ensemble_lab.report.explain.text import describe

if TYPE_CHECKING:
    from ensemble_lab.report.style import Chart
    from ensemble_lab.runs import Run

__all__ = ["describe", "draw"]


def draw(run: "Run") -> Iterator["Chart"]:
    """The trees, split scans, conditional means and importances of a run."""
    from ensemble_lab.report.explain import features, tree  # Text alone needs no matplotlib.

    yield from tree.charts(run)
    yield from features.charts(run)

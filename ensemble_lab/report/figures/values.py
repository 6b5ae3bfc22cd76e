"""The axis of values, as curves, points and heat maps all draw it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ensemble_lab.evaluation.declaration import DATA_KEYS
from ensemble_lab.report import words
from ensemble_lab.report.estimate import Estimate, grouped
from ensemble_lab.report.figures import axes, style
from ensemble_lab.report.figures.arrangement import Arrangement, Facet
from ensemble_lab.report.options import METRIC
from ensemble_lab.report.tables.layout import ordered


def series_of(arranged: Arrangement, estimates: Sequence[Estimate]) -> list[list[Estimate]]:
    """The estimates in series, one for each colour and measure."""
    return list(ordered(estimates, list(dict.fromkeys([*arranged.colour, METRIC]))).values())


def value_label(arranged: Arrangement, panel: Facet, width: int) -> str:
    """The label of a panel's axis of values, wrapped to `width` characters."""
    text = f"{panel.unit}, difference from {arranged.baseline}" if arranged.baseline else panel.unit
    return style.wrap(words.capital(text), width)


def draw_intervals(
    ax: Axes, spots: Any, estimates: Sequence[Estimate], colour: str, upright: bool
) -> None:
    """Draw each estimate's interval as a bar at its spot."""
    draw = ax.vlines if upright else ax.hlines
    draw(
        spots,
        [e.low for e in estimates],
        [e.high for e in estimates],
        color=colour,
        linewidth=0.6 if upright else 0.9,
    )


def same_data(panel: Facet) -> Any:
    """What panels share if their values can be compared."""
    return panel.unit, *map(panel.setting.get, DATA_KEYS)


def finish_values(arranged: Arrangement, panels: Sequence[Axes], side: str, ticks: int) -> None:
    """Give panels of one unit on one dataset the same range, with the scale that was asked for."""
    pairs = zip(panels, arranged.panels, strict=True)
    for group in grouped(pairs, lambda pair: same_data(pair[1])).values():
        estimates = [each for _, panel in group for each in panel.estimates]
        values = [each.value for each in estimates]
        is_percent = all(each.measure.is_percent for each in estimates)
        if arranged.log is None:
            counts = estimates[0].measure.metric.unit in ("count", "seconds")
            log = counts and max(values) > 50 * min(values) > 0
        else:
            log = ("y" in arranged.log or (side == "x" and arranged.log == "x")) and min(values) > 0
        for ax, _ in group:
            ax.set(**{f"{side}scale": "log"} if log else {})
            if arranged.baseline and not log:
                (ax.axhline if side == "y" else ax.axvline)(0, color=style.INK, linewidth=0.6)
                if (margin := min(each.margin for each in estimates)) > 0:
                    band = ax.axhspan if side == "y" else ax.axvspan
                    band(-margin, margin, color=style.GREY, alpha=0.15, linewidth=0)
        limits = [getattr(ax, f"get_{side}lim")() for ax, _ in group]
        for ax, _ in group:
            ax.set(**{f"{side}lim": (np.min(limits), np.max(limits))})
            axes.value_ticks(getattr(ax, f"{side}axis"), log, ticks, percent=is_percent)

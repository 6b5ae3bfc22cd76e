"""Estimates against a swept number."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ensemble_lab.report import words
from ensemble_lab.report.estimate import Estimate, grouped
from ensemble_lab.report.figures import axes
from ensemble_lab.report.figures.arrangement import Arrangement
from ensemble_lab.report.figures.looks import DIAMOND, Looks
from ensemble_lab.report.figures.values import (
    draw_intervals,
    finish_values,
    series_of,
    value_label,
)
from ensemble_lab.report.options import METRIC
from ensemble_lab.report.tables.layout import ordered


def curves(arranged: Arrangement) -> Figure:
    """Values against a parameter, with bands or bars for their intervals."""
    columns = axes.grid_columns(arranged.panels)
    alone = len(arranged.panels) <= columns <= 2
    figure, panels = axes.panel_grid(arranged.panels, 2.4 if alone else 1.9, 0.1)
    looks, key = Looks(arranged), arranged.x[0]
    levels = [at[0] for at in ordered(arranged.estimates, arranged.x) if at[0] is not None]
    spots = axes.positions(levels, None if arranged.log is None else "x" in arranged.log)
    span = max(spots.values()) - min(spots.values()) or 1
    for i, (ax, panel) in enumerate(zip(panels, arranged.panels, strict=True)):
        drawn = series_of(arranged, panel.estimates)
        # Rivals' bands would blur into one, so they get bars, side by side.
        rivals = len({series[0].at(arranged.colour) for series in drawn}) == len(drawn)
        barred = (
            rivals and arranged.colour != [METRIC] and len(levels) <= 15 and _overlap(drawn, key)
        )
        step = span * min(0.012, 0.06 / len(drawn)) if barred else 0
        for n, series in enumerate(drawn):
            shift = (n - (len(drawn) - 1) / 2) * step
            _curve(ax, series, key, {level: x + shift for level, x in spots.items()}, looks, barred)
        ax.set_xlim(min(spots.values()) - span / 20, max(spots.values()) + span / 20)
        axes.level_ticks(ax.xaxis, key, spots, figure.get_figwidth() / columns - 0.6)
        if i >= len(panels) - columns:
            ax.set_xlabel(words.axis_words(key))
        if i % columns == 0 or panel.unit != arranged.panels[i - 1].unit:
            ax.set_ylabel(value_label(arranged, panel, 28))
    finish_values(arranged, panels, "y", 6)
    looks.add_legend(figure)
    return figure


def _overlap(drawn: Sequence[list[Estimate]], key: str) -> bool:
    """Whether at most points of the curves all the series' intervals overlap."""
    points = grouped((each for series in drawn for each in series), lambda e: e.setting[key])
    shared = [max(e.low for e in at) < min(e.high for e in at) for at in points.values()]
    return len(drawn) > 1 and sum(shared) > len(shared) / 2


def _curve(
    ax: Axes, series: list[Estimate], key: str, spots: dict[Any, float], looks: Looks, barred: bool
) -> None:
    look = looks.of(series[0])
    colour = look["color"]
    for estimate in (estimate for estimate in series if estimate.setting[key] is None):
        ax.axhline(estimate.value, color=colour, linestyle=look["linestyle"] or "-")
        if estimate in looks.best:
            ax.plot(np.mean(list(spots.values())), estimate.value, **DIAMOND)
        if estimate.low < estimate.high:
            ax.axhspan(estimate.low, estimate.high, color=colour, alpha=0.12, linewidth=0)
    placed = {each.setting[key]: each for each in series if each.setting[key] is not None}
    estimates = [placed[level] for level in spots if level in placed]
    if not estimates:
        return
    x = np.array([spots[each.setting[key]] for each in estimates])
    if barred or not look["linestyle"] or len(estimates) == 1:
        draw_intervals(ax, x, estimates, colour, upright=True)
        look = look | {"marker": look["marker"] or "_"}
    else:
        lows, highs = [e.low for e in estimates], [e.high for e in estimates]
        ax.fill_between(x, lows, highs, color=colour, alpha=0.15, linewidth=0)
    ax.plot(x, [each.value for each in estimates], **look, markevery=math.ceil(len(x) / 20))
    for spot, estimate in zip(x, estimates, strict=True):
        if estimate in looks.best:
            ax.plot(spot, estimate.value, **DIAMOND)

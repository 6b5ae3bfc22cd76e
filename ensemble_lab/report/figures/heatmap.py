"""Estimates over two parameters."""

from __future__ import annotations

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from ensemble_lab.report import words
from ensemble_lab.report.figures import axes, style
from ensemble_lab.report.figures.arrangement import Arrangement
from ensemble_lab.report.figures.looks import Look
from ensemble_lab.report.figures.values import (
    same_data,
    value_label,
)
from ensemble_lab.report.phrases import places
from ensemble_lab.report.tables import scores
from ensemble_lab.report.tables.layout import ordered


def heatmap(arranged: Arrangement) -> Figure:
    """Values over two parameters, written out where there is room, with the best marked."""
    across, down = (list(ordered(arranged.estimates, keys)) for keys in (arranged.x, arranged.y))
    columns = axes.grid_columns(arranged.panels)
    figure, panels = axes.panel_grid(arranged.panels, min(0.22 * len(down), 4) + 0.9, 0.1)
    inches = figure.get_figwidth() / columns - 1.2
    marks, decimals = scores.marks(arranged.whole), places(arranged.estimates)
    for ax, panel in zip(panels, arranged.panels, strict=True):
        values = np.full((len(down), len(across)), np.nan)
        squares = {
            e: (across.index(e.at(arranged.x)), down.index(e.at(arranged.y)))
            for e in panel.estimates
        }
        for estimate, (column, row) in squares.items():
            values[row, column] = estimate.value
        peers = [
            e.value
            for p in arranged.panels
            if same_data(p) == same_data(panel)
            for e in p.estimates
        ]
        reach = max(map(abs, peers))
        norm = Normalize(-reach, reach) if arranged.baseline else Normalize(min(peers), max(peers))
        shades = colormaps[style.DIVERGING if arranged.baseline else style.SEQUENTIAL]
        edges = [np.arange(len(levels) + 1) - 0.5 for levels in (across, down)]
        mesh = ax.pcolormesh(*edges, values, cmap=shades, norm=norm, edgecolors="face")
        texts = {e: e.measure.text(e.value, decimals[e]) + marks.get(e, "") for e in squares}
        if max(map(len, texts.values())) * 0.055 > inches / len(across) or len(down) > 20:
            texts = {each: marks[each] for each in squares if marks.get(each)}
        for estimate, text in texts.items():
            light = np.dot(shades(norm(estimate.value))[:3], (0.3, 0.59, 0.11)) > 0.5
            look: Look = {"color": "black" if light else "white", "fontsize": 6, "in_layout": False}
            ax.text(*squares[estimate], text, ha="center", va="center", **look)
        stride = math.ceil(len(down) / 25)
        names = [words.value_words(arranged.y[0], at[0]) or "none" for at in down]
        ax.set_yticks(range(0, len(down), stride), [style.wrap(n, 14, 1) for n in names[::stride]])
        spots = {"none" if at[0] is None else at[0]: float(i) for i, at in enumerate(across)}
        axes.level_ticks(ax.xaxis, arranged.x[0], spots, inches * 1.1)
        ax.set_xlabel(words.axis_words(arranged.x[0]))
        ax.set_ylabel(words.axis_words(arranged.y[0]))
        ax.grid(visible=False)
        bar = figure.colorbar(mesh, ax=ax, pad=0.03, label=value_label(arranged, panel, 28))
        for band in bar.ax.collections:
            band.set(rasterized=False, edgecolor="face")
        if panel.estimates[0].measure.is_percent:
            axes.value_ticks(bar.ax.yaxis, log=False, percent=True)
        bar.outline.set_visible(False)
    return figure

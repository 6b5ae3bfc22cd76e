"""Estimates as a list of settings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ensemble_lab.report import words
from ensemble_lab.report.figures import axes, style
from ensemble_lab.report.figures.arrangement import Arrangement
from ensemble_lab.report.figures.looks import DIAMOND, Look, Looks
from ensemble_lab.report.figures.values import (
    draw_intervals,
    finish_values,
    series_of,
    value_label,
)
from ensemble_lab.report.options import METRIC
from ensemble_lab.report.tables.layout import ordered


def points(arranged: Arrangement) -> Figure:
    """A list of settings, each with its value and its interval."""
    looks = Looks(arranged)
    columns = axes.grid_columns(arranged.panels)
    shared = None if arranged.x == [METRIC] else list(ordered(arranged.estimates, arranged.x))
    lists = [shared or list(ordered(panel.estimates, arranged.x)) for panel in arranged.panels]
    names = [
        [style.wrap(_row_words(arranged, at), 26 if shared else 14, 4) for at in r] for r in lists
    ]
    lines = max(name.count("\n") + 1 for rows in names for name in rows)
    crowd = max(
        len(row) for p in arranged.panels for row in ordered(p.estimates, arranged.x).values()
    )
    pitch = max(0.12 * lines + 0.08, 0.1 * crowd + 0.06)
    titled = 0.2 if arranged.panels[0].setting else 0
    figure, panels = axes.panel_grid(
        arranged.panels, max(map(len, lists)) * pitch + 0.55 + titled, 0.1
    )
    for i, (ax, panel, rows) in enumerate(zip(panels, arranged.panels, lists, strict=True)):
        for at, members in ordered(panel.estimates, arranged.x).items():
            members = [each for series in series_of(arranged, members) for each in series]
            spots = (
                rows.index(at) + (np.arange(len(members)) - (len(members) - 1) / 2) * 0.7 / crowd
            )
            for spot, estimate in zip(spots, members, strict=True):
                look: Look = looks.of(estimate) | {"markersize": 4}
                draw_intervals(ax, [spot], [estimate], look["color"], upright=False)
                ax.plot(estimate.value, spot, **(DIAMOND if estimate in looks.best else look))
        labelled = i % columns == 0 or shared is None
        ax.set_yticks(range(len(rows)), names[i] if labelled else [""] * len(rows))
        ax.set_ylim(len(rows) - 0.5, -0.5)
        ax.tick_params(axis="y", length=0)
        ax.grid(axis="y", visible=False)
        ax.set_xlabel(value_label(arranged, panel, 30))
    finish_values(arranged, panels, "x", 4 if columns > 2 or arranged.baseline else 5)
    looks.add_legend(figure)
    return figure


def _row_words(arranged: Arrangement, at: Sequence[Any]) -> str:
    if arranged.x == [METRIC]:
        name = words.PARTITION_WORDS.get(at[0].partition) or at[0].label
    else:
        name = words.setting_words(dict(zip(arranged.x, at, strict=True)))
    return words.capital(name or f"no {words.key_words(arranged.x[0])}")

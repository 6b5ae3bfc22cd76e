"""Panels, scales, ticks and legends, the same in every kind of figure."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from ensemble_lab.report import words
from ensemble_lab.report.figures import style
from ensemble_lab.report.figures.arrangement import Facet
from ensemble_lab.report.words import is_number

CHARACTER = 0.062  # About the width of a tick label's character, in inches.
_WIDE_RANGE = 20  # From this ratio between its ends, an uneven axis is logarithmic.


def grid_columns(panels: Sequence[Facet]) -> int:
    """The number of panels across: as many as keep like under like, or else about a square."""
    rows = {(panel.unit, *list(panel.setting.values())[:-1]) for panel in panels}
    across = len(panels) / len(rows)
    lasts = {tuple(panel.setting.values())[-1:] for panel in panels}
    if len(rows) > 1 and across == len(lasts) and 2 <= across <= 4:
        return 4 if len(lasts) == 2 and len(rows) > 4 else len(lasts)
    return 2 if len(panels) == 4 else min(len(panels), 3)


def panel_grid(panels: Sequence[Facet], height: float, extra: float) -> tuple[Figure, list[Axes]]:
    """A figure of one column's or one page's width, with titled axes `height` inches apart."""
    columns = grid_columns(panels)
    rows = math.ceil(len(panels) / columns)
    width = style.COLUMN if columns == 1 else style.PAGE
    figure = style.new_figure(width, rows * height + extra)
    axes = [figure.add_subplot(rows, columns, i + 1) for i in range(len(panels))]
    for ax, panel in zip(axes, panels, strict=True):
        title = words.capital(words.setting_words(panel.setting))
        ax.set_title(style.wrap(title, int((width / columns - 0.6) / 0.075)))
    return figure, axes


def positions(levels: Sequence[Any], log: bool | None) -> dict[Any, float]:
    """Where each value of a parameter lies along an axis. No limit comes a step after the last.

    Examples
    --------
    >>> positions([1, 5, math.inf], log=False)
    {1: 1.0, 5: 5.0, inf: 9.0}
    """
    finite = [level for level in levels if is_number(level) and math.isfinite(level)]
    evenly = {level: float(place) for place, level in enumerate(levels)}
    if len(finite) < max(2, len(levels) - 1) or not all(map(is_number, levels)):
        return evenly
    if log is None:
        steps = np.diff(finite)
        least = next((level for level in finite if level > 0), math.inf)
        log = finite[-1] >= _WIDE_RANGE * least and steps.max() > 3 * steps.min()
    if log and finite[0] <= 0:
        return evenly
    spots = [math.log10(level) if log else float(level) for level in finite]
    step = max(spots[-1] - spots[-2], (spots[-1] - spots[0]) / 5)
    return dict(zip(levels, [*spots, spots[-1] + step], strict=False))


def level_ticks(axis: Axis, key: str, spots: dict[Any, float], inches: float) -> None:
    """Label as many of a parameter's values as fit into `inches`, and always the last."""
    span = (max(spots.values()) - min(spots.values())) * 1.1 or 1
    room = max(int(inches / len(spots) / CHARACTER), 8)
    labels = [style.wrap(words.value_words(key, level), room) for level in spots]
    sizes = [(max(map(len, label.split("\n"))) + 1) * CHARACTER * span / inches for label in labels]
    ticks = list(zip(spots.values(), labels, sizes, strict=True))
    steps = [b - a for a, b in pairwise(spots.values())][:-1]
    stride = math.ceil(max(sizes[:-1]) / steps[0]) if len(steps) > 3 and np.ptp(steps) < 1e-9 else 1
    kept: list[tuple[float, str, float]] = []
    for tick in [ticks[-1], *ticks[:-1:stride]]:
        if all(abs(tick[0] - other[0]) >= (tick[2] + other[2]) / 2 for other in kept):
            kept.append(tick)
    kept.sort()
    axis.set_ticks([spot for spot, _, _ in kept], [label for _, label, _ in kept])


def value_ticks(axis: Axis, log: bool, count: int = 5, *, percent: bool = False) -> None:
    """Plain, few ticks on an axis of values whose scale and limits are already set."""
    low, high = axis.get_view_interval()
    if log and high > 3 * low:
        steps = (1.0,) if high > 300 * low else (1.0, 2.0, 5.0)
        axis.set_major_locator(LogLocator(subs=steps, numticks=8))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.12g}"))
    else:
        axis.set_major_locator(MaxNLocator(count, steps=[1, 2, 2.5, 5, 10]))
        if log or 1e3 <= max(-low, high) < 1e9:
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.9g}"))
    if percent:
        axis.set_major_formatter(percent_tick)
    axis.set_minor_formatter(NullFormatter())


def percent_tick(share: float, _position: float) -> str:
    """A tick's label in percent."""
    return f"{100 * share:zg}%".replace("-", "−")


def legend(figure: Figure, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    """A legend under the panels, for which the figure grows."""
    if not handles:
        return
    labels = [style.wrap(label, 44, 2) for label in labels]
    width, height = figure.get_size_inches()
    sizes = [max(map(len, label.split("\n"))) * CHARACTER + 0.42 for label in labels]
    for rows in range(1, len(labels) + 1):
        columns = math.ceil(len(labels) / rows)
        if sum(part.max() for part in np.array_split(np.array(sizes), columns)) <= width:
            break
    lines = max(label.count("\n") + 1 for label in labels)
    figure.set_size_inches(width, height + 0.15 * rows * lines + 0.1)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)

"""The three kinds of figure that any sweep can get: curves, points and heat maps."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from ensemble_lab.evaluation.declaration import DATA_KEYS
from ensemble_lab.report import words
from ensemble_lab.report.estimate import Estimate, grouped
from ensemble_lab.report.figures import axes, style
from ensemble_lab.report.figures.arrangement import Arrangement, Facet
from ensemble_lab.report.figures.looks import DIAMOND, Look, Looks
from ensemble_lab.report.options import METRIC
from ensemble_lab.report.quoting import places
from ensemble_lab.report.tables import scores
from ensemble_lab.report.tables.layout import ordered


def _series(arranged: Arrangement, estimates: Sequence[Estimate]) -> list[list[Estimate]]:
    return list(ordered(estimates, list(dict.fromkeys([*arranged.colour, METRIC]))).values())


def _value_label(arranged: Arrangement, panel: Facet, width: int) -> str:
    text = f"{panel.unit}, difference from {arranged.baseline}" if arranged.baseline else panel.unit
    return style.wrap(words.capital(text), width)


def _bars(ax: Axes, spots: Any, estimates: Sequence[Estimate], colour: str, upright: bool) -> None:
    draw = ax.vlines if upright else ax.hlines
    draw(
        spots,
        [e.low for e in estimates],
        [e.high for e in estimates],
        color=colour,
        linewidth=0.6 if upright else 0.9,
    )


def _same_data(panel: Facet) -> Any:
    return panel.unit, *map(panel.setting.get, DATA_KEYS)


def _finish_values(arranged: Arrangement, panels: Sequence[Axes], side: str, ticks: int) -> None:
    """Give panels of one unit on one dataset the same range, with the scale that was asked for."""
    pairs = zip(panels, arranged.panels, strict=True)
    for group in grouped(pairs, lambda pair: _same_data(pair[1])).values():
        estimates = [estimate for _, panel in group for estimate in panel.estimates]
        values = [estimate.value for estimate in estimates]
        is_percent = all(estimate.measure.is_percent for estimate in estimates)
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
        drawn = _series(arranged, panel.estimates)
        # Rivals' bands would blur into one, so they get bars, side by side.
        rivals = len({series[0].at(arranged.colour) for series in drawn}) == len(drawn)
        barred = (
            rivals and arranged.colour != [METRIC] and len(levels) <= 15 and _overlap(drawn, key)
        )
        for n, series in enumerate(drawn):
            shift = (n - (len(drawn) - 1) / 2) * span * min(0.012, 0.06 / len(drawn)) * barred
            _curve(ax, series, key, {level: x + shift for level, x in spots.items()}, looks, barred)
        ax.set_xlim(min(spots.values()) - span / 20, max(spots.values()) + span / 20)
        axes.level_ticks(ax.xaxis, key, spots, figure.get_figwidth() / columns - 0.6)
        if i >= len(panels) - columns:
            ax.set_xlabel(words.axis_words(key))
        if i % columns == 0 or panel.unit != arranged.panels[i - 1].unit:
            ax.set_ylabel(_value_label(arranged, panel, 28))
    _finish_values(arranged, panels, "y", 6)
    looks.add_legend(figure)
    return figure


def _overlap(drawn: Sequence[list[Estimate]], key: str) -> bool:
    """Whether at most points of the curves all the series' intervals overlap."""
    points = grouped(
        (estimate for series in drawn for estimate in series), lambda e: e.setting[key]
    )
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
    placed = {
        estimate.setting[key]: estimate for estimate in series if estimate.setting[key] is not None
    }
    estimates = [placed[level] for level in spots if level in placed]
    if not estimates:
        return
    x = np.array([spots[estimate.setting[key]] for estimate in estimates])
    if barred or not look["linestyle"] or len(estimates) == 1:
        _bars(ax, x, estimates, colour, upright=True)
        look = look | {"marker": look["marker"] or "_"}
    else:
        lows, highs = [e.low for e in estimates], [e.high for e in estimates]
        ax.fill_between(x, lows, highs, color=colour, alpha=0.15, linewidth=0)
    ax.plot(x, [estimate.value for estimate in estimates], **look, markevery=math.ceil(len(x) / 20))
    for spot, estimate in zip(x, estimates, strict=True):
        if estimate in looks.best:
            ax.plot(spot, estimate.value, **DIAMOND)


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
    titled = 0.2 * bool(arranged.panels[0].setting)
    figure, panels = axes.panel_grid(
        arranged.panels, max(map(len, lists)) * pitch + 0.55 + titled, 0.1
    )
    for i, (ax, panel, rows) in enumerate(zip(panels, arranged.panels, lists, strict=True)):
        for at, members in ordered(panel.estimates, arranged.x).items():
            members = [estimate for series in _series(arranged, members) for estimate in series]
            spots = (
                rows.index(at) + (np.arange(len(members)) - (len(members) - 1) / 2) * 0.7 / crowd
            )
            for spot, estimate in zip(spots, members, strict=True):
                look: Look = looks.of(estimate) | {"markersize": 4}
                _bars(ax, [spot], [estimate], look["color"], upright=False)
                ax.plot(estimate.value, spot, **(DIAMOND if estimate in looks.best else look))
        labelled = i % columns == 0 or shared is None
        ax.set_yticks(range(len(rows)), names[i] if labelled else [""] * len(rows))
        ax.set_ylim(len(rows) - 0.5, -0.5)
        ax.tick_params(axis="y", length=0)
        ax.grid(axis="y", visible=False)
        ax.set_xlabel(_value_label(arranged, panel, 30))
    _finish_values(arranged, panels, "x", 4 if columns > 2 or arranged.baseline else 5)
    looks.add_legend(figure)
    return figure


def _row_words(arranged: Arrangement, at: Sequence[Any]) -> str:
    if arranged.x == [METRIC]:
        name = words.PARTITION_WORDS.get(at[0].partition) or at[0].label
    else:
        name = words.setting_words(dict(zip(arranged.x, at, strict=True)))
    return words.capital(name or f"no {words.key_words(arranged.x[0])}")


def heatmap(arranged: Arrangement) -> Figure:
    """Values over two parameters, written out where there is room, with the best marked."""
    across, down = (list(ordered(arranged.estimates, keys)) for keys in (arranged.x, arranged.y))
    columns = axes.grid_columns(arranged.panels)
    figure, panels = axes.panel_grid(arranged.panels, min(0.22 * len(down), 4) + 0.9, 0.1)
    inches = figure.get_figwidth() / columns - 1.2
    marks, decimals = scores.marks(arranged.whole), places(arranged.estimates)
    for ax, panel in zip(panels, arranged.panels, strict=True):
        values = np.full((len(down), len(across)), np.nan)
        spots_of = {
            e: (across.index(e.at(arranged.x)), down.index(e.at(arranged.y)))
            for e in panel.estimates
        }
        for estimate, (column, row) in spots_of.items():
            values[row, column] = estimate.value
        peers = [
            e.value
            for p in arranged.panels
            if _same_data(p) == _same_data(panel)
            for e in p.estimates
        ]
        reach = max(map(abs, peers))
        norm = Normalize(-reach, reach) if arranged.baseline else Normalize(min(peers), max(peers))
        shades = colormaps[style.DIVERGING if arranged.baseline else style.SEQUENTIAL]
        edges = [np.arange(len(levels) + 1) - 0.5 for levels in (across, down)]
        mesh = ax.pcolormesh(*edges, values, cmap=shades, norm=norm, edgecolors="face")
        texts = {e: e.measure.text(e.value, decimals[e]) + marks.get(e, "") for e in spots_of}
        if max(map(len, texts.values())) * 0.055 > inches / len(across) or len(down) > 20:
            texts = {estimate: marks[estimate] for estimate in spots_of if marks.get(estimate)}
        for estimate, text in texts.items():
            light = np.dot(shades(norm(estimate.value))[:3], (0.3, 0.59, 0.11)) > 0.5
            look: Look = {"color": "black" if light else "white", "fontsize": 6, "in_layout": False}
            ax.text(*spots_of[estimate], text, ha="center", va="center", **look)
        stride = math.ceil(len(down) / 25)
        names = [words.value_words(arranged.y[0], at[0]) or "none" for at in down]
        ax.set_yticks(range(0, len(down), stride), [style.wrap(n, 14, 1) for n in names[::stride]])
        spots = {"none" if at[0] is None else at[0]: float(i) for i, at in enumerate(across)}
        axes.level_ticks(ax.xaxis, arranged.x[0], spots, inches * 1.1)
        ax.set_xlabel(words.axis_words(arranged.x[0]))
        ax.set_ylabel(words.axis_words(arranged.y[0]))
        ax.grid(visible=False)
        bar = figure.colorbar(mesh, ax=ax, pad=0.03, label=_value_label(arranged, panel, 28))
        for band in bar.ax.collections:
            band.set(rasterized=False, edgecolor="face")
        if panel.estimates[0].measure.is_percent:
            axes.value_ticks(bar.ax.yaxis, log=False, percent=True)
        bar.outline.set_visible(False)
    return figure

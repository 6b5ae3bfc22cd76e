"""Draw a tree from left to right, so that long names never compete for width."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from ensemble_lab.report.figures import style
from ensemble_lab.runs import Run
from ensemble_lab.studies.presenters.explain.selection import captioned, excerpts, first_cell
from ensemble_lab.studies.presenters.explain.text import DEPTH_SHOWN, outcomes, percent

# In inches.
_GAP, _LINE, _PADDING, _LETTER, _MARGIN = 0.27, 0.112, 0.05, 0.06, 0.06
_FONT = 6.5


def charts(run: Run) -> Iterator[style.Chart]:
    """One drawing for each single tree."""
    for excerpt in excerpts(run, "nodes"):
        nodes = first_cell(excerpt.rows)
        shown, path = nodes[nodes["depth"] <= DEPTH_SHOWN], run.tables["path"]
        passed = set(path.loc[path["cell"] == nodes["cell"][0], "node"])
        caption = (
            f"The tree for {nodes['target'][0]}. A box gives what its rows predict and their share "
            "of all rows, and colour deepens with the value. The heavy line is the chosen row."
        )
        if nodes.filter(regex="^share: ").shape[1] > 2:
            caption += " Each leading class has its own hue."
        if len(shown) < len(nodes):
            caption += f" Only the top {DEPTH_SHOWN} levels are drawn."
        figure = _drawing(shown.set_index("node"), passed)
        yield style.Chart(f"tree{excerpt.suffix}", figure, shown, captioned(excerpt.label, caption))


def _drawing(nodes: pd.DataFrame, passed: set[int]) -> Figure:
    columns = nodes["depth"].max() + 1
    width = min(1.6, (style.PAGE - 2 * _MARGIN + _GAP) / columns - _GAP)
    letters = int((width - _PADDING) / _LETTER)
    facts, asks = {}, {}
    for node, outcome in zip(nodes.itertuples(), outcomes(nodes), strict=True):
        lines = [style.wrap(line, letters, 2) for line in outcome.split(", ")]
        facts[node.Index] = "\n".join([*lines, f"{percent(node.share_of_rows)} of rows"])
        ask = f"{node.question}?" if node.depth < DEPTH_SHOWN else "(splits further)"
        asks[node.Index] = style.wrap(ask, letters - 2, 9) if node.question else ""
    height = {n: _LINE * (_count(facts[n]) + _count(asks[n])) + 2 * _PADDING for n in nodes.index}
    middle, total = _stack(nodes, height)

    size = (columns * (width + _GAP) - _GAP + 2 * _MARGIN, total + 2 * _MARGIN)
    figure = style.new_figure(*size)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-_MARGIN, size[0] - _MARGIN))
    axes.set_ylim(size[1] - _MARGIN, -_MARGIN)
    axes.set_axis_off()
    for node, fill in zip(nodes.itertuples(), _fills(nodes), strict=True):
        n, left = node.Index, node.depth * (width + _GAP)
        top, weight = middle[n] - height[n] / 2, 1.5 if n in passed else 0.5
        box = FancyBboxPatch((left, top), width, height[n], "round,pad=0,rounding_size=0.05")
        box.set(facecolor=fill, edgecolor=style.INK, linewidth=weight, zorder=3)
        axes.add_patch(box)
        for offset, text, font in [(0, facts[n], "normal"), (_count(facts[n]), asks[n], "bold")]:
            for row, line in enumerate(text.splitlines(), offset):
                y = top + _PADDING + (row + 0.55) * _LINE
                axes.text(
                    left + width / 2,
                    y,
                    line,
                    size=_FONT,
                    weight=font,
                    ha="center",
                    va="center",
                    zorder=4,
                )
        if node.parent:
            _connect(axes, left, middle[node.parent], middle[n], node.answer, weight)
    return figure


def _count(text: str) -> int:
    return len(text.splitlines())


def _stack(nodes: pd.DataFrame, height: dict[int, float]) -> tuple[dict[int, float], float]:
    """Each box's middle and the total height. Every branch has a band that no other enters."""
    children = nodes.groupby("parent").groups
    middle: dict[int, float] = {}

    def band(node: int) -> float:
        return max(height[node] + 0.05, sum(map(band, children.get(node, ()))))

    def place(node: int, top: float) -> None:
        own, start = list(children.get(node, ())), top
        start += (band(node) - sum(map(band, own))) / 2
        for child in own:
            place(child, start)
            start += band(child)
        between = np.mean([middle[child] for child in own]) if own else start
        middle[node] = np.clip(between, top + height[node] / 2, top + band(node) - height[node] / 2)

    place(1, 0.0)
    return middle, band(1)


def _connect(axes: Axes, right: float, start: float, end: float, answer: str, width: float) -> None:
    left, bend = right - _GAP, right - 0.78 * _GAP
    axes.plot([left, bend, bend, right], [start, start, end, end], color=style.INK, linewidth=width)
    above = answer == "yes"
    y, side = end + (-0.02 if above else 0.02), "bottom" if above else "top"
    axes.text(right - 0.03, y, answer, size=_FONT, ha="right", va=side)


def _fills(nodes: pd.DataFrame) -> list:
    """Blue by value; with three or more classes, the leading class's colour by its share."""
    value = nodes["value"].to_numpy()
    depth = (value - value.min()) / (np.ptp(value) or 1)
    labels = [name[len("share: ") :] for name in nodes if name.startswith("share: ")]
    if len(labels) <= 2:
        return list(colormaps["Blues"](0.03 + 0.55 * depth))
    colours = style.colours(sorted(labels))
    return [
        1 - (0.15 + 0.5 * strength) * (1 - np.array(to_rgb(colours[label])))
        for label, strength in zip(nodes["prediction"], depth, strict=True)
    ]

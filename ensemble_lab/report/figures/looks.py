"""How the series of a figure are told apart: by colour and marker, and by dashes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ensemble_lab.report import words
from ensemble_lab.report.estimate import Estimate
from ensemble_lab.report.figures import axes, style
from ensemble_lab.report.figures.arrangement import MOST_COLOURS, Arrangement
from ensemble_lab.report.measures import Measure
from ensemble_lab.report.options import METRIC
from ensemble_lab.report.tables import scores
from ensemble_lab.report.tables.layout import ordered
from ensemble_lab.report.tables.table import BEST
from ensemble_lab.report.words import is_number

Look = dict[str, Any]  # Keyword arguments of `Axes.plot`.

DIAMOND: Look = {
    "marker": "D",
    "markersize": 5.5,
    "color": style.INK,
    "linestyle": "",
    "markeredgecolor": "white",
    "markeredgewidth": 0.4,
    "zorder": 3,
}
_DASHES = ("-", (0, (4, 2)), (0, (1, 1.5)), (0, (5, 1.5, 1, 1.5)))


class Looks:
    """The look of every series in a figure, and their legend.

    Attributes
    ----------
    best
        The estimates that are the best of their problem.
    """

    def __init__(self, arranged: Arrangement) -> None:
        self._arranged = arranged
        self._measures: dict[Measure, Look] = {}
        for panel in arranged.panels:
            measures = list(dict.fromkeys(each.measure for each in panel.estimates))
            if len(measures) > 1:
                self._measures = _measure_looks(measures, arranged) | self._measures
        # A list of points that has no other use for colour keeps each name's usual one.
        self._keys = arranged.colour or (
            arranged.x if arranged.kind == "points" and len(arranged.x) == 1 else []
        )
        self._levels: dict[tuple[Any, ...], Look] = {}
        if self._keys and self._keys != [METRIC]:
            levels = [level for (level,) in ordered(arranged.whole, self._keys)]
            self._levels = {
                (level,): look for level, look in _level_looks(levels, arranged).items()
            }
        # Along a curve of problems every point would have a diamond.
        crowded = arranged.kind == "curve" and arranged.x[0] in dict(arranged.estimates[0].problem)
        marks = {} if crowded else scores.marks(arranged.whole)
        self.best = {estimate for estimate, mark in marks.items() if mark == BEST}

    def of(self, estimate: Estimate) -> Look:
        """The look of the series that `estimate` belongs to."""
        look: Look = {"color": style.BLUE, "marker": "o", "linestyle": "-"}
        if self._measures and self._arranged.colour == [METRIC] and self._arranged.x != [METRIC]:
            look["color"] = style.GREY  # A measure alone in its panel is not in the legend.
        return (
            look
            | self._levels.get(estimate.at(self._keys), {})
            | self._measures.get(estimate.measure, {})
        )

    def add_legend(self, figure: Figure) -> None:
        """Name the colours, the measures that share an axis, and the diamond."""
        items: dict[str, Look] = {}
        for (level,), look in self._levels.items() if self._arranged.colour else ():
            key = self._keys[0]
            name = words.setting_words({key: level}) or f"no {words.key_words(key)}"
            items[name] = look | ({"marker": ""} if self._measures else {})
        for measure, look in self._measures.items() if self._arranged.x != [METRIC] else ():
            items[measure.label] = {"color": style.INK, "marker": "o"} | look
        if self.best:
            items["best"] = DIAMOND
        handles = [Line2D([], [], **look) for look in items.values()]
        axes.legend(figure, handles, [words.capital(name) for name in items])


def _level_looks(levels: Sequence[Any], arranged: Arrangement) -> dict[Any, Look]:
    """Names get the palette, and numbers a scale from dark to light."""
    given = [level for level in levels if level is not None]
    if len(given) > MOST_COLOURS:
        return {}
    if not all(map(is_number, given)):
        colours = list(style.colours(map(str, given)).values())
    elif arranged.colour:
        colours = [
            to_hex(c) for c in colormaps[style.SEQUENTIAL](np.linspace(0.05, 0.8, len(given)))
        ]
    else:
        return {}
    looks = {
        level: {
            "color": colour,
            "marker": style.MARKERS[i % len(style.MARKERS) if arranged.colour else 0],
        }
        for i, (level, colour) in enumerate(zip(given, colours, strict=True))
    }
    return {level: looks.get(level, {"color": style.GREY, "marker": "o"}) for level in levels}


def _measure_looks(measures: Sequence[Measure], arranged: Arrangement) -> dict[Measure, Look]:
    """Among measures on one axis, the one that counts is solid and the others are dashed."""
    lines = [measure for measure in measures if not measure.metric.observed]
    lines.sort(key=lambda m: m.partition in ("train", "oob"))
    one_metric = len({measure.name for measure in measures}) == 1
    names = [str(measure.partition if one_metric else measure) for measure in measures]
    palette = style.colours(names)
    looks = {}
    for i, (measure, name) in enumerate(zip(measures, names, strict=True)):
        look: Look = {"color": palette[name]} if arranged.colour == [METRIC] else {}
        rank = lines.index(measure) if measure in lines else 0
        if arranged.kind == "points":
            look |= {"marker": style.MARKERS[i % len(style.MARKERS)], "linestyle": ""}
        elif measure not in lines:
            look["linestyle"] = ""
        else:
            look["linestyle"] = _DASHES[rank % len(_DASHES)]
            look |= {"marker": ""} if len(lines) < len(measures) else {}
        looks[measure] = look | ({"markerfacecolor": "white"} if rank else {})
    return looks

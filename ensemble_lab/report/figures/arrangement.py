"""Decide what a figure shows where: complete a spec from what was swept."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ensemble_lab.evaluation.declaration import DATA_KEYS
from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.estimate import Estimate, grouped
from ensemble_lab.report.measures import Measure
from ensemble_lab.report.options import METRIC, FigureSpec
from ensemble_lab.report.tables.layout import ordered, priority

_MOST_PANELS, _MOST_FIGURES = 12, 10
MOST_COLOURS, _MOST_ROWS = 12, 30
_DENSE = 5  # Two numeric keys with this many values each make a heat map.


@dataclass(frozen=True)
class Facet:
    """One pair of axes: a unit's estimates at some values of the panel keys."""

    unit: str
    setting: dict[str, Any]
    estimates: list[Estimate]


@dataclass(frozen=True)
class Arrangement:
    """A figure with every key in its place. `x` and `colour` may hold ``metric``.

    `whole` also has the estimates of the figures that continue this one, which share its looks.
    """

    kind: str
    x: list[str]
    y: list[str]
    colour: list[str]
    panels: list[Facet]
    log: str | None
    baseline: str = ""
    left_out: list[str] = field(default_factory=list)
    whole: list[Estimate] = field(default_factory=list)

    @property
    def estimates(self) -> list[Estimate]:
        """All that is drawn, once each."""
        return list(dict.fromkeys(each for panel in self.panels for each in panel.estimates))


def arrange(
    comparison: Comparison, spec: FigureSpec, measures: Sequence[Measure]
) -> list[Arrangement]:
    """The figure that `spec` asks for, or several if it has many panels, or none if it is empty."""
    estimates = [each for each in comparison.estimates(*measures) if math.isfinite(each.value)]
    baseline = ""
    if spec.difference:
        baseline = words.setting_words(comparison.baseline)
        estimates = [_as_difference(each) for each in estimates if each.is_compared]
    if not estimates:
        return []
    kind, x, y, colour, panels = _place(spec, comparison.keys, estimates)

    left_out = []
    limits = [(colour, MOST_COLOURS, "series")]
    if kind == "points":
        limits.append((x, _MOST_ROWS, "settings"))
    for keys, most, noun in limits:
        groups = list(ordered(estimates, keys).values())
        if len(groups) > most and METRIC not in keys:
            estimates = [e for i in _kept(groups, most, spread=noun == "series") for e in groups[i]]
            left_out.append(f"{most} of {len(groups):,} {noun}")
    split = kind == "heatmap" or METRIC in (spec.panels or ())
    made = _panels(estimates, panels, split=split, joined=spec.colour == METRIC)
    if len(made) > (most := _MOST_PANELS * _MOST_FIGURES):
        left_out.append(f"{most} of {len(made):,} panels")
        made = [made[i] for i in _kept([panel.estimates for panel in made], most)]
    if not colour and any(len({e.measure for e in panel.estimates}) > 1 for panel in made):
        colour = [METRIC]
    return [
        Arrangement(kind, x or [METRIC], y, colour, page, spec.log, baseline, left_out, estimates)
        for page in paged(made)
    ]


def paged(panels: list[Facet]) -> list[list[Facet]]:
    """The panels of each figure, where one figure cannot hold them all."""
    return [panels[start : start + _MOST_PANELS] for start in range(0, len(panels), _MOST_PANELS)]


def _as_difference(estimate: Estimate) -> Estimate:
    ends = {"low": estimate.difference_low, "high": estimate.difference_high}
    unmarked = {"value": estimate.difference, "best": False, "tied": False}
    return replace(estimate, row={**estimate.row, **ends, **unmarked})


def _kept(groups: list[list[Estimate]], most: int, spread: bool = False) -> list[int]:
    """The groups nearest to a winner, or else some from one end to the other."""
    nearest = [] if spread else priority(groups)
    return sorted(nearest[:most]) or [i * (len(groups) - 1) // (most - 1) for i in range(most)]


def _place(
    spec: FigureSpec, keys: Sequence[str], estimates: Sequence[Estimate]
) -> tuple[str, list[str], list[str], list[str], list[str]]:
    """The kind, and the keys along x, along y, in colour and over panels."""
    levels = {key: {each.setting[key] for each in estimates} - {None} for key in keys}
    problem = dict(estimates[0].problem)
    x, y, colour = ([key] if key and key in keys else [] for key in (spec.x, spec.y, spec.colour))
    panels = [key for key in spec.panels or () if key in keys]

    def free() -> list[str]:
        """The keys without a place, but for those that the placed ones already determine."""
        placed = x + y + colour + panels
        count = len({each.at(placed) for each in estimates})
        return [key for key in keys if len({e.at([*placed, key]) for e in estimates}) > count]

    numeric = [key for key in keys if key != "seed" and all(map(words.is_number, levels[key]))]
    numeric.sort(key=lambda key: -len(levels[key]))
    along = [key for key in x or free() if key in numeric]
    along.sort(key=numeric.index)
    dense = [key for key in along if len(levels[key]) >= _DENSE]
    if spec.kind is not None:
        kind = spec.kind
    elif y or (len(dense) > 1 and spec.colour is None):
        kind = "heatmap"
    else:
        kind = "curve" if along and len(levels[along[0]]) > 2 else "points"

    if kind == "points":
        x, y = x + y, []
        unplaced = [key for key in keys if key not in x + colour + panels and levels[key]]
        rivals = [key for key in unplaced if key not in problem and len(levels[key]) > 1]
        # Two keys of which one does not apply to all, as depth to a linear model, share the list.
        is_ragged = len(x + rivals) == 2 and any(None in each.at(rivals) for each in estimates)
        if spec.colour is None and len(x + rivals) > 1 and not is_ragged:
            few = [key for key in rivals if len(levels[key]) <= 4]
            colour += sorted(few, key=lambda key: (key == "weighting", key not in numeric))[-1:]
        x += [key for key in rivals if key not in colour][: 2 - len(x)]
        x += [] if x else free()[-1:]
        if not x:
            x, colour = colour or list(keys), []
        return kind, x, y, colour, panels + free()

    for axis in [x, y] if kind == "heatmap" else [x]:
        axis += [] if axis else ([key for key in numeric if key in free()] or free()[::-1])[:1]
        if not axis:  # Too little was swept, as when an override narrows an experiment.
            return _place(replace(spec, kind=None if x else "points", y=None), keys, estimates)
    if kind == "heatmap":
        return kind, x, y, [], panels + colour + free()
    crowded = max(Counter(m.quantity for m in {each.measure for each in estimates}).values()) > 2
    if spec.colour is None and (not crowded or METRIC in (spec.panels or ())):
        # Rivals share a panel. Names get the colours first, since numbers read well across panels.
        colour += sorted(free(), key=lambda key: (key in problem, key in numeric))[:1]
        colour = [key for key in colour if key not in DATA_KEYS]
    return kind, x, [], colour, panels + y + free()


def _panels(estimates: list[Estimate], keys: list[str], split: bool, joined: bool) -> list[Facet]:
    def unit(estimate: Estimate) -> Any:
        return estimate.measure if split else "" if joined else estimate.measure.quantity

    position = {estimate: n for n, estimate in enumerate(estimates)}
    panels = []
    for members in grouped(estimates, unit).values():
        groups, name = ordered(members, keys), _unit_words(members)
        # A setting without a panel's key, such as a single tree among weightings, is in each panel.
        partial = [at for at in groups if None in at]
        for at, own in groups.items():
            if None in at and any(other != at and _covers(at, other) for other in groups):
                continue
            guests = [e for other in partial if _covers(other, at) for e in groups[other]]
            drawn = sorted({*own, *guests}, key=position.__getitem__)
            panels.append(Facet(name, dict(zip(keys, at, strict=True)), drawn))
    return panels


def _covers(general: Sequence[Any], particular: Sequence[Any]) -> bool:
    return all(a is None or a == b for a, b in zip(general, particular, strict=True))


def _unit_words(estimates: Sequence[Estimate]) -> str:
    measures = list(dict.fromkeys(each.measure for each in estimates))
    if len(measures) == 1:
        return measures[0].label
    return words.listing(dict.fromkeys(measure.quantity for measure in measures))

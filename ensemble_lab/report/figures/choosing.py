"""Choose a report's figures, draw them, and give each a name and a caption."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.figures import ranks, style
from ensemble_lab.report.figures.arrangement import Arrangement, arrange
from ensemble_lab.report.figures.calibration import calibration_charts
from ensemble_lab.report.figures.curves import curves
from ensemble_lab.report.figures.from_table import table_chart
from ensemble_lab.report.figures.heatmap import heatmap
from ensemble_lab.report.figures.points import points
from ensemble_lab.report.figures.style import Chart
from ensemble_lab.report.measures import SECONDS, Measure
from ensemble_lab.report.options import METRIC, FigureSpec, figure_spec
from ensemble_lab.report.sections import Contents, Section
from ensemble_lab.report.tables import scores
from ensemble_lab.report.tables.frames import csv_bytes, long_frame
from ensemble_lab.report.tables.table import BEST, TIED

_PLOTS = {"curve": curves, "points": points, "heatmap": heatmap}


class Drawn(NamedTuple):
    """A figure with its section, and its files' content by their suffixes."""

    section: Section
    chart: Chart
    files: dict[str, bytes]


def draw_all(contents: Contents) -> list[Drawn]:
    """Every figure of the report, each under a name of its own."""
    cells, drawn = contents.run.cells, list[Drawn]()
    groups = [key for key in contents.run.keys if words.names_options(key) and "." not in key]
    components = [str(name) for key in groups if key != "study" for name in cells[key].dropna()]
    with style.applied(components):
        for section in contents.sections:
            for chart in _charts(section):
                stem = re.sub(r"[^\w-]+", "_", chart.name)[:100]
                taken = {other.chart.name.casefold() for other in drawn}
                names = (f"{stem}_{n}" if n > 1 else stem for n in count(1))
                name = next(name for name in names if name.casefold() not in taken)
                files = style.render(chart.figure) | {"csv": csv_bytes(chart.data)}
                drawn.append(Drawn(section, replace(chart, name=name), files))
    return drawn


def _charts(section: Section) -> Iterator[Chart]:
    comparison = section.comparison
    if not comparison.cells:
        return
    # What a study is about comes first, and the tables that any study may hold come last.
    own = [each for each in section.presenters if each.name == comparison.declaration.presenter]
    for presenter in own:
        yield from presenter.charts(comparison)
    for spec in _specs(section):
        if spec.table:
            yield from filter(None, [table_chart(comparison, spec)])
        elif spec.kind == "calibration":
            yield from calibration_charts(comparison, spec)
        else:
            yield from _estimate_charts(comparison, spec)
    if len(comparison.across):
        yield ranks.critical_difference(comparison)
    for presenter in section.presenters:
        yield from () if presenter in own else presenter.charts(comparison)


def _estimate_charts(comparison: Comparison, spec: FigureSpec) -> Iterator[Chart]:
    pages = arrange(comparison, spec, _measures(comparison, spec))
    for number, arranged in enumerate(pages, 1):
        caption = _caption(arranged, comparison.subject)
        caption += f" Part {number} of {len(pages)}." if len(pages) > 1 else ""
        figure, data = _PLOTS[arranged.kind](arranged), long_frame(arranged.estimates)
        yield Chart(str(spec.name or _name(comparison, arranged)), figure, data, caption)


def _specs(section: Section) -> list[FigureSpec]:
    """The figures that the study declares, then those asked for or else the usual ones."""
    comparison = section.comparison
    where = f"A figure of study={comparison.study}"
    declared = [figure_spec(each, None, where) for each in comparison.declaration.figures]
    if comparison.options.figures is not None:
        return [*declared, *comparison.options.figures]
    usual = [*([FigureSpec(difference=True)] if comparison.baseline else []), FigureSpec()]
    usual.append(FigureSpec(kind="calibration"))
    for presenter in section.presenters:
        usual = presenter.figures(comparison, usual)
    return [*declared, *usual]


def _measures(comparison: Comparison, spec: FigureSpec) -> list[Measure]:
    if spec.metrics:
        return comparison.find(spec.metrics)
    if spec.difference and comparison.deciding:
        return comparison.deciding
    scores_forecasts = all(measure.metric.of_forecasts for measure in comparison.usual)
    if scores_forecasts and not comparison.asked and not comparison.keys:
        return [measure for measure in comparison.measures.available if measure.metric.of_forecasts]
    return comparison.described


def _name(comparison: Comparison, arranged: Arrangement) -> str:
    # A file keeps its name whether or not the calendar is known.
    plain = {} if comparison.asked else {m.yearly: m.name for m in comparison.declaration.metrics}
    drawn = (each.measure.name for each in arranged.estimates)
    metrics = list(dict.fromkeys(plain.get(name, name) for name in drawn))
    parts = metrics if len(metrics) < 3 else ["results"]
    if arranged.baseline:
        parts.append("difference")
    keys = [key.rpartition(".")[2] for key in arranged.x + arranged.y if key != METRIC]
    return "_".join([*parts, "by", *keys] if keys else parts)


def _caption(arranged: Arrangement, subject: str) -> str:
    estimates = arranged.estimates
    measures = list(dict.fromkeys(each.measure for each in estimates))
    names = (m.label for m in measures) if len(measures) < 5 else (p.unit for p in arranged.panels)
    text = words.listing(dict.fromkeys(names))
    placed = arranged.x + arranged.y + arranged.colour + list(arranged.panels[0].setting)
    if keys := [words.key_words(key) for key in placed if key != METRIC]:
        text += f" by {words.listing(keys)}"
    text += f" ({subject})" if subject else ""
    sentences = [
        f"{text}, as the difference from {arranged.baseline}" if arranged.baseline else text
    ]
    if arranged.kind == "heatmap":
        if BEST in scores.marks(estimates).values():
            sentences.append(f"{BEST} marks the best, and {TIED} those that tie with it")
    elif any(estimate.low < estimate.high for estimate in estimates):
        sentences.append("intervals are at 95%")
    if arranged.baseline and arranged.kind != "heatmap" and any(e.margin > 0 for e in estimates):
        sentences.append("a difference within the grey band is too small to matter")
    if arranged.kind == "curve" and any(each.at(arranged.x) == (None,) for each in estimates):
        sentences.append(f"a level line has no {words.key_words(arranged.x[0])}")
    if arranged.left_out:
        sentences.append(f"only {words.listing(arranged.left_out)} are drawn")
    if any(measure.name == SECONDS for measure in measures):
        sentences.append(scores.SHARED_SECONDS)
    return words.prose(sentences)

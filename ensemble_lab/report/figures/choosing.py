"""Choose a report's figures, draw them, and give each a name and a caption."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from ensemble_lab.inference.declarations import declaration_of
from ensemble_lab.report import words
from ensemble_lab.report.figures import plots, ranks, style
from ensemble_lab.report.figures.arrangement import Arrangement, plan
from ensemble_lab.report.figures.style import Chart
from ensemble_lab.report.options import METRIC, FigureSpec, Measure, ReportOptions
from ensemble_lab.report.sections import Section
from ensemble_lab.report.tables import estimates as tables
from ensemble_lab.report.tables.frames import long_frame

Drawn = tuple[Section, Chart, dict[str, bytes]]
_PLOTS = {"curve": plots.curves, "points": plots.points, "heatmap": plots.heatmap}


def draw_all(sections: Sequence[Section], options: ReportOptions) -> list[Drawn]:
    """Every figure with its section and its files' content, under a name of its own."""
    drawn: list[Drawn] = []
    with style.applied():
        for section in sections:
            for chart in _charts(section, options):
                stem = re.sub(r"[^\w-]+", "_", chart.name)[:100]
                taken = {other.name.casefold() for _, other, _ in drawn}
                names = (f"{stem}_{n}" if n > 1 else stem for n in count(1))
                name = next(name for name in names if name.casefold() not in taken)
                drawn.append((section, replace(chart, name=name), style.render(chart.figure)))
    return drawn


def _charts(section: Section, options: ReportOptions) -> Iterator[Chart]:
    comparison = section.comparison
    if not (comparison.run.cells["status"] == "done").any():
        return
    specs = options.figures
    for presenter in section.presenters:
        yield from presenter.charts(comparison)
    if comparison.study == "explain":
        specs = specs or ()
    if specs is None:
        specs = (
            (FigureSpec(), FigureSpec(difference=True)) if comparison.baseline else (FigureSpec(),)
        )
    for spec in specs:
        measures = comparison.find(spec.metrics) if spec.metrics else _usual(section, options, spec)
        if planned := plan(comparison, spec, measures):
            name = str(spec.name or _name(planned))
            data = long_frame(planned.entries)
            yield Chart(
                name, _PLOTS[planned.kind](planned), data, _caption(planned, comparison.subject)
            )
    if section.ranking:
        yield ranks.critical_difference(section.ranking)


def _usual(section: Section, options: ReportOptions, spec: FigureSpec) -> list[Measure]:
    comparison = section.comparison
    if spec.difference and comparison.deciding:
        return comparison.deciding
    if comparison.find(options.metric or ()):
        return comparison.shown
    if comparison.study == "backtest":
        return comparison.usual()[: 1 if comparison.keys else 2]
    if comparison.study == "score" and not comparison.keys:
        declared = declaration_of(comparison.run)
        return [m for m in comparison.shown if declared.metric(m[0]).higher_is_better is not None]
    return comparison.usual()


def _name(planned: Arrangement) -> str:
    metrics = list(dict.fromkeys(entry.measure.metric for entry in planned.entries))
    parts = metrics if len(metrics) < 3 else ["results"]
    parts += ["difference"] * bool(planned.baseline)
    keys = [key.rpartition(".")[2] for key in planned.x + planned.y if key != METRIC]
    return "_".join(parts + ["by"] * bool(keys) + keys)


def _caption(planned: Arrangement, subject: str) -> str:
    entries = planned.entries
    measures = list(dict.fromkeys(entry.measure for entry in entries))
    names = (
        map(words.measure_words, measures)
        if len(measures) < 5
        else (p.unit for p in planned.panels)
    )
    text = words.listing(dict.fromkeys(names))
    placed = planned.x + planned.y + planned.colour + list(planned.panels[0].setting)
    if keys := [words.key_words(key) for key in placed if key != METRIC]:
        text += f" by {words.listing(keys)}"
    text += f" ({subject})" if subject else ""
    sentences = [f"{text}, as the difference from {planned.baseline}" if planned.baseline else text]
    if planned.kind == "heatmap":
        if tables.BEST in tables.marks(entries).values():
            sentences.append(
                f"{tables.BEST} marks the best, and {tables.TIED} those that cannot be told from it"
            )
    elif any(entry.low < entry.high for entry in entries):
        sentences.append("the intervals are 95% confidence intervals")
    if planned.kind == "curve" and any(entry.at(planned.x) == (None,) for entry in entries):
        sentences.append(f"a level line has no {words.key_words(planned.x[0])}")
    if planned.left_out:
        sentences.append(f"only {words.listing(planned.left_out)} are drawn")
    return " ".join(words.capital(sentence) + "." for sentence in sentences)

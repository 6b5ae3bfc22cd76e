"""Choose a report's figures, draw them, and give each a name and a caption."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.estimate import Measure
from ensemble_lab.report.figures import plots, ranks, style
from ensemble_lab.report.figures.arrangement import Arrangement, arrange
from ensemble_lab.report.figures.from_table import table_chart
from ensemble_lab.report.figures.style import Chart
from ensemble_lab.report.options import METRIC, FigureSpec, figure_spec
from ensemble_lab.report.sections import Section
from ensemble_lab.report.tables import scores
from ensemble_lab.report.tables.frames import long_frame

Drawn = tuple[Section, Chart, dict[str, bytes]]
_PLOTS = {"curve": plots.curves, "points": plots.points, "heatmap": plots.heatmap}


def draw_all(sections: Sequence[Section]) -> list[Drawn]:
    """Every figure with its section and its files' content, under a name of its own."""
    drawn: list[Drawn] = []
    with style.applied():
        for section in sections:
            for chart in _charts(section):
                stem = re.sub(r"[^\w-]+", "_", chart.name)[:100]
                taken = {other.name.casefold() for _, other, _ in drawn}
                names = (f"{stem}_{n}" if n > 1 else stem for n in count(1))
                name = next(name for name in names if name.casefold() not in taken)
                drawn.append((section, replace(chart, name=name), style.render(chart.figure)))
    return drawn


def _charts(section: Section) -> Iterator[Chart]:
    comparison = section.comparison
    if not comparison.first_cells:
        return
    for presenter in section.presenters:
        yield from presenter.charts(comparison)
    for spec in _specs(section):
        if spec.table:
            yield from filter(None, [table_chart(comparison, spec)])
        elif arranged := arrange(comparison, spec, _measures(comparison, spec)):
            name, figure = str(spec.name or _name(arranged)), _PLOTS[arranged.kind](arranged)
            caption = _caption(arranged, comparison.subject)
            yield Chart(name, figure, long_frame(arranged.estimates), caption)
    if len(comparison.across):
        yield ranks.critical_difference(comparison)


def _specs(section: Section) -> list[FigureSpec]:
    """The figures that the study declares, then those asked for or else the usual ones."""
    comparison = section.comparison
    where = f"A figure of study={comparison.study}"
    declared = [figure_spec(each, None, where) for each in comparison.declaration.figures]
    if comparison.options.figures is not None:
        return [*declared, *comparison.options.figures]
    usual = [FigureSpec(), *([FigureSpec(difference=True)] if comparison.baseline else [])]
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
        return [measure for measure in comparison.available if measure.metric.of_forecasts]
    return comparison.described


def _name(arranged: Arrangement) -> str:
    metrics = list(dict.fromkeys(estimate.measure.name for estimate in arranged.estimates))
    parts = metrics if len(metrics) < 3 else ["results"]
    parts += ["difference"] * bool(arranged.baseline)
    keys = [key.rpartition(".")[2] for key in arranged.x + arranged.y if key != METRIC]
    return "_".join(parts + ["by"] * bool(keys) + keys)


def _caption(arranged: Arrangement, subject: str) -> str:
    estimates = arranged.estimates
    measures = list(dict.fromkeys(estimate.measure for estimate in estimates))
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
        if scores.BEST in scores.marks(estimates).values():
            sentences.append(
                f"{scores.BEST} marks the best, and {scores.TIED} those that cannot be told from it"
            )
    elif any(estimate.low < estimate.high for estimate in estimates):
        sentences.append("the intervals are 95% confidence intervals")
    if arranged.kind == "curve" and any(
        estimate.at(arranged.x) == (None,) for estimate in estimates
    ):
        sentences.append(f"a level line has no {words.key_words(arranged.x[0])}")
    if arranged.left_out:
        sentences.append(f"only {words.listing(arranged.left_out)} are drawn")
    return " ".join(words.capital(sentence) + "." for sentence in sentences)

"""The calibration figure: what happened on the test rows against what was forecast."""

import pandas as pd
from matplotlib.lines import Line2D

from ensemble_lab.inference.calibration import calibration_table
from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.estimate import Estimate, grouped
from ensemble_lab.report.figures import axes, style
from ensemble_lab.report.figures.arrangement import Facet, paged
from ensemble_lab.report.options import FigureSpec

_MOST_CURVES = 4  # Of more settings, only the best of each estimator is drawn.


def calibration_charts(comparison: Comparison, spec: FigureSpec) -> list[style.Chart]:
    """A panel for each problem. Unless the figure was asked for, only probabilities get one."""
    measures = comparison.deciding or comparison.described
    scored = [each for measure in measures for each in comparison.scored(measure)]
    panels = []
    for problem, own in grouped(scored, lambda each: each.problem).items():
        rivals = [each for each in own if each.measure == own[0].measure]
        folds = comparison.run.fold_predictions(comparison.cell(rivals[0]))
        has_classes = bool(folds) and folds[0].forecast.ndim == 2
        if has_classes or (folds and comparison.options.figures):
            panels.append(Facet("probability" if has_classes else "", dict(problem), rivals))
    return [_chart(comparison, str(spec.name or "calibration"), page) for page in paged(panels)]


def _drawn(rivals: list[Estimate]) -> list[Estimate]:
    if len(rivals) <= _MOST_CURVES:
        return rivals
    by_estimator = grouped(rivals, lambda each: each.setting.get("estimator")).values()
    return [max(own, key=lambda e: e.measure.direction * e.value) for own in by_estimator]


def _chart(comparison: Comparison, name: str, panels: list[Facet]) -> style.Chart:
    figure, grid = axes.panel_grid(panels, 2.6 if len(panels) < 3 else 2, 0)
    drawn = [each for panel in panels for each in _drawn(panel.estimates)]
    colours = style.setting_colours({comparison.name(each): each.candidate for each in drawn})
    frames = []
    for ax, panel in zip(grid, panels, strict=True):
        for each in _drawn(panel.estimates):
            table = calibration_table(comparison.run, comparison.cells[each.at(comparison.keys)])
            colour = colours[comparison.name(each)]
            ax.vlines(table["forecast"], table["low"], table["high"], color=colour, linewidth=0.6)
            ax.plot(table["forecast"], table["observed"], "o-", color=colour)
            frames.append(table.assign(**each.setting))
        ends = min(ax.get_xlim() + ax.get_ylim()), max(ax.get_xlim() + ax.get_ylim())
        ax.plot(ends, ends, ":", color=style.GREY, zorder=1)
        observed = "Observed share" if panel.unit else "Observed mean"
        ax.set(xlim=ends, ylim=ends, xlabel=f"Forecast {panel.unit}".strip(), ylabel=observed)
    if any(colours):
        handles = [Line2D([], [], color=colour, marker="o") for colour in colours.values()]
        axes.legend(figure, handles, [words.capital(each) for each in colours])
    caption = (
        "Calibration: the mean outcome in each tenth of the test forecasts, with 95% intervals. "
        "Well calibrated forecasts lie on the dotted line."
    )
    if len(drawn) < sum(len(panel.estimates) for panel in panels):
        caption += " The best setting of each estimator is drawn."
    return style.Chart(name, figure, pd.concat(frames, ignore_index=True), caption)

"""A tuned method's figure: what each value costs, and what was chosen when."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ensemble_lab.report.figures import style
from ensemble_lab.report.figures.style import Chart
from ensemble_lab.studies.presenters.tuning.summaries import Option, Tuning

_MOST_OPTIONS = 4
_MOST_LINES = 30
_MOST_TICKS = 8


def chart(tuning: Tuning) -> Chart:
    """A column for each option, with a second row where there are several folds or dates."""
    options, n_rows = tuning.options[:_MOST_OPTIONS], 1 + (tuning.occasions.nunique() > 1)
    figure = style.new_figure(style.PAGE if len(options) > 1 else style.COLUMN, 2 * n_rows)
    axes = figure.subplots(n_rows, len(options), squeeze=False)
    for option, column in zip(options, axes.T, strict=True):
        column[0].sharey(axes[0, 0])
        _shortfall(column[0], option)
        if n_rows > 1:
            _choices(column[1], option, tuning.occasions)
    axes[0, 0].set_ylabel("Validation score lost (%)")
    caption = (
        f"Tuning ({tuning.label}): how much worse than the best candidate the best one with each "
        "value is. Grey lines are training sets, and the blue line is their mean."
    )
    if n_rows > 1:
        caption += f" Below, the value chosen for each {tuning.occasions.name}."
    means = {option.name: option.shortfall.mean() for option in options}
    data = pd.concat(means, names=["option", "value"]).reset_index(name="shortfall")
    return Chart(f"tuning_{tuning.label}", figure, data, caption)


def _shortfall(axes: Axes, option: Option) -> None:
    percent, places = 100 * option.shortfall, range(option.shortfall.shape[1])
    some = percent[:: 1 + len(percent) // _MOST_LINES]
    axes.plot(places, some.to_numpy().T, color=style.GREY, linewidth=0.5, alpha=0.5)
    axes.plot(places, percent.mean(), color=style.BLUE, marker="o")
    step = 1 + (len(places) - 1) // _MOST_TICKS
    axes.set_xticks(places[::step], percent.columns[::step], rotation=45 if len(places) > 4 else 0)
    axes.set_title(option.name)


def _choices(axes: Axes, option: Option, occasions: pd.Series) -> None:
    values = option.shortfall.columns
    axes.plot(occasions, values.get_indexer(option.chosen), "o", color=style.BLUE, alpha=0.6)
    step = 1 + (len(values) - 1) // _MOST_TICKS
    axes.set_yticks(range(len(values))[::step], values[::step])
    axes.set_ylim(-0.5, len(values) - 0.5)
    axes.set_xlabel(str(occasions.name).capitalize())
    if occasions.dtype.kind == "M":
        axes.tick_params("x", rotation=45)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))

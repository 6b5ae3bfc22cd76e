"""The figures of a backtest: wealth and drawdown, and the return of each quantile."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from ensemble_lab.report import words
from ensemble_lab.report.figures import axes, style
from ensemble_lab.report.figures.style import Chart
from ensemble_lab.studies.presenters.backtest.portfolios import Period, Portfolio
from ensemble_lab.studies.presenters.backtest.tables import SPREAD, means_by

_MOST_PROBLEMS, _MOST_ACROSS = 6, 3


def wealth(problems: list[list[Portfolio]], n_settings: int) -> Chart:
    """Wealth above drawdown, with a pair of panels for each problem."""
    problems = problems[:_MOST_PROBLEMS]
    drawn = [each for rivals in problems for each in rivals]
    colours = _colours({each.name: each for each in drawn})
    columns = 2 if len(problems) == 4 else min(len(problems), _MOST_ACROSS)
    rows = math.ceil(len(problems) / columns)
    figure = style.new_figure(style.COLUMN if columns == 1 else style.PAGE, 3.2 * rows)
    grid = figure.add_gridspec(2 * rows, columns, height_ratios=[2, 1] * rows)
    frames, legend = [], {}
    for at, rivals in enumerate(problems):
        row, column = divmod(at, columns)
        upper = figure.add_subplot(grid[2 * row, column])
        lower = figure.add_subplot(grid[2 * row + 1, column], sharex=upper)
        lines: list[tuple] = [(p.name, _paths(p, ""), {"color": colours[p.name]}) for p in rivals]
        for first in [each for each in rivals if not each.is_long_short][:1]:
            dashed = {"color": style.GREY, "dashes": (4, 2)}
            lines.append((first.benchmark, _paths(first, "benchmark_")[:1], dashed))
        for name, paths, look in lines:
            for path in paths:
                (legend[name],) = upper.plot(path["date"], path["wealth"], **look, linewidth=1.0)
                lower.plot(path["date"], path["drawdown"], **look, linewidth=0.8)
                frames.append(path.assign(portfolio=name, **dict(rivals[0].estimate.problem)))
        upper.set_title(style.wrap(words.capital(_title(rivals[0], drawn)), 26))
        _label_wealth(upper, lower, dated=frames[-1]["date"].dtype.kind == "M")
    axes.legend(figure, list(legend.values()), [words.capital(name) for name in legend])

    data = pd.concat(frames, ignore_index=True)
    caption = "The growth of one unit after costs, and its fall from the highest point so far."
    if len(drawn) < n_settings:
        caption += f" Of {n_settings:,} backtests, {len(drawn)} are drawn: each estimator's best."
    if "path" in data:
        caption += " Each combinatorial path has a line."
    if any(len(each.cells) > 1 for each in drawn):
        caption += " Each line is the first seed's."
    return Chart("wealth", figure, data, caption)


def quantiles(portfolios: list[Portfolio]) -> Chart:
    """Each quantile's mean return, as a bar for each portfolio's scores."""
    period, colours = Period(portfolios), _colours({p.scores_name: p for p in portfolios})
    figure = style.new_figure(style.COLUMN if len(portfolios) < 3 else style.PAGE)
    ax, width, frames = figure.add_subplot(), 0.8 / len(portfolios), []
    for at, portfolio in enumerate(portfolios):
        means = means_by(portfolio, "quantiles", "quantile")["mean_return"].drop(SPREAD)
        means *= period.length(portfolio)
        name, quantile = portfolio.scores_name, np.arange(1, len(means) + 1)
        left = quantile - 0.4 + at * width
        ax.bar(left, means, width, align="edge", color=colours[name], label=words.capital(name))
        frames.append(pd.DataFrame({"portfolio": name, "quantile": quantile, "return": means}))
    ax.axhline(0, color=style.INK, linewidth=0.6)
    ax.set(xlabel="Quantile of the score, from the lowest", ylabel=f"Mean return {period.words}")
    ax.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    ax.margins(x=0.01)
    ax.yaxis.set_major_formatter(axes.percent_tick)
    if len(portfolios) > 1:
        axes.legend(figure, *ax.get_legend_handles_labels())
    caption = "The mean return before costs of the assets in each quantile of a date's scores."
    return Chart("quantiles", figure, pd.concat(frames, ignore_index=True), caption)


def _title(portfolio: Portfolio, drawn: list[Portfolio]) -> str:
    """Its problem in words, and whether it sells short if only some of those drawn do."""
    problem = {key: value for key, value in portfolio.estimate.problem if key != "study.rule"}
    parts = [words.setting_words(problem)]
    if len({each.is_long_short for each in drawn}) > 1:
        parts.append("long-short" if portfolio.is_long_short else "long only")
    return ", ".join(filter(None, parts))


def _colours(named: dict[str, Portfolio]) -> dict[str, str]:
    """A colour for each name. The first of each estimator gets that estimator's own."""
    tags: dict[str, str] = {}
    for name, portfolio in named.items():
        estimator = portfolio.config["estimator"]
        tags[name] = name if estimator in tags.values() else estimator
    palette = style.colours(tags.values())
    return {name: palette[tag] for name, tag in tags.items()}


def _paths(portfolio: Portfolio, prefix: str) -> list[pd.DataFrame]:
    """The first seed's wealth and drawdown: one series, or one for each combinatorial path."""
    rows = portfolio.table("returns")
    rows = rows[rows["cell"] == portfolio.cells[0]]
    if "path" not in rows or rows["path"].isna().all():
        return [_from_one(rows, prefix)]
    return [_from_one(own, prefix).assign(path=path) for path, own in rows.groupby("path")]


def _from_one(rows: pd.DataFrame, prefix: str) -> pd.DataFrame:
    """From a wealth of 1 on the first date, through the end of each holding period."""
    dates = pd.concat([rows["date"].iloc[:1], rows["until"]], ignore_index=True)
    if dates.dtype.kind == "O":  # A run that mixes dates with bar numbers holds both as text.
        numbers = pd.to_numeric(dates, errors="coerce")
        dates = numbers if numbers.notna().all() else pd.to_datetime(dates)
    wealth, drawdown = [1.0, *rows[prefix + "wealth"]], [0.0, *rows[prefix + "drawdown"]]
    return pd.DataFrame({"date": dates, "wealth": wealth, "drawdown": drawdown})


def _label_wealth(upper: Axes, lower: Axes, dated: bool) -> None:
    low, high = upper.dataLim.intervaly
    log = high > 4 * low > 0
    upper.set(yscale="log" if log else "linear", ylabel="Wealth (log scale)" if log else "Wealth")
    upper.tick_params(labelbottom=False)
    axes.value_ticks(upper.yaxis, log)
    lower.set(ylabel="Drawdown", xlabel="Date")
    lower.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    lower.yaxis.set_major_formatter(axes.percent_tick)
    if dated:
        locator = AutoDateLocator(minticks=3, maxticks=6)
        lower.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))

"""The figure of a backtest's wealth and drawdown."""

from __future__ import annotations

import math
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.estimate import Estimate, grouped
from ensemble_lab.report.figures import axes, style
from ensemble_lab.report.figures.style import Chart

_MOST_PORTFOLIOS, _MOST_PROBLEMS = 4, 3
_BENCHMARK = "equal weight"


def wealth(comparison: Comparison) -> Chart:
    """Wealth above drawdown, for the best few portfolios and for equal weight."""
    run, cells = comparison.run, comparison.first_cells
    entries = [
        e
        for e in comparison.estimates(*comparison.find(["sharpe"]))
        if e.at(comparison.keys) in cells
    ]
    problems = list(grouped(entries, lambda entry: entry.problem).items())[:_MOST_PROBLEMS]
    colours = _leaders([rivals for _, rivals in problems])
    figure = style.new_figure(style.COLUMN if len(problems) == 1 else style.PAGE, 3.2)
    grid = figure.subplots(2, len(problems), sharex="col", squeeze=False, height_ratios=[2, 1])
    returns, frames = run.tables["returns"], []
    for (problem, rivals), (upper, lower) in zip(problems, grid.T, strict=True):
        own = {_name(e): cells[e.at(comparison.keys)] for e in rivals if _name(e) in colours}
        own[_BENCHMARK] = next(iter(own.values()))
        paths = {name: _path(returns[returns["cell"] == cell], name) for name, cell in own.items()}
        for name, path in paths.items():
            upper.plot(path["date"], path["wealth"], **_look(name, colours), linewidth=1.0)
            lower.plot(path["date"], path["drawdown"], **_look(name, colours), linewidth=0.8)
            frames.append(path.assign(portfolio=name, **dict(problem)))
        upper.set_title(style.wrap(words.capital(words.setting_words(dict(problem))), 26))
        _label_wealth(upper, lower, dated=paths[_BENCHMARK]["date"].dtype.kind == "M")
    names = [*colours, _BENCHMARK]
    handles = [Line2D([], [], **_look(name, colours)) for name in names]
    axes.legend(figure, handles, [words.capital(name) for name in names])

    caption = "The growth of one unit after costs, and its fall from the highest point so far."
    if (drawn := len(frames) - len(problems)) < len(entries):
        caption += f" Of {len(entries):,} backtests, {drawn} are drawn, chosen by Sharpe ratio."
    if len(cells) < (run.cells["status"] == "done").sum():
        caption += " Each line is the first seed's."
    return Chart("wealth", figure, pd.concat(frames, ignore_index=True), caption)


def _name(entry: Estimate) -> str:
    return words.setting_words(entry.candidate) or "portfolio"


def _leaders(problems: list[list[Estimate]]) -> dict[str, str]:
    """The colour of each portfolio that is drawn: every problem's best, then their seconds."""
    standings = [
        (place, _name(entry), ", ".join(map(str, entry.candidate.values())))
        for rivals in problems
        for place, entry in enumerate(sorted(rivals, key=lambda e: (math.isnan(e.value), -e.value)))
    ]
    typed = dict(list({name: tag for _, name, tag in sorted(standings)}.items())[:_MOST_PORTFOLIOS])
    palette = style.colours(typed.values())
    return {name: palette[tag] for name, tag in typed.items()}


def _look(name: str, colours: dict[str, str]) -> dict[str, Any]:
    return {"color": colours[name]} if name in colours else {"color": style.GREY, "dashes": (4, 2)}


def _path(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """From a wealth of 1 on the first date, through the end of each holding period."""
    dates = pd.concat([rows["date"].iloc[:1], rows["until"]], ignore_index=True)
    prefix = "benchmark_" if name == _BENCHMARK else ""
    if dates.dtype.kind == "O":  # A run that mixes dates with bar numbers holds both as text.
        numbers = pd.to_numeric(dates, errors="coerce")
        dates = numbers if numbers.notna().all() else pd.to_datetime(dates)
    wealth, drawdown = [1.0, *rows[prefix + "wealth"]], [0.0, *rows[prefix + "drawdown"]]
    return pd.DataFrame({"date": dates, "wealth": wealth, "drawdown": drawdown})


def _label_wealth(upper: Axes, lower: Axes, dated: bool) -> None:
    low, high = upper.dataLim.intervaly
    log = high > 4 * low > 0
    upper.set(yscale="log" if log else "linear", ylabel="Wealth (log scale)" if log else "Wealth")
    axes.value_ticks(upper.yaxis, log)
    lower.set(ylabel="Drawdown", xlabel="Date")
    lower.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    lower.yaxis.set_major_formatter(lambda share, _: f"{100 * share:zg}%".replace("-", "−"))
    if dated:
        locator = AutoDateLocator(minticks=3, maxticks=6)
        lower.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))

"""The figures with one purpose: the critical-difference diagram, and a backtest's wealth."""

from __future__ import annotations

import math

import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ensemble_lab.report import axes, digits, style, words
from ensemble_lab.report.comparison import Comparison, grouped, is_problem
from ensemble_lab.report.options import Measure
from ensemble_lab.report.style import Chart
from ensemble_lab.report.verdicts import Ranking

_MOST_RANKED, _MOST_PORTFOLIOS, _MOST_PROBLEMS = 20, 4, 3


def cliques(ranks: list[float], gap: float) -> list[tuple[int, int]]:
    """The first and last of each longest run of sorted `ranks` that span less than `gap`.

    Examples
    --------
    >>> cliques([1.0, 1.5, 2.2, 4.0], 1.0)
    [(0, 1), (1, 2)]
    """
    runs: list[tuple[int, int]] = []
    for first, rank in enumerate(ranks):
        last = max(i for i, other in enumerate(ranks) if other - rank < gap)
        if last > max(first, runs[-1][1] if runs else 0):
            runs.append((first, last))
    return runs


def critical_difference(ranked: Ranking) -> Chart:
    """Demšar's diagram: mean ranks on a line, with bars joining those that cannot be told apart."""
    shown = list(ranked.ranks.items())[:_MOST_RANKED]
    ranks, gap = [rank for _, rank in shown], ranked.critical_difference
    bars = cliques(ranks, gap) if ranked.p_value < 0.05 else [(0, len(ranks) - 1)]
    names = [style.wrap(words.capital(name), 44, 1) for name, _ in shown]
    depth = len(shown) + 0.4 * len(bars) + 1.2
    wide = max(map(len, names)) > 26
    figure = style.new_figure(5.4 if wide else style.COLUMN, 0.18 * depth + 0.55)
    ax = figure.add_subplot()
    last = max(len(ranked.ranks), 1 + gap)
    for row, rank in enumerate(ranks):
        ax.plot(
            [rank, rank, 1 - last / 20],
            [-0.4 * len(bars) - 1.6, row, row],
            color=style.GREY,
            linewidth=0.6,
        )
    for row, (first, end) in enumerate(bars):
        y = -0.4 * (len(bars) - row) - 0.4
        ax.plot(
            [ranks[first], ranks[end]],
            [y, y],
            color=style.BLUE,
            linewidth=3,
            solid_capstyle="round",
        )
    top = -0.4 * len(bars) - 1.6
    ax.set(xlim=(1 - last / 20, last * 1.02), ylim=(len(shown) + 0.6, top))
    ax.plot([1, 1 + gap], [len(shown) + 0.2] * 2, color=style.INK, marker="|", clip_on=False)
    labels = [f"{name} ({rank:.2f})" for name, rank in zip(names, ranks, strict=True)]
    ax.set_yticks(
        [*range(len(shown)), len(shown) + 0.2], [*labels, f"Critical difference ({gap:.2f})"]
    )
    ax.tick_params(axis="y", length=0)
    ax.xaxis.tick_top()
    ax.xaxis.set_label_position("top")
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    ax.set_xlabel("Mean rank (1 is best)")
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set(visible=True, bounds=(1, last))
    ax.grid(visible=False)

    data = pd.DataFrame({"candidate": list(ranked.ranks), "mean_rank": list(ranked.ranks.values())})
    caption = (
        f"Mean ranks across datasets by {ranked.by}; 1 is best. "
        "Bars join candidates that cannot be told apart (Friedman's test, "
        f"{digits.p_value(ranked.p_value)}; Nemenyi's critical difference at 5%)."
    )
    if len(shown) < len(ranked.ranks):
        caption += f" Only the best {len(shown)} of {len(ranked.ranks):,} are drawn."
    data = data.assign(critical_difference=gap, friedman_p_value=ranked.p_value)
    return Chart("critical_difference", figure, data, caption)


def wealth(comparison: Comparison) -> Chart:
    """Wealth above drawdown, for the best few portfolios of each dataset and for equal weight."""
    run, cells = comparison.run, comparison.first_cells
    entries = [e for e in comparison.entries(Measure("sharpe")) if e.at(comparison.keys) in cells]
    problems = list(grouped(entries, lambda entry: entry.problem).items())[:_MOST_PROBLEMS]
    chosen = []
    for _, rivals in problems:
        best = sorted(rivals, key=lambda e: math.inf if math.isnan(e.value) else -e.value)
        chosen.append([entry for entry in rivals if entry in best[:_MOST_PORTFOLIOS]])
    rival_keys = [key for key in comparison.keys if not is_problem(key)]
    tags = {e: ", ".join(map(str, e.at(rival_keys))) for rivals in chosen for e in rivals}
    colours = style.colours(tags.values())

    figure = style.new_figure(style.COLUMN if len(problems) == 1 else style.PAGE, 3.2)
    grid = figure.subplots(2, len(problems), sharex="col", squeeze=False, height_ratios=[2, 1])
    returns = run.tables["returns"]
    handles, frames = {}, []
    for (problem, _), rivals, (upper, lower) in zip(problems, chosen, grid.T, strict=True):
        paths = [returns[returns["cell"] == cells[entry.at(comparison.keys)]] for entry in rivals]
        # A run that mixes dates with bar numbers holds both as text.
        dates = [_typed(path["date"]) for path in paths]
        lines = [
            (words.setting_words(e.candidate) or "portfolio", colours[tags[e]], path, x, "")
            for e, path, x in zip(rivals, paths, dates, strict=True)
        ]
        first = max(range(len(rivals)), key=lambda i: rivals[i].best)
        lines.append(("equal weight", style.GREY, paths[first], dates[first], "benchmark_"))
        for name, colour, path, x, prefix in lines:
            look = {"color": colour, "linewidth": 1.0, "linestyle": "--" if prefix else "-"}
            numbers = {kind: path[prefix + kind] for kind in ("wealth", "drawdown")}
            (handles[name],) = upper.plot(x, numbers["wealth"], **look)
            lower.plot(x, numbers["drawdown"], **look | {"linewidth": 0.8})
            frames.append(pd.DataFrame({**dict(problem), "portfolio": name, "date": x, **numbers}))
        low, high = upper.dataLim.intervaly
        log = high > 4 * low > 0
        upper.set_yscale("log" if log else "linear")
        axes.value_ticks(upper.yaxis, log)
        upper.set_title(style.wrap(words.capital(words.setting_words(dict(problem))), 26))
        upper.set_ylabel("Wealth (log scale)" if log else "Wealth")
        lower.set(ylabel="Drawdown", xlabel="Date")
        lower.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        lower.yaxis.set_major_formatter(
            PercentFormatter(1, decimals=0 if lower.dataLim.y0 < -0.03 else 2)
        )
        if dates[0].dtype.kind == "M":
            locator = AutoDateLocator(minticks=3, maxticks=6)
            lower.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    axes.legend(figure, list(handles.values()), [words.capital(name) for name in handles])

    caption = "The growth of one unit after costs, and its fall from the highest point so far."
    if len(tags) < len(entries):
        caption += (
            f" Of {len(entries):,} backtests, {len(tags)} are drawn, best Sharpe ratio first."
        )
    if len(cells) < (run.cells["status"] == "done").sum():
        caption += " Each line is the first seed's."
    return Chart("wealth", figure, pd.concat(frames, ignore_index=True), caption)


def _typed(dates: pd.Series) -> pd.Series:
    if dates.dtype.kind != "O":
        return dates
    numbers = pd.to_numeric(dates, errors="coerce")
    return numbers if numbers.notna().all() else pd.to_datetime(dates)

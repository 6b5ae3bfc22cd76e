"""The tables of a backtest, as a journal prints them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from ensemble_lab.report import digits, words
from ensemble_lab.report.estimate import grouped
from ensemble_lab.report.tables.table import Table, Text
from ensemble_lab.studies.presenters.backtest.portfolios import Period, Portfolio, percent

SPREAD = "top_minus_bottom"
_MOST_COLUMNS = 6
_ROW_NAMES = {SPREAD: "Top less bottom", "alpha": "Alpha"}
_T_NOTE = "Newey-West t-statistics stand in brackets beside the figures that they test."


def performance(portfolios: list[Portfolio], period: Period) -> Table:
    """Each portfolio's main figures, and under each problem's those of its benchmark."""
    rows = []
    for rivals in grouped(portfolios, lambda each: each.estimate.problem).values():
        rows += [_performance(each, each.full_name, "", period) for each in rivals]
        for first in [each for each in rivals if not each.is_long_short][:1]:
            rows.append(_performance(first, _benchmark_name(first), "benchmark_", period))
    header = [
        *("Portfolio", "Return", "Volatility", "Sharpe ratio", "Excess return (t)"),
        *("Worst drawdown", "Final wealth", "Turnover", "Cost", "Break-even cost"),
    ]
    against = " or ".join(
        dict.fromkeys("zero (long-short)" if p.is_long_short else p.benchmark for p in portfolios)
    )
    rates = {f"{1e4 * (each.config.get('study.cost') or 0):g}" for each in portfolios}
    notes = [
        f"Return, volatility, Sharpe ratio, turnover and cost are {period.adjective}, and "
        f"wealth starts at 1. The excess return is over {against}, with its Newey-West t.",
        f"Trading costs {' or '.join(sorted(rates, key=float))} basis points (bp) of each purchase "
        "and sale. At the break-even cost the excess return would be zero.",
    ]
    title = f"Portfolios after costs{_span(portfolios)}"
    return Table(title, list(map(Text, header)), rows, 1, notes, name="portfolios")


def _performance(portfolio: Portfolio, name: str, prefix: str, period: Period) -> list[Text]:
    mean, volatility, sharpe, drawdown, wealth, turnover = (
        portfolio[prefix + metric]
        for metric in ("mean_return", "volatility", "sharpe", "max_drawdown", "wealth", "turnover")
    )
    cost, length = turnover * (portfolio.config.get("study.cost") or 0), period.length(portfolio)
    excess = _tested(portfolio, portfolio["excess_return"], portfolio["t_stat_newey_west"], period)
    even = 1e4 * portfolio["break_even_cost"]
    return [
        Text(words.capital(name)),
        Text(period.percent(portfolio, mean), order=mean),
        Text(period.percent(portfolio, volatility / length**0.5), order=volatility),
        Text(period.sharpe(portfolio, sharpe), order=sharpe),
        Text() if prefix else excess,
        Text(percent(drawdown), order=drawdown),
        Text(digits.number(wealth, 2), order=wealth),
        Text(percent(turnover * length, 0), order=turnover),
        Text(period.percent(portfolio, cost), order=cost),
        Text() if prefix or math.isnan(even) else Text(f"{digits.number(even)} bp", order=even),
    ]


def factors(portfolios: list[Portfolio], period: Period) -> Table | None:
    """Alpha and the betas down, and the portfolios across."""

    def cell(portfolio: Portfolio, row: pd.Series) -> Text:
        estimate, t = row["estimate"], row["t_stat_newey_west"]
        if row.name == "alpha":
            return _tested(portfolio, estimate, t, period)
        return Text(digits.number(estimate, 2), detail=f"({digits.number(t, 2)})", order=estimate)

    notes = [
        f"Alpha is {period.adjective}, after costs and the risk-free rate. Other rows are betas.",
        _T_NOTE,
    ]
    return _across(portfolios, "factors", "term", cell, "Alpha and betas", notes)


def quantiles(portfolios: list[Portfolio], period: Period) -> Table | None:
    """Each quantile's mean return, the top less the bottom, and the rank IC."""

    def cell(portfolio: Portfolio, row: pd.Series) -> Text:
        return _tested(portfolio, row["mean_return"], row["t_stat_newey_west"], period)

    shown = with_own_quantiles(portfolios)
    title = f"Mean return {period.words} by quantile of the score, before costs"
    notes = [
        f"Quantile 1 has the lowest scores. {_T_NOTE}",
        "The rank IC and ICIR are against the return over the label's horizon, and are not yearly.",
    ]
    table = _across(shown, "quantiles", "quantile", cell, title, notes)
    if table is None:
        return None
    header = [table.header[0], *(Text(words.capital(each.scores_name)) for each in shown)]
    more = [
        [Text(label), *(Text(digits.number(each[metric], 3)) for each in shown)]
        for label, metric in {"Rank IC": "rank_ic", "ICIR": "icir"}.items()
    ]
    return replace(table, header=header, rows=table.rows + more)


def with_own_quantiles(portfolios: list[Portfolio]) -> list[Portfolio]:
    """The first few whose quantiles differ. Rules that trade the same scores have the same."""
    having = [each for each in portfolios if not math.isnan(each[SPREAD])]
    alike = grouped(having, lambda each: each.scores_name)
    return [first for first, *_ in alike.values()][:_MOST_COLUMNS]


def subperiods(portfolios: list[Portfolio]) -> Table | None:
    """The total return of each year or sub-period, beside the benchmark's."""

    def cell(portfolio: Portfolio, row: pd.Series) -> Text:
        total = row["total_return"]
        rival = "" if portfolio.is_long_short else f"({percent(row['benchmark_total_return'])})"
        return Text(percent(total), detail=rival, order=total)

    title = "Total return in each sub-period, after costs"
    notes = ["The first and last years may be partial."]
    if not all(each.is_long_short for each in portfolios):
        notes.append("The benchmark's return stands in brackets.")
    return _across(portfolios, "subperiods", "subperiod", cell, title, notes, aside=True)


def paths(portfolios: list[Portfolio], period: Period) -> Table | None:
    """Each combinatorial path's Sharpe ratio, and their mean and standard deviation."""

    def cell(portfolio: Portfolio, row: pd.Series) -> Text:
        return Text(period.sharpe(portfolio, row["sharpe"]), order=row["sharpe"])

    shown = [each for each in portfolios if len(each.table("paths"))][:_MOST_COLUMNS]
    table = _across(shown, "paths", "path", cell, f"Sharpe ratio {period.words} on each path", [])
    more = [
        [Text(label), *(Text(period.sharpe(each, each[metric])) for each in shown)]
        for label, metric in {"Mean": "sharpe", "Standard deviation": "sharpe_spread"}.items()
    ]
    return table and replace(table, rows=table.rows + more)


def means_by(portfolio: Portfolio, table: str, column: str) -> pd.DataFrame:
    """A portfolio's rows of a table, averaged over its seeds and paths, by `column` as text."""
    rows = portfolio.table(table)
    labels = rows[column].astype(str).str.removesuffix(".0")
    return rows.groupby(labels, sort=False).mean(numeric_only=True)


def _across(
    portfolios: Sequence[Portfolio],
    name: str,
    column: str,
    cell: Callable[[Portfolio, pd.Series], Text],
    title: str,
    notes: list[str],
    aside: bool = False,
) -> Table | None:
    """A row for each value of a `column` in the run's table `name`, and a column a portfolio."""
    having = [each for each in portfolios if len(each.table(name))][:_MOST_COLUMNS]
    if not having:
        return None
    found = [means_by(each, name, column) for each in having]
    labels = dict.fromkeys(label for rows in found for label in rows.index)
    rows = [
        [
            Text(_ROW_NAMES.get(label, label)),
            *(
                cell(portfolio, own.loc[label]) if label in own.index else Text()
                for portfolio, own in zip(having, found, strict=True)
            ),
        ]
        for label in sorted(labels, key=lambda label: label == SPREAD)
    ]
    header = [Text(words.capital(each)) for each in (column, *(p.full_name for p in having))]
    return Table(title, header, rows, 1, notes, aside=aside, name=name)


def _tested(portfolio: Portfolio, mean: float, t: float, period: Period) -> Text:
    return Text(period.percent(portfolio, mean), detail=f"({digits.number(t, 2)})", order=mean)


def _benchmark_name(portfolio: Portfolio) -> str:
    problem = words.setting_words(dict(portfolio.estimate.problem))
    return ", ".join(filter(None, [problem, f"benchmark: {portfolio.benchmark}"]))


def _span(portfolios: list[Portfolio]) -> str:
    """The dates in words, if all the portfolios share them."""
    spans = {
        f", {rows['date'].iloc[0]} to {rows['until'].iloc[-1]}".replace(" 00:00:00", "")
        for rows in (each.table("returns") for each in portfolios)
    }
    return spans.pop() if len(spans) == 1 else ""

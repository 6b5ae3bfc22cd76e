"""Whether a backtest's portfolios beat their benchmark, in sentences."""

from __future__ import annotations

import math

from ensemble_lab.inference.intervals import ALPHA
from ensemble_lab.report import digits, words
from ensemble_lab.report.estimate import Estimate
from ensemble_lab.studies.presenters.backtest.portfolios import Period, Portfolio

_MOST_SENTENCES = 4


def against_benchmark(best: list[Portfolio], period: Period) -> list[str]:
    """A sentence on the best portfolio of each problem, or one on all if there are many."""
    if len(best) > _MOST_SENTENCES:
        beating = [each.full_name for each in best if _verdict(each) > 0]
        where = f": {'; '.join(beating)}" if 0 < len(beating) <= _MOST_SENTENCES else ""
        return [
            f"the best portfolio clearly beats its benchmark after costs on "
            f"{len(beating) or 'none'} of the {len(best):,} problems{where}"
        ]
    sentences = [_excess(each, period) for each in best]
    return sentences + ([_details(best[0], period)] if len(best) == 1 else [])


def overfitting(estimates: list[Estimate]) -> list[str]:
    """A sentence on the probability of backtest overfitting, where it is known."""
    chances = sorted(each.overfitting for each in estimates if not math.isnan(each.overfitting))
    if not chances:
        return []
    ends = dict.fromkeys(f"{chance:.2f}" for chance in (chances[0], chances[-1]))
    return [
        f"the probability of backtest overfitting is {' to '.join(ends)}; at 0.5, picking the best "
        "backtest does no better than picking at random"
    ]


def _verdict(portfolio: Portfolio) -> int:
    """1 if its excess return is clearly positive, even for the best of several; -1 if negative."""
    if not portfolio["p_value_newey_west"] < ALPHA:
        return 0
    if portfolio["excess_return"] < 0:
        return -1
    return int(not portfolio.was_chosen or portfolio.estimate.deflated_excess_sharpe >= 1 - ALPHA)


def _excess(portfolio: Portfolio, period: Period) -> str:
    who = "the portfolio"
    if portfolio.was_chosen:
        # The best forecasts need not give the best portfolio.
        by_forecasts = portfolio.estimate.measure.metric.of_forecasts
        who = "the portfolio of the best forecasts" if by_forecasts else "the best portfolio"
    if portfolio.estimate.candidate:
        who += f" ({portfolio.name})"
    if problem := dict(portfolio.estimate.problem):
        who += words.where([words.setting_words(problem)], 1, list(problem))
    rival = portfolio.benchmark
    verbs = [f"does not clearly beat {rival}", f"beats {rival}", f"trails {rival}"]
    if portfolio.is_long_short:
        verbs = ["does not clearly make money", "makes money", "loses money"]
    what = "return" if portfolio.is_long_short else "excess return"
    evidence = f"Newey-West t = {digits.number(portfolio['t_stat_newey_west'], 2)}"
    if portfolio.was_chosen:
        deflated = digits.number(portfolio.estimate.deflated_excess_sharpe, 3)
        evidence += f"; deflated Sharpe ratio {deflated}, where a clear result needs 0.95"
    verb = dict(zip((0, 1, -1), verbs, strict=True))[_verdict(portfolio)]
    return (
        f"{who} {verb}: its {what} after costs is "
        f"{period.percent(portfolio, portfolio['excess_return'])} {period.words} ({evidence})"
    )


def _details(portfolio: Portfolio, period: Period) -> str:
    sharpe = f"its Sharpe ratio is {period.sharpe(portfolio, portfolio['sharpe'])} {period.words}"
    if not math.isnan(spread := portfolio["sharpe_spread"]):
        sharpe += f" (standard deviation over the paths {period.sharpe(portfolio, spread)})"
    if not portfolio.is_long_short:
        theirs = period.sharpe(portfolio, portfolio["benchmark_sharpe"])
        sharpe += f", against {theirs} for {portfolio.benchmark}"
    if math.isnan(portfolio["alpha"]):
        return sharpe
    alpha, t = period.percent(portfolio, portfolio["alpha"]), digits.number(portfolio["alpha_t"], 2)
    return f"{sharpe}, and its alpha is {alpha} {period.words} (Newey-West t = {t})"

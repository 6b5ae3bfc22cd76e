"""The finding in sentences, computed from the results and saying no more than they show."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import NormalDist

import pandas as pd

from ensemble_lab.inference.candidates import DATA_KEYS
from ensemble_lab.inference.intervals import ALPHA
from ensemble_lab.report import digits, words
from ensemble_lab.report.comparison import SECONDS, Comparison, Entry, grouped
from ensemble_lab.report.options import Measure
from ensemble_lab.report.tables import differing, places
from ensemble_lab.report.verdicts import Contest, Ranking

_NO_SKILL = {"auc": (0.5, "chance"), "r2": (0.0, "the test rows' own mean")}
_ASIDES = ("correlation", "seconds")  # Never decisive, but part of the answer wherever shown.


def finding(
    comparison: Comparison,
    measures: Sequence[Measure],
    contests: Sequence[Contest],
    ranked: Ranking | None,
) -> str:
    """What the study found, with the main sentence first."""
    sentences = []
    if len(contests) == 1:
        sentences.append(_winner(contests[0]))
    elif contests:
        sentences.append(_winners(contests))
    own = _BY_STUDY.get(comparison.study)
    sentences += own(comparison, contests) if own else []
    if not sentences:
        described = [m for m in measures if m.partition != "train" and m != SECONDS] or measures
        sentences += [
            _range(_scored(comparison, m)) for m in described[: 2 if comparison.keys else 1]
        ]
    elif comparison.keys:
        sentences += [_range(_scored(comparison, m)) for m in measures if m.metric in _ASIDES]
    deciding = list(dict.fromkeys(contest.winner.measure for contest in contests))
    sentences.append(_against_baseline(comparison, deciding or measures[:1]))
    sentences += [
        _overfitting(comparison, m) for m in deciding if Measure(m.metric, "train") in measures
    ]
    sentences.append(_ranks(ranked) if ranked else "")
    return " ".join(words.capital(sentence) + "." for sentence in sentences if sentence)


def _scored(comparison: Comparison, wanted: Measure | str) -> list[Entry]:
    measures = comparison.find([Measure(wanted)]) if isinstance(wanted, str) else [wanted]
    return [entry for entry in comparison.entries(*measures) if math.isfinite(entry.value)]


def _beside(comparison: Comparison, entry: Entry, wanted: Measure | str) -> Entry | None:
    """Another measure's entry for the same setting."""
    return next((e for e in _scored(comparison, wanted) if e.setting == entry.setting), None)


def _pairs(comparison: Comparison, first: str, second: Measure | str) -> list[tuple[Entry, Entry]]:
    others = {entry.at(comparison.keys): entry for entry in _scored(comparison, second)}
    pairs = [(entry, others.get(entry.at(comparison.keys))) for entry in _scored(comparison, first)]
    return [(entry, other) for entry, other in pairs if other is not None]


def _value(entry: Entry) -> str:
    return digits.number(entry.value, places([entry])[entry])


def _at(entry: Entry) -> str:
    return f" ({words.setting_words(entry.setting)})" if entry.setting else ""


def _with_interval(entry: Entry, decimals: int) -> str:
    value, low, high = (digits.number(x, decimals) for x in (entry.value, entry.low, entry.high))
    return f"{value} (95% interval {low} to {high})" if entry.low < entry.high else value


def _against_luck(entry: Entry) -> str:
    """Says so if a held-out score is not clearly better than having no model."""
    if entry.measure.metric not in _NO_SKILL or not entry.low < entry.high:
        return ""
    level, rival = _NO_SKILL[entry.measure.metric]
    if entry.low > level:
        return ""
    return f", which is {'worse than' if entry.high < level else 'not clearly better than'} {rival}"


def _range(entries: Sequence[Entry]) -> str:
    if not entries:
        return ""
    measure = entries[0].measure
    name = "a fit's time in seconds" if measure == SECONDS else words.measure_words(measure)
    low, high = min(entries, key=lambda e: e.value), max(entries, key=lambda e: e.value)
    if len(entries) == 1:
        return f"{name} is {_with_interval(low, places([low])[low])}{_at(low)}{_against_luck(low)}"
    if low.value == high.value:
        return f"{name} is {_value(low)} in all {len(entries):,} settings"
    return f"{name} runs from {_value(low)}{_at(low)} to {_value(high)}{_at(high)}"


def _winner(contest: Contest) -> str:
    winner, rivals, tied = contest.winner, contest.rivals, contest.tied
    name = words.setting_words(winner.candidate)
    place = f" on {words.setting_words(dict(winner.problem))}" if winner.problem else ""
    text = (
        f"the best {words.measure_words(winner.measure)}{place} is "
        f"{_with_interval(winner, contest.decimals)}, with {name}"
    )
    if math.isnan(winner.margin):
        return f"{text}; with no measure of the noise, its lead may be luck"
    runner_up = min(rivals, key=lambda entry: abs(entry.value - winner.value))
    second = words.setting_words(runner_up.candidate)
    if not tied:
        gap = abs(winner.value - runner_up.value)
        lead = digits.number(gap, digits.enough(contest.decimals, gap))
        text += f": a clear lead, of {lead} over the next best ({second})"
    elif len(tied) == 1:
        text += f", but it cannot be told from {words.setting_words(tied[0].candidate)}"
    else:
        share = "any" if len(tied) == len(rivals) else f"{len(tied):,}"
        text += f", but it cannot be told from {share} of the other {len(rivals):,} settings"
    if not math.isnan(contest.corrected):
        corrected = digits.number(contest.corrected, contest.decimals)
        text += f". Corrected for picking the best of {len(rivals) + 1:,}, it scores {corrected}"
    return text


def _winners(contests: Sequence[Contest]) -> str:
    clear = [c for c in contests if not c.tied and not math.isnan(c.winner.margin)]
    what = " or ".join(dict.fromkeys(words.measure_words(c.winner.measure) for c in contests))
    by_dataset = {key for key, _ in contests[0].winner.problem} <= set(DATA_KEYS)
    problems = f"{len(contests):,} {'datasets' if by_dataset else 'problems'}"
    if not clear:
        none = "none" if len(contests) > 2 else "neither"
        return f"by {what}, {none} of the {problems} has a clear winner"
    wins = grouped(clear, lambda contest: words.setting_words(contest.winner.candidate))
    parts = []
    for name, won in sorted(wins.items(), key=lambda pair: -len(pair[1])):
        where = [words.setting_words(dict(contest.winner.problem)) for contest in won]
        parts.append(f"{name} (on {words.listing(where) if len(won) <= 3 else len(won)})")
    named = "; ".join(parts[:3]) + "; and others" * (len(parts) > 3)
    return f"by {what}, there is a clear winner on {len(clear):,} of the {problems}: {named}"


def _against_baseline(comparison: Comparison, measures: Sequence[Measure]) -> str:
    entries = [e for e in differing(comparison.entries(*measures)) if not math.isnan(e.p_value)]
    if not entries:
        return ""
    real = [entry for entry in entries if entry.p_value < ALPHA]
    largest = max(real or entries, key=lambda entry: abs(entry.difference))
    size = (
        f"{largest.difference:+.2g}"
        if abs(largest.difference) < 10
        else f"{largest.difference:+,.0f}"
    )
    start = f"against {words.setting_words(comparison.baseline)}, "
    name = " or ".join(map(words.measure_words, measures))
    if len(entries) == 1:
        verdict = "is" if real else "is not"
        return f"{start}the difference in {name}, {size}, {verdict} significant at 5%"
    count = f"{len(real):,} of" if real else "none of the"
    return (
        f"{start}{count} {len(entries):,} differences in {name} {'are' if len(real) > 1 else 'is'} "
        "significant at 5%, allowing for their number; "
        f"the largest{' of these' * bool(real)} is {size}{_at(largest)}"
    )


def _overfitting(comparison: Comparison, measure: Measure) -> str:
    training = Measure(measure.metric, "train")
    pairs = _pairs(comparison, measure.metric, training)
    if not pairs:
        return ""
    held_out, fitted = max(pairs, key=lambda pair: abs(pair[0].value - pair[1].value))
    n = places([held_out])[held_out]
    return (
        f"{words.measure_words(training)} is farthest from {words.measure_words(held_out.measure)} "
        f"with {words.setting_words(held_out.setting)}: {digits.number(fitted.value, n)} against "
        f"{digits.number(held_out.value, n)}"
    )


def _ranks(ranked: Ranking) -> str:
    (name, rank), (_, second) = list(ranked.ranks.items())[:2]
    test = f"Friedman's test, {digits.p_value(ranked.p_value)}"
    start = f"across datasets the mean ranks by {ranked.by}"
    if not ranked.p_value < ALPHA:
        return f"{start} do not differ significantly ({test})"
    first = "ranks first" if rank < second else "shares the first rank"
    return f"{start} differ ({test}); {name} {first}"


def _variance(comparison: Comparison, _: Sequence[Contest]) -> list[str]:
    pairs = _pairs(comparison, "variance_formula", "variance_measured")
    if not pairs:
        return []
    # The two come from different replicates, so their errors add in squares.
    close = sum(abs(a.value - b.value) <= math.hypot(a.margin, b.margin) for a, b in pairs)
    if len(pairs) == 1:
        formula, measured = pairs[0]
        return [
            f"the formula gives a variance of {_value(formula)} against a measured "
            f"{_value(measured)}, which is {'within' if close else 'outside'} Monte Carlo error"
        ]
    return [
        "the formula agrees with the measured variance, within the 95% Monte Carlo error of their "
        f"difference, in {close:,} of {len(pairs):,} settings",
        _range([measured for _, measured in pairs]),
    ]


def _vote(comparison: Comparison, _: Sequence[Contest]) -> list[str]:
    sentences = [_range(_scored(comparison, "vote_accuracy"))]
    if pairs := _pairs(comparison, "threshold_probability", "vote_accuracy"):
        claim, exact = max(pairs, key=lambda pair: abs(pair[0].value - pair[1].value))
        if _value(claim) != _value(exact):
            sentences.append(
                f"P(X>N/k) misses it by {'up to ' * (len(pairs) > 1)}"
                f"{digits.number(abs(claim.value - exact.value))}, giving {_value(claim)} for "
                f"{_value(exact)}{_at(exact)}"
            )
    return sentences


def _bias_variance(comparison: Comparison, contests: Sequence[Contest]) -> list[str]:
    errors = _scored(comparison, "mse")
    if len(contests) > 1 or not errors:
        return []
    least = contests[0].winner if contests else min(errors, key=lambda entry: entry.value)
    parts = [_beside(comparison, least, name) for name in ("bias2", "variance", "noise")]
    shares = [f"{words.measure_words(part.measure)} {_value(part)}" for part in parts if part]
    start = f"the squared error of {_value(least)}{'' if contests else _at(least)}"
    return [f"{start} splits into {words.listing(shares)}"] if shares else []


def _backtest(comparison: Comparison, contests: Sequence[Contest]) -> list[str]:
    ratios = _scored(comparison, "sharpe")
    if len(contests) > 1:
        if any(math.isnan(contest.deflated_excess_sharpe) for contest in contests):
            return []
        real = [dict(c.winner.problem) for c in contests if c.deflated_excess_sharpe >= 0.95]
        where = f" ({'; '.join(map(words.setting_words, real))})" if 0 < len(real) < 4 else ""
        return [
            "by its deflated Sharpe ratio, which allows for the selection, the winner's excess "
            f"return is significant on {len(real) or 'none'} of them{where}"
        ]
    if not contests and len(ratios) != 1:
        return []
    chosen = contests[0].winner if contests else ratios[0]
    ours, theirs, t, p = (
        _beside(comparison, chosen, name)
        for name in ("sharpe", "benchmark_sharpe", "t_stat_newey_west", "p_value_newey_west")
    )
    sentences, whose = [], "the winner's" if contests else "the portfolio's"
    if theirs and contests and chosen.measure.metric == "sharpe":
        sentences.append(f"equal weight has a Sharpe ratio of {_value(theirs)} per period")
    elif ours and theirs:
        sentences.append(
            f"{whose} Sharpe ratio per period is {_value(ours)}, against {_value(theirs)} for "
            "equal weight"
        )
    if t and p:
        clear = p.value < ALPHA
        side = "significantly above" if t.value > 0 else "significantly below"
        verdict = side if clear else "not significantly different from"
        caveat = ", before allowing for the selection" if contests and clear and t.value > 0 else ""
        config = comparison.run.manifest["configs"][comparison.first_cells[t.at(comparison.keys)]]
        against = "zero" if config.get("study.rule") == "long_short" else "equal weight's"
        sentences.append(
            f"{whose} mean return is {verdict} {against} (Newey-West t = {t.value:.2f}{caveat})"
        )
    if contests and not math.isnan(contests[0].deflated_sharpe):
        own, excess = contests[0].deflated_sharpe, contests[0].deflated_excess_sharpe
        sentences.append(
            f"its deflated Sharpe ratio, which is significant from 0.95, is {own:.3f}, and "
            f"{digits.number(excess, 3)} for its excess return"
        )
    return sentences


def _uniqueness(comparison: Comparison, _: Sequence[Contest]) -> list[str]:
    return [_range(_scored(comparison, "bag_uniqueness"))]


def _explain(comparison: Comparison, contests: Sequence[Contest]) -> list[str]:
    run, sentences = comparison.run, []
    if len(run.cells) == 1 and "nodes" in run.tables:
        nodes = run.tables["nodes"]
        top = nodes[(nodes["depth"] <= 1) & (nodes["question"] != "")]
        asked = [f"“{n.question}?”" + f" if {n.answer}" * bool(n.answer) for n in top.itertuples()]
        then = f", then {words.listing(asked[1:])}" if asked[1:] else ""
        sentences += [f"the tree first asks {first}{then}" for first in asked[:1]]
    if comparison.keys and not contests:
        sentences += [_range(_scored(comparison, metric)) for metric in ("auc", "r2")]
    return [*sentences, *_most_missed(run.tables.get("importance"))]


def _most_missed(importance: pd.DataFrame | None) -> list[str]:
    if importance is None or not (importance["method"] == "permutation").any():
        return []
    table = importance[importance["method"] == "permutation"].sort_values("value", kind="stable")
    leaders = table.groupby("cell").tail(1)
    # The largest of many features must clear a wider interval than one chosen in advance.
    quantile = NormalDist().inv_cdf
    features = leaders["cell"].map(table["cell"].value_counts())
    wider = features.map(lambda count: quantile(ALPHA / 2 / count) / quantile(ALPHA / 2))
    clear = leaders["value"] > wider * (leaders["value"] - leaders["low"])
    counts = leaders[clear]["feature"].value_counts()
    if counts.empty:
        return ["no feature's shuffling clearly raises the error on held-out rows"]
    text = f"shuffling {counts.index[0]} raises the error on held-out rows the most"
    if len(leaders) > 1:
        others = [f"{feature} in {count:,}" for feature, count in counts.iloc[1:3].items()]
        text += " " + words.listing([f"in {counts.iloc[0]:,} of {len(leaders):,} models", *others])
    if unclear := len(leaders) - counts.sum():
        text += f"; in {unclear:,}, no feature's clearly raises it"
    return [text]


_BY_STUDY = {
    "explain": _explain,
    "uniqueness": _uniqueness,
    "variance": _variance,
    "vote": _vote,
    "bias_variance": _bias_variance,
    "backtest": _backtest,
}

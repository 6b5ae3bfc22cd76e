"""The finding in sentences, computed from the results and saying no more than they show."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from ensemble_lab.evaluation.declaration import DATA_KEYS
from ensemble_lab.inference.intervals import ALPHA
from ensemble_lab.report import digits, words
from ensemble_lab.report.comparison import SECONDS, Comparison
from ensemble_lab.report.estimate import Estimate, Measure, grouped
from ensemble_lab.report.tables.scores import differing, places
from ensemble_lab.report.tables.verdicts import rank_test

_BASES = {
    "rows": "the finite test set, counting each row once over seeds and folds",
    "groups": "the finite test set, counting each group of rows once",
    "dates": "the finite test period, by blocks of dates",
    "simulation": "the Monte Carlo error",
}


def verdict(comparison: Comparison) -> list[str]:
    """The sentences that any comparison gets: who won, and by how much."""
    winners, sentences = comparison.winners, []
    if winners:
        sentences.append(_winner(comparison) if len(winners) == 1 else _winners(comparison))
    measures = comparison.described
    deciding = list(dict.fromkeys(winner.measure for winner in winners))
    sentences.append(_against_baseline(comparison, deciding or measures[:1]))
    sentences += [
        _overfitting(comparison, m) for m in deciding if replace(m, partition="train") in measures
    ]
    sentences.append(_ranks(comparison) if len(comparison.across) else "")
    if winners and SECONDS in map(str, measures):
        sentences.append(value_range(comparison.scored(SECONDS)))
    return list(filter(None, sentences))


def description(comparison: Comparison) -> list[str]:
    """The range of the first measures, for a comparison of which nothing else was said."""
    measures = comparison.described
    held_out = [m for m in measures if m.competes and m.name != SECONDS] or measures
    return [value_range(comparison.scored(m)) for m in held_out[: 2 if comparison.keys else 1]]


def value_words(estimate: Estimate) -> str:
    """An estimate with the digits that its noise deserves."""
    return digits.number(estimate.value, places([estimate])[estimate])


def at_setting(estimate: Estimate) -> str:
    """An estimate's setting in brackets, if anything was swept."""
    return f" ({words.setting_words(estimate.setting)})" if estimate.setting else ""


def _with_interval(estimate: Estimate, decimals: int) -> str:
    value, low, high = (
        digits.number(x, decimals) for x in (estimate.value, estimate.low, estimate.high)
    )
    return f"{value} (95% interval {low} to {high})" if estimate.low < estimate.high else value


def _against_luck(estimate: Estimate) -> str:
    """Says so if a held-out score is not clearly better than having no model."""
    if not estimate.measure.metric.no_skill or not estimate.low < estimate.high:
        return ""
    level, rival = estimate.measure.metric.no_skill
    if estimate.low > level:
        return ""
    return (
        f", which is {'worse than' if estimate.high < level else 'not clearly better than'} {rival}"
    )


def value_range(estimates: Sequence[Estimate]) -> str:
    """A sentence on the least and the greatest of one measure's estimates."""
    if not estimates:
        return ""
    measure = estimates[0].measure
    name = "a fit's time in seconds" if measure.name == SECONDS else measure.label
    low, high = min(estimates, key=lambda e: e.value), max(estimates, key=lambda e: e.value)
    if len(estimates) == 1:
        value = _with_interval(low, places([low])[low])
        return f"{name} is {value}{at_setting(low)}{_against_luck(low)}"
    if low.value == high.value:
        return f"{name} is {value_words(low)} in all {len(estimates):,} settings"
    least, most = (value_words(end) + at_setting(end) for end in (low, high))
    return f"{name} runs from {least} to {most}"


def _winner(comparison: Comparison) -> str:
    (winner,) = comparison.winners
    rivals = comparison.rivals(winner)
    tied, decimals = [rival for rival in rivals if rival.tied], places([winner, *rivals])[winner]
    name = words.setting_words(winner.candidate)
    place = f" on {words.setting_words(dict(winner.problem))}" if winner.problem else ""
    text = (
        f"the best {winner.measure.label}{place} is {_with_interval(winner, decimals)}, with {name}"
    )
    if math.isnan(winner.reach):
        return f"{text}; with no measure of the noise, its lead may be luck"
    runner_up = min(rivals, key=lambda estimate: abs(estimate.value - winner.value))
    second = words.setting_words(runner_up.candidate)
    if not tied:
        gap = abs(winner.value - runner_up.value)
        lead = digits.number(gap, digits.enough(decimals, gap))
        text += f": a clear lead, of {lead} over the next best ({second})"
    elif len(tied) == 1:
        text += f", but it cannot be told from {words.setting_words(tied[0].candidate)}"
    else:
        share = "any" if len(tied) == len(rivals) else f"{len(tied):,}"
        text += f", but it cannot be told from {share} of the other {len(rivals):,} settings"
    if not math.isnan(winner.corrected):
        corrected = digits.number(winner.corrected, decimals)
        text += f". Corrected for picking the best of {len(rivals) + 1:,}, it scores {corrected}"
    return text


def _winners(comparison: Comparison) -> str:
    winners = comparison.winners
    clear = [winner for winner in winners if winner.clear]
    what = " or ".join(dict.fromkeys(w.measure.label for w in winners))
    by_dataset = {key for key, _ in winners[0].problem} <= set(DATA_KEYS)
    problems = f"{len(winners):,} {'datasets' if by_dataset else 'problems'}"
    if not clear:
        none = "none" if len(winners) > 2 else "neither"
        return f"by {what}, {none} of the {problems} has a clear winner"
    wins = grouped(clear, lambda winner: words.setting_words(winner.candidate))
    parts = []
    for name, won in sorted(wins.items(), key=lambda pair: -len(pair[1])):
        where = [words.setting_words(dict(winner.problem)) for winner in won]
        parts.append(f"{name} (on {words.listing(where) if len(won) <= 3 else len(won)})")
    named = "; ".join(parts[:3]) + "; and others" * (len(parts) > 3)
    return f"by {what}, there is a clear winner on {len(clear):,} of the {problems}: {named}"


def _against_baseline(comparison: Comparison, measures: Sequence[Measure]) -> str:
    estimates = [e for e in differing(comparison.estimates(*measures)) if not math.isnan(e.p_value)]
    if not estimates:
        return ""
    real = [estimate for estimate in estimates if estimate.p_value < ALPHA]
    largest = max(real or estimates, key=lambda estimate: abs(estimate.difference))
    size = (
        f"{largest.difference:+.2g}"
        if abs(largest.difference) < 10
        else f"{largest.difference:+,.0f}"
    )
    start = f"against {words.setting_words(comparison.baseline)}, "
    name = " or ".join(measure.label for measure in measures)
    if len(estimates) == 1:
        verdict = "is" if real else "is not"
        return f"{start}the difference in {name}, {size}, {verdict} significant at 5%"
    verb = "are" if len(real) > 1 else "is"
    count = f"{len(real):,} of" if real else "none of the"
    return (
        f"{start}{count} {len(estimates):,} differences in {name} {verb} "
        "significant at 5%, allowing for their number; "
        f"the largest{' of these' * bool(real)} is {size}{at_setting(largest)}"
    )


def _overfitting(comparison: Comparison, measure: Measure) -> str:
    training = replace(measure, partition="train")
    pairs = comparison.pairs(measure, training)
    if not pairs or training == measure:
        return ""
    held_out, fitted = max(pairs, key=lambda pair: abs(pair[0].value - pair[1].value))
    n = places([held_out])[held_out]
    return (
        f"{training.label} is farthest from {measure.label} "
        f"with {words.setting_words(held_out.setting)}: {digits.number(fitted.value, n)} against "
        f"{digits.number(held_out.value, n)}"
    )


def _ranks(comparison: Comparison) -> str:
    first, second = (row for _, row in comparison.across[:2].iterrows())
    start = f"across datasets the mean ranks by {comparison.criterion}"
    if not first["test_p_value"] < ALPHA:
        return f"{start} do not differ significantly ({rank_test(comparison)})"
    place = "ranks first" if first["mean_rank"] < second["mean_rank"] else "shares the first rank"
    return f"{start} differ ({rank_test(comparison)}); {first['candidate']} {place}"


def method(comparison: Comparison) -> str:
    """What the intervals are, as a sentence; empty if there are none."""
    measures = [*comparison.deciding, *comparison.described]
    bases = {each.basis for each in comparison.estimates(*measures)}
    reflected = " or ".join(text for basis, text in _BASES.items() if basis in bases)
    clauses = [f"95% intervals reflect {reflected}"] if reflected else []
    if "too few" in bases:
        clauses.append("an interval needs three independent blocks of test data")
    return words.capital(f"{'; '.join(clauses)}.") if clauses else ""

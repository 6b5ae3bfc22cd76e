"""The finding in sentences, computed from the results and saying no more than they show."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ensemble_lab.inference.candidates import DATA_KEYS
from ensemble_lab.inference.intervals import ALPHA
from ensemble_lab.report import digits, words
from ensemble_lab.report.comparison import SECONDS, Comparison, Estimate, grouped
from ensemble_lab.report.options import Measure
from ensemble_lab.report.tables.estimates import differing, places
from ensemble_lab.report.tables.verdicts import Ranking

_NO_SKILL = {"auc": (0.5, "chance"), "r2": (0.0, "the test rows' own mean")}


def verdict(comparison: Comparison, ranked: Ranking | None) -> list[str]:
    """The sentences that any comparison gets: who won, and by how much."""
    winners, sentences = comparison.winners, []
    if winners:
        sentences.append(_winner(comparison) if len(winners) == 1 else _winners(comparison))
    measures = comparison.described
    deciding = list(dict.fromkeys(winner.measure for winner in winners))
    sentences.append(_against_baseline(comparison, deciding or measures[:1]))
    sentences += [
        _overfitting(comparison, m) for m in deciding if Measure(m.metric, "train") in measures
    ]
    sentences.append(_ranks(ranked) if ranked else "")
    if winners and SECONDS in measures:
        sentences.append(value_range(comparison.scored(SECONDS)))
    return list(filter(None, sentences))


def description(comparison: Comparison) -> list[str]:
    """The range of the first measures, for a comparison of which nothing else was said."""
    measures = comparison.described
    held_out = [m for m in measures if m.partition != "train" and m != SECONDS] or measures
    return [value_range(comparison.scored(m)) for m in held_out[: 2 if comparison.keys else 1]]


def value_words(entry: Estimate) -> str:
    """An estimate with the digits that its noise deserves."""
    return digits.number(entry.value, places([entry])[entry])


def at_setting(entry: Estimate) -> str:
    """An estimate's setting in brackets, if anything was swept."""
    return f" ({words.setting_words(entry.setting)})" if entry.setting else ""


def _with_interval(entry: Estimate, decimals: int) -> str:
    value, low, high = (digits.number(x, decimals) for x in (entry.value, entry.low, entry.high))
    return f"{value} (95% interval {low} to {high})" if entry.low < entry.high else value


def _against_luck(entry: Estimate) -> str:
    """Says so if a held-out score is not clearly better than having no model."""
    if entry.measure.metric not in _NO_SKILL or not entry.low < entry.high:
        return ""
    level, rival = _NO_SKILL[entry.measure.metric]
    if entry.low > level:
        return ""
    return f", which is {'worse than' if entry.high < level else 'not clearly better than'} {rival}"


def value_range(entries: Sequence[Estimate]) -> str:
    """A sentence on the least and the greatest of one measure's estimates."""
    if not entries:
        return ""
    measure = entries[0].measure
    name = "a fit's time in seconds" if measure == SECONDS else words.measure_words(measure)
    low, high = min(entries, key=lambda e: e.value), max(entries, key=lambda e: e.value)
    if len(entries) == 1:
        value = _with_interval(low, places([low])[low])
        return f"{name} is {value}{at_setting(low)}{_against_luck(low)}"
    if low.value == high.value:
        return f"{name} is {value_words(low)} in all {len(entries):,} settings"
    least, most = (value_words(end) + at_setting(end) for end in (low, high))
    return f"{name} runs from {least} to {most}"


def _winner(comparison: Comparison) -> str:
    (winner,) = comparison.winners
    rivals = comparison.rivals(winner)
    tied, decimals = [rival for rival in rivals if rival.tied], places([winner, *rivals])[winner]
    name = words.setting_words(winner.candidate)
    place = f" on {words.setting_words(dict(winner.problem))}" if winner.problem else ""
    text = (
        f"the best {words.measure_words(winner.measure)}{place} is "
        f"{_with_interval(winner, decimals)}, with {name}"
    )
    if math.isnan(winner.reach):
        return f"{text}; with no measure of the noise, its lead may be luck"
    runner_up = min(rivals, key=lambda entry: abs(entry.value - winner.value))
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
    clear = [w for w in winners if w.low < w.high and not any(r.tied for r in comparison.rivals(w))]
    what = " or ".join(dict.fromkeys(words.measure_words(w.measure) for w in winners))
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
    entries = [e for e in differing(comparison.estimates(*measures)) if not math.isnan(e.p_value)]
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
        f"the largest{' of these' * bool(real)} is {size}{at_setting(largest)}"
    )


def _overfitting(comparison: Comparison, measure: Measure) -> str:
    training = Measure(measure.metric, "train")
    pairs = comparison.pairs(measure.metric, training)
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

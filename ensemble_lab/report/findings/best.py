"""Which setting is best, whether its lead is real, and the simplest one that ties with it."""

import math

from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.estimate import Estimate, grouped
from ensemble_lab.report.phrases import (
    estimate_words,
    places,
    signed_words,
    size_words,
    with_interval,
)
from ensemble_lab.report.simplicity import simplest

_MOST_NAMED = 3


def about_the_best(comparison: Comparison) -> list[str]:
    """The sentences on the winner, or on the winners of several problems."""
    winners = comparison.winners
    if not winners:
        return []
    if len(winners) == 1:
        return _one_problem(comparison, winners[0])
    # Beside the verdicts against a baseline, a list of winners would say the same again.
    listed = [] if any(each.verdict for each in comparison.compared) else _winners(comparison)
    return [*listed, *_simplest_everywhere(comparison)]


def _one_problem(comparison: Comparison, winner: Estimate) -> list[str]:
    rivals, name = comparison.rivals(winner), comparison.name(winner)
    place = _where(comparison, [winner])
    score = f"{winner.measure.label}{place}, {with_interval(winner)}"
    level = [each for each in rivals if each.is_level]
    second = min(rivals, key=lambda each: abs(each.gap))
    if level:
        share = "" if len(level) == len(rivals) else f"{len(level):,} of "
        who = f"{share}the other {len(rivals):,} settings tie"
        who = f"{comparison.name(level[0])} ties" if len(level) == 1 else who
        sentences = [
            f"there is no clear winner: {name} has the best {score}, but {who} with it",
            *_simplest(comparison, winner, level),
        ]
    elif math.isnan(second.gap_low):
        return [f"{name} has the best {score}, but this run cannot say whether its lead is luck"]
    else:
        sentences = [
            f"{name} {'clearly has the best' if winner.clear else 'has the best'} {score}",
            f"the next best is {_with_gap(comparison, second)}{_matters(second)}",
        ]
    corrected = winner.measure.text(winner.corrected, places([winner])[winner])
    if math.isfinite(winner.corrected) and corrected != estimate_words(winner):
        count = len(rivals) + 1
        sentences.append(f"corrected for picking the best of {count:,}, {name} scores {corrected}")
    return sentences


def _simplest(comparison: Comparison, winner: Estimate, level: list[Estimate]) -> list[str]:
    plain = simplest([winner, *level])
    if plain is winner:
        return [f"{comparison.name(winner)} is also the simplest of them"]
    if plain is None:
        second = min(level, key=lambda each: abs(each.gap))
        return [f"the runner-up is {_with_gap(comparison, second)}{_matters(second)}"]
    named = _with_gap(comparison, plain) + _matters(plain)
    sentences = [f"the simplest setting that ties with the best is {named}"]
    # A setting can tie merely by being noisy, which is no reason to choose it.
    near = simplest([winner, *(each for each in level if abs(each.gap) <= each.margin)])
    if near and near is not plain and near is not winner:
        sentences.append(
            f"the simplest that also scores within the margin is {_with_gap(comparison, near)}"
        )
    return sentences


def _with_gap(comparison: Comparison, rival: Estimate) -> str:
    return f"{comparison.name(rival)}, with a gap of {signed_words(rival, 'gap')}"


def _matters(rival: Estimate) -> str:
    """How a gap to the best compares with the smallest difference that matters."""
    if not rival.margin > 0:
        return ""
    margin = f"the margin is {rival.measure.rounded(rival.margin)}"
    if rival.gap_verdict == "equivalent":
        return f", which is too little to matter ({margin})"
    if rival.gap_verdict == "worse":
        return f", which is enough to matter ({margin})"
    return f", which may or may not matter ({margin})"


def _where(comparison: Comparison, winners: list[Estimate]) -> str:
    apart = [key for key in comparison.declaration.problem_values if key in comparison.keys]
    keys = [*dict(winners[0].problem), *apart]
    return words.where(list(map(comparison.problem_words, winners)), len(comparison.winners), keys)


def _winners(comparison: Comparison) -> list[str]:
    winners = comparison.winners
    clear = [each for each in winners if each.clear]

    if not clear:
        name, own = max(grouped(winners, comparison.name).items(), key=lambda pair: len(pair[1]))
        return [
            f"no setting is clearly best by {comparison.criterion}",
            f"{name} has the best score{_where(comparison, own)}, but no clear lead",
        ]
    sentences = []
    by_name = sorted(grouped(clear, comparison.name).items(), key=lambda pair: -len(pair[1]))
    for name, own in by_name[:_MOST_NAMED]:
        seconds = [min(comparison.rivals(each), key=lambda r: abs(r.gap)) for each in own]
        least = min(seconds, key=lambda each: abs(each.gap) / (each.margin or 1))
        lead = (
            f"{'at least ' if own[1:] else ''}{size_words(least, 'gap')} in {least.measure.label}"
        )
        sentences.append(f"{name} is clearly best{_where(comparison, own)}, by {lead}")
    if by_name[_MOST_NAMED:]:
        sentences.append("the table of winners has the others")
    if unclear := [each for each in winners if each not in clear]:
        sentences.append(f"there is no clear winner{_where(comparison, unclear)}")
    return sentences


def _simplest_everywhere(comparison: Comparison) -> list[str]:
    """The simplest setting that is the best, or level with it, on every problem."""
    winners = comparison.winners
    level = [each for each in comparison.estimates(*comparison.deciding) if each.is_level]
    steady = [
        own[0] for own in grouped(level, comparison.name).values() if len(own) >= len(winners)
    ]
    plain = simplest(steady) if len(steady) > 1 else None
    if plain is None:
        return []
    return [f"the simplest setting that always ties with the best is {comparison.name(plain)}"]

"""Who is better or worse than the baseline, where, and by how much."""

from collections.abc import Sequence

from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.estimate import Estimate, grouped
from ensemble_lab.report.phrases import difference_places, margin_words, signed_words, size_words

_MOST_NAMED = 4  # Challengers with a sentence of their own.
_RELATIONS = {
    "better": "better than",
    "worse": "worse than",
    "equivalent": "equivalent to",
    "undecided": "neither clearly better nor clearly worse than",
}


def against_baseline(comparison: Comparison) -> list[str]:
    """The answer, a sentence for each challenger, and the margin that decided."""
    judged = [each for each in comparison.compared if each.verdict]
    if not judged:
        return []
    baseline, margin = words.setting_words(comparison.baseline), margin_words(judged)
    verdicts = {each.verdict for each in judged}
    if verdicts == {"equivalent"} and len(judged) > 1:
        every = words.every(len(judged))
        return [
            f"no setting differs from {baseline} by enough to matter",
            f"in {every} comparisons, the difference is surely less than {margin}",
        ]
    sentences = []
    challengers = _challengers(comparison, judged)
    # Challengers that are all undecided share one sentence, which is then the answer itself.
    is_one_sentence = verdicts == {"undecided"} and len(challengers) == len(judged)
    if len(judged) > 1 and "better" not in verdicts and not is_one_sentence:
        relation = "beats" if "worse" in verdicts else "beats or trails"
        sentences.append(f"no setting clearly {relation} {baseline} by enough to matter")
    if challengers:
        sentences += _by_challenger(comparison, challengers, baseline)
    else:
        sentences.append(_overall(comparison, judged, baseline))
    return [
        *sentences,
        f"the least difference that matters is taken to be {margin}" if margin else "",
    ]


def _challengers(
    comparison: Comparison, judged: Sequence[Estimate]
) -> list[tuple[list[str], list[Estimate]]]:
    """A few groups of estimates, each with the keys that name it; none if there are too many.

    Each method is a challenger, or else each value of the baseline's keys. A setting to which
    those do not apply is one of its own.
    """
    method = [key for key in comparison.naming_keys if key in judged[0].candidate]
    method += [key for key in comparison.baseline if key not in method]
    for keys in (method, list(comparison.baseline)):
        naming = {each: keys if each.words(keys) else method for each in judged}
        groups = grouped(naming.items(), lambda pair: pair[0].words(pair[1])).values()
        if len(groups) <= _MOST_NAMED:
            return [(own[0][1], [each for each, _ in own]) for own in groups]
    return []


def _by_challenger(
    comparison: Comparison, challengers: list[tuple[list[str], list[Estimate]]], baseline: str
) -> list[str]:
    """A sentence each, the better first. Single comparisons that found no lead share one."""
    level = {
        own[0]: own[0].name(keys)
        for keys, own in challengers
        if len(own) == 1 and own[0].verdict in ("equivalent", "undecided")
    }
    level = level if len(level) > 1 else {}
    others = [(keys, own) for keys, own in challengers if own[0] not in level]
    others.sort(key=lambda pair: -sum(each.verdict == "better" for each in pair[1]))
    sentences = [_challenger(comparison, keys, own) for keys, own in others]
    for verdict, cases in _by_verdict(list(level)):
        names, verb = words.listing(level[each] for each in cases), "are" if cases[1:] else "is"
        sentences.append(f"{names} {verb} {_RELATIONS[verdict]} {baseline}{_sizes(cases)}")
    return [sentences[0], *(each.removeprefix(f"against {baseline}, ") for each in sentences[1:])]


def _challenger(comparison: Comparison, keys: list[str], own: list[Estimate]) -> str:
    first, others = own[0], [key for key in comparison.naming_keys if key not in keys]
    name, baseline = first.name(keys), comparison.baseline_words(first)

    def where(cases: list[Estimate]) -> str:
        return words.where([each.name(others) for each in cases], len(own), others)

    if len(own) == 1:
        baseline = comparison.baseline_of(first).name(keys) or baseline
        return (
            f"{name} is {_RELATIONS[first.verdict]} {baseline}{where(own)}: the difference in "
            f"{first.measure.label} is {signed_words(first, 'difference')}"
        )
    clauses = [f"{verdict}{where(cases)}{_sizes(cases)}" for verdict, cases in _by_verdict(own)]
    return f"against {baseline}, {name} is {'; '.join(clauses)}"


def _overall(comparison: Comparison, judged: Sequence[Estimate], baseline: str) -> str:
    clauses = []
    for verdict, cases in _by_verdict(judged):
        clause = f"{len(cases):,} {'is' if len(cases) == 1 else 'are'} {verdict}"
        if verdict in ("better", "worse"):
            most = max(cases, key=lambda each: abs(each.difference) / (each.margin or 1))
            who = most.name(comparison.naming_keys)
            clause += f", {'most of all' if cases[1:] else 'namely'} {who}{_sizes([most])}"
        clauses.append(clause)
    return f"of {len(judged):,} settings compared with {baseline}, {'; '.join(clauses)}"


def _by_verdict(estimates: Sequence[Estimate]) -> list[tuple[str, list[Estimate]]]:
    groups = grouped(estimates, lambda each: each.verdict)
    return [(verdict, groups[verdict]) for verdict in _RELATIONS if verdict in groups]


def _sizes(cases: Sequence[Estimate]) -> str:
    """The least and the greatest of some differences that got one verdict."""
    verdict, parts = cases[0].verdict, []
    if verdict == "equivalent":
        return ""
    for measure, own in grouped(cases, lambda each: each.measure).items():
        if verdict == "undecided":
            decimals = difference_places(own, "difference")
            ordered = sorted(own, key=lambda each: each.difference)
            sizes = [measure.text(e.difference, decimals[e], signed=True) for e in ordered]
        else:
            ordered = sorted(own, key=lambda each: abs(each.difference))
            sizes = [size_words(each, "difference") for each in (ordered[0], ordered[-1])]
        parts.append(f"{' to '.join(dict.fromkeys([sizes[0], sizes[-1]]))} in {measure.label}")
    listed = words.listing(parts)
    return f" ({listed})" if verdict == "undecided" else f", by {listed}"

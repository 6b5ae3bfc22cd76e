"""Sentences that describe scores without judging between settings."""

from collections.abc import Sequence

from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.estimate import Estimate, grouped
from ensemble_lab.report.measures import Measure
from ensemble_lab.report.phrases import at_setting, estimate_words, places, with_interval

_MOST_SERIES = 4  # In all of a finding's sentences on trends.


def description(comparison: Comparison) -> list[str]:
    """The first measures, for a comparison of which nothing else was said."""
    measures = [each for each in comparison.described if each.competes] or comparison.described
    ranges = [
        value_range(comparison.scored(each)) for each in measures[: 1 + bool(comparison.keys)]
    ]
    return [*(trends(comparison) or ranges), *against_no_skill(comparison)]


def trends(comparison: Comparison) -> list[str]:
    """How the measures move along a swept number, as far as a few sentences can say it."""
    chosen, room = [], _MOST_SERIES
    for measure in comparison.described:
        # With a winner on each of several problems, the verdict has covered the deciding measure.
        covered = measure in comparison.deciding and len(comparison.winners) > 1
        _, series = _series(comparison, measure)
        if 0 < len(series) <= room and not covered and measure.metric.unit != "count":
            chosen.append(measure)
            room -= len(series)
    return trends_of(comparison, chosen)


def trends_of(comparison: Comparison, measures: Sequence[Measure]) -> list[str]:
    """How each measure moves along the swept number with the most values; otherwise its range."""
    sentences, said = [], ""
    for measure in measures:
        key, series = _series(comparison, measure)
        if not 0 < len(series) <= _MOST_SERIES:
            sentences.append(value_range(comparison.scored(measure)))
            continue
        decimals = places(comparison.estimates(*dict.fromkeys([measure, *comparison.described])))
        courses = [
            _course(key, own, decimals) + (f" for {name}" if name else "")
            for name, own in series.items()
        ]
        first, *_, last = next(iter(series.values()))
        span = f"from {_along(key, first)} to {_along(key, last)}, "
        sentences.append(
            f"{'' if span == said else span}{measure.label} goes {words.listing(courses)}"
        )
        said = span
    return sentences


def _course(key: str, points: list[Estimate], decimals: dict[Estimate, int]) -> str:
    """A series' two ends, and its best point if that lies between them."""
    measure = points[0].measure
    texts = [measure.text(each.value, decimals[each]) for each in points]
    best = max(range(len(points)), key=lambda i: measure.direction * points[i].value)
    can_be_chosen = measure.metric.higher_is_better is not None and key in points[0].candidate
    if can_be_chosen and texts[best] not in (texts[0], texts[-1]):
        return (
            f"from {texts[0]} by way of {texts[best]} at {_along(key, points[best])} to {texts[-1]}"
        )
    return f"from {texts[0]} to {texts[-1]}"


def _along(key: str, estimate: Estimate) -> str:
    return words.setting_words({key: estimate.setting[key]})


def _series(comparison: Comparison, measure: Measure) -> tuple[str, dict[str, list[Estimate]]]:
    """The swept number, and the estimates along it by the rest of their setting.

    There are none unless all series have the same three or more values of that number.
    """
    scored = comparison.scored(measure)
    levels = {key: {each.setting[key] for each in scored} for key in comparison.keys}
    numeric = [key for key in levels if key != "seed" and all(map(words.is_number, levels[key]))]
    key = max(numeric, key=lambda key: len(levels[key]), default="")
    if not key or len(levels[key]) < 3:
        return key, {}
    others = [other for other in comparison.naming_keys if other != key]
    ascending = sorted(scored, key=lambda each: each.setting[key])
    series = grouped(ascending, lambda each: each.name(others))
    return key, series if all(len(own) == len(levels[key]) for own in series.values()) else {}


def value_range(estimates: Sequence[Estimate]) -> str:
    """A sentence on the least and the greatest of one measure's estimates."""
    if not estimates:
        return ""
    name = estimates[0].measure.label
    low, high = min(estimates, key=lambda e: e.value), max(estimates, key=lambda e: e.value)
    if len(estimates) == 1:
        return f"{name} is {with_interval(low)}{at_setting(low)}"
    if low.value == high.value:
        return f"{name} is {estimate_words(low)} in all {len(estimates):,} settings"
    least, most = (estimate_words(end) + at_setting(end) for end in (low, high))
    return f"{name} runs from {least} to {most}"


def against_no_skill(comparison: Comparison) -> list[str]:
    """Says so where no setting is clearly better than having no model."""
    sentences = []
    for measure in comparison.described:
        scored = comparison.scored(measure)
        skills = {each.skill for each in scored}
        if measure.competes and measure.metric.no_skill and skills and not skills & {"better", ""}:
            rival, several = measure.metric.no_skill[1], len(scored) > 1
            if skills == {"worse"}:
                claim = f"{'every setting' if several else 'the model'} is worse"
            else:
                claim = f"{'no setting is' if several else 'the model is not'} clearly better"
            sentences.append(f"by {measure.label}, {claim} than {rival}")
    return sentences

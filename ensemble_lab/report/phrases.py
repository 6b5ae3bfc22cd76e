"""Estimates as text, with the digits that their noise deserves."""

from collections.abc import Sequence
from typing import Any

from ensemble_lab.evaluation.declaration import DATA_KEYS
from ensemble_lab.report import digits, words
from ensemble_lab.report.estimate import Estimate, grouped
from ensemble_lab.report.measures import Measure

_POINTS = " percentage points"


def places(estimates: Sequence[Estimate]) -> dict[Estimate, int]:
    """The decimals of each estimate, shared by those of one metric on one dataset."""
    chosen: dict[Estimate, int] = {}
    for peers in grouped(estimates, _scale).values():
        shared = digits.decimals([each.value for each in peers], [each.reach for each in peers])
        if peers[0].measure.metric.unit == "count":
            shared = 0
        chosen |= {each: digits.enough(shared, each.value, each.reach) for each in peers}
    return chosen


def difference_places(estimates: Sequence[Estimate], column: str) -> dict[Estimate, int]:
    """The decimals of each estimate's ``gap`` or ``difference``: at least those of its score."""
    chosen: dict[Estimate, int] = {}
    for peers in grouped(estimates, _scale).values():
        sizes = [each.row[column] for each in peers]
        reaches = [each.row[f"{column}_high"] - each.row[column] for each in peers]
        shared = max(digits.decimals(sizes, reaches) - 1, min(places(peers).values()))
        for each, size, reach in zip(peers, sizes, reaches, strict=True):
            chosen[each] = digits.enough(shared, max(abs(size), reach))
    return chosen


def _scale(estimate: Estimate) -> Any:
    data = tuple(pair for pair in estimate.problem if pair[0] in DATA_KEYS)
    return estimate.measure.principal.name, () if estimate.measure.metric.unit == "score" else data


def interval_ends(
    measure: Measure, low: float, high: float, decimals: int, *, signed: bool = False
) -> list[str]:
    """The two ends as text. Those of an interval that excludes 0 are never rounded to 0."""
    excludes_zero = low > 0 or high < 0
    return [
        measure.text(
            end, digits.enough(decimals, end) if excludes_zero else decimals, signed=signed
        )
        for end in (low, high)
    ]


def estimate_words(estimate: Estimate) -> str:
    """An estimate's value."""
    return estimate.measure.text(estimate.value, places([estimate])[estimate])


def with_interval(estimate: Estimate) -> str:
    """An estimate's value, and its interval if it has one."""
    decimals = places([estimate])[estimate]
    low, high = interval_ends(estimate.measure, estimate.low, estimate.high, decimals)
    interval = f" (95% interval {low} to {high})" if estimate.low < estimate.high else ""
    return estimate_words(estimate) + interval


def size_words(estimate: Estimate, column: str) -> str:
    """The size of an estimate's ``gap`` or ``difference``, without its sign."""
    size = abs(estimate.row[column])
    return estimate.measure.text(size, digits.significant(size, 2)).replace("%", _POINTS)


def signed_words(estimate: Estimate, column: str) -> str:
    """A ``gap`` or ``difference`` with its interval, signed as in the tables."""
    size, low, high = (estimate.row[column + end] for end in ("", "_low", "_high"))
    decimals = digits.significant(max(abs(size), high - size), 2)
    value = estimate.measure.text(size, decimals, signed=True)
    ends = interval_ends(estimate.measure, low, high, decimals, signed=True)
    interval = f" (95% interval {' to '.join(ends).replace('%', '')})" if low < high else ""
    return value.replace("%", _POINTS) + interval


def margin_words(estimates: Sequence[Estimate]) -> str:
    """The smallest difference that matters, for each measure; empty if none has one."""
    parts = []
    for measure, own in grouped(estimates, lambda each: each.measure).items():
        if margins := [each.margin for each in own if each.margin > 0]:
            ends = dict.fromkeys(measure.rounded(pick(margins)) for pick in (min, max))
            parts.append(f"{' to '.join(ends)} in {measure.label}")
    return words.listing(parts) if parts else ""


def at_setting(estimate: Estimate) -> str:
    """An estimate's setting in brackets, if anything was swept."""
    return f" ({words.setting_words(estimate.setting)})" if estimate.setting else ""

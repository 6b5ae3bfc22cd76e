"""A committee's forecasts without some of its members, which show how much its seed matters."""

from collections.abc import Iterator

import numpy as np

from ensemble_lab.models.committee import Committee
from ensemble_lab.models.voting import Outcomes, VotingRule, WeightedVote
from ensemble_lab.trees.nodes import value_width

GROUPS = 5
_FORECASTS_AT_ONCE = 2**23


def without_each_group(
    committee: Committee, outcomes: Outcomes, n_rows: int
) -> Iterator[list[np.ndarray]]:
    """Per view, its forecasts without each group in turn; none if some group has no say.

    Members are dealt into the groups by their position. Views that share members thus leave the
    same ones out, and the randomness that they have in common cancels from their difference.
    """
    values = GROUPS * max(1, n_rows) * value_width(committee.n_classes)
    step = max(1, _FORECASTS_AT_ONCE // values)
    for start in range(0, len(committee.rules), step):
        by_view = [_reduced(rule) for rule in committee.rules[start : start + step]]
        if rules := [rule for own in by_view for rule in own]:
            vote = WeightedVote(committee.members, rules, committee.n_classes)
            forecasts = vote.mean(outcomes, n_rows, committee.threads)
        for own in by_view:
            yield [next(forecasts) for _ in own]


def _reduced(rule: VotingRule) -> list[VotingRule]:
    group = np.arange(len(rule.weights)) % GROUPS
    if not np.bincount(group, rule.weights, GROUPS).all():
        return []
    return [rule._replace(weights=rule.weights * (group != left)) for left in range(GROUPS)]

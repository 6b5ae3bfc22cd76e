"""The findings of `study=variance` and `study=bias_variance`."""

import math

from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.findings import at_setting, value_range, value_words
from ensemble_lab.report.presenter import Presenter


class VariancePresenter(Presenter):
    """Whether the bagging formula agrees with the measured variance."""

    name = "variance"

    def findings(self, comparison: Comparison, usual: list[str]) -> list[str]:
        pairs = comparison.pairs("variance_formula", "variance_measured")
        if not pairs:
            return usual
        # The two come from different replicates, so their errors add in squares.
        close = sum(abs(a.value - b.value) <= math.hypot(a.reach, b.reach) for a, b in pairs)
        if len(pairs) == 1:
            formula, measured = map(value_words, pairs[0])
            return [
                f"the formula gives a variance of {formula} against a measured {measured}, which "
                f"is {'within' if close else 'outside'} Monte Carlo error"
            ]
        return [
            "the formula agrees with the measured variance, within the 95% Monte Carlo error of "
            f"their difference, in {close:,} of {len(pairs):,} settings",
            value_range([measured for _, measured in pairs]),
            value_range(comparison.scored("correlation")),
            *usual,
        ]


class BiasVariancePresenter(Presenter):
    """The parts of the least squared error."""

    name = "bias_variance"

    def findings(self, comparison: Comparison, usual: list[str]) -> list[str]:
        errors, winners = comparison.scored("mse"), comparison.winners
        if len(winners) > 1 or not errors:
            return usual
        least = winners[0] if winners else min(errors, key=lambda error: error.value)
        parts = [comparison.beside(least, name) for name in ("bias2", "variance", "noise")]
        shares = [f"{p.measure.label} {value_words(p)}" for p in parts if p]
        start = f"the squared error of {value_words(least)}{'' if winners else at_setting(least)}"
        return [*usual, f"{start} splits into {words.listing(shares)}"] if shares else usual

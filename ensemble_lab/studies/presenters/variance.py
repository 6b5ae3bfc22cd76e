"""The findings of `study=variance` and `study=bias_variance`."""

import math

from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.findings.describing import trends, trends_of
from ensemble_lab.report.phrases import at_setting, estimate_words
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
            formula, measured = map(estimate_words, pairs[0])
            return [
                f"the formula gives a variance of {formula} against a measured {measured}, which "
                f"is {'within' if close else 'outside'} Monte Carlo error"
            ]
        agreement = (
            f"the formula agrees with the measured variance in {close:,} of {len(pairs):,} "
            "settings, within the 95% Monte Carlo error of their difference"
        )
        if comparison.described[0].name == "correlation":
            asked = comparison.find(["correlation", "variance_measured"])
            return [*trends_of(comparison, asked), agreement, *usual]
        return [agreement, *trends_of(comparison, comparison.find(["variance_measured"])), *usual]


class BiasVariancePresenter(Presenter):
    """How bias trades against variance, and the parts of the least squared error."""

    name = "bias_variance"

    def findings(self, comparison: Comparison, usual: list[str]) -> list[str]:
        errors, winners = comparison.scored("mse"), comparison.winners
        if len(winners) > 1 or not errors:
            return usual
        least = winners[0] if winners else min(errors, key=lambda error: error.value)
        parts = [comparison.beside(least, name) for name in ("bias2", "variance", "noise")]
        shares = [f"{p.measure.label} {estimate_words(p)}" for p in parts if p]
        start = (
            f"the squared error of {estimate_words(least)}{'' if winners else at_setting(least)}"
        )
        split = f"{start} splits into {words.listing(shares)}" if shares else ""
        trade = trends_of(
            comparison, comparison.find(["bias2", "variance"] if comparison.keys else [])
        )
        repeated = trends(comparison)
        return [*trade, *(each for each in usual if each not in repeated), split]

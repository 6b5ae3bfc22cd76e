"""The finding of `study=vote`."""

from typing import ClassVar

from ensemble_lab.report import digits
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.findings.describing import trends_of
from ensemble_lab.report.presenter import Presenter
from ensemble_lab.report.quoting import at_setting, value_words
from ensemble_lab.report.words import Labels


class VotePresenter(Presenter):
    """How often the vote is right, and how far the chapter's formula is from that."""

    name = "vote"
    labels: ClassVar[Labels] = {
        "study.n_estimators": "voters",
        "study.n_classes": "classes",
        "study.p": "voter accuracy",
    }

    def findings(self, comparison: Comparison, usual: list[str]) -> list[str]:
        sentences = trends_of(comparison, comparison.find(["vote_accuracy"]))
        if pairs := comparison.pairs("threshold_probability", "vote_accuracy"):
            claim, exact = max(pairs, key=lambda pair: abs(pair[0].value - pair[1].value))
            if value_words(claim) != value_words(exact):
                miss = digits.number(abs(claim.value - exact.value))
                sentences.append(
                    f"P(X>N/k) misses it by {'up to ' if len(pairs) > 1 else ''}{miss}, giving "
                    f"{value_words(claim)} for {value_words(exact)}{at_setting(exact)}"
                )
        return [*sentences, *usual]

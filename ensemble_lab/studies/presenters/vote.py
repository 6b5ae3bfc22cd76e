"""The finding of `study=vote`."""

from typing import ClassVar

from ensemble_lab.report import digits
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.estimate import grouped
from ensemble_lab.report.findings.describing import trends_of
from ensemble_lab.report.phrases import at_setting, estimate_words
from ensemble_lab.report.presenter import Presenter
from ensemble_lab.report.words import Labels

_CORRELATION = "study.correlation"


class VotePresenter(Presenter):
    """How often the vote is right, and how far the chapter's formula is from that."""

    name = "vote"
    labels: ClassVar[Labels] = {
        "study.n_estimators": "voters",
        "study.n_classes": "classes",
        "study.p": "voter accuracy",
    }

    def findings(self, comparison: Comparison, usual: list[str]) -> list[str]:
        sentences = _cost_of_correlation(comparison)
        sentences += trends_of(comparison, comparison.find(["vote_accuracy"]))
        if pairs := comparison.pairs("threshold_probability", "vote_accuracy"):
            claim, exact = max(pairs, key=lambda pair: abs(pair[0].value - pair[1].value))
            if estimate_words(claim) != estimate_words(exact):
                miss = digits.number(abs(claim.value - exact.value))
                sentences.append(
                    f"P(X>N/k) misses the accuracy by {'up to ' if pairs[1:] else ''}{miss}, "
                    f"giving {estimate_words(claim)} for {estimate_words(exact)}{at_setting(exact)}"
                )
        return [*sentences, *usual]


def _cost_of_correlation(comparison: Comparison) -> list[str]:
    """The largest change in accuracy between votes that differ only in their correlation."""
    if _CORRELATION not in comparison.keys:
        return []
    others = [key for key in comparison.keys if key != _CORRELATION]
    ascending = sorted(comparison.scored("vote_accuracy"), key=lambda e: e.setting[_CORRELATION])
    alike = [own for own in grouped(ascending, lambda e: e.at(others)).values() if len(own) > 1]
    if not alike:
        return []
    first, *_, last = max(alike, key=lambda own: abs(own[0].value - own[-1].value))
    where = f" ({first.words(others)})" if others else ""
    return [
        f"the vote's accuracy is {estimate_words(first)} at {first.words([_CORRELATION])}, and "
        f"{estimate_words(last)} at {last.words([_CORRELATION])}{where}"
    ]

"""The finding: a few plain sentences, the answer first, saying no more than the results show."""

from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.findings.across import over_datasets
from ensemble_lab.report.findings.baseline import against_baseline
from ensemble_lab.report.findings.best import about_the_best
from ensemble_lab.report.findings.describing import against_no_skill, trends

_BASES = {
    "rows": "the finite test set, counting each row once over seeds and folds",
    "groups": "the finite test set, counting each group of rows once",
    "dates": "the finite test period, by blocks of dates",
    "simulation": "the Monte Carlo error",
}


def verdict(comparison: Comparison) -> list[str]:
    """Who is better than what, where and by how much. Empty where no settings compete."""
    versus, best = against_baseline(comparison), about_the_best(comparison)
    if not (versus or best):
        return []
    skill = against_no_skill(comparison)
    return [
        *versus,
        *skill,
        *best,
        *over_datasets(comparison),
        *trends(comparison),
        *caveats(comparison),
    ]


def caveats(comparison: Comparison) -> list[str]:
    """Why the design gives no verdict, and which design would."""
    measures = comparison.deciding or comparison.described
    judged = [
        each for each in measures if each.competes and each.metric.higher_is_better is not None
    ]
    reasons = (each.caveat for each in comparison.estimates(*judged))
    return [reason.removesuffix(".") for reason in dict.fromkeys(reasons) if reason]


def method(comparison: Comparison) -> str:
    """What the intervals are; empty if there are none."""
    estimates = comparison.estimates(*comparison.deciding, *comparison.described)
    bases = {each.basis for each in estimates}
    reflected = " or ".join(text for basis, text in _BASES.items() if basis in bases)
    sentences = [f"a score's 95% interval reflects {reflected}"] if reflected else []
    if "too few" in bases:
        sentences.append("an interval needs three independent blocks of test data")
    if any(each.gap_low < each.gap_high and each.basis != "simulation" for each in estimates):
        sentences.append(
            "verdicts are about methods: they also count the training rows and the seed"
        )
    if any(each.pooled for each in estimates):
        sentences.append("folds that follow one another in time are scored as one set of forecasts")
    return words.prose(sentences)

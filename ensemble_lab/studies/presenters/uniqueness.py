"""The finding of `study=uniqueness`."""

from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.findings.describing import trends, trends_of
from ensemble_lab.report.presenter import Presenter


class UniquenessPresenter(Presenter):
    """What overlap does to the bags and to the members' correlation."""

    name = "uniqueness"

    def findings(self, comparison: Comparison, usual: list[str]) -> list[str]:
        own = trends_of(comparison, comparison.find(["bag_uniqueness", "correlation"]))
        repeated = trends(comparison)
        return [*own, *(each for each in usual if each not in repeated)]

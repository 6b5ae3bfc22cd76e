"""The finding of `study=uniqueness`."""

from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.findings import value_range
from ensemble_lab.report.presenter import Presenter


class UniquenessPresenter(Presenter):
    """What overlap does to the bags and to the members' correlation."""

    name = "uniqueness"

    def findings(self, comparison: Comparison, usual: list[str]) -> list[str]:
        own = [value_range(comparison.scored(name)) for name in ("bag_uniqueness", "correlation")]
        return [*usual, *own]

"""`estimator=svm`, and `bagged_svm`: many early-stopped SVMs (López de Prado 2018, 6.7)."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import require_number
from ensemble_lab.models.adapter import PlainFit, calibrated, fit_on
from ensemble_lab.models.bagged import BaggedFit, VotedModel, applied_to, fit_committee
from ensemble_lab.models.design import Design
from ensemble_lab.models.inspection import check_parameters
from ensemble_lab.models.members import Fitted, trainer
from ensemble_lab.models.model import Fit, Model, Randomness
from ensemble_lab.models.predictors.steps import Chain, Predictor
from ensemble_lab.models.tuning.space import Range, Space


@dataclass(kw_only=True, eq=False)
class SVM(Model):
    """One support vector machine on standardised features. `max_iter=-1` lets it converge."""

    C: float = 1.0
    kernel: str = "rbf"
    gamma: float | str = "scale"
    max_iter: int = -1
    class_weight: str | None = None

    def unused(self, data: Dataset) -> set[str]:
        return super().unused(data) | (set() if data.classes else {"estimator.class_weight"})

    def randomness(self, data: Dataset) -> Randomness:
        return Randomness.NONE

    def check(self, data: Dataset) -> None:
        require_number("C", self.C, 0)
        check_parameters(self.machine(data))

    def space(self, data: Dataset) -> Space:
        return {"C": [0.1, 1.0, 10.0]}

    def ranges(self, data: Dataset) -> Space:
        usual = 1 / data.X.shape[1]
        return {"C": Range(0.03, 100.0, log=True), "gamma": Range(usual / 30, usual * 5, log=True)}

    def machine(self, data: Dataset) -> Any:
        """The unfitted estimator."""
        from sklearn.svm import SVC, SVR

        shared = {"kernel": self.kernel, "gamma": self.gamma, "max_iter": self.max_iter}
        if data.classes:
            return SVC(C=self.C, class_weight=self.class_weight, **shared)
        # The same as standardising the target, so that C means one thing on every dataset.
        unit = float(data.y.std()) or 1.0
        return SVR(C=self.C * unit, epsilon=0.1 * unit, tol=1e-3 * unit, **shared)

    def fit_together(self, models: Sequence[Any], data: Dataset, seed: int, threads: int) -> Fit:
        design = Design(data.X, standardise=True)
        return PlainFit(fit_on(self.machine(data), design(data.X), data, seed), design)


@dataclass
class BaggedSVMFit(BaggedFit):
    matrix: Design

    def export(self, position: int = 0) -> Predictor:
        members = self.committee.members
        if not all(member.has_steps for member in members):
            return super().export(position)
        vote = self.exported_vote(position, lambda at: members[at].export())
        return Chain([*self.matrix.export(), vote])

    def sizes(self) -> list[dict[str, float]]:
        machines = [member.estimator for member in self.committee.members]
        counts = np.cumsum([len(getattr(machine, "support_", ())) for machine in machines])
        return [{"support_vectors": counts[view.size - 1]} for view in self.committee.views]


@dataclass(kw_only=True, eq=False)
class BaggedSVM(VotedModel, SVM):
    """Soft votes average the members' calibrated probabilities; hard votes count their classes."""

    def check(self, data: Dataset) -> None:
        VotedModel.check(self, data)
        SVM.check(self, data)

    def fit_together(self, models: Sequence[Any], data: Dataset, seed: int, threads: int) -> Fit:
        warnings.filterwarnings("ignore", "Solver terminated early")  # That is the recipe.
        design = Design(data.X, standardise=True)
        X = design(data.X)
        fit = trainer(self.machine(data), X, data.y, data.weight, data.n_classes)

        def train(seed: int, rows: np.ndarray) -> Fitted:
            return calibrated(fit(seed, rows), X, data, rows, seed)

        views, bags = [model.view(data) for model in models], self.bags(data, seed)
        return BaggedSVMFit(
            fit_committee(views, train, bags, applied_to(X), data, threads), design, bags
        )

"""`estimator=linear`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import require_choice, require_number
from ensemble_lab.models.adapter import PlainFit, fit_on
from ensemble_lab.models.design import Design
from ensemble_lab.models.model import Cost, Fit, Model, Randomness
from ensemble_lab.models.tuning.space import Range, Space
from ensemble_lab.models.units import Units


@dataclass(kw_only=True, eq=False)
class Linear(Model):
    """Logistic or least-squares regression on standardised features, with an elastic net.

    It minimises the summed log loss, or half the summed squared error of the standardised target,
    plus ``alpha × (l1_ratio × Σ|w| + (1 − l1_ratio) × Σw² / 2)``.
    """

    alpha: float = 1.0
    l1_ratio: float = 0.0
    class_weight: str | None = None

    def unused(self, data: Dataset) -> set[str]:
        return super().unused(data) | (set() if data.classes else {"estimator.class_weight"})

    def randomness(self, data: Dataset) -> Randomness:
        return Randomness.NONE

    def check(self, data: Dataset) -> None:
        require_number("alpha", self.alpha, 0)
        require_number("l1_ratio", self.l1_ratio, 0, 1)
        if self.class_weight is not None:
            require_choice("class_weight", self.class_weight, ["balanced"])

    def space(self, data: Dataset) -> Space:
        alphas = [10.0**power for power in range(6 if data.time is not None else 4)]
        # For classes, an L1 penalty needs a solver that is a hundred times slower.
        return {"alpha": alphas} if data.classes else {"alpha": alphas, "l1_ratio": [0.0, 0.5]}

    def ranges(self, data: Dataset) -> Space:
        return {"alpha": Range(0.1, 1e5, log=True), "l1_ratio": [0.0, 0.1, 0.5, 1.0]}

    def cost(self, data: Dataset, rows: int) -> Cost:
        values = rows * data.X.shape[1]
        per_value = 1e-5 if data.classes and self.l1_ratio else 1e-7
        return Cost(seconds=0.01 + per_value * values, memory=40 * values)

    def fit_together(self, models: Sequence[Model], data: Dataset, seed: int, threads: int) -> Fit:
        design, units = Design(data.X, standardise=True), None
        if self.l1_ratio and not data.classes:  # Unlike L2, an L1 penalty has the target's units.
            units = Units(float(data.y.mean()), float(data.y.std()) or 1.0)
        return PlainFit(fit_on(self._estimator(data), design(data.X), data, seed, units), design)

    def _estimator(self, data: Dataset) -> Any:
        from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge

        has_l1 = self.alpha > 0 and self.l1_ratio > 0
        if not data.classes and has_l1:
            return ElasticNet(self.alpha / len(data), l1_ratio=self.l1_ratio, precompute=True)
        if not data.classes:
            return Ridge(self.alpha)
        sparse = {"l1_ratio": self.l1_ratio, "solver": "saga", "tol": 1e-3} if has_l1 else {}
        estimator = LogisticRegression(class_weight=self.class_weight, max_iter=1000, **sparse)
        if hasattr(estimator, "alpha"):  # scikit-learn 1.10 renamed and inverted C.
            estimator.alpha = self.alpha
        else:
            estimator.C = 1 / self.alpha if self.alpha else np.inf
        return estimator

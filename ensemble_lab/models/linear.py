"""`estimator=linear`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import require_choice, require_number
from ensemble_lab.models.adapter import PlainFit, fit_on
from ensemble_lab.models.design import Design
from ensemble_lab.models.model import Fit, Model


@dataclass(kw_only=True, eq=False)
class Linear(Model):
    """Logistic or ridge regression on standardised features, with an L2 penalty of `alpha`."""

    alpha: float = 1.0
    class_weight: str | None = None

    def unused(self, data: Dataset) -> set[str]:
        return super().unused(data) | (set() if data.classes else {"estimator.class_weight"})

    def check(self, data: Dataset) -> None:
        require_number("alpha", self.alpha, 0)
        if self.class_weight is not None:
            require_choice("class_weight", self.class_weight, ["balanced"])

    def fit_together(self, models: Sequence[Model], data: Dataset, seed: int, threads: int) -> Fit:
        from sklearn.linear_model import LogisticRegression, Ridge

        estimator = Ridge(self.alpha)
        if data.classes:
            estimator = LogisticRegression(class_weight=self.class_weight, max_iter=1000)
            if hasattr(estimator, "alpha"):  # scikit-learn 1.10 renamed and inverted C.
                estimator.alpha = self.alpha
            else:
                estimator.C = 1 / self.alpha if self.alpha else np.inf
        design = Design(data.X, standardise=True)
        return PlainFit(fit_on(estimator, design(data.X), data, seed), design)

"""Turn a classifier's margins into probabilities, as Platt (1999) does."""

from typing import NamedTuple

import numpy as np


class Calibration(NamedTuple):
    """The softmax of `slope` times the margins, plus one of `offsets` for each class."""

    slope: float
    offsets: np.ndarray

    @classmethod
    def of(cls, margins: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> "Calibration":
        """The most likely one for held-out `margins`, (rows, classes).

        The slope stays positive, so that the rows keep their order.
        """
        from scipy.optimize import minimize
        from scipy.special import log_softmax

        n_classes = margins.shape[1]
        # Platt's targets leave a little doubt, so that separable classes get a finite slope.
        doubt = 1 / (np.bincount(y, minlength=n_classes)[y, None] + 2)
        targets = np.where(np.eye(n_classes)[y], 1 - doubt, doubt / (n_classes - 1))
        share = np.full(len(y), 1 / len(y)) if weight is None else weight / weight.sum()
        scale = float(margins.std()) or 1.0

        def loss(terms: np.ndarray) -> tuple[float, np.ndarray]:
            logs = log_softmax(terms[0] * margins / scale + terms[1:], axis=1)
            excess = share[:, None] * (np.exp(logs) - targets)
            gradient = np.append((excess * margins).sum() / scale, excess.sum(axis=0))
            return -(share[:, None] * targets * logs).sum(), gradient

        bounds = [(1e-3, None)] + [(None, None)] * n_classes
        terms = minimize(loss, np.ones(n_classes + 1), jac=True, bounds=bounds).x
        return cls(float(terms[0] / scale), terms[1:])

    def probabilities(self, margins: np.ndarray) -> np.ndarray:
        """(rows, classes)."""
        from scipy.special import softmax

        return softmax(self.slope * margins + self.offsets, axis=1)

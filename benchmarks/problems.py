"""Seeded tables of any shape, with a signal that needs depth."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, r2_score


class Shape(NamedTuple):
    rows: int
    features: int
    classes: int = 2  # 0 is regression.
    missing: float = 0
    categories: int = 0  # Of the last two features.
    weighted: bool = False

    def __str__(self) -> str:
        parts = [f"{self.rows:,} × {self.features:,}"]
        parts += [f"{self.classes} classes" if self.classes else "regression"]
        parts += [f"{self.missing:.0%} missing"] * bool(self.missing)
        parts += [f"{self.categories:,} categories"] * bool(self.categories)
        return ", ".join(parts + ["weights"] * self.weighted)

    def draw(self, rows: int | None = None, seed: int = 0) -> tuple:
        """Features, targets and sample weights (or None)."""
        rng, rows = np.random.default_rng(seed), rows or self.rows
        X = rng.standard_normal((rows, self.features))
        y = X[:, 0] + X[:, 1] * X[:, 2] + np.sin(2 * X[:, 3]) + rng.standard_normal(rows)
        if self.missing:
            X[rng.random(X.shape) < self.missing] = np.nan
        if self.categories:
            X = pd.DataFrame(X).add_prefix("x")
            for name in X.columns[-2:]:
                codes = rng.integers(self.categories, size=rows)
                X[name], y = pd.Categorical(codes, range(self.categories)), y + np.cos(codes) / 2
        if self.classes:
            y = np.digitize(y, np.linspace(-3, 3, self.classes + 1)[1:-1])
        return X, y, rng.uniform(0.2, 2, rows) if self.weighted else None

    def score(self, y: np.ndarray, predicted: np.ndarray) -> float:
        return (accuracy_score if self.classes else r2_score)(y, predicted)

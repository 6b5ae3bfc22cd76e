"""Compile every kernel before workers start, so that it happens once and not in each of them."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from ensemble_lab import spans
from ensemble_lab.compiled import cache_folder
from ensemble_lab.data.dataset import Dataset
from ensemble_lab.models.forest import Forest
from ensemble_lab.models.model import fit_together


def compile_kernels() -> None:
    """Run each kernel on a few rows, unless the cache already has them all."""
    package = Path(__file__).parents[1]
    marks = [cache_folder(package / name) / "complete" for name in ("trees", "models", "spans")]
    if all(mark.exists() for mark in marks):
        return
    X = pd.DataFrame({"x": np.arange(4.0)})
    models = [Forest(n_estimators=1, cp=cp, shrinkage=1, voting="hard") for cp in (0.01, 0.1)]
    for data in (Dataset(X, np.arange(4.0)), Dataset(X, np.arange(4) // 2, classes=("0", "1"))):
        for sharing in (models, models[:1]):
            fit = fit_together(sharing, data, seed=0)
            for answers in (fit.in_sample(data), fit.assess(data), fit.tables(), fit.sizes()):
                list(answers)
    spans.compile_kernels()
    for mark in marks:
        with suppress(OSError):  # The folder may be read-only.
            mark.touch()

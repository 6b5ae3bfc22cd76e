"""Compile every kernel before workers start, so that it happens once and not in each of them."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from ensemble_lab import spans
from ensemble_lab.compiled import cache_folder
from ensemble_lab.data.dataset import Dataset
from ensemble_lab.models.forest import Forest, ForestFit
from ensemble_lab.models.model import fit_together


def compile_kernels() -> None:
    """Run each kernel on a few rows, unless the cache already has them all."""
    package = Path(__file__).parents[1]
    marks = [cache_folder(package / name) / "complete" for name in ("trees", "models", "spans")]
    if all(mark.exists() for mark in marks):
        return
    data = Dataset(pd.DataFrame({"x": np.arange(4.0)}), np.arange(4.0))
    fit = fit_together([Forest(n_estimators=1, cp=0.01)], data, seed=0)
    assert isinstance(fit, ForestFit)
    for answers in (fit.predict(data.X), fit.members(data.X), fit.weights()):
        next(answers)
    spans.compile_kernels()
    for mark in marks:
        with suppress(OSError):  # numba then keeps its cache elsewhere.
            mark.touch()

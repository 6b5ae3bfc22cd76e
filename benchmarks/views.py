"""What it costs to read many models off one forest, beside growing it. CPU time on one thread."""

from collections import deque
from collections.abc import Callable, Iterable
from itertools import product
from time import process_time

import numpy as np
import pandas as pd
from measure import duration, heading, row
from problems import Shape

from ensemble_lab import Dataset
from ensemble_lab.data.builtin.synthetic import settlement
from ensemble_lab.models import weights
from ensemble_lab.models.forest import Forest
from ensemble_lab.models.model import fit_together


def report(
    work: str, models: list, train: Dataset, steps: dict[str, Callable[..., Iterable]]
) -> None:
    for data in (train.take(np.arange(200)), train):  # The first round loads the kernels.
        start = process_time()
        fit = fit_together(models, data, seed=0)
        growing, seconds = process_time() - start, {}
        for name, step in steps.items():
            start = process_time()
            deque(step(fit), maxlen=0)
            seconds[name] = process_time() - start
    for name, spent in seconds.items():
        row(work, duration(growing), name, duration(spent), f"{spent / growing:.0%}")


def tuning() -> None:
    for shape, amounts in product([Shape(20_000, 20), Shape(20_000, 20, 0)], [1, 5]):
        X, y, _ = shape.draw()
        grid = product([3, 5, 8, 12, 16, None], [2, 10, 30, 100], [0, 3, 10, 30, 100][:amounts])
        models = [Forest(max_depth=d, min_samples_split=m, shrinkage=s) for d, m, s in grid]
        data = Dataset(pd.DataFrame(X), y, classes=("0", "1") if shape.classes else None)
        steps = {"out-of-bag votes": lambda fit: fit.out_of_bag()}
        report(f"{len(models)} views, {shape}", models, data, steps)


def headline() -> None:
    schemes = [weights.uniform, weights.accuracy, weights.variance]
    models = [
        Forest(max_depth=depth, n_estimators=size).assembled(scheme, None)
        for depth, size, scheme in product([*range(1, 13), None], [10, 50, 100], schemes)
    ]
    data = settlement(100_000)
    train, test = data.take(np.arange(75_000)), data.take(np.arange(75_000, 100_000))
    steps = {
        "routing and each tree's c": lambda fit: fit.weights(),
        "training votes": lambda fit: fit.committee.in_sample(),
        "out-of-bag votes": lambda fit: fit.out_of_bag(),
        "test votes and diversity": lambda fit: fit.assess(test),
        "test votes without each fifth of the trees": lambda fit: fit.jackknife(test.X),
    }
    report("One fit of the headline grid, 100,000 rows", models, train, steps)


if __name__ == "__main__":
    heading("Views of one forest", "Work", "Growing", "Step", "Time", "Share of growing")
    tuning()
    headline()

"""Forests through the Python API, beside scikit-learn, YDF and scikit-learn-intelex."""

import importlib.util
import math
import sys

import numpy as np
import pandas as pd
from measure import CORES, compare, fastest, heading, isolated
from problems import Shape

TEST_ROWS = 10_000


class Ydf:
    """YDF's random forest, set up as scikit-learn's: full depth, soft votes, exact splits."""

    def __init__(self, shape: Shape, trees: int, features: int, threads: int) -> None:
        import ydf

        ydf.verbose(0)
        self.classes = shape.classes
        self.learner = ydf.RandomForestLearner(
            "y",
            ydf.Task.CLASSIFICATION if shape.classes else ydf.Task.REGRESSION,
            num_trees=trees,
            num_candidate_attributes=features,
            max_depth=1000,
            min_examples=1,
            winner_take_all=False,
            compute_oob_performances=False,
            num_threads=threads,
        )

    def fit(self, X: np.ndarray, y: np.ndarray, weight: None) -> "Ydf":
        self.model = self.learner.train(pd.DataFrame(X).add_prefix("x").assign(y=y))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        forecast = self.model.predict(pd.DataFrame(X).add_prefix("x"), use_slow_engine=True)
        return forecast > 0.5 if self.classes else forecast


def make(library: str, shape: Shape, trees: int, threads: int, **options: object) -> object:
    """Each task's usual features per split: the square root for classes, a third for regression."""
    features = int(math.sqrt(shape.features)) if shape.classes else max(1, shape.features // 3)
    task = "Classifier" if shape.classes else "Regressor"
    if library == "YDF":
        return Ydf(shape, trees, features, threads)
    options = {"max_features": features, "n_jobs": threads, "random_state": 0, **options}
    if library == "ours":
        return getattr(importlib.import_module("ensemble_lab"), f"Forest{task}")(trees, **options)
    if library == "intelex":  # One bin per value makes its splits exact.
        options |= {"max_bins": shape.rows, "min_bin_size": 1}
    module = "sklearnex.ensemble" if library == "intelex" else "sklearn.ensemble"
    return getattr(importlib.import_module(module), f"RandomForest{task}")(trees, **options)


def _readable(library: str, X: object) -> object:
    """The others read no categories, so they get their codes."""
    if library == "ours" or not isinstance(X, pd.DataFrame):
        return X
    return X.astype(float).to_numpy()


def fit(library: str, shape: Shape, trees: int, threads: int, options: dict) -> tuple:
    def fitted(X: object, y: np.ndarray, weight: np.ndarray | None) -> object:
        return make(library, shape, trees, threads, **options).fit(_readable(library, X), y, weight)

    fitted(*shape.draw(200))  # Imports and loading compiled code are not the fit.
    train = shape.draw()
    seconds, model = fastest(lambda: fitted(*train))
    X, y, _ = shape.draw(TEST_ROWS, seed=1)
    return seconds, shape.score(y, model.predict(_readable(library, X)))


def predict(library: str, shape: Shape, rows: int) -> tuple:
    model = make(library, shape, 100, CORES).fit(*shape.draw())
    X, y, _ = shape.draw(rows, seed=1)
    seconds, predicted = fastest(lambda: model.predict(X))
    return seconds, shape.score(y, predicted)


def race(
    shape: Shape, trees: int, targets: dict, tolerance: float = 0.02, **options: object
) -> None:
    ours = isolated(fit, "ours", shape, trees, CORES, options)
    work = ", ".join([str(shape), f"{trees} trees", *(f"{k}={v}" for k, v in options.items())])
    for peer, target in targets.items():
        if peer != "intelex" or importlib.util.find_spec("sklearnex"):
            theirs = isolated(fit, peer, shape, trees, CORES, options)
            compare(work, peer, ours, theirs, target, tolerance)


def fits() -> None:
    heading("Forest fit")
    exact = {"scikit-learn": 6, "YDF": 3, "intelex": 3}
    race(Shape(15_000, 5), 100, {"scikit-learn": 3})
    race(Shape(50_000, 20), 50, exact)
    race(Shape(50_000, 20, 0), 50, exact)
    race(Shape(100_000, 90), 20, exact)
    race(Shape(100_000, 90, 0), 10, exact)
    race(Shape(50_000, 20, 0), 20, {"scikit-learn": 6}, max_features=1.0)
    race(Shape(1_000_000, 20), 10, {"scikit-learn": 2})


def shapes() -> None:
    heading("Other shapes")
    peer = {"scikit-learn": 5}
    race(Shape(70_000, 35, 0), 30, {"scikit-learn": 6}, max_features="sqrt")
    race(Shape(500, 10), 100, peer, 0.03)
    race(Shape(2_000, 3_000), 100, peer, 0.04)
    race(Shape(20_000, 10, 50), 20, peer)
    race(Shape(30_000, 20, 5), 20, peer, criterion="entropy")
    race(Shape(30_000, 20, weighted=True), 20, peer, criterion="entropy")
    race(Shape(30_000, 20, 0, missing=0.2), 20, peer)
    # On categories the models differ: we order them by target, and scikit-learn by their codes.
    race(Shape(30_000, 10, 0, categories=500), 20, peer, 0.03)
    race(Shape(30_000, 10, 4, categories=30), 20, peer, 0.05)
    race(Shape(200_000, 10), 50, peer, max_depth=3)


def predictions() -> None:
    heading("Prediction by 100 trees")
    for shape in (Shape(15_000, 5), Shape(20_000, 20, 0)):
        for rows in (1_000, 10_000, 300_000):
            ours, theirs = (
                isolated(predict, name, shape, rows) for name in ("ours", "scikit-learn")
            )
            compare(f"{rows:,} rows; fitted on {shape}", "scikit-learn", ours, theirs, 4, 0.03)


def threads() -> None:
    heading("Threads")
    for shape in (Shape(15_000, 5), Shape(50_000, 20)):
        two, one = (isolated(fit, "ours", shape, 100, count, {}) for count in (2, 1))
        compare(f"{shape}, two threads", "one thread", two, one, 1.8, 0)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["fits", "shapes", "predictions", "threads"]:
        globals()[name]()

"""Forests with `max_bins=255` beside LightGBM and intelex, and the memory of a very long table."""

import importlib.util
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from forests import TEST_ROWS
from measure import COMMAND, CORES, command, compare, duration, fastest, heading, isolated, row
from problems import Shape


def make(library: str, shape: Shape, trees: int, depth: int | None, features: int) -> object:
    task = "Classifier" if shape.classes else "Regressor"
    options = {"n_estimators": trees, "n_jobs": CORES, "random_state": 0}
    if library == "LightGBM":  # It draws without replacement, as many rows as a bootstrap reaches.
        return getattr(importlib.import_module("lightgbm"), f"LGBM{task}")(
            boosting_type="rf",
            max_depth=depth or -1,
            num_leaves=2 ** (depth or 15),
            histogram_pool_size=1024,  # MB; it would otherwise reserve a histogram for each leaf.
            min_child_samples=1,
            subsample=0.632,
            subsample_freq=1,
            feature_fraction_bynode=features / shape.features,
            verbose=-1,
            **options,
        )
    module, name = "ensemble_lab", "Forest"
    if library == "intelex":
        module, name = "sklearnex.ensemble", "RandomForest"
    kind = getattr(importlib.import_module(module), name + task)
    return kind(max_depth=depth, max_features=features, max_bins=255, **options)


def fit(library: str, shape: Shape, trees: int, depth: int | None, features: int) -> tuple:
    make(library, shape, 2, 2, features).fit(*shape.draw(200))  # Imports are not the fit.
    train = shape.draw()
    seconds, model = fastest(lambda: make(library, shape, trees, depth, features).fit(*train))
    X, y, _ = shape.draw(TEST_ROWS, seed=1)
    return seconds, shape.score(y, model.predict(X))


def race(peers: list[str], shape: Shape, trees: int, depth: int | None, features: int) -> None:
    ours = isolated(fit, "ours", shape, trees, depth, features)
    work = f"{shape}, {trees} trees, depth {depth or 'unlimited'}, {features} features a split"
    for peer in peers:
        if peer != "intelex" or importlib.util.find_spec("sklearnex"):
            compare(work, peer, ours, isolated(fit, peer, shape, trees, depth, features), 2, 0.02)


def fits() -> None:
    heading("Forests on 255 bins")
    race(["LightGBM", "intelex"], Shape(400_000, 75, 0), 100, 5, 25)
    race(["LightGBM"], Shape(100_000, 90), 5, None, 9)  # It is slow on deep trees.
    race(["intelex"], Shape(100_000, 90), 20, None, 9)
    race(["intelex"], Shape(100_000, 90, 0), 10, None, 30)


def memory() -> None:
    heading("3,000,000 × 90 from a Parquet file, as a whole command", "Forest", "Time", "MB")
    with tempfile.TemporaryDirectory() as folder:
        X, y, _ = Shape(3_000_000, 90, 0).draw()
        path = Path(folder) / "long.parquet"
        frame = pd.DataFrame(X.astype(np.float32)).add_prefix("x").assign(y=y)
        frame.to_parquet(path, compression=None, use_dictionary=False)
        del X, frame
        data = ["dataset=file", f"dataset.path={path}", "dataset.target=y", "report=tables"]
        for bins, trees in (("255", 100), ("null", 4)):
            options = [f"max_bins={bins}", "max_depth=8", f"n_estimators={trees}"]
            found = command([*COMMAND, *data, *(f"estimator.{each}" for each in options)])
            row(", ".join(options), duration(found.seconds), f"{found.megabytes:,.0f}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["fits", "memory"]:
        globals()[name]()

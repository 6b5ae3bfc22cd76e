"""The headline grid as a careful joblib script: one scikit-learn forest per depth and seed.

It works out test AUC only, where ensemble_lab also scores the training and out-of-bag rows.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

DEPTHS, SIZES, SEEDS = [*range(1, 13), None], [10, 50, 100], [0, 1, 2]
SCHEMES = {"uniform": np.ones_like, "accuracy": np.array, "variance": lambda c: 1 - c**2}


def areas(trades: pd.DataFrame, depth: int | None, seed: int, sizes: list, schemes: list) -> list:
    X, y = trades.drop(columns="y").to_numpy(np.float32), trades["y"].to_numpy()
    X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=seed)
    trees = RandomForestClassifier(max(sizes), max_depth=depth, random_state=seed).fit(X, y)
    votes = np.array([tree.predict_proba(X_test)[:, 1] for tree in trees])
    skill = np.ones(len(votes))
    if schemes != ["uniform"]:
        skill = np.array([(tree.predict(X) == y).mean() for tree in trees])
    return [
        roc_auc_score(y_test, SCHEMES[scheme](skill[:size]) @ votes[:size])
        for size in sizes
        for scheme in schemes
    ]


if __name__ == "__main__":
    data = [pd.read_parquet(f"{sys.argv[1]}/{seed}.parquet") for seed in SEEDS]
    found = Parallel(-1)(
        delayed(areas)(data[seed], depth, seed, SIZES, list(SCHEMES))
        for depth in reversed(DEPTHS)
        for seed in SEEDS
    )
    Path("auc.txt").write_text(str(np.mean(found)))

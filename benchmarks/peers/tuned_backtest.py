"""A tuned backtest as a careful joblib script on LightGBM's forest.

Each year it chooses the depth on the last quarter of the past dates, refits on all of them, and
scores the next twelve months. It bins each training set once. It works out the mean rank IC and
the top fifth's return only, where ensemble_lab also gives turnover, quantiles and intervals.
"""

import sys
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from joblib import Parallel, delayed

DEPTHS, TREES, FEATURE_SHARE, WARMUP = [1, 2, 3, 4, 5, 6], 100, 0.33, 60
FOREST = {
    "boosting": "rf",
    "bagging_fraction": 0.632,
    "bagging_freq": 1,
    "feature_fraction_bynode": FEATURE_SHARE,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}


def forest(train: lightgbm.Dataset, depth: int) -> lightgbm.Booster:
    return lightgbm.train(FOREST | {"max_depth": depth, "num_leaves": 2**depth}, train, TREES)


def one_year(X: np.ndarray, y: np.ndarray, month: np.ndarray, first: int) -> np.ndarray:
    cut, known, stop = month.searchsorted([first * 3 // 4, first, first + 12])
    train = lightgbm.Dataset(X[:cut], y[:cut])
    errors = [
        np.square(forest(train, depth).predict(X[cut:known], num_threads=1) - y[cut:known]).mean()
        for depth in DEPTHS
    ]
    final = forest(lightgbm.Dataset(X[:known], y[:known]), DEPTHS[np.argmin(errors)])
    return final.predict(X[known:stop], num_threads=1)


if __name__ == "__main__":
    panel = pd.read_parquet(sys.argv[1])
    panel["gain"] = panel.groupby("asset")["price"].shift(-1) / panel["price"] - 1
    panel = panel.dropna(subset="gain")
    X, y = panel.filter(like="x").to_numpy(np.float32), panel["gain"].to_numpy()
    month = panel["date"].factorize()[0]
    years = range(WARMUP, month[-1] + 1, 12)[::-1]
    scores = Parallel(-1)(delayed(one_year)(X, y, month, first) for first in years)

    traded = panel.loc[month >= WARMUP, ["date", "gain"]].assign(score=np.concatenate(scores[::-1]))
    ranks = traded.groupby("date").rank(pct=True)
    print(traded[ranks["score"] > 0.8].groupby("date")["gain"].mean().mean())
    rank_ic = ranks.groupby(traded["date"]).corr().xs("score", level=1)["gain"].mean()
    Path("rank_ic.txt").write_text(str(rank_ic))

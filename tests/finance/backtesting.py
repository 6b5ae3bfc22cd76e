"""Small markets, and a model whose forecasts are known, for the tests of backtests."""

import numpy as np
import pandas as pd

from ensemble_lab import prepare
from ensemble_lab.models.forest import Forest
from ensemble_lab.models.model import Fit, Model
from ensemble_lab.studies.backtest.study import Backtest
from ensemble_lab.studies.base import Cell

MONTHS = pd.date_range("2020-01-31", periods=24, freq="ME")


class Tipster(Model, Fit):
    """Forecasts the feature `tip`, and remembers what it was trained on."""

    def __init__(self):
        self.trained_on = []

    def fit_together(self, models, data, seed, threads):
        self.trained_on.append(data)
        return self

    def predict(self, X):
        tip = X["tip"].to_numpy()
        yield np.column_stack([1 - tip, tip]) if self.trained_on[-1].classes else tip

    def sizes(self):
        return [{}]

    def tables(self):
        return [{"seen": pd.DataFrame({"rows": [len(self.trained_on[-1])]})}]


def forest():
    return Forest(n_estimators=5, max_depth=3)


def table(prices, tips):
    """A long table from arrays of dates by assets. A price of NaN leaves the row out."""
    prices = np.array(prices, float)
    n_dates, n_assets = prices.shape
    columns = {
        "date": MONTHS[:n_dates].repeat(n_assets),
        "asset": np.tile([f"S{asset}" for asset in range(n_assets)], n_dates),
        "price": prices.ravel(),
        "tip": np.broadcast_to(tips, prices.shape).ravel().astype(float),
    }
    return pd.DataFrame(columns).dropna()


def random_table(seed, n_assets=8, gaps=0.0):
    rng, shape = np.random.default_rng(seed), (len(MONTHS), n_assets)
    prices = np.exp(rng.normal(0, 0.1, shape).cumsum(axis=0))
    return table(np.where(rng.random(shape) < gaps, np.nan, prices), rng.normal(size=shape))


def panel(frame, **options):
    """The tips may be too good to be true, and the prices may leap."""
    roles = {"time": "date", "entity": "asset", "price": "price"}
    return prepare(frame, **roles, features=["tip"], keep=["tip"], jumps="keep", **options)


def backtest(data, model=None, threads=1, split=None, **options):
    cell = Cell(Backtest(**{"warmup": 1, **options}), data, model or Tipster(), split, seed=0)
    cell.study.check(cell)
    return cell.study.run([cell], threads)[0]


def figures(result):
    return {score.metric: score.value for score in result.scores}


def wide(frame, column):
    return frame.pivot(index="date", columns="asset", values=column)


def held(result):
    """The holdings as dates by assets, with every traded date."""
    weights = result.tables["holdings"].pivot(index="date", columns="entity", values="weight")
    return weights.reindex(result.tables["returns"]["date"]).fillna(0)

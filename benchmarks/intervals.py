"""Check the intervals of scores on simulated forecasts: python benchmarks/intervals.py [TRIALS].

Each trial is a dataset of its own in a real run folder, which `estimate` then reads. True scores
come from four million rows of the same process.
"""

import sys
from dataclasses import dataclass
from functools import cache
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from ensemble_lab.evaluation.metrics import Metric, score
from ensemble_lab.evaluation.performance import summarize
from ensemble_lab.inference.table import estimates
from ensemble_lab.runs import Predictions, Result, Score, write_run
from ensemble_lab.seeds import stream

KEYS = ["dataset", "estimator"]


def damped_error(y, probability):
    """Stands for a user's metric, whose errors come from the jackknife."""
    return np.log1p(np.abs(y - probability[:, 1])).mean()


@dataclass(frozen=True)
class World:
    """Targets that follow a signal, and models that see the signal through noise of their own.

    With several rows a date, half of every variance is shared by the date's rows. Every variable
    is a sum over `span` dates, as a return is. `positives` is None for regression.
    """

    dates: int
    rows_per_date: int = 1
    span: int = 1
    positives: float | None = 0.5
    seeds: int = 1
    folds: int = 1
    weighted: bool = False
    own_metric: bool = False

    @property
    def timed(self):
        return self.rows_per_date > 1 or self.span > 1

    def normal(self, rng, dates):
        shocks = rng.standard_normal((dates + self.span - 1, self.rows_per_date))
        if self.rows_per_date > 1:
            shocks = (shocks + rng.standard_normal((len(shocks), 1))) / np.sqrt(2)
        summed = sum(shocks[lag : lag + dates] for lag in range(self.span))
        return summed.ravel() / np.sqrt(self.span)

    def draw(self, rng, dates, noises):
        """Targets, weights, and for each model the forecasts of each seed."""
        signal = self.normal(rng, dates)
        y = 0.6 * signal + 0.8 * self.normal(rng, dates)
        views = [signal + noise * self.normal(rng, dates) for noise in noises]
        forecasts = [
            [0.5 * view + 0.05 * rng.standard_normal(len(y)) for _ in range(self.seeds)]
            for view in views
        ]
        weight = rng.exponential(size=len(y)) if self.weighted else None
        if self.positives is None:
            return y, weight, forecasts
        cut = ndtri(1 - self.positives)
        odds = [[2 * (forecast - cut) for forecast in model] for model in forecasts]
        probabilities = [[expit(np.column_stack([-z, z])) for z in model] for model in odds]
        return (y > cut).astype(np.int64), weight, probabilities

    def scores(self, y, forecast, weight):
        own = {"own": damped_error(y, forecast)} if self.own_metric else {}
        return score(y, forecast, weight) | own

    def result(self, name, y, weight, forecast, order):
        scores, predictions = [], []
        for fold, rows in enumerate(np.array_split(order, self.folds)):
            rows = np.sort(rows)
            part = y[rows], forecast[rows], None if weight is None else weight[rows]
            date = rows // self.rows_per_date if self.timed else None
            end = date + self.span if self.timed else None
            own = (
                {"own": Metric.from_function("own", damped_error).influence(*part, date, rows)}
                if self.own_metric
                else {}
            )
            scores += [Score(*item, fold=fold) for item in self.scores(*part).items()]
            predictions.append(Predictions(name, fold, rows, *part, date, end, influence=own))
        return Result(scores, predictions=predictions)


@cache
def truth(world, noise, rows=4_000_000):
    y, weight, forecasts = world.draw(
        np.random.default_rng(1), rows // world.rows_per_date, [noise]
    )
    return world.scores(y, forecasts[0][0], weight)


def sweep(folder, world, noises, trials):
    """A run with one dataset per trial and one estimator per level of noise."""
    configs = {
        f"{trial}/{model}/{seed}": {"dataset": trial, "estimator": model, "seed": seed}
        for trial in range(trials)
        for model in range(len(noises))
        for seed in range(world.seeds)
    }

    def results():
        rng = np.random.default_rng(stream(0, repr(world), len(noises)))
        for trial in range(trials):
            y, weight, forecasts = world.draw(rng, world.dates, noises)
            for seed in range(world.seeds):
                order = np.arange(len(y)) if world.timed else rng.permutation(len(y))
                for model, fits in enumerate(forecasts):
                    result = world.result(str(trial), y, weight, fits[seed], order)
                    yield f"{trial}/{model}/{seed}", result

    return write_run(folder, configs, results(), {"metrics": {"own": False}})


def covered(table, value):
    """The percentage of intervals that hold `value`. A missing interval is a miss."""
    return 100 * ((table["low"] <= value) & (value <= table["high"])).mean()


def coverage(world, trials, population=4_000_000):
    """How often each metric's interval holds the true score."""
    with TemporaryDirectory() as folder:
        run = sweep(folder, world, [0.5], trials)
        return {
            metric: covered(estimates(run, metric, "test", KEYS), value)
            for metric, value in truth(world, 0.5, population).items()
        }


def backtest_coverage(periods, autocorrelation, trials):
    """How often a backtest's intervals hold the truth, for autoregressive returns."""
    shocks = np.random.default_rng(0).standard_normal((periods, trials))
    for period in range(1, periods):
        shocks[period] *= np.sqrt(1 - autocorrelation**2)
        shocks[period] += autocorrelation * shocks[period - 1]
    results = {}
    for trial, returns in enumerate(0.01 + 0.05 * shocks.T):
        table = pd.DataFrame({"date": np.arange(periods), "return": returns, "excess": returns})
        scores = [Score(*item) for item in summarize(returns, None).items()]
        results[str(trial)] = Result(scores, {"returns": table})
    with TemporaryDirectory() as folder:
        configs = {name: {"study": "backtest", "dataset": name} for name in results}
        run = write_run(folder, configs, results.items())
        return {
            metric: covered(estimates(run, metric, "test", KEYS), value)
            for metric, value in {"mean_return": 0.01, "volatility": 0.05, "sharpe": 0.2}.items()
        }


CLASSIFICATION = {
    "1,000 rows": World(1000, own_metric=True),
    "100 rows": World(100),
    "1,000 rows, 6% positive": World(1000, positives=0.06),
    "1,000 weighted rows": World(1000, weighted=True),
    "1,000 rows, 3 seeds of 5 folds": World(1000, seeds=3, folds=5),
    "120 dates of 20 rows": World(120, 20, own_metric=True),
    "30 dates of 20 rows": World(30, 20),
    "240 dates of 20 rows, 3 seeds of 5 folds": World(240, 20, seeds=3, folds=5),
    "240 dates of 20 rows, labels of 6 dates": World(240, 20, span=6),
    "1,000 dates of 1 row, labels of 20 dates": World(1000, span=20),
}
REGRESSION = {
    "1,000 rows": World(1000, positives=None),
    "120 dates of 20 rows": World(120, 20, positives=None),
    "240 dates of 20 rows, labels of 6 dates": World(240, 20, span=6, positives=None),
}


def show(title, rows, digits=1):
    print(f"\n{title}\n{pd.DataFrame(rows).T.round(digits).to_string(na_rep='')}", flush=True)


def main(trials):
    for worlds in (CLASSIFICATION, REGRESSION):
        show("Coverage, %", {name: coverage(world, trials) for name, world in worlds.items()})
    backtests = {
        f"156 returns, autocorrelation {rho}": backtest_coverage(156, rho, trials)
        for rho in (0, 0.2)
    }
    show("Coverage, %", backtests)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)

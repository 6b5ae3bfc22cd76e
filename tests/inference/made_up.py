"""Results of made-up forecasts, and short ways to read their estimates."""

import numpy as np

from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.evaluation.metrics import score
from ensemble_lab.inference.across import across_datasets
from ensemble_lab.inference.table import estimates
from ensemble_lab.runs import Predictions, Result, Score


def scored(y, forecast, data="data", folds=1, date=None, span=1, **of_fit):
    scores, predictions = [], []
    for fold, rows in enumerate(np.array_split(np.arange(len(y)), folds)):
        scores += [Score(*item, fold=fold) for item in score(y[rows], forecast[rows]).items()]
        times = {} if date is None else {"date": date[rows], "date_end": date[rows] + span}
        predictions.append(
            Predictions(data, fold, rows, y[rows], forecast[rows], **times, **of_fit)
        )
    return Result(scores, predictions=predictions)


def with_errors(errors, **options):
    """A regression whose mae is the mean of `errors`."""
    return scored(np.asarray(errors, dtype=float), np.zeros(len(errors)), **options)


def errors(seed, level=10.0, rows=2000):
    return level + np.random.default_rng(seed).normal(size=rows)


def mae(run, keys=("estimator",), baseline=None):
    return estimates(run, "mae", "test", keys, baseline)


def width(table):
    return (table["high"] - table["low"]).to_numpy()


def winners(table):
    return table[table["best"]].reset_index(drop=True)


def ranked(run, keys):
    return across_datasets(mae(run, keys), keys, Declaration())

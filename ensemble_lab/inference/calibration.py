"""Do forecasts come true as often as they say? The numbers behind a calibration figure."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ensemble_lab.evaluation import formulas, pooling
from ensemble_lab.evaluation.blocks import Blocks, effective_count, mean_error
from ensemble_lab.inference import intervals
from ensemble_lab.inference.means import Mean
from ensemble_lab.runs import Predictions, Run

_COLUMNS = ["bin", "forecast", "observed", "low", "high", "rows"]


def calibration_table(run: Run, cells: Sequence[str], bins: int = 10) -> pd.DataFrame:
    """The mean forecast and the mean outcome in bins of equally many test forecasts.

    Of two classes, the forecast is the positive one's probability. Of more, it is the likeliest
    one's, and the outcome is whether that class came true. Equal forecasts share a bin. The table
    is empty if the cells have no predictions.

    Parameters
    ----------
    cells
        The cells of one setting. A row that several of them test counts once in the intervals.
    """
    folds = [fold for cell in cells for fold in run.fold_predictions(cell)]
    if not folds:
        return pd.DataFrame(columns=_COLUMNS)
    forecast, outcome = map(np.concatenate, zip(*map(_forecast_and_outcome, folds), strict=True))
    weight = pooling.joined(folds, "weight")
    weight = np.ones(len(outcome)) if weight is None else weight
    block, scale = _blocks(folds), "linear" if folds[0].forecast.ndim == 1 else "proportion"
    edges = np.quantile(forecast, np.arange(1, bins) / bins, method="inverted_cdf")
    place = np.where(weight > 0, edges.searchsorted(forecast), -1)
    rows = []
    for number, label in enumerate(np.unique(place[place >= 0]), start=1):
        within = place == label
        given, observed = (
            np.average(x[within], weights=weight[within]) for x in (forecast, outcome)
        )
        error, freedom = mean_error(outcome[within], weight[within], block[within])
        trials = effective_count(block[within])
        mean = Mean(float(observed), own_variance=error**2, freedom=freedom, trials=trials)
        rows.append((number, given, observed, *intervals.interval(scale, mean), within.sum()))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _forecast_and_outcome(fold: Predictions) -> tuple[np.ndarray, np.ndarray]:
    if fold.forecast.ndim == 1:
        return fold.forecast, fold.y
    if fold.forecast.shape[1] == 2:
        return fold.forecast[:, 1], fold.y.astype(np.float64)
    return fold.forecast.max(axis=1), formulas.hits(fold.y, fold.forecast).astype(np.float64)


def _blocks(folds: Sequence[Predictions]) -> np.ndarray:
    """A number for each forecast, which those that are not independent share."""
    date = pooling.joined(folds, "date")
    if date is not None:
        within = Blocks.of_dates(date, pooling.joined(folds, "date_end") - date).locate(date)
    else:
        within = np.concatenate([fold.row if fold.group is None else fold.group for fold in folds])
    dataset = pd.factorize(pd.Series([fold.data for fold in folds]))[0]
    return np.repeat(dataset, [len(fold.y) for fold in folds]) * (within.max() + 1) + within

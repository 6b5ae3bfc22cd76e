"""Turn forecasts into the scores and stored predictions of a result."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.evaluation import metrics
from ensemble_lab.evaluation.formulas import has_forecast
from ensemble_lab.evaluation.splits import Fold, spans_of
from ensemble_lab.models.model import Randomness
from ensemble_lab.runs import Predictions, Score
from ensemble_lab.runs.source import encode
from ensemble_lab.seeds import stream
from ensemble_lab.studies.base import Cell

LEAK_NOTE = (
    "split=shuffled leaks: training labels overlap test labels, so its scores are too good. "
    "It exists to show the leak."
)
_SOURCES: WeakKeyDictionary[Dataset, dict[str, np.ndarray]] = WeakKeyDictionary()


def folds_of(cell: Cell) -> list[Fold]:
    """The cell's folds; all cells with one seed get the same."""
    return cell.split.folds(cell.data, stream(cell.seed, "split"))


def split_notes(cell: Cell) -> list[str]:
    """What a report must say about the cell's split and data."""
    return [*([LEAK_NOTE] if cell.split.leaks(cell.data) else []), *cell.data.caveats]


def scores(
    cell: Cell, data: Dataset, forecast: np.ndarray, partition: str, fold: int
) -> list[Score]:
    """The standard metrics and the user's own, for a forecast of every row of `data`.

    Out of bag, only the rows that got a vote are scored, and their share is reported.
    """
    y, weight, extra = data.y, data.weight, {}
    if partition == "oob":
        voted = np.flatnonzero(has_forecast(forecast))
        extra["oob_share"] = len(voted) / len(y)
        if len(voted) < len(y):
            y, forecast = y[voted], forecast.take(voted, axis=0)
            weight = None if weight is None else weight[voted]
    values = metrics.score(y, forecast, weight) | extra | _own(cell, y, forecast, weight)
    return [Score(name, value, partition, fold) for name, value in values.items()]


def _jackknife(
    cell: Cell, test: Dataset, forecasts: Sequence[np.ndarray]
) -> dict[str, list[float]] | None:
    """`Predictions.jackknife`, from the forecasts that `Fit.jackknife` gave, if it gave any."""
    if not forecasts:
        return {} if cell.model.randomness(cell.data) == Randomness.NONE else None
    found = [
        metrics.score(test.y, each, test.weight) | _own(cell, test.y, each, test.weight)
        for each in forecasts
    ]
    return {name: [values[name] for values in found] for name in found[0]}


def _own(
    cell: Cell, y: np.ndarray, forecast: np.ndarray, weight: np.ndarray | None
) -> dict[str, float]:
    return {name: metric(y, forecast, weight) for name, metric in cell.metrics.items()}


def predictions(
    cell: Cell,
    fold: Fold,
    number: int,
    test: Dataset,
    forecast: np.ndarray,
    without_members: Sequence[np.ndarray] = (),
) -> Predictions:
    """What to keep of a fold's forecasts; `test` holds the fold's test rows."""
    date = date_end = None
    if cell.data.time is not None:
        spans = spans_of(cell.data)
        date, date_end = spans.date[fold.test], spans.date_end[fold.test]
    unit = fold.test if test.group is None else test.group
    influence = {
        name: metric.influence(test.y, forecast, test.weight, date, unit)
        for name, metric in cell.metrics.items()
    }
    return Predictions(
        cell.data.labels,
        number,
        fold.test,
        test.y,
        np.ascontiguousarray(forecast),
        test.weight,
        date,
        date_end,
        fold.path,
        influence,
        _source(test),
        test.group,
        trained=len(fold.train),
        jackknife=_jackknife(cell, test, without_members),
    )


def _source(test: Dataset) -> dict[str, np.ndarray]:
    """The same arrays for all the cells of one test set, so that they are stored once."""
    if test not in _SOURCES:
        columns = {"row": test.source_row, "date": test.time, "entity": test.entity}
        _SOURCES[test] = {name: encode(v) for name, v in columns.items() if v is not None}
    return _SOURCES[test]

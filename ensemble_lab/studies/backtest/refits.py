"""The fits of a backtest: which rows each learns from, which it scores, and how they are joined."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ensemble_lab.evaluation.pooling import with_pooled
from ensemble_lab.evaluation.splits import Combinatorial, Fold, spans_of
from ensemble_lab.runs import Result
from ensemble_lab.spans.times import time_text
from ensemble_lab.studies.backtest.schedule import Schedule
from ensemble_lab.studies.backtest.signals import labelled_rows
from ensemble_lab.studies.backtest.universe import Universe
from ensemble_lab.studies.base import Cell, Part
from ensemble_lab.studies.folds import joined
from ensemble_lab.studies.scoring import folds_of, predictions, scores

RefitPiece = dict[str, Any]  # One fit's `forecast` and `score` for its rows, and its own `tables`.


class Refit(NamedTuple):
    """One fit: its training rows in the dataset, and the rows of the universe that it scores.

    `name` seeds it, and `columns` identify it in a table.
    """

    name: str | int
    columns: dict[str, Any]
    train: np.ndarray
    scored: np.ndarray | slice


class ThroughTime:
    """Refits on the labels that have ended. Together they score each date once."""

    def __init__(self, cell: Cell, schedule: Schedule) -> None:
        self.data, self.schedule = cell.data, schedule
        self.universe = schedule.universe(cell.data)

    def parts(self) -> list[Part]:
        """One part for each fit."""
        dates = range(0, len(self.universe.dates), self.schedule.refit)
        sizes = self.schedule.training_sizes(self.data, self.universe.dates[dates])
        return [
            Part(date, int(size), tested=int(self.universe.sizes[date : date + dates.step].sum()))
            for date, size in zip(dates, sizes, strict=True)
        ]

    def refit(self, part: Part) -> Refit:
        """What the part's fit is given."""
        time, first = self.universe.dates[part.subject], self.universe.edges[part.subject]
        known = self.schedule.known(self.data, time)
        # Seeded by the date itself, so that moving the start leaves later fits as they were.
        return Refit(time_text(time), {"date": time}, known, slice(first, first + part.tested))

    def paths(self, pieces: Sequence[RefitPiece]) -> list[np.ndarray]:
        """For each way through the dates, the score of every row of the universe."""
        return [np.concatenate([piece["score"] for piece in pieces])]

    def accuracy(self, cell: Cell, pieces: Sequence[RefitPiece]) -> Result:
        """The forecasts' own metrics and predictions, on the scored rows that have a label."""
        forecast = np.concatenate([piece["forecast"] for piece in pieces])
        rows = np.arange(len(cell.data))
        result = _accuracy(cell, self.universe, Fold(rows[:0], rows), 0, slice(None), forecast)
        fitted_on, time = self.universe.dates[:: self.schedule.refit], spans_of(cell.data).start
        kept = [
            replace(each, refit=fitted_on.searchsorted(time[each.row], "right") - 1)
            for each in result.predictions
        ]
        return replace(result, predictions=kept)


class OnPaths:
    """The purged folds of a combinatorial split. Each of its paths scores each date once."""

    def __init__(self, cell: Cell, schedule: Schedule) -> None:
        self.cell, self.universe = cell, schedule.universe(cell.data, needs_history=False)

    def parts(self) -> list[Part]:
        folds = enumerate(folds_of(self.cell))
        return [
            Part((number, fold), len(fold.train), tested=len(fold.test))
            for number, fold in folds
            if (self._path_of_rows(fold) >= 0).any()
        ]

    def refit(self, part: Part) -> Refit:
        number, fold = part.subject
        return Refit(number, {"fold": number}, fold.train, self._scored(fold))

    def paths(self, pieces: Sequence[RefitPiece]) -> list[np.ndarray]:
        folds = [part.subject[1] for part in self.parts()]
        values = np.empty((max(fold.path.max() for fold in folds) + 1, len(self.universe)))
        for fold, piece in zip(folds, pieces, strict=True):
            rows = self._scored(fold)
            values[self._path_of_rows(fold)[rows], rows] = piece["score"]
        return list(values)

    def accuracy(self, cell: Cell, pieces: Sequence[RefitPiece]) -> Result:
        result = joined(
            [
                _accuracy(cell, self.universe, fold, number, self._scored(fold), piece["forecast"])
                for ((number, fold), *_), piece in zip(self.parts(), pieces, strict=True)
            ]
        )
        return replace(result, predictions=with_pooled(cell.metrics, result.predictions))

    def _scored(self, fold: Fold) -> np.ndarray:
        return np.flatnonzero(self._path_of_rows(fold) >= 0)

    def _path_of_rows(self, fold: Fold) -> np.ndarray:
        """The path for which the fold scores each row of the universe, or -1.

        A date without labels goes with the last date before it that has some.
        """
        spans = spans_of(self.cell.data)
        path = np.full(len(spans.dates), -1)
        path[spans.date[fold.test]] = fold.path
        labelled = spans.dates.searchsorted(self.universe.dates, "right") - 1
        return path[labelled][self.universe.date]


def refits_of(cell: Cell, schedule: Schedule) -> ThroughTime | OnPaths:
    """The fits that the cell's split asks for. Only a combinatorial one has a say."""
    return (OnPaths if isinstance(cell.split, Combinatorial) else ThroughTime)(cell, schedule)


def _accuracy(
    cell: Cell,
    universe: Universe,
    fold: Fold,
    number: int,
    scored: np.ndarray | slice,
    forecast: np.ndarray,
) -> Result:
    """Score those test rows of the fold that are among the `scored` rows of the universe."""
    in_market = labelled_rows(cell.data)[1][fold.test]
    scored_in_market = np.arange(len(universe))[scored] + universe.rows.start
    position = pd.Index(scored_in_market).get_indexer(in_market)
    traded = position >= 0
    fold = Fold(fold.train, fold.test[traded], None if fold.path is None else fold.path[traded])
    test, forecast = cell.data.take(fold.test), forecast[position[traded]]
    kept = [predictions(cell, fold, number, test, forecast)] if traded.any() else []
    return Result(scores(cell, test, forecast, "test", number), predictions=kept)

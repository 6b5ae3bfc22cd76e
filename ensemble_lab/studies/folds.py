"""The loop that fits on each fold's training rows and scores its test rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.evaluation.pooling import with_pooled
from ensemble_lab.models.model import Randomness, fit_together
from ensemble_lab.runs import Result, Score
from ensemble_lab.seeds import stream
from ensemble_lab.studies.base import Cell, Part, StudyInParts
from ensemble_lab.studies.scoring import folds_of, predictions, scores, split_notes
from ensemble_lab.threads import stream_threads

_ROWS_FOR_THREADS = 10_000


class FittedFold:
    """The cells' models, fitted together on the training rows of a `FoldStudy`'s part."""

    def __init__(self, cells: Sequence[Cell], part: Part, threads: int) -> None:
        self.cells, (self.number, self.fold, n_folds) = cells, part.subject
        data, seed = cells[0].data, stream(cells[0].seed, "estimator", self.number)
        self.train, self.test = data.take(self.fold.train), data.take(self.fold.test)
        self.fit = fit_together([cell.model for cell in cells], self.train, seed, threads)
        self._threads = threads
        # With more folds, their own spread shows what the seed changes, and this cost is spared.
        self._needs_jackknife = (
            n_folds < 4 and cells[0].model.randomness(data) == Randomness.MEMBERS
        )

    def results(self) -> Iterator[Result]:
        """Each cell's test scores and predictions, and the fit's own tables with the fold."""
        answers = zip(self.cells, self.fit.assess(self.test), self.fit.tables(), strict=True)
        without_members = self.fit.jackknife(self.test.X) if self._needs_jackknife else repeat([])
        threads = self.scoring_threads(self.test)
        return stream_threads(self._result, zip(answers, without_members, strict=False), threads)

    def scoring_threads(self, data: Dataset) -> int:
        """How many cells to score at once. On few rows, threads would only wait for one another."""
        return self._threads if len(data) >= _ROWS_FOR_THREADS else 1

    def _result(self, answer: tuple) -> Result:
        (cell, (forecast, measures), tables), others = answer
        return Result(
            scores(cell, self.test, forecast, "test", self.number)
            + [Score(name, value, "test", self.number) for name, value in measures.items()],
            tagged(tables, fold=self.number),
            [predictions(cell, self.fold, self.number, self.test, forecast, others)],
        )


class FoldStudy(StudyInParts):
    """A study whose parts are the split's folds. Its `compute` adds to a `FittedFold`'s results."""

    def shared(self, cell: Cell) -> set[str]:
        return cell.model.nested()

    def check(self, cell: Cell) -> None:
        cell.split.check(cell.data)

    def parts(self, cell: Cell) -> list[Part]:
        folds = folds_of(cell)
        return [
            Part((number, fold, len(folds)), len(fold.train), tested=len(fold.test))
            for number, fold in enumerate(folds)
        ]

    def combine(self, cells: Sequence[Cell], pieces: Iterable[list[Result]]) -> Iterator[Result]:
        notes = split_notes(cells[0])
        for cell, results in zip(cells, pieces, strict=True):
            result = joined(results)
            kept = with_pooled(cell.metrics, result.predictions)
            yield replace(result, predictions=kept, notes=notes + result.notes)


def joined(results: Sequence[Result]) -> Result:
    """One result with the scores, table rows, predictions and notes of all, in their order."""
    if len(results) == 1:
        return results[0]
    tables = defaultdict(list)
    for result in results:
        for name, table in result.tables.items():
            tables[name].append(table)
    return Result(
        [score for result in results for score in result.scores],
        {name: pd.concat(frames, ignore_index=True) for name, frames in tables.items()},
        [fold for result in results for fold in result.predictions],
        list(dict.fromkeys(note for result in results for note in result.notes)),
    )


def tagged(tables: Mapping[str, pd.DataFrame], **columns: Any) -> dict[str, pd.DataFrame]:
    """The tables with leading columns that say whose they are, such as ``fold=2``."""
    return {name: pd.DataFrame({**columns, **table}, table.index) for name, table in tables.items()}

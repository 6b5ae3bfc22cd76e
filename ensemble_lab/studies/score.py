"""`study=score`: train, test and out-of-bag metrics, model sizes, and each member's say."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ensemble_lab.evaluation.splits import Fold
from ensemble_lab.models.bagged import CommitteeFit
from ensemble_lab.models.model import fit_together
from ensemble_lab.runs import Result, Score
from ensemble_lab.seeds import stream
from ensemble_lab.studies.base import Cell, Study
from ensemble_lab.studies.scoring import folds_of, predictions, scores, split_notes
from ensemble_lab.threads import map_threads


class ScoreStudy(Study):
    def shared(self, cell: Cell) -> set[str]:
        return cell.model.nested()

    def check(self, cell: Cell) -> None:
        cell.split.check(cell.data)

    def run(self, cells: Sequence[Cell], threads: int) -> list[Result]:
        folds = list(enumerate(folds_of(cells[0])))
        # An ensemble spreads its members over the threads; other models spread their folds.
        outer, inner = (1, threads) if cells[0].model.has_members else (threads, 1)
        by_fold = map_threads(lambda fold: _score_fold(cells, *fold, inner), folds, outer)
        notes = split_notes(cells[0])
        return [_joined(parts, notes) for parts in zip(*by_fold, strict=True)]


def _score_fold(cells: Sequence[Cell], number: int, fold: Fold, threads: int) -> list[Result]:
    first = cells[0]
    train, test = first.data.take(fold.train), first.data.take(fold.test)
    seed = stream(first.seed, "estimator", number)
    fit = fit_together([cell.model for cell in cells], train, seed, threads)
    results = [Result([]) for _ in cells]
    if first.model.has_members and isinstance(fit, CommitteeFit):
        for result, (skill, weight) in zip(results, fit.weights(), strict=True):
            columns = {"member": np.arange(len(skill)), "skill": skill, "weight": weight}
            result.tables["members"] = pd.DataFrame({"fold": number, **columns})
    for cell, result, forecasts in zip(cells, results, fit.in_sample(train), strict=True):
        for partition, forecast in forecasts.items():
            result.scores.extend(scores(cell, train, forecast, partition, number))
    for result, sizes in zip(results, fit.sizes(), strict=True):
        result.scores.extend(
            Score(name, float(size), "train", number) for name, size in sizes.items()
        )
    for cell, result, forecast in zip(cells, results, fit.predict(test.X), strict=True):
        result.scores.extend(scores(cell, test, forecast, "test", number))
        result.predictions.append(predictions(cell, fold, number, test, forecast))
    return results


def _joined(folds: Sequence[Result], notes: list[str]) -> Result:
    tables = folds[0].tables
    if len(folds) > 1:
        tables = {
            name: pd.concat([fold.tables[name] for fold in folds], ignore_index=True)
            for name in tables
        }
    kept = [part for fold in folds for part in fold.predictions]
    return Result([score for fold in folds for score in fold.scores], tables, kept, notes)

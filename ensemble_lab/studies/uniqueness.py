"""`study=uniqueness`: what overlap and the sampler do to the bags, to ρ̄ and to the score."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from ensemble_lab.errors import InputError
from ensemble_lab.evaluation.splits import Fold, spans_of
from ensemble_lab.models.bagged import CommitteeFit
from ensemble_lab.models.model import fit_together
from ensemble_lab.runs import Result, Score
from ensemble_lab.seeds import stream
from ensemble_lab.studies.base import Cell, Study
from ensemble_lab.studies.scoring import folds_of, predictions, scores, split_notes


class Uniqueness(Study):
    def shared(self, cell: Cell) -> set[str]:
        return cell.model.nested()

    def check(self, cell: Cell) -> None:
        if not cell.model.has_members:
            raise InputError(
                "study=uniqueness looks at an ensemble's bags; "
                "use estimator=random_forest, bagging or bagged_svm."
            )
        spans_of(cell.data, needed_by="study=uniqueness")
        cell.split.check(cell.data)

    def run(self, cells: Sequence[Cell], threads: int) -> list[Result]:
        results = [Result([], notes=split_notes(cell)) for cell in cells]
        for number, fold in enumerate(folds_of(cells[0])):
            _add_fold(cells, results, number, fold, threads)
        return results


def member_correlation(forecasts: np.ndarray) -> float:
    """ρ̄ across rows: the members' mean covariance over their mean variance.

    It is the ρ̄ that makes σ̄²(ρ̄ + (1 − ρ̄)/N) the variance of their average.

    Parameters
    ----------
    forecasts
        Shape (members, rows).

    Examples
    --------
    >>> member_correlation(np.array([[0, 0, 1, 1], [0, 1, 0, 1]]))
    0.0
    """
    count = len(forecasts)
    if count < 2 or not np.ptp(forecasts, axis=1).any():
        return np.nan
    kept = forecasts.mean(axis=0).var() / forecasts.var(axis=1).mean()
    return float((count * kept - 1) / (count - 1))


def _add_fold(
    cells: Sequence[Cell], results: list[Result], number: int, fold: Fold, threads: int
) -> None:
    data, seed = cells[0].data, stream(cells[0].seed, "estimator", number)
    train, test = data.take(fold.train), data.take(fold.test)
    fit = cast(CommitteeFit, fit_together([cell.model for cell in cells], train, seed, threads))
    spans = spans_of(train)
    uniqueness, size = np.array([(spans.uniqueness(bag).mean(), len(bag)) for bag in fit.bags()]).T
    answers = zip(fit.members(test.X), fit.predict(test.X), fit.out_of_bag(), strict=True)
    for cell, result, (members, forecast, oob) in zip(cells, results, answers, strict=True):
        result.scores.extend(
            [
                Score("label_uniqueness", float(spans.uniqueness().mean()), "train", number),
                Score("bag_uniqueness", float(uniqueness[: len(members)].mean()), "train", number),
                Score("bag_size", float(size[: len(members)].mean()), "train", number),
                Score("correlation", member_correlation(members), "test", number),
                *scores(cell, test, forecast, "test", number),
                *scores(cell, train, oob, "oob", number),
            ]
        )
        result.predictions.append(predictions(cell, fold, number, test, forecast))

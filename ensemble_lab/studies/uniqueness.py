"""`study=uniqueness`: what overlap and the sampler do to the bags, to ρ̄ and to the score."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from ensemble_lab.errors import InputError
from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.evaluation.metrics import Metric
from ensemble_lab.evaluation.splits import spans_of
from ensemble_lab.models.bagged import BaggedFit
from ensemble_lab.runs import Result, Score
from ensemble_lab.studies.base import Cell, Part
from ensemble_lab.studies.folds import FittedFold, FoldStudy
from ensemble_lab.studies.scoring import scores


class Uniqueness(FoldStudy):
    declaration = Declaration(
        metrics=[
            Metric("label_uniqueness"),
            Metric("bag_uniqueness", names_partition=False),
            Metric("bag_size", unit="count", names_partition=False),
            Metric("correlation", unit="score"),
        ],
        deciding=["auc", "r2"],
        shown=["bag_uniqueness", "correlation", "auc", "r2"],
        presenter="uniqueness",
    )

    def check(self, cell: Cell) -> None:
        if not cell.model.has_members:
            raise InputError(
                "study=uniqueness looks at an ensemble's bags; "
                "use estimator=random_forest, bagging or bagged_svm."
            )
        spans_of(cell.data, needed_by="study=uniqueness")
        super().check(cell)

    def compute(self, cells: Sequence[Cell], part: Part, threads: int) -> Iterator[Result]:
        fitted = FittedFold(cells, part, threads)
        fit, number = cast(BaggedFit, fitted.fit), fitted.number
        spans = spans_of(fitted.train)
        bags = np.array([(spans.uniqueness(bag).mean(), len(bag)) for bag in fit.bags()])
        answers = zip(fit.members(fitted.test.X), fitted.results(), fit.out_of_bag(), strict=True)
        for cell, (members, result, oob) in zip(cells, answers, strict=True):
            uniqueness, size = bags[: len(members)].T
            found = [
                Score("label_uniqueness", float(spans.uniqueness().mean()), "train", number),
                Score("bag_uniqueness", float(uniqueness.mean()), "train", number),
                Score("bag_size", float(size.mean()), "train", number),
                Score("correlation", member_correlation(members), "test", number),
                *result.scores,
                *scores(cell, fitted.train, oob, "oob", number),
            ]
            yield replace(result, scores=found)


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

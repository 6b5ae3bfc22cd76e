"""`study=score`: train, test and out-of-bag metrics, model sizes, and each member's say."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ensemble_lab.evaluation.cross_section import ic_metrics
from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.runs import Result, Score
from ensemble_lab.studies.base import Cell, Part
from ensemble_lab.studies.folds import FittedFold, FoldStudy
from ensemble_lab.studies.scoring import scores
from ensemble_lab.threads import stream_threads


class ScoreStudy(FoldStudy):
    declaration = Declaration(
        metrics=ic_metrics("rank_ic"),
        deciding=["auc", "r2"],
        shown=["auc", "r2", "rank_ic"],
        users_metrics_lead=True,
    )

    def compute(self, cells: Sequence[Cell], part: Part, threads: int) -> Iterator[Result]:
        fitted = FittedFold(cells, part, threads)
        # All of these first, so that training and test forecasts are never held together.
        in_sample = list(_in_sample_scores(fitted))
        results = fitted.results()
        if fitted.test.time is not None and fitted.test.entity is not None:
            from ensemble_lab.studies.rank_ic import with_rank_ic

            results = with_rank_ic(fitted, results)
        for earlier, result in zip(in_sample, results, strict=True):
            yield replace(result, scores=earlier + result.scores)


def _in_sample_scores(fitted: FittedFold) -> Iterator[list[Score]]:
    fit, train, number = fitted.fit, fitted.train, fitted.number

    def scored(answer: tuple[Cell, dict[str, Any], dict[str, float]]) -> list[Score]:
        cell, forecasts, sizes = answer
        found = []
        for partition, forecast in forecasts.items():
            found += scores(cell, train, forecast, partition, number)
        return found + [Score(name, float(size), "train", number) for name, size in sizes.items()]

    answers = zip(fitted.cells, fit.in_sample(train), fit.sizes(), strict=True)
    return stream_threads(scored, answers, fitted.scoring_threads(train))

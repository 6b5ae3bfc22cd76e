"""How well a fold's forecasts rank each date's assets."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ensemble_lab.evaluation.cross_section import RankIC, summarize_ic
from ensemble_lab.runs import Result, Score
from ensemble_lab.studies.backtest.signals import as_score, class_worth, labelled_rows
from ensemble_lab.studies.folds import FittedFold


def with_rank_ic(fitted: FittedFold, results: Iterator[Result]) -> Iterator[Result]:
    """The results of a panel's fold, with the rank IC of each date and its summary.

    Forecasts are compared with the target, or for classes with the return over the label's span.
    Classes without returns have no order, and get no IC.
    """
    data, fold, test = fitted.cells[0].data, fitted.fold, fitted.test
    dates, date = np.unique(np.asarray(test.time), return_inverse=True)
    if len(dates) == len(test) or (data.classes and data.market is None):
        yield from results
        return
    outcome, worth = test.y, None
    if data.classes:
        everything, rows = labelled_rows(data)
        outcome, worth = everything.label_return[rows[fold.test]], class_worth(data, fold.train)
    rank_ic = RankIC(outcome, date, len(dates))
    for result in results:
        by_date = rank_ic(as_score(result.predictions[0].forecast, worth))
        found = [Score(*each, "test", fitted.number) for each in summarize_ic(by_date).items()]
        table = pd.DataFrame({"fold": fitted.number, "date": dates, "rank_ic": by_date})
        yield replace(
            result, scores=result.scores + found, tables=result.tables | {"rank_ic": table}
        )

"""One refit of a backtest: train on the labels that have ended, and score the coming dates."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.evaluation.splits import spans_of
from ensemble_lab.models.model import Model, fit_together
from ensemble_lab.seeds import stream
from ensemble_lab.studies.backtest.schedule import Schedule, market_of, shown
from ensemble_lab.studies.backtest.universe import Universe

_REALISED: WeakKeyDictionary[Dataset, np.ndarray] = WeakKeyDictionary()


class Refit(NamedTuple):
    """The date of a fit, and the rows of the universe that it scores."""

    time: np.generic
    rows: slice


def forecasts(
    models: Sequence[Model],
    data: Dataset,
    schedule: Schedule,
    refit: Refit,
    seed: int,
    threads: int,
) -> Iterator[dict[str, Any]]:
    """Per model: its `forecast` and `score` for each of the refit's rows, and its `tables`."""
    known = schedule.known(data, refit.time)
    # Seeded by the date itself, so that moving the start leaves later fits as they were.
    seed = stream(seed, "estimator", shown(refit.time))
    fit = fit_together(models, data.take(known), seed, threads)
    worth = _class_worth(data, known)
    X = schedule.universe(data).X.iloc[refit.rows]
    for forecast, tables in zip(fit.predict(X), fit.brief_tables(), strict=True):
        yield {
            "forecast": forecast,
            "score": forecast if worth is None else (forecast * worth).sum(axis=1),
            "tables": {
                name: pd.DataFrame({"date": refit.time, **table}) for name, table in tables.items()
            },
        }


def _class_worth(data: Dataset, known: np.ndarray) -> np.ndarray | None:
    """What each class's probability adds to a score; None for a numeric target.

    Only down and up say which way the return goes. Other names, such as bad or hold, are judged
    by their mean return in the training rows.
    """
    if data.classes is None:
        return None
    if data.classes == ("down", "up"):
        return np.array([0.0, 1.0])
    means = pd.Series(_realised_returns(data)[known]).groupby(data.y[known]).mean()
    worth = means.reindex(range(data.n_classes)).fillna(0).to_numpy()
    return np.eye(2)[int(worth[1] >= worth[0])] if data.n_classes == 2 else worth


def _realised_returns(data: Dataset) -> np.ndarray:
    """The next return of each labelled row. It is known by the time that the label ends."""
    if data not in _REALISED:
        market = market_of(data)
        everything = Universe(market, market.time[0], market.time[-1])
        _REALISED[data] = everything.next_return[everything.find(spans_of(data).start, data.entity)]
    return _REALISED[data]

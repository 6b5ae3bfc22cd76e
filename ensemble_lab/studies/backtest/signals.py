"""From a model's forecasts to the scores that rank a date's assets, and how well they rank."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.evaluation.cross_section import DateRanks, RankIC
from ensemble_lab.evaluation.splits import spans_of
from ensemble_lab.studies.backtest.universe import Universe, market_of

_LOCATED: WeakKeyDictionary[Dataset, tuple[Universe, np.ndarray]] = WeakKeyDictionary()


def labelled_rows(data: Dataset) -> tuple[Universe, np.ndarray]:
    """The whole market, and the place in it of each of the dataset's rows."""
    if data not in _LOCATED:
        market = market_of(data)
        everything = Universe(market, market.time[0], market.time[-1])
        _LOCATED[data] = everything, everything.find(spans_of(data).start, data.entity)
    return _LOCATED[data]


def class_worth(data: Dataset, train: np.ndarray, earned: np.ndarray | None = None) -> np.ndarray:
    """What each class's probability adds to a score.

    Only down and up say which way the return goes. Other names, such as bad or hold, are judged
    by what their `train` rows `earned`: by default, the next return.
    """
    if data.classes == ("down", "up"):
        return np.array([0.0, 1.0])
    if earned is None:
        everything, rows = labelled_rows(data)
        earned = everything.next_return[rows[train]]
    means = pd.Series(earned).groupby(data.y[train]).mean()
    worth = means.reindex(range(data.n_classes)).fillna(0).to_numpy()
    return np.eye(2)[int(worth[1] >= worth[0])] if data.n_classes == 2 else worth


def as_score(forecast: np.ndarray, worth: np.ndarray | None) -> np.ndarray:
    """One number a row: the forecast, or the classes' `worth` weighted by their probabilities."""
    return forecast if worth is None else (forecast * worth).sum(axis=1)


def neutral_score(data: Dataset) -> float:
    """The score that forecasts neither gain nor loss."""
    return 0.5 if data.n_classes == 2 else 0.0


class Signal:
    """The scores by which each date's assets are ranked.

    Parameters
    ----------
    scored, score
        The rows that the model has scored, and their scores.
    delay
        Each asset is ranked by the score that it had this many of its rows earlier.
    value
        Per row of `scored`, its value weight. A row without a positive one is not on offer.

    Attributes
    ----------
    universe
        The dates on which there is a score to trade.
    offered
        The rows of `universe` that can be chosen; `ranks` and `value` describe these.
    """

    def __init__(self, scored: Universe, score: np.ndarray, delay: int, value: np.ndarray) -> None:
        self.universe = scored.after(delay)
        if delay:
            score = pd.Series(score).groupby(scored.entity, sort=False).shift(delay).to_numpy()
        score, value = score[-len(self.universe) :], value[-len(self.universe) :]
        self.offered = np.flatnonzero(~np.isnan(score) & (value > 0))
        self.ranks = DateRanks(score[self.offered], self.universe.date[self.offered])
        self.value = value[self.offered]

    def portfolio(self, weight: np.ndarray, hold: int) -> np.ndarray:
        """Per row of the universe, the mean `weight` of its asset over the last `hold` dates."""
        universe = self.universe
        wanted = np.zeros(len(universe))
        wanted[self.offered] = weight
        if hold == 1:
            return wanted
        total = universe.held_until(wanted, universe.date, universe.date + hold)
        return total / np.minimum(universe.date + 1, hold)

    @cached_property
    def rank_ic(self) -> np.ndarray:
        """Each date's rank correlation of the scores with the returns over the labels' span."""
        returns = self.universe.label_return[self.offered]
        return RankIC(returns, self.ranks.date, len(self.universe.dates))(self.ranks.score)

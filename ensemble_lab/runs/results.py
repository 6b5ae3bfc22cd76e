"""What a study returns for one cell."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from collections.abc import Sequence

    import numpy as np
    import pandas as pd


class Score(NamedTuple):
    """One row of `results.csv`."""

    metric: str
    value: float
    partition: str = "test"
    fold: int = 0


@dataclass(frozen=True, eq=False)
class Predictions:
    """One fold's forecasts for its test rows, with all that inference needs to rescore them.

    Attributes
    ----------
    data
        The hash of the dataset's content. Equal `data` and `row` mean the same observation.
    row
        Positions in the dataset.
    y
        Targets, or positions in the list of classes.
    forecast
        Shape (rows,) for regression, and (rows, classes) for probabilities.
    date, date_end
        Where there is time: the label's start and end, as positions among the dataset's dates.
    path
        Under `combinatorial`, the backtest path of each row.
    influence
        For each of the user's own metrics, which a report cannot run: each row's influence.
    source
        The `row`, `date` and `entity` as the user knows them, where the dataset has its own;
        `source.decode` reads each.
    group
        Where rows come in groups (see `Dataset.group`): each row's code in the whole dataset.
    refit
        Where several fits made the forecasts, as in a backtest: the number of each row's.
    trained
        The number of training rows, or 0 if it is not known.
    jackknife
        How much the fit's own randomness matters: each metric's values without each of a few
        groups of members. Empty for a fit that draws nothing at random, and None for one that
        does and could not be measured.
    pooled
        Where folds follow one another in time: the user's own metrics on all folds' forecasts
        together. `influence` is then on those values.
    """

    data: str
    fold: int
    row: np.ndarray
    y: np.ndarray
    forecast: np.ndarray
    weight: np.ndarray | None = None
    date: np.ndarray | None = None
    date_end: np.ndarray | None = None
    path: np.ndarray | None = None
    influence: dict[str, np.ndarray] = field(default_factory=dict)
    source: dict[str, np.ndarray] = field(default_factory=dict)
    group: np.ndarray | None = None
    refit: np.ndarray | None = None
    trained: int = 0
    jackknife: dict[str, list[float]] | None = field(default_factory=dict)
    pooled: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Result:
    """What a study returns for one cell. `notes` are sentences that the report must show."""

    scores: list[Score]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    predictions: Sequence[Predictions] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

"""What `estimator=` builds: a recipe that serves both tasks and says which cells share a fit."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from ensemble_lab.data.dataset import Dataset


class Cost(NamedTuple):
    """A rough guess at what one call of `Model.fit_together` takes, with its forecasts.

    Attributes
    ----------
    seconds
        On one core.
    memory
        The most bytes that it holds at once, beyond the training set itself.
    fits
        How many models it fits: more than one if it tunes or blends.
    """

    seconds: float
    memory: float
    fits: int = 1


class Fit:
    """One fit, seen as each of the models that share it. Answers come in the models' order."""

    def predict(self, X: pd.DataFrame) -> Iterator[np.ndarray]:
        """Forecasts of shape (rows,), or probabilities of all the dataset's classes."""
        raise NotImplementedError

    def assess(self, test: Dataset) -> Iterator[tuple[np.ndarray, dict[str, float]]]:
        """Forecasts for `test`, each with the metrics that need more than the forecast."""
        return ((forecast, {}) for forecast in self.predict(test.X))

    def in_sample(self, data: Dataset) -> Iterator[dict[str, np.ndarray]]:
        """Forecasts for the training set, which is passed in again, by partition.

        Models with bags add ``oob``, which is NaN for the rows on which no member may vote.
        """
        return ({"train": forecast} for forecast in self.predict(data.X))

    def sizes(self) -> list[dict[str, float]]:
        """Measures of each model's size, such as its leaves per tree."""
        raise NotImplementedError

    def gains(self) -> list[np.ndarray] | None:
        """Per model, the training loss that each feature's splits remove; None without trees."""
        return None

    def tables(self) -> list[dict[str, pd.DataFrame]]:
        """Per model, the tables that describe the fit, by name. Studies keep them."""
        return [{} for _ in self.sizes()]

    def brief_tables(self) -> list[dict[str, pd.DataFrame]]:
        """Those of `tables` that are short and cheap enough to keep from hundreds of refits."""
        return self.tables()


class Model:
    """An unfitted estimator for whichever task the dataset sets."""

    weighting: Callable | None = None
    sampler: Callable | None = None
    has_members = False  # Whether its fit is a `CommitteeFit`.

    def assembled(self, weighting: Callable | None, sampler: Callable | None) -> Model:
        """This model with the cell's weighting scheme and sampler."""
        model = copy(self)
        model.weighting, model.sampler = weighting, sampler
        return model

    def unused(self, data: Dataset) -> set[str]:
        """The groups and keys that cannot change this model's forecasts on `data`."""
        return {"weighting", "sampler"}

    def nested(self) -> set[str]:
        """The groups and keys whose values can all be read off one fit."""
        return set()

    def check(self, data: Dataset) -> None:
        """Raise `InputError` if an option is invalid or does not suit `data`."""

    def cost(self, data: Dataset, rows: int) -> Cost:
        """What fitting on `rows` rows of `data` takes. No result depends on it."""
        values = rows * data.X.shape[1]
        return Cost(seconds=0.01 + 1e-6 * values, memory=16 * values)

    def warm_up(self) -> None:
        """Import, compile and load, before workers are forked, what each would otherwise repeat."""
        from ensemble_lab.models.warmup import compile_kernels

        compile_kernels()

    def fit_together(self, models: Sequence[Any], data: Dataset, seed: int, threads: int) -> Fit:
        """Fit once for `models`, which differ from this one only in `nested` keys."""
        raise NotImplementedError

    def forecast(self, train: Dataset, X: pd.DataFrame, seed: int = 0) -> np.ndarray:
        """Fit this model alone on `train`, and predict for `X`."""
        return next(fit_together([self], train, seed).predict(X))


def fit_together(models: Sequence[Model], data: Dataset, seed: int, threads: int = 1) -> Fit:
    """Fit once for models that differ only in their nested keys."""
    return models[0].fit_together(models, data, seed, threads)

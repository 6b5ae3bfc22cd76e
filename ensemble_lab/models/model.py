"""What `estimator=` builds: a recipe that serves both tasks and says which cells share a fit."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import fields, is_dataclass
from enum import IntEnum
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

from ensemble_lab.models.supervisor import supervisor

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from ensemble_lab.data.dataset import Dataset
    from ensemble_lab.models.tuning.search import Grid
    from ensemble_lab.models.tuning.space import Space


class Randomness(IntEnum):
    """What a fit's seed changes. A verdict about a method must allow for it."""

    NONE = 0  # Nothing, or only how ties are broken.
    MEMBERS = 1  # Its members, and `Fit.jackknife` shows how much that matters.
    UNMEASURED = 2  # Something else, so it takes several fits to get a verdict.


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

    @classmethod
    def of_all(cls, costs: Sequence[Cost]) -> Cost:
        """The cost of several calls, one after another."""
        seconds, memory, fits = zip(*costs, strict=True)
        return cls(sum(seconds), max(memory), sum(fits))


class Fit:
    """One fit, seen as each of the models that share it. Answers come in the models' order."""

    tuning: pd.DataFrame | None = None  # The candidates among which a tuned model was chosen.

    def __len__(self) -> int:
        """The number of models."""
        return len(self.sizes())

    def predict(self, X: pd.DataFrame) -> Iterator[np.ndarray]:
        """Forecasts of shape (rows,), or probabilities of all the dataset's classes."""
        raise NotImplementedError

    def assess(self, test: Dataset) -> Iterator[tuple[np.ndarray, dict[str, float]]]:
        """Forecasts for `test`, each with the metrics that need more than the forecast."""
        return ((forecast, {}) for forecast in self.predict(test.X))

    def jackknife(self, X: pd.DataFrame) -> Iterator[list[np.ndarray]]:
        """Per model, its forecasts without each of a few groups of its members in turn.

        Their spread shows what another seed would change. A model without members has none.
        """
        return repeat([])

    def in_sample(self, data: Dataset) -> Iterator[dict[str, np.ndarray]]:
        """Forecasts for the training set, which is passed in again, by partition.

        Models with bags add ``oob``, which is NaN for the rows on which no member may vote.
        """
        return ({"train": forecast} for forecast in self.predict(data.X))

    def export(self, position: int = 0) -> Callable[[pd.DataFrame], np.ndarray]:
        """One model's forecasts as a predictor, which can be saved.

        By default it holds the whole fit, and is saved as a pickle. A built-in estimator's is
        made of the steps in `predictors`, which are plain data.
        """
        from ensemble_lab.models.predictors.steps import WholeFit

        return WholeFit(self, position)

    def sizes(self) -> list[dict[str, float]]:
        """Measures of each model's size, such as its leaves per tree."""
        raise NotImplementedError

    def gains(self) -> list[np.ndarray] | None:
        """Per model, the training loss that each feature's splits remove; None without trees."""
        return None

    def tables(self) -> list[dict[str, pd.DataFrame]]:
        """Per model, the tables that describe the fit, by name. Studies keep them."""
        return [{} if self.tuning is None else {"tuning": self.tuning} for _ in range(len(self))]

    def brief_tables(self) -> list[dict[str, pd.DataFrame]]:
        """Those of `tables` that are short and cheap enough to keep from hundreds of refits."""
        return self.tables()


class Model:
    """An unfitted estimator for whichever task the dataset sets."""

    weighting: Callable | None = None
    sampler: Callable | None = None
    has_members = False  # Whether its fit is a `BaggedFit`.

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

    def randomness(self, data: Dataset) -> Randomness:
        """What another seed would change in its fit on `data`."""
        return Randomness.UNMEASURED

    def check(self, data: Dataset) -> None:
        """Raise `InputError` if an option is invalid or does not suit `data`."""

    def option_names(self) -> set[str]:
        """The options that `with_options` takes."""
        return {name for name in vars(self) if name not in ("weighting", "sampler")}

    def changed_options(self) -> set[str]:
        """The options that were given other than their default, which its own space leaves be."""
        declared: Any = fields(self) if is_dataclass(self) else ()
        return {each.name for each in declared if getattr(self, each.name) != each.default}

    def with_options(self, options: Mapping[str, Any]) -> Model:
        """This model with other values of some options."""
        model = copy(self)
        vars(model).update(options)
        return model

    def space(self, data: Dataset) -> Space:
        """The values of each option that `tune=grid` tries unless it is given others."""
        return {}

    def ranges(self, data: Dataset) -> Space:
        """What `tune=random` and `optuna` add to that space, or put in place of its lists."""
        return {}

    def tuned(self, search: Grid) -> Model:
        """This model with its settings chosen by `search` inside each training set."""
        from ensemble_lab.models.tuning.tuned import Tuned

        return Tuned(self, search)

    def has_fair_out_of_bag(self, data: Dataset) -> bool:
        """Whether its fit's `out_of_bag` forecasts cover the rows without using their labels."""
        return False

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
    fit = models[0].fit_together(models, data, seed, threads)
    supervisor().count_fit()
    return fit

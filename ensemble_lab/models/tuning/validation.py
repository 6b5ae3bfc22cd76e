"""Held-out forecasts of a training set, made by the rules of its own rows."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError
from ensemble_lab.evaluation.purging import Fold
from ensemble_lab.evaluation.splits import Forward, Holdout, KFold, Split
from ensemble_lab.models.model import Cost, Model, fit_together
from ensemble_lab.seeds import stream
from ensemble_lab.threads import map_threads

KINDS = ("auto", "kfold", "holdout")
_ROWS_FOR_ONE_FOLD = 100_000
_NAMES = {Forward: "forward folds", Holdout: "holdout", KFold: "folds"}


@dataclass(frozen=True)
class Validation:
    """Out of bag where `splits` is empty; otherwise by the first of them that the rows allow."""

    splits: tuple[Split, ...]

    @classmethod
    def choose(
        cls, kind: str | Split, n_splits: int, data: Dataset, models: Iterable[Model]
    ) -> "Validation":
        """The validation of this `kind` for `models` on `data`."""
        if isinstance(kind, Split):
            return cls((kind,))
        if kind != "auto":
            return cls((KFold(n_splits) if kind == "kfold" else Holdout(),))
        if data.time is not None:
            # The later half of the dates is tested, so no fold trains on a small part of them.
            return cls((Forward(n_splits, test_size=1 / (2 * n_splits)), Holdout()))
        if all(model.has_fair_out_of_bag(data) for model in models):
            return cls(())
        return cls((Holdout(),) if len(data) > _ROWS_FOR_ONE_FOLD else (KFold(n_splits), Holdout()))

    def on(self, data: Dataset, seed: int) -> "Validator":
        """This validation of one training set. `seed` is that of the final fit."""
        if not self.splits:
            return Validator(data, seed, "out of bag", None)
        for split in self.splits:
            with suppress(InputError):
                folds = split.folds(data, stream(seed, "validation"))
                return Validator(data, seed, _NAMES.get(type(split), "folds"), folds)
        return Validator(data, seed, "none", [])

    def cost(self, model: Model, data: Dataset, rows: int) -> Cost:
        """What validating one fit of `model` on `rows` rows of `data` takes."""
        if not self.splits:
            return model.cost(data, rows)
        count = getattr(self.splits[0], "n_splits", 1)
        seconds, memory, fits = model.cost(data, rows * 2 // 3)
        return Cost(count * seconds, memory, count * fits)


@dataclass(frozen=True)
class Validator:
    """A training set with its inner `folds`; None out of bag, and none if it is too short."""

    data: Dataset = field(repr=False)
    seed: int
    name: str
    folds: list[Fold] | None

    def forecasts(self, models: Sequence[Model], threads: int) -> Iterator[np.ndarray]:
        """For models that share a fit, a forecast of each row; NaN where it was never held out."""
        data = self.data
        if self.folds is None:
            fit: Any = fit_together(models, data, self.seed, threads)
            yield from fit.out_of_bag()
            return
        # An ensemble spreads its members over the threads; other models spread their folds.
        outer, inner = (1, threads) if models[0].has_members else (threads, 1)

        def forecast(numbered: tuple[int, Fold]) -> list[np.ndarray]:
            number, fold = numbered
            seed = stream(self.seed, "validation", number)
            fit = fit_together(models, data.take(fold.train), seed, inner)
            return list(fit.predict(data.X.take(fold.test)))

        by_fold = map_threads(forecast, enumerate(self.folds), outer)
        for position in range(len(models)):
            held_out = np.full((len(data), data.n_classes) if data.classes else len(data), np.nan)
            for fold, forecasts in zip(self.folds, by_fold, strict=True):
                held_out[fold.test] = forecasts[position]
            yield held_out

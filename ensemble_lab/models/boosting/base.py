"""What the boosting libraries have in common."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, require_number, suggest
from ensemble_lab.models.adapter import fit_on
from ensemble_lab.models.committee import MAX_MEMBERS
from ensemble_lab.models.design import Design
from ensemble_lab.models.inspection import design_for, randomness_of
from ensemble_lab.models.members import Fitted
from ensemble_lab.models.model import Cost, Fit, Model, Randomness
from ensemble_lab.models.predictors.steps import Chain, Predictor
from ensemble_lab.models.tuning.space import Space
from ensemble_lab.trees.nodes import value_width
from ensemble_lab.trees.settings import Settings
from ensemble_lab.trees.views import NO_LIMIT

_TRIED: set[str] = set()


def names(text: str) -> set[str]:
    """The options that `text` lists."""
    return set(text.split())


@dataclass
class BoostedFit(Fit):
    """The longest fit, and each model's number of `rounds`."""

    fitted: Fitted
    design: Design
    rounds: list[int]

    def staged(self, X: Any, rounds: list[int]) -> Iterator[np.ndarray]:
        """The forecasts after each of these ascending numbers of rounds."""
        raise NotImplementedError

    def leaves(self) -> list[int]:
        """The leaves of each tree, in the order of the rounds."""
        raise NotImplementedError

    def gain(self, rounds: int) -> np.ndarray:
        """What the splits on each column of the design gain in the first `rounds`."""
        raise NotImplementedError

    def step(self, rounds: int) -> Predictor:
        """The first `rounds` as a step of a saved model."""
        raise NotImplementedError

    def trees_per_round(self, total: int) -> int:
        """How many of the `total` trees each round added."""
        return max(1, total // max(self.rounds))

    def predict(self, X: pd.DataFrame) -> Iterator[np.ndarray]:
        if self.fitted.estimator is None:
            return (self.fitted.forecast(X) for _ in self.rounds)
        ascending = sorted(set(self.rounds))
        forecasts = dict(zip(ascending, self.staged(self.design(X), ascending), strict=True))
        return (forecasts[rounds] for rounds in self.rounds)

    def export(self, position: int = 0) -> Predictor:
        booster = self.fitted.export(lambda _: self.step(self.rounds[position]))
        return Chain([*self.design.export(), booster])

    def sizes(self) -> list[dict[str, float]]:
        if not (leaves := self._leaves()):
            return [{} for _ in self.rounds]
        per_round = self.trees_per_round(len(leaves))
        return [{"leaves": fmean(leaves[: rounds * per_round])} for rounds in self.rounds]

    def gains(self) -> list[np.ndarray] | None:
        if not self._leaves():
            return None
        source, count = self.design.source, len(self.design.names)
        return [np.bincount(source, self.gain(rounds), count) for rounds in self.rounds]

    def __len__(self) -> int:
        return len(self.rounds)

    def _leaves(self) -> list[int]:
        return [] if self.fitted.estimator is None else self.leaves()


class Booster(Model):
    """A library's booster under its scikit-learn names. An option left at None has its default.

    Attributes
    ----------
    additive
        The options under which later rounds are known to leave the earlier ones as they were.
        With any other, each number of rounds gets a fit of its own.
    aliases
        The library's other names for options, which are refused with a pointer to ours.
    """

    library: ClassVar[str]
    fit_type: ClassVar[type[BoostedFit]]
    additive: ClassVar[set[str]]
    aliases: ClassVar[dict[str, str]] = {}
    seconds_per_value: ClassVar[float] = 1e-9  # For one level of one tree.

    def __init__(self, n_estimators: int, max_depth: int | None, **options: Any) -> None:
        self.n_estimators, self.max_depth = n_estimators, max_depth
        self.options = {name: value for name, value in options.items() if value is not None}

    def estimator(self, data: Dataset, rounds: int) -> Any:
        """The library's unfitted estimator."""
        raise NotImplementedError

    def known_options(self) -> set[str]:
        """The names that `options` may hold."""
        raise NotImplementedError

    def design(self, estimator: Any, data: Dataset) -> Design:
        """The features as the library reads them."""
        return design_for(estimator, data.X)

    @property
    def depth(self) -> int | None:
        """`max_depth`, with None for no limit."""
        depth = Settings(max_depth=self.max_depth).depth
        return None if depth == NO_LIMIT else depth

    def option_names(self) -> set[str]:
        return self.additive | self._all_options().keys()

    def changed_options(self) -> set[str]:
        defaults = type(self)()._all_options()  # type: ignore[call-arg]
        return {name for name, value in self._all_options().items() if value != defaults.get(name)}

    def with_options(self, options: Mapping[str, Any]) -> Model:
        return type(self)(**self._all_options() | dict(options))

    def space(self, data: Dataset) -> Space:
        return {"learning_rate": [0.08], "n_estimators": [3, 10, 25, 50, 100, 200, 400]}

    def _all_options(self) -> dict[str, Any]:
        return {"n_estimators": self.n_estimators, "max_depth": self.max_depth, **self.options}

    def nested(self) -> set[str]:
        return {"estimator.n_estimators"} if self.options.keys() <= self.additive else set()

    def randomness(self, data: Dataset) -> Randomness:
        return randomness_of(self.estimator(data, self.n_estimators))

    def check(self, data: Dataset) -> None:
        """Names are looked up. Values are tried on a few rows, as only the library knows them."""
        require_number("n_estimators", self.n_estimators, 1, MAX_MEMBERS, whole=True)
        trial = repr((self.library, self.depth, self.options, data.classes, data.X.dtypes.tolist()))
        if trial in _TRIED:
            return
        known = self.known_options() - self.aliases.keys()
        for name in self.options.keys() - known:
            advice = suggest(self.aliases.get(name, name), sorted(known))
            raise InputError(f"estimator.{name} is not an option of {self.library}. {advice}")
        firsts = np.unique(data.y, return_index=True)[1]
        spaced = np.linspace(0, len(data) - 1, 100).astype(np.int64)
        sample = data.take(np.union1d(spaced, firsts if data.classes else firsts[[0, -1]]))
        try:
            next(self.fit_rounds(sample, [1], 0).predict(sample.X))
        except InputError:
            raise
        except Exception as error:  # Each library has errors of its own.
            reason = re.sub(r"^(\[[\d:]+\] )?\S+:\d+: ", "", str(error).splitlines()[0])
            raise InputError(f"{self.library} refuses these options: {reason}") from None
        _TRIED.add(trial)

    def cost(self, data: Dataset, rows: int) -> Cost:
        values, outputs = rows * data.X.shape[1], value_width(data.n_classes)
        steps = self.n_estimators * outputs * min(self.depth or 10, 10)
        return Cost(0.01 + steps * (5e-5 + self.seconds_per_value * values), memory=24 * values)

    def fit_together(self, models: Sequence[Any], data: Dataset, seed: int, threads: int) -> Fit:
        return self.fit_rounds(data, [model.n_estimators for model in models], seed)

    def fit_rounds(self, data: Dataset, rounds: list[int], seed: int) -> BoostedFit:
        """One fit for all these numbers of rounds."""
        estimator = self.estimator(data, max(rounds))
        design = self.design(estimator, data)
        return self.fit_type(fit_on(estimator, design(data.X), data, seed), design, rounds)

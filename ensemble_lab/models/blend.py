"""`estimator=blend`: unlike estimators that vote as a forest's trees do."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.choices import Choice
from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError
from ensemble_lab.evaluation.formulas import has_forecast
from ensemble_lab.models.bagged import CommitteeFit
from ensemble_lab.models.committee import Committee, View
from ensemble_lab.models.jackknife import GROUPS
from ensemble_lab.models.model import Cost, Fit, Model, Randomness, fit_together
from ensemble_lab.models.predictors.steps import Predictor
from ensemble_lab.models.tuning.candidates import Candidate, by_fit
from ensemble_lab.models.tuning.search import Grid, Trial
from ensemble_lab.models.tuning.space import Space
from ensemble_lab.models.tuning.tuned import tuning_table
from ensemble_lab.models.voting import Forecaster
from ensemble_lab.models.weights import uniform


class _AsGiven(Grid):
    """Without tuning, each estimator is one candidate."""

    def space_for(self, model: Model, data: Dataset) -> Space:
        return {}


@dataclass(frozen=True)
class Column(Forecaster):
    """A member, as its place among the stacked forecasts."""

    position: int

    def forecast(self, X: np.ndarray) -> np.ndarray:
        return X[:, self.position]


@dataclass
class Stack:
    """The members' forecasts, (rows, members) or (rows, members, classes); 0 without a say.

    `fits` holds each shared fit with the positions of its members.
    """

    n_members: int
    n_classes: int
    fits: list[tuple[Any, list[int]]] = field(default_factory=list)

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        shape = (len(X), self.n_classes) if self.n_classes else (len(X),)
        stacked = np.zeros((self.n_members, *shape))
        for fit, positions in self.fits:
            for position, forecast in zip(positions, fit.predict(X), strict=True):
                stacked[position] = forecast
        return stacked.swapaxes(0, 1)

    def export(self, member: int) -> Predictor:
        """The predictor of a member that has a say."""
        fit, positions = next(each for each in self.fits if member in each[1])
        return fit.export(positions.index(member))


@dataclass
class BlendFit(CommitteeFit):
    """`trials` holds each member's estimator and validation, and `metric` is set under `tune`."""

    matrix: Stack
    trials: pd.DataFrame
    metric: str | None

    def in_sample(self, data: Dataset) -> Iterator[dict[str, np.ndarray]]:
        # The weights were fitted to the held-out forecasts, so these give no out-of-bag score.
        return Fit.in_sample(self, data)

    def jackknife(self, X: pd.DataFrame) -> Iterator[list[np.ndarray]]:
        """Each ensemble among the members leaves out its groups; the others stay as they are."""
        reduced = np.repeat(self.matrix(X)[None], GROUPS, axis=0)
        for fit, positions in self.matrix.fits:
            for position, forecasts in zip(positions, fit.jackknife(X), strict=False):
                if forecasts:
                    reduced[:, :, position] = forecasts
        return map(list, zip(*map(self.committee.predict, reduced), strict=True))

    def export(self, position: int = 0) -> Predictor:
        return self.exported_vote(position, self.matrix.export)

    def sizes(self) -> list[dict[str, float]]:
        return [{} for _ in self.committee.views]

    def tables(self) -> list[dict[str, pd.DataFrame]]:
        tables = super().tables()
        for own in tables:
            own["members"].insert(1, "estimator", self.trials["estimator"])
            if self.metric is not None:
                weight = own["members"]["weight"]
                own["tuning"] = self.trials.assign(chosen=weight > 0, weight=weight)
        return tables

    brief_tables = tables


class Blend(Model):
    """Members are weighed by their held-out forecasts, and then refitted on all the rows.

    Parameters
    ----------
    members
        The estimators, as options of `estimator=` or as models.
    """

    def __init__(self, members: Sequence[Choice | Model]) -> None:
        if not isinstance(members, list | tuple) or not members:
            raise InputError("estimator.members takes a list, such as [random_forest,linear].")
        self.names = [str(m) if isinstance(m, Choice) else type(m).__name__ for m in members]
        self.members = [each.build() if isinstance(each, Choice) else each for each in members]
        self.search: Grid = _AsGiven()

    def tuned(self, search: Grid) -> Model:
        """This blend with every candidate of every estimator as a member."""
        blend = copy(self)
        blend.search = search
        return blend

    def unused(self, data: Dataset) -> set[str]:
        return set.intersection({"sampler"}, *(model.unused(data) for model in self.members))

    def nested(self) -> set[str]:
        return {"weighting"}

    def check(self, data: Dataset) -> None:
        for model in self._estimators():
            self.search.check(model, data)

    def randomness(self, data: Dataset) -> Randomness:
        return max(self.search.randomness(model, data) for model in self.members)

    def cost(self, data: Dataset, rows: int) -> Cost:
        costs = [self.search.cost(model, data, rows) for model in self._estimators()]
        return Cost.of_all(costs + [model.cost(data, rows) for model in self._estimators()])

    def warm_up(self) -> None:
        for model in self.members:
            model.warm_up()

    def fit_together(self, models: Sequence[Model], data: Dataset, seed: int, threads: int) -> Fit:
        by_estimator = [
            self.search.trials(model, data, seed, threads, keep_forecasts=True)
            for model in self._estimators()
        ]
        trials = [trial for own in by_estimator for trial in own]
        committee = _committee(trials, [model.weighting for model in models], data, threads)
        has_say = np.any([rule.weights > 0 for rule in committee.rules], axis=0)

        stack, start = Stack(len(trials), data.n_classes), 0
        for own in by_estimator:
            positions = start + np.flatnonzero(has_say[start : start + len(own)])
            candidates: list[Candidate] = [trials[i].candidate for i in positions]
            for shared in by_fit(candidates):
                fit = fit_together([candidates[i].model for i in shared], data, seed, threads)
                stack.fits.append((fit, positions[shared].tolist()))
            start += len(own)

        metric = self.search.metric_for(data).name
        table = tuning_table(trials, metric, has_say.tolist())
        table.insert(1, "estimator", np.repeat(self.names, list(map(len, by_estimator))))
        return BlendFit(committee, stack, table, None if type(self.search) is _AsGiven else metric)

    def _estimators(self) -> list[Model]:
        """The cell's weighting is the blend's own, and its sampler is for the bagged members."""
        return [model.assembled(None, self.sampler) for model in self.members]


def _committee(
    trials: Sequence[Trial], schemes: Sequence[Any], data: Dataset, threads: int
) -> Committee:
    """The members, judged on the rows that all of them held out, or else given an equal say."""
    forecasts: list[Any] = [trial.held_out for trial in trials]
    lacking = ~np.all([has_forecast(each) for each in forecasts], axis=0)
    if lacking.any():
        forecasts = [np.where(lacking, np.nan, forecast.T).T for forecast in forecasts]
    schemes = [uniform if lacking.all() or scheme is None else scheme for scheme in schemes]
    views = [View(len(trials), scheme, skill_on="oob") for scheme in schemes]
    members = [Column(position) for position in range(len(trials))]
    return Committee.of_held_out(members, forecasts, views, data, threads)

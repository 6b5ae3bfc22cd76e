"""A model whose settings are chosen inside each training set."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError
from ensemble_lab.models.model import Cost, Fit, Model, Randomness, fit_together
from ensemble_lab.models.tuning.candidates import Candidate, config_key
from ensemble_lab.models.tuning.search import Grid, Trial, loss_of
from ensemble_lab.runs.columns import parameter_table


class Tuned(Model):
    """Its fit is that of the best candidate on the whole training set, with the `tuning` table."""

    def __init__(self, model: Model, search: Grid) -> None:
        self.model, self.search, self.has_members = model, search, model.has_members

    def unused(self, data: Dataset) -> set[str]:
        tuned = self.search.space_for(self.model, data)
        return self.model.unused(data) | set(map(config_key, tuned))

    def check(self, data: Dataset) -> None:
        if not self.search.space_for(self.model, data):
            raise InputError(
                "The estimator has nothing to tune: it brings no space, or each of its options was "
                "given a value. Name the candidates, as in tune.space={max_depth:[3,5,8]}."
            )
        self.search.check(self.model, data)

    def randomness(self, data: Dataset) -> Randomness:
        return self.search.randomness(self.model, data)

    def cost(self, data: Dataset, rows: int) -> Cost:
        return Cost.of_all([self.search.cost(self.model, data, rows), self.model.cost(data, rows)])

    def warm_up(self) -> None:
        self.model.warm_up()

    def fit_together(self, models: Sequence[Any], data: Dataset, seed: int, threads: int) -> Fit:
        return self.tune(data, seed, threads)[1]

    def tune(self, data: Dataset, seed: int, threads: int) -> tuple[Trial, Fit]:
        """The best trial, of which the first wins a tie, and its fit on all of `data`."""
        trials = self.search.trials(self.model, data, seed, threads)
        metric = self.search.metric_for(data)
        if trials[0].validation == "none":  # As at a backtest's start, with labels of many dates.
            trials = [trials[0]._replace(candidate=Candidate({}, self.model))]
        best = min(trials, key=lambda trial: loss_of(metric, trial.score))
        fit = fit_together([best.candidate.model], data, seed, threads)
        fit.tuning = tuning_table(trials, metric.name, [trial is best for trial in trials])
        return best, fit


def tuning_table(trials: Sequence[Trial], metric: str, chosen: Sequence[bool]) -> pd.DataFrame:
    """A row for each candidate: its settings, its validation score, and whether it was chosen."""
    shown = {str(number): trial.candidate.shown() for number, trial in enumerate(trials)}
    keys = list(dict.fromkeys(key for settings in shown.values() for key in settings))
    table = parameter_table(shown, keys).drop(columns="cell")
    table.insert(0, "candidate", range(len(trials)))
    return table.assign(
        validation=[trial.validation for trial in trials],
        metric=metric,
        score=[trial.score for trial in trials],
        chosen=chosen,
    )

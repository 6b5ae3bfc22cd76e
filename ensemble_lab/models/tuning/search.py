"""What `tune=` builds: the ways to go through a space."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab.choices import Choice
from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, import_extra, require_choice, require_number, suggest
from ensemble_lab.evaluation.formulas import has_forecast
from ensemble_lab.evaluation.metrics import CLASSIFICATION, REGRESSION, Metric
from ensemble_lab.evaluation.splits import Split
from ensemble_lab.models.model import Cost, Model, Randomness
from ensemble_lab.models.supervisor import supervisor
from ensemble_lab.models.tuning.candidates import GROUPS, Candidate, by_fit, config_key
from ensemble_lab.models.tuning.space import (
    MAX_CANDIDATES,
    Range,
    Space,
    count_settings,
    crossed,
    one_at_a_time,
    read_space,
    values_of,
)
from ensemble_lab.models.tuning.validation import KINDS, Validation
from ensemble_lab.seeds import stream

Judge = Callable[[Sequence[dict[str, Any]]], float]
"""Validates some settings, and gives the least loss among them."""


class Trial(NamedTuple):
    """A candidate's `score` under the `validation`, and its `held_out` forecasts if asked for."""

    candidate: Candidate
    score: float
    validation: str
    held_out: np.ndarray | None


@dataclass(kw_only=True, eq=False)
class Grid:
    """Tries every combination. `conf/tune/grid.yaml` explains the options."""

    space: Any = None
    metric: Any = None
    validation: str | Split = "auto"
    n_splits: int = 3

    def __post_init__(self) -> None:
        self.space = None if self.space is None else read_space(self.space)
        if isinstance(self.metric, Choice):
            self.metric = self.metric.build()
        if not isinstance(self.validation, Split):
            require_choice("tune.validation", self.validation, KINDS)
        require_number("tune.n_splits", self.n_splits, 2, 100, whole=True)

    def metric_for(self, data: Dataset) -> Metric:
        """The metric that candidates are judged by."""
        if isinstance(self.metric, Metric):
            return self.metric
        known = CLASSIFICATION if data.classes else REGRESSION
        name = self.metric or ("brier" if data.classes else "rmse")
        require_choice("tune.metric", name, known)
        return known[name]

    def space_for(self, model: Model, data: Dataset) -> Space:
        """What `tune.space` says of this model's options; if nothing, the model's own space."""
        given = {key: own for key, own in (self.space or {}).items() if _is_option(key, model)}
        unused = model.unused(data)
        changed = model.changed_options()
        shipped = {
            key: own for key, own in self._own_space(model, data).items() if key not in changed
        }
        for space in (given, shipped):
            if used := {key: own for key, own in space.items() if config_key(key) not in unused}:
                return used
        return {}

    def check(self, model: Model, data: Dataset) -> None:
        """Raise `InputError` if the metric, or any one value in the space, is not valid."""
        self.metric_for(data)
        space = self.space_for(model, data)
        self._check_space(space)
        for settings in one_at_a_time(space):
            Candidate.of(model, settings).model.check(data)
        if self.validation != "auto":
            self._validation(model, space, data).splits[0].check(data)

    def randomness(self, model: Model, data: Dataset) -> Randomness:
        """What the seed changes in the tuned model. Its inner folds count as training rows do."""
        tried = one_at_a_time(self.space_for(model, data))
        return max(Candidate.of(model, settings).model.randomness(data) for settings in tried)

    def trials(
        self, model: Model, data: Dataset, seed: int, threads: int, keep_forecasts: bool = False
    ) -> list[Trial]:
        """Validate candidates on the training set `data`."""
        if data.drawn_from is not None:  # A row must not validate its own repeats.
            data = replace(data, group=data.drawn_from)
        space, metric = self.space_for(model, data), self.metric_for(data)
        validator = self._validation(model, space, data).on(data, seed)
        trials: list[Trial] = []

        def validated(models: list[Model]) -> list[tuple[float, np.ndarray | None]]:
            return supervisor().step(
                lambda: [
                    (_score(metric, data, forecast), forecast if keep_forecasts else None)
                    for forecast in validator.forecasts(models, threads)
                ],
                lambda: (models, data.content, seed, validator.folds, metric.name, keep_forecasts),
            )

        def judge(settings: Sequence[dict[str, Any]]) -> float:
            candidates, found = [Candidate.of(model, own) for own in settings], {}
            for positions in by_fit(candidates):
                scored = validated([candidates[i].model for i in positions])
                for i, (score, kept) in zip(positions, scored, strict=True):
                    found[i] = Trial(candidates[i], score, validator.name, kept)
            trials.extend(found[i] for i in range(len(candidates)))
            return min(loss_of(metric, trial.score) for trial in found.values())

        self._explore(model, space, judge, stream(seed, "search"))
        return trials

    def cost(self, model: Model, data: Dataset, rows: int) -> Cost:
        """What `trials` takes on `rows` rows of `data`."""
        space = self.space_for(model, data)
        validation = self._validation(model, space, data)
        # Candidates that share a fit cost about as much as the dearest of them.
        costs = [
            max(validation.cost(candidates[i].model, data, rows) for i in positions)
            for settings in self._typical(model, space)
            for candidates in [[Candidate.of(model, own) for own in settings]]
            for positions in by_fit(candidates)
        ]
        return Cost.of_all(costs)

    def _own_space(self, model: Model, data: Dataset) -> Space:
        return model.space(data)

    def _check_space(self, space: Space) -> None:
        for key, entry in space.items():
            if isinstance(entry, Range):
                raise InputError(
                    f"tune.space.{key} is a range, and a grid needs a list; list the values, or "
                    "use tune=random or tune=optuna."
                )
        next(crossed(space))

    def _validation(self, model: Model, space: Space, data: Dataset) -> Validation:
        models = (Candidate.of(model, settings).model for settings in one_at_a_time(space))
        return Validation.choose(self.validation, self.n_splits, data, models)

    def _explore(self, model: Model, space: Space, judge: Judge, seed: int) -> None:
        for settings in self._typical(model, space, seed):
            judge(settings)

    def _typical(self, model: Model, space: Space, seed: int = 0) -> Iterator[list[dict[str, Any]]]:
        """Batches of settings, chosen without a look at their scores."""
        yield list(crossed(space))


@dataclass(kw_only=True, eq=False)
class Random(Grid):
    """Draws `budget` settings of the options that need a fit, each with all values of the rest."""

    budget: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("tune.budget", self.budget, 1, MAX_CANDIDATES, whole=True)

    def _own_space(self, model: Model, data: Dataset) -> Space:
        return model.space(data) | model.ranges(data)

    def _check_space(self, space: Space) -> None:
        """Any space will do; only the part that comes with each fit is crossed."""

    def randomness(self, model: Model, data: Dataset) -> Randomness:
        return Randomness.UNMEASURED

    def _typical(self, model: Model, space: Space, seed: int = 0) -> Iterator[list[dict[str, Any]]]:
        costly, free = _divided(model, space)
        if self._covers(costly):
            yield list(crossed(space))
            return
        rng = np.random.default_rng(seed)
        seen: set[str] = set()
        for _ in range(100 * self.budget):
            drawn = {key: _drawn(entry, rng) for key, entry in costly.items()}
            if len(seen) < self.budget and repr(drawn) not in seen:
                seen.add(repr(drawn))
                yield [drawn | own for own in crossed(free)]

    def _covers(self, costly: Space) -> bool:
        """Whether the budget is enough for every setting."""
        listed = not any(isinstance(entry, Range) for entry in costly.values())
        return listed and count_settings(costly) <= self.budget


@dataclass(kw_only=True, eq=False)
class Optuna(Random):
    """Like `Random`, but Optuna's tree-structured Parzen estimator proposes the settings."""

    budget: int = 20

    def check(self, model: Model, data: Dataset) -> None:
        import_extra("optuna", "tune=optuna")
        super().check(model, data)

    def _explore(self, model: Model, space: Space, judge: Judge, seed: int) -> None:
        costly, free = _divided(model, space)
        if self._covers(costly):
            return super()._explore(model, space, judge, seed)
        optuna = import_extra("optuna", "tune=optuna")
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(n_startup_trials=max(3, self.budget // 3), seed=seed)
        study = optuna.create_study(sampler=sampler)
        losses: dict[str, float] = {}
        for _ in range(10 * self.budget):  # A setting that is proposed again costs no fit.
            if len(losses) == self.budget:
                break
            trial = study.ask()
            proposed = {key: _proposed(trial, key, entry) for key, entry in costly.items()}
            if repr(proposed) not in losses:
                losses[repr(proposed)] = judge([proposed | own for own in crossed(free)])
            study.tell(trial, losses[repr(proposed)])


def loss_of(metric: Metric, score: float) -> float:
    """The score as something to minimise. An undefined one is the worst."""
    return math.inf if math.isnan(score) else -score if metric.higher_is_better else score


def _score(metric: Metric, data: Dataset, held_out: np.ndarray) -> float:
    rows = has_forecast(held_out)
    if data.weight is None:
        return metric(data.y[rows], held_out[rows])
    rows &= data.weight > 0
    return metric(data.y[rows], held_out[rows], data.weight[rows])


def _divided(model: Model, space: Space) -> tuple[Space, Space]:
    """The options whose values each need a fit, and those that are read off one."""
    nested = set.intersection(
        *(Candidate.of(model, settings).model.nested() for settings in one_at_a_time(space))
    )
    free = {key: entry for key, entry in space.items() if config_key(key) in nested}
    return {key: entry for key, entry in space.items() if key not in free}, free


def _drawn(entry: list[Any] | Range, rng: np.random.Generator) -> Any:
    return entry.at(rng.random()) if isinstance(entry, Range) else entry[rng.integers(len(entry))]


def _proposed(trial: Any, key: str, entry: list[Any] | Range) -> Any:
    if isinstance(entry, Range):
        return entry.at(trial.suggest_float(key, 0, 1))
    return values_of(entry)[trial.suggest_categorical(key, range(len(entry)))]


def _is_option(key: str, model: Model) -> bool:
    """Whether `model` has the option. A sweep has one space, so other estimators' are skipped."""
    if key in GROUPS or key in (own := model.option_names()):
        return True
    from ensemble_lab.models.built_in import option_names

    if key not in option_names():
        raise InputError(f"tune.space.{key} is not an option of the estimator. {suggest(key, own)}")
    return False

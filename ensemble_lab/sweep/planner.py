"""Check every cell, merge those that are the same, and group the rest into fits.

::

    estimator=tree,bagging weighting=uniform,accuracy estimator.max_depth=2,4      8 points
    tree:     depth 2, 4 (a weighting does not apply)     2 cells, 1 fit
    bagging:  depth 2, 4 x uniform, accuracy              4 cells, 1 fit
"""

import traceback
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from ensemble_lab.config.configs import GROUPS, Component, Config, describe, digest, without
from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError
from ensemble_lab.runs.columns import differing_keys
from ensemble_lab.studies.base import Cell
from ensemble_lab.sweep.building import Builder
from ensemble_lab.sweep.fingerprint import UserCode, library_versions, own_code
from ensemble_lab.sweep.plan import Plan, PlannedCell, PlannedFit

_DATASETS_SHOWN = 10  # Beyond these, only what was read from the user's files is worth the lines.


def make_plan(
    configs: list[Config],
    keys: list[str],
    builder: Builder,
    user_code: UserCode,
    say: Callable[[str], None],
) -> Plan:
    """The plan for `configs`, of which `keys` were set or swept. Refuses a cell that cannot run."""
    components = dict.fromkeys(part for config in configs for part in config.components.values())
    code = {component: user_code.fingerprint(component.options) for component in components}
    planner = _Planner(builder, code, keys if len(configs) > 1 else [], say)
    # A dataset at a time, so that each is read once however few stay in memory.
    by_data = defaultdict(list)
    for position, config in enumerate(configs):
        dataset = config.components["dataset"]
        by_data[dataset, planner.attempt(planner.data_seed, config)].append(position)
    for (_, data_seed), positions in by_data.items():
        for position in positions:
            planner.attempt(planner.add, configs[position], position, data_seed)

    ordered = sorted(planner.cells.values(), key=lambda pair: pair[0])
    cells = [cell for _, cell in ordered]
    places = {cell.id: place for place, cell in enumerate(cells)}
    fits = [fit._replace(cells=[places[id_] for id_ in ids]) for fit, ids in planner.fits.values()]
    metrics = [component for component in code if component.slot.startswith("metric.")]
    studies = {config.components["study"].name: builder.study(config) for config in configs}
    manifest = {
        "studies": {
            name: study.declaration.as_data()
            for name, study in studies.items()
            if study.declaration
        },
        "versions": library_versions() | user_code.versions,
        "code": {"ensemble_lab": own_code()} | {str(part): code[part] for part in code},
        "data": planner.data,
        "metrics": {metric.name: metric.options.get("higher_is_better") for metric in metrics},
    }
    plan = Plan(cells, fits, keys, code, manifest)
    plan.keys = _columns(plan)
    for key in keys:
        if key not in plan.keys and key.partition(".")[0] in GROUPS:
            say(f"{key} applies to none of these cells, and is ignored.")
    return plan


def _columns(plan: Plan) -> list[str]:
    """The keys that were given and apply to some cell, and any others that tell cells apart."""
    parameters = [plan.parameters(cell) for cell in plan.cells]
    applying = set().union(*parameters)
    given = [key for key in plan.keys if key in applying]
    return given + differing_keys(parameters, given)


class _Planner:
    def __init__(
        self,
        builder: Builder,
        code: dict[Component, str],
        keys: list[str],
        say: Callable[[str], None],
    ) -> None:
        self.cells: dict[str, tuple[int, PlannedCell]] = {}
        self.fits: dict[tuple, tuple[PlannedFit, list[str]]] = {}
        self.data: dict[str, str] = {}
        self._builder, self._code, self._keys, self._say = builder, code, keys, say
        self._first_seeds: dict[Component, int] = {}
        self._checked: dict[tuple, set[str]] = {}
        self._introduced: set[Component] = set()
        self._say_once = cache(say)

    def attempt(self, step: Callable, config: Config, *arguments: Any) -> Any:
        """Take a step for `config`; if it fails, refuse the sweep with the reason and the cell."""
        try:
            return step(config, *arguments)
        except Exception as error:
            reason = str(error)
            if not isinstance(error, InputError):
                frame = traceback.extract_tb(error.__traceback__)[-1]
                place = f"{Path(frame.filename).name}, line {frame.lineno}"
                reason = f"{type(error).__name__}: {error} ({place})."
            cell = describe(config.parameters(), self._keys)
            raise InputError(f"In the cell [{cell}]: {reason}" if cell else reason) from error

    def data_seed(self, config: Config) -> int:
        """The seed whose data the cell is checked on.

        A built-in generator's rows are fixed by code, options and seed, so one draw stands for all.
        """
        dataset = config.components["dataset"]
        used = "dataset" not in self._builder.study(config).unused()
        if used and self._builder.takes_seed(dataset) and not self._is_generator(dataset):
            return config.seed
        return self._first_seeds.setdefault(dataset, config.seed)

    def add(self, config: Config, position: int, data_seed: int) -> None:
        """Check the cell at this `position` of the grid, and put it in its fit."""
        cell = self._builder.cell(config, data_seed)
        of_study = cell.study.unused() | cell.study.ignored(cell)
        unused = tuple(sorted(of_study | self._check_model(cell, config, data_seed)))
        parameters = config.identity(unused)
        id_ = f"c{digest(parameters, 7)}"  # The letter stops a CSV reader from seeing a number.
        if id_ in self.cells:
            self.cells[id_] = min(self.cells[id_][0], position), self.cells[id_][1]
            return
        data = None if cell.data is None else self._identify(config, cell.data)
        cell.study.check(cell)

        identity = without(parameters, ["dataset.path"] if data else [])
        for slot, component in config.components.items():
            if slot in parameters:
                identity[f"{slot}._code_"] = self._code[component]
        identity |= {"_code_": own_code(), "dataset._content_": data}
        shared = sorted(cell.study.shared(cell))
        fit_key = digest(without(identity, shared) | {"_shared_": shared})
        # Two copies of a file have one key in the store, but each is read for its own cells.
        group = (fit_key, str(parameters.get("dataset.path")))
        fit, ids = self.fits.get(group) or (PlannedFit(fit_key, [], data, 0), [])
        ids.append(id_)
        self.fits[group] = fit._replace(cost=max(fit.cost, _cost(cell, parameters))), ids
        key = digest(identity | {"study._inputs_": cell.study.inputs()})
        self.cells[id_] = position, PlannedCell(id_, key, config, unused)

    def _check_model(self, cell: Cell, config: Config, data_seed: int) -> set[str]:
        """Check the model on its data, once, and give the keys that it leaves unused."""
        if cell.model is None or cell.data is None:
            return set()
        key = (cell.model, config.components["dataset"], data_seed)
        if key not in self._checked:
            cell.model.check(cell.data)
            self._checked[key] = cell.model.unused(cell.data)
        return self._checked[key]

    def _is_generator(self, dataset: Component) -> bool:
        built_in = str(dataset.options.get("_target_")).startswith("ensemble_lab.")
        return built_in and self._builder.takes_seed(dataset)

    def _identify(self, config: Config, data: Dataset) -> str | None:
        """Introduce a dataset when it is first met, and give the fingerprint that keys need."""
        dataset = config.components["dataset"]
        if dataset not in self._introduced:
            self._introduced.add(dataset)
            name = dataset.options.get("path") or dataset.name
            if data.notes and (
                len(self._introduced) <= _DATASETS_SHOWN or "path" in dataset.options
            ):
                self._say_once(f"{name}: " + "\n  ".join(data.notes))
        generated = self._is_generator(dataset)
        label = f"{dataset} #{digest(dataset.parameters, 4)}"
        if generated:
            self.data[label] = "drawn from the seed"
            return None
        if self._builder.takes_seed(dataset):
            label += f" seed={config.seed}"
        self.data[label] = data.fingerprint
        return data.fingerprint


def _cost(cell: Cell, parameters: dict[str, Any]) -> float:
    members = parameters.get("estimator.n_estimators")
    values = 1 if cell.data is None else cell.data.X.size
    return values * (members if isinstance(members, int) else 1)

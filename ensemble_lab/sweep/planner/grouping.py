"""Check every cell, merge those that are the same, and group the rest into fits.

::

    two models x two schemes x two sizes, where the size is read off one fit      8 points
    the model without votes:    2 sizes, since a scheme does not apply      2 cells, 1 shared fit
    the model with votes:       2 sizes x 2 schemes                         4 cells, 1 shared fit
"""

import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ensemble_lab.config.configs import Component, Config, describe, digest, without
from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError
from ensemble_lab.studies.base import Cell
from ensemble_lab.sweep.building import Builder
from ensemble_lab.sweep.fingerprint import own_code
from ensemble_lab.sweep.plan import PlannedCell, PlannedFit
from ensemble_lab.sweep.planner.jobs import Workload, workload
from ensemble_lab.sweep.terminal import say

_DATASETS_SHOWN = 10  # Beyond these, only what was read from the user's files is worth the lines.


class Grouping(NamedTuple):
    """The cells in the order of the tables, their fits, and the fingerprints of their data."""

    cells: list[PlannedCell]
    fits: list[tuple[PlannedFit, Workload]]
    data: dict[str, str]


def group_cells(
    configs: list[Config], keys: list[str], builder: Builder, code: dict[Component, str]
) -> Grouping:
    """Group `configs`, of which `keys` were set or swept. Refuses a cell that cannot run."""
    grouper = _Grouper(builder, code, keys if len(configs) > 1 else [])
    # A dataset at a time, so that each is read once however few stay in memory.
    by_data = defaultdict(list)
    for position, config in enumerate(configs):
        with grouper.refusing(config):
            by_data[config.components["dataset"], grouper.data_seed(config)].append(position)
    for (_, data_seed), positions in by_data.items():
        for position in positions:
            with grouper.refusing(configs[position]):
                grouper.add(configs[position], position, data_seed)
        grouper.close_fits()

    cells = [cell for _, cell in sorted(grouper.cells.values(), key=lambda pair: pair[0])]
    places = {cell.id: place for place, cell in enumerate(cells)}
    fits = [
        (PlannedFit(key, [places[id_] for id_ in ids], data, load.parts, load.fits), load)
        for key, ids, data, load in grouper.fits
    ]
    return Grouping(cells, fits, grouper.data)


class _Grouper:
    def __init__(self, builder: Builder, code: dict[Component, str], keys: list[str]) -> None:
        self.cells: dict[str, tuple[int, PlannedCell]] = {}
        self.fits: list[tuple[str, list[str], str | None, Workload]] = []
        self.data: dict[str, str] = {}
        self._builder, self._code, self._keys = builder, code, keys
        self._open: dict[tuple[str, str | None], dict[str, Cell]] = defaultdict(dict)
        self._first_seeds: dict[Component, int] = {}
        self._checked: dict[tuple, set[str]] = {}
        self._introduced: set[Component] = set()
        self._say_once = cache(say)

    @contextmanager
    def refusing(self, config: Config) -> Iterator[None]:
        """If the block fails, refuse the sweep with the reason and this cell."""
        try:
            yield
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
        self._open[fit_key, data][id_] = cell
        key = digest(identity | {"study._inputs_": cell.study.inputs()})
        self.cells[id_] = position, PlannedCell(id_, key, config, unused)

    def close_fits(self) -> None:
        """Estimate the fits on the dataset in hand, and let go of it."""
        loads: dict[tuple, Workload] = {}
        for (key, data), by_id in self._open.items():
            cells = list(by_id.values())
            # Fits that differ only in their seed take the same time and room.
            kind = (id(cells[0].study), id(cells[0].split), *(id(cell.model) for cell in cells))
            if kind not in loads:
                _, first = self.cells[next(iter(by_id))]
                with self.refusing(first.config):
                    loads[kind] = workload(cells)
            self.fits.append((key, list(by_id), data, loads[kind]))
        self._open.clear()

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

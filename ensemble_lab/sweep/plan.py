"""A plan: a run's cells, the fits that they share, and the jobs that compute what is missing."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ensemble_lab.config.configs import Component, Config, decode, encode
from ensemble_lab.config.nested import ABSENT, value_at
from ensemble_lab.runs.manifest import FORMAT_VERSION, Damaged, replacing
from ensemble_lab.sweep.migration import upgraded_plan

_FILE = "plan.json"


class PlannedCell(NamedTuple):
    """A cell, named by `id` in its run and by `key` in the store."""

    id: str
    key: str
    config: Config
    unused: tuple[str, ...]

    def parameters(self, keys: Sequence[str]) -> dict[str, Any]:
        """The keys that apply to it, with those of `keys` that lie inside an option's value."""
        parameters = self.config.parameters(self.unused)
        for key in keys:
            if key.count(".") > 1 and key not in parameters:
                for outer in [outer for outer in parameters if key.startswith(f"{outer}.")]:
                    value = value_at(parameters[outer], key[len(outer) + 1 :])
                    if value is not ABSENT:
                        parameters[key] = value
        return parameters


class PlannedFit(NamedTuple):
    """Cells that are computed together.

    Attributes
    ----------
    key
        Its folder in the store.
    cells
        Positions among the plan's cells.
    data
        The fingerprint that its dataset must have, unless code and seed already fix it.
    parts, fits
        How many parts it has, and how many models they really fit.
    """

    key: str
    cells: list[int]
    data: str | None
    parts: int = 1
    fits: int = 1


class PlannedJob(NamedTuple):
    """Some parts of one fit, for those of its `cells` that the store lacks.

    Attributes
    ----------
    fit
        A position among the plan's fits.
    first, step
        It takes the part numbered `first`, and every `step`-th after it.
    fits, seconds, memory, disk
        What it is expected to take, as in `Workload`.
    """

    fit: int
    cells: list[int]
    first: int
    step: int
    fits: float
    seconds: float
    memory: float
    disk: float


@dataclass(frozen=True)
class Plan:
    """All that a worker needs to be told. The cells are in the order of the tables.

    Attributes
    ----------
    keys
        The parameters that get a column.
    code
        The fingerprint of each component's code.
    manifest
        The entries of `manifest.json` that are known before anything runs.
    store
        Where workers save cells; None for a store inside the run folder, which may be moved.
    cwd, module_folders
        Where workers read relative paths from, and find the user's modules.
    environment
        The variables that the config sets for every cell.
    """

    cells: list[PlannedCell]
    fits: list[PlannedFit]
    jobs: list[PlannedJob]
    keys: list[str]
    code: dict[Component, str]
    manifest: dict[str, Any]
    store: str | None
    cwd: str
    module_folders: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    def save(self, folder: Path) -> None:
        """Write the plan into `folder`."""
        places = {component: place for place, component in enumerate(self.code)}
        content = vars(self) | {
            "code": [[c.slot, c.name, encode(c.options), code] for c, code in self.code.items()],
            "cells": [
                [id_, key, [places[c] for c in config.components.values()], config.seed, unused]
                for id_, key, config, unused in self.cells
            ],
        }
        with replacing(folder / _FILE) as temporary:
            temporary.write_text(json.dumps(content))

    @classmethod
    def load(cls, folder: Path) -> "Plan":
        """Read what `save` wrote."""
        try:
            content = upgraded_plan(json.loads((folder / _FILE).read_bytes(), object_hook=decode))
        except (FileNotFoundError, ValueError):
            raise Damaged(folder / _FILE) from None
        code = {Component(*fields): code for *fields, code in content["code"]}
        listed = list(code)
        cells = [
            PlannedCell(id_, key, Config({listed[p].slot: listed[p] for p in places}, seed), unused)
            for id_, key, places, seed, unused in content["cells"]
        ]
        fits = [PlannedFit(*fields) for fields in content["fits"]]
        jobs = [PlannedJob(*fields) for fields in content["jobs"]]
        content.update(code=code, cells=cells, fits=fits, jobs=jobs)
        return cls(**content)

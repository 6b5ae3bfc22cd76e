"""A plan: the cells of a run, grouped into fits. It is all that a worker needs to be told."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ensemble_lab.config.configs import Component, Config, decode, encode
from ensemble_lab.config.nested import ABSENT, value_at
from ensemble_lab.runs.manifest import replacing


class PlannedCell(NamedTuple):
    """A cell, named by `id` in its run and by `key` in the store."""

    id: str
    key: str
    config: Config
    unused: tuple[str, ...]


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
    cost
        A rough guess at its work, to balance tasks.
    """

    key: str
    cells: list[int]
    data: str | None
    cost: float


@dataclass
class Plan:
    """The cells in the order of the tables, and their fits.

    Attributes
    ----------
    keys
        The parameters that get a column.
    code
        The fingerprint of each component's code.
    manifest
        The entries of `manifest.json` that are known before anything runs.
    store, cwd, module_folders
        Where workers save cells, read relative paths from, and find the user's modules.
    """

    cells: list[PlannedCell]
    fits: list[PlannedFit]
    keys: list[str]
    code: dict[Component, str]
    manifest: dict[str, Any]
    store: str = ""
    cwd: str = ""
    module_folders: tuple[str, ...] = ()

    def parameters(self, cell: PlannedCell) -> dict[str, Any]:
        """The keys that apply to `cell`, with those inside an option's value that were set."""
        parameters = cell.config.parameters(cell.unused)
        for key in self.keys:
            if key.count(".") > 1 and key not in parameters:
                for outer in [outer for outer in parameters if key.startswith(f"{outer}.")]:
                    value = value_at(parameters[outer], key[len(outer) + 1 :])
                    if value is not ABSENT:
                        parameters[key] = value
        return parameters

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
        with replacing(folder / "plan.json") as temporary:
            temporary.write_text(json.dumps(content))

    @classmethod
    def load(cls, folder: Path) -> "Plan":
        """Read what `save` wrote."""
        content = json.loads((folder / "plan.json").read_bytes(), object_hook=decode)
        code = {Component(*fields): code for *fields, code in content["code"]}
        parts = list(code)
        cells = [
            PlannedCell(id_, key, Config({parts[p].slot: parts[p] for p in places}, seed), unused)
            for id_, key, places, seed, unused in content["cells"]
        ]
        fits = [PlannedFit(*fields) for fields in content["fits"]]
        return cls(**content | {"code": code, "cells": cells, "fits": fits})

"""Read the plan, the tasks' logs and the store of a run of format 1 that was never collected."""

import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.runs import Predictions, Result, Score
from ensemble_lab.runs.migration import upgraded
from ensemble_lab.sweep.outcome import Outcome
from ensemble_lab.sweep.store import Store

_MOVED = {
    "data.files": "data.io.files",
    "data.public": "data.builtin.public",
    "data.synthetic": "data.builtin.synthetic",
    "ensembles.boosting": "models.boosting",
    "ensembles.foreign": "models.linear",
    "ensembles.recipes": "models.forest",
    "ensembles.sampling": "models.samplers",
    "ensembles.svm": "models.svm",
    "ensembles.weighting": "models.weights",
    "evaluation.folds": "evaluation.splits",
}


def upgraded_plan(content: dict[str, Any]) -> dict[str, Any]:
    """The content of a `plan.json` in the current format. An old plan has no jobs left to run."""
    if "format_version" in content:
        return content
    inside = Path(content["store"]).parts[-2:] == (".sweep", "store")
    return content | {
        "format_version": 1,
        "fits": [[key, cells, data] for key, cells, data, _cost in content["fits"]],
        "jobs": [],
        "code": [
            [slot, name, _moved(options), code] for slot, name, options, code in content["code"]
        ],
        "manifest": upgraded(content["manifest"]),
        "store": None if inside else content["store"],
    }


def _moved(options: dict[str, Any]) -> dict[str, Any]:
    """A component's options, with a built-in target in the module that holds it today."""
    module, _, name = str(options.get("_target_")).partition("ensemble_lab.")[2].rpartition(".")
    if module not in _MOVED:
        return options
    return options | {"_target_": f"ensemble_lab.{_MOVED[module]}.{name}"}


def format_1_outcomes(attempt: Path) -> list[Outcome]:
    """What the run's tasks wrote in their logs."""
    outcomes = []
    for log in sorted(attempt.glob("task-*.jsonl")):
        for line in log.read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                outcomes.append(Outcome.from_json(json.loads(line)))
    return outcomes


class Format1Store(Store):
    """A file holds a checksum; a line each of JSON for keys, shapes and results; and raw arrays."""

    def stored(self, fit: str, cells: Iterable[str]) -> set[str]:
        return {cell for cell, _ in self.load(fit, cells)}

    def load(self, fit: str, cells: Iterable[str]) -> Iterator[tuple[str, Result]]:
        found: dict[str, Result] = {}
        for path in sorted(self._home(fit).glob("*.cells")):
            content = path.read_bytes()
            if content[4:] and zlib.crc32(content[4:]) == int.from_bytes(content[:4]):
                found |= _results(content[4:])
        return ((cell, found[cell]) for cell in cells if cell in found)


def _results(content: bytes) -> dict[str, Result]:
    _, layout, results, raw = content.split(b"\n", 3)
    arrays, offset = [], 0
    for dtype, shape in json.loads(layout):
        arrays.append(np.frombuffer(raw, dtype, int(np.prod(shape)), offset).reshape(shape))
        offset += arrays[-1].nbytes

    def with_array(entry: dict[str, Any]) -> Any:
        return arrays[entry["_array_"]] if "_array_" in entry else entry

    return {
        key: Result(
            scores=[Score(*score) for score in entry["scores"]],
            tables={name: pd.DataFrame(columns) for name, columns in entry["tables"].items()},
            predictions=[Predictions(**fold) for fold in entry["predictions"]],
            notes=entry["notes"],
        )
        for key, entry in json.loads(results, object_hook=with_array).items()
    }

"""Write a run folder from its cells' results."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.runs.columns import STANDARD_KEYS, parameter_table, study_and_dataset
from ensemble_lab.runs.manifest import FORMAT_VERSION, write_manifest
from ensemble_lab.runs.predictions import writing_predictions
from ensemble_lab.runs.reading import Run
from ensemble_lab.runs.results import Result, Score
from ensemble_lab.runs.tables import TablesWriter, write_table

_BLANK_MANIFEST: dict[str, Any] = {
    "format_version": FORMAT_VERSION,
    "command": "",
    "typed": [],
    "question": None,
    "report": {},
    "metrics": {},
    "studies": {},
    "versions": {},
    "data": {},
    "fits": 0,
}


def write_run(
    folder: str | Path,
    configs: Mapping[str, Mapping[str, Any]],
    results: Iterable[tuple[str, Result]],
    manifest: Mapping[str, Any] | None = None,
    *,
    keys: Sequence[str] | None = None,
    errors: Mapping[str, str] | None = None,
    seconds: Mapping[str, float] | None = None,
) -> Run:
    """Write every file of a run but its report.

    Parameters
    ----------
    configs
        Each cell's parameters by its id, in the order of the tables, such as
        ``{"c1": {"estimator": "tree", "estimator.max_depth": 3, "seed": 0}}``.
        A key that does not apply to a cell is absent.
    results
        Pairs of a cell's id and its result, in any order. They are consumed one at a time.
    keys
        The keys that get a column beside the standard ones; by default all.
    errors
        The cause of each failed cell. A cell with neither a result nor an error is pending.
    seconds
        How long each cell's fit took. This and `errors` are read once `results` has ended.
    """
    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    done: dict[str, Result] = {}
    with TemporaryDirectory(dir=folder, prefix=".") as scratch:
        tables = TablesWriter(Path(scratch))
        with writing_predictions(folder) as add_predictions:
            for cell, result in results:
                add_predictions(cell, result.predictions)
                tables.add(cell, result.tables)
                done[cell] = Result(result.scores, notes=result.notes)
        done = {cell: done[cell] for cell in configs if cell in done}
        table_names = tables.write(folder, list(done))
    failed = {cell: cause for cell, cause in (errors or {}).items() if cell not in done}

    if keys is None:
        keys = [key for config in configs.values() for key in config]
    keys = list(dict.fromkeys([*STANDARD_KEYS, *keys]))
    parameters = parameter_table(configs, keys)
    cells = parameters.assign(
        status=["done" if c in done else "failed" if c in failed else "pending" for c in configs],
        error=pd.Series([failed.get(cell) for cell in configs], dtype="str"),
        seconds=[(seconds or {}).get(cell, np.nan) for cell in configs],
    )
    scores = _long_scores(parameters, done)
    write_table(scores, folder, "results")
    write_table(cells, folder, "cells")

    entries = {**_BLANK_MANIFEST, **(manifest or {})}
    reused = min(entries.get("cells", {}).get("reused", 0), len(done))
    entries["cells"] = {
        "total": len(configs),
        "computed": len(done) - reused,
        "reused": reused,
        "failed": len(failed),
    }
    entries["status"] = "complete" if len(done) == len(configs) else "partial"
    entries["keys"] = keys
    entries["noted"] = _noted(configs, done)
    entries["notes"] = list(entries["noted"])
    entries["tables"] = table_names
    entries["configs"] = {cell: dict(config) for cell, config in configs.items()}
    write_manifest(folder, entries)
    run = Run(folder, entries)
    run.results, run.cells = scores, cells
    return run


def _long_scores(parameters: pd.DataFrame, done: Mapping[str, Result]) -> pd.DataFrame:
    counts = [len(done[cell].scores) if cell in done else 0 for cell in parameters["cell"]]
    rows = [score for result in done.values() for score in result.scores]
    kinds = {"fold": "int64", "partition": "str", "metric": "str", "value": "float64"}
    scores = pd.DataFrame(rows, columns=Score._fields)[list(kinds)].astype(kinds)
    repeated = parameters.take(np.repeat(np.arange(len(parameters)), counts))
    return pd.concat([repeated.reset_index(drop=True), scores], axis=1)


def _noted(configs: Mapping[str, Mapping[str, Any]], done: Mapping[str, Result]) -> dict[str, list]:
    """Each note, with one cell of every study and dataset that gave it."""
    noted: dict[str, dict[str, str]] = defaultdict(dict)
    for cell, result in done.items():
        for note in result.notes:
            noted[note].setdefault(study_and_dataset(configs[cell]), cell)
    return {note: list(cells.values()) for note, cells in noted.items()}

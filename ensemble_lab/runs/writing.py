"""Write a run folder from its cells' results."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.runs.columns import STANDARD_KEYS, parameter_table, write_csv
from ensemble_lab.runs.manifest import FORMAT_VERSION, replacing, write_manifest
from ensemble_lab.runs.predictions import writing_predictions
from ensemble_lab.runs.reading import Run
from ensemble_lab.runs.results import Result, Score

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
    with writing_predictions(folder) as add_predictions:
        for cell, result in results:
            add_predictions(cell, result.predictions)
            done[cell] = Result(result.scores, result.tables, notes=result.notes)
    done = {cell: done[cell] for cell in configs if cell in done}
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
    tables = _joined_tables(done)
    files = {"results": scores, "cells": cells} | {f"tables/{k}": v for k, v in tables.items()}
    for name, frame in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        with replacing(folder / f"{name}.parquet") as path:
            frame.to_parquet(path, index=False)
        with replacing(folder / f"{name}.csv") as path:
            write_csv(frame, path)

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
    entries["notes"] = list(dict.fromkeys(n for result in done.values() for n in result.notes))
    entries["tables"] = list(tables)
    entries["configs"] = {cell: dict(config) for cell, config in configs.items()}
    write_manifest(folder, entries)
    run = Run(folder, entries)
    run.results, run.cells, run.tables = scores, cells, tables
    return run


def _long_scores(parameters: pd.DataFrame, done: Mapping[str, Result]) -> pd.DataFrame:
    counts = [len(done[cell].scores) if cell in done else 0 for cell in parameters["cell"]]
    rows = [score for result in done.values() for score in result.scores]
    kinds = {"fold": "int64", "partition": "str", "metric": "str", "value": "float64"}
    scores = pd.DataFrame(rows, columns=Score._fields)[list(kinds)].astype(kinds)
    repeated = parameters.take(np.repeat(np.arange(len(parameters)), counts))
    return pd.concat([repeated.reset_index(drop=True), scores], axis=1)


def _joined_tables(done: Mapping[str, Result]) -> dict[str, pd.DataFrame]:
    parts: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    for cell, result in done.items():
        for name, table in result.tables.items():
            parts[name][cell] = table
    tables = {}
    for name, by_cell in parts.items():
        table = pd.concat(by_cell.values(), ignore_index=True)
        owners = pd.Index(list(by_cell)).repeat([len(part) for part in by_cell.values()])
        table.insert(0, "cell", owners)
        # Parquet holds one type a column, and cells may disagree, as on dates and bar numbers.
        mixed = {column: "str" for column, kind in table.dtypes.items() if kind == "object"}
        tables[name] = table.astype(mixed)
    return tables

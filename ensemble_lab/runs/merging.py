"""Several runs as one."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ensemble_lab.errors import InputError
from ensemble_lab.runs.columns import differing_keys
from ensemble_lab.runs.reading import Run
from ensemble_lab.runs.results import Result
from ensemble_lab.runs.writing import write_run


def merge(runs: Sequence[Run], folder: str | Path) -> Run:
    """Write the cells of all `runs` as one run in `folder`. A cell that is in several counts once.

    Runs that disagree on a dataset's content or on a cell's scores are refused.
    """
    _require_agreement(runs)
    manifests = [run.manifest for run in runs]

    def joined(entry: str) -> dict[str, Any]:
        return {key: value for manifest in manifests for key, value in manifest[entry].items()}

    configs = joined("configs")
    keys = [key for run in runs for key in run.keys]
    keys += differing_keys(configs.values(), keys)
    questions = {manifest["question"] for manifest in manifests}
    manifest = {
        "command": "; ".join(dict.fromkeys(manifest["command"] for manifest in manifests)),
        "question": questions.pop() if len(questions) == 1 else None,
        "report": manifests[0]["report"],
        "typed": manifests[0]["typed"],
        "merged": [str(run.folder) for run in runs],
        "cells": {"reused": len(configs)},
        **{entry: joined(entry) for entry in ("metrics", "studies", "versions", "data")},
    }
    errors: dict[str, str] = {}
    seconds: dict[str, float] = {}
    for run in runs:
        cells = run.cells.set_index("cell")
        errors |= cells["error"].dropna().to_dict()
        seconds |= cells["seconds"].dropna().to_dict()
    return write_run(
        folder, configs, _results(runs), manifest, keys=keys, errors=errors, seconds=seconds
    )


def _require_agreement(runs: Sequence[Run]) -> None:
    seen: dict[Any, tuple[Run, Any]] = {}
    for run in runs:
        facts = {f"the content of {name}": value for name, value in run.manifest["data"].items()}
        for cell, scores in run.results.groupby("cell", sort=False)["value"]:
            facts[f"the scores of cell {cell}"] = scores.to_numpy().tobytes()
        for what, value in facts.items():
            earlier, expected = seen.setdefault(what, (run, value))
            if value != expected:
                raise InputError(
                    f"{earlier.folder} and {run.folder} disagree on {what}, so the data or the "
                    "code changed between them; run the older command again."
                )


def _results(runs: Sequence[Run]) -> Iterator[tuple[str, Result]]:
    seen = set()
    for run in runs:
        for cell, result in run.cell_results():
            if cell not in seen:
                seen.add(cell)
                yield cell, result

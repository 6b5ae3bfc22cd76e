"""`run`: the command line as a function."""

import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd

from ensemble_lab.config.configs import FRAME, Component, Config
from ensemble_lab.config.reading import read_request
from ensemble_lab.config.request import Request
from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError
from ensemble_lab.runs import Run
from ensemble_lab.sweep.sweeper import execute
from ensemble_lab.sweep.terminal import print_anywhere


def run(
    *overrides: str,
    dataset: pd.DataFrame | Dataset | None = None,
    config_dir: str | Path | None = None,
) -> Run | None:
    """Run a sweep as ``ensemble-lab -m`` would, and return it.

    Parameters
    ----------
    *overrides
        One string each, such as ``"dataset=credit", "seed=0,1,2"``.
    dataset
        A table to use in place of a file. Describe it with the file's keys, such as
        ``"dataset.target=default"``. A `Dataset` from `prepare` needs none.
    config_dir
        A folder of your own configs, besides ``./conf`` and ``./experiments``.

    Returns
    -------
    Run
        With `results`, `predictions` and `figures`; None under ``dry_run`` or ``detach``.
        If cells failed there is a warning, and `cells` holds the causes.

    Raises
    ------
    InputError
        If the request is refused. Nothing has run.
    """
    if not all(isinstance(override, str) for override in overrides):
        raise InputError("Give each override as a string, and a table as run(..., dataset=frame).")
    print_anywhere()
    lines = [override for override in overrides if override not in ("-m", "--multirun")]
    if dataset is None:
        request = read_request(lines, config_dir=config_dir)
    else:
        request = _frame_request(lines, dataset, config_dir)
    done = execute(request, dataset)
    if done is not None:
        done.dataset = dataset
    if done is not None and (failed := done.manifest["cells"]["failed"]):
        warnings.warn(f"{failed:,} of the cells failed; the run's .cells says why.", stacklevel=2)
    return done


def _frame_request(lines: list[str], frame: object, config_dir: str | Path | None) -> Request:
    """The request for ``dataset=file``, with the table put in the file's place."""
    if not isinstance(frame, pd.DataFrame | Dataset):
        raise InputError('dataset= takes a DataFrame; name a dataset as run("dataset=credit").')
    if any(line.lstrip("+").startswith(("dataset=", "dataset.path=")) for line in lines):
        raise InputError("A table was given, so leave out dataset= and dataset.path=.")
    request = read_request(["dataset=file", *lines], config_dir=config_dir)

    @cache
    def swapped(file: Component) -> Component:
        given = {
            key: value for key, value in file.options.items() if f"dataset.{key}" in request.keys
        }
        given.pop("path", None)
        if given and isinstance(frame, Dataset):
            raise InputError(f"A Dataset is already prepared; give {next(iter(given))} to prepare.")
        return Component("dataset", FRAME, {"_target_": "ensemble_lab.prepare", **given})

    configs = [
        Config(config.components | {"dataset": swapped(config.components["dataset"])}, config.seed)
        for config in request.configs
    ]
    command = f"run({', '.join([*map(repr, lines), 'dataset=...'])})"
    return replace(request, configs=configs, command=command)

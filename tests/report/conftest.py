"""Run folders of made-up forecasts, whose true skill each test chooses."""

from itertools import count, product

import numpy as np
import pytest

from ensemble_lab.evaluation.metrics import score
from ensemble_lab.runs import Predictions, Result, Score, write_run


def cross(grid):
    """The configs of a grid: a mapping from keys to lists, or several such."""
    parts = grid if isinstance(grid, list) else [grid]
    usual = {"study": "score", "dataset": "credit", "estimator": "random_forest", "seed": 0}
    return [
        usual | dict(zip(part, values, strict=True))
        for part in parts
        for values in product(*part.values())
    ]


def forecasts(config, skill, rng, rows=600):
    """The scores of a model that sees the target through noise. `prices` is a regression."""
    data = np.random.default_rng([config["seed"], *config["dataset"].encode()])
    y, noise = data.integers(2, size=rows), data.normal(size=rows) + 0.2 * rng.normal(size=rows)
    if config["dataset"] == "prices":
        y = data.normal(4000, 4000, size=rows)
        forecast = y + noise * 1500 / skill
    else:
        positive = 1 / (1 + np.exp(-(skill * (y - 0.5) + noise)))
        forecast = np.column_stack([1 - positive, positive])
    held_out = score(y, forecast)
    scores = [Score(name, value) for name, value in held_out.items()]
    scores += [Score(name, value * 1.1, "train") for name, value in held_out.items()]
    fold = Predictions(f"{config['dataset']}{config['seed']}", 0, np.arange(rows), y, forecast)
    return Result([*scores, Score("leaves", 1324.0, "train")], predictions=[fold])


def make(
    folder,
    grid,
    skill=lambda config: 1.0,
    result=None,
    fails=lambda config: False,
    tables=lambda config: {},
    **manifest,
):
    """Write a run of `grid`, whose cells get `result(config)` or else forecasts of that `skill`."""
    configs = {f"c{i}": config for i, config in enumerate(cross(grid))}
    rng = np.random.default_rng(0)
    errors = {cell: "ValueError: it broke" for cell, config in configs.items() if fails(config)}
    results = [
        (cell, result(config) if result else forecasts(config, skill(config), rng))
        for cell, config in configs.items()
        if cell not in errors
    ]
    for cell, own in results:
        own.tables.update(tables(configs[cell]))
    manifest = {"report": {"full": False}, "command": "ensemble-lab -m"} | manifest
    seconds = dict.fromkeys(configs, 1.5)
    return write_run(folder, configs, results, manifest, errors=errors, seconds=seconds)


@pytest.fixture(scope="module")
def make_shared_run(tmp_path_factory):
    return lambda *args, **options: make(tmp_path_factory.mktemp("run"), *args, **options)


@pytest.fixture
def make_run(tmp_path):
    folders = (tmp_path / f"run{n}" for n in count())
    return lambda *args, **options: make(next(folders), *args, **options)

"""A quick version of benchmarks/intervals.py. Bounds allow 2.5 errors of the simulation."""

from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import pytest

benchmark = SimpleNamespace(**run_path(Path(__file__).parents[2] / "benchmarks/intervals.py"))
World = benchmark.World


@pytest.mark.parametrize(
    "world",
    [World(300), World(60, rows_per_date=20), World(240, 5, span=4, positives=None)],
    ids=["rows", "panel", "overlap"],
)
def test_intervals_cover_95_percent(world):
    found = benchmark.coverage(world, trials=500, population=500_000)
    assert found == pytest.approx(dict.fromkeys(found, 95), abs=2.5)

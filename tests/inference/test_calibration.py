"""A quick version of benchmarks/calibration.py. Bounds allow 2.5 errors of the simulation."""

from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import pytest

calibration = SimpleNamespace(**run_path(Path(__file__).parents[2] / "benchmarks/calibration.py"))
World = calibration.World


@pytest.mark.parametrize(
    "world",
    [World(300), World(60, rows_per_date=20), World(240, 5, span=4, positives=None)],
    ids=["rows", "panel", "overlap"],
)
def test_intervals_cover_95_percent(world):
    found = calibration.coverage(world, trials=500, population=500_000)
    assert found == pytest.approx(dict.fromkeys(found, 95), abs=2.5)


def test_equal_models_rarely_yield_a_winner_and_its_corrected_score_is_unbiased():
    found = calibration.among_equals(World(60, 10), models=6, trials=150, population=500_000)
    assert found["clear winner, %"] <= 5
    assert found["any false difference, %"] <= 9.5
    assert abs(found["corrected bias"]) < found["naive bias"] / 3

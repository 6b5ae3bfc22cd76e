from pathlib import Path

import numpy as np
import pytest
from made_up import scored
from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score

from ensemble_lab import load
from ensemble_lab.inference.calibration import calibration_table
from ensemble_lab.inference.scores import computable
from ensemble_lab.inference.table import estimates

RELEASED = Path(__file__).parents[1] / "fixtures/format-1"


def test_a_metric_that_a_run_never_scored_comes_from_its_predictions():
    released = load(RELEASED / "score")
    assert "average_precision" in set(computable(released)) - set(released.results["metric"])
    table = estimates(released, "average_precision", "test", released.keys)
    by_fold = released.predictions.groupby(["cell", "fold"]).apply(
        lambda rows: average_precision_score(rows["y"], rows["forecast"])
    )
    assert table["value"].tolist() == pytest.approx(by_fold.groupby("cell").mean()[table["cell"]])
    assert (table["low"] < table["value"]).all()


def test_the_calibration_table_is_scikit_learns_and_counts_a_repeated_row_once(make_run):
    rng = np.random.default_rng(0)
    p = rng.random(2000)
    y = (rng.random(2000) < p**2).astype(int)
    done = make_run([({"seed": seed}, scored(y, np.column_stack([1 - p, p]))) for seed in range(4)])
    one, four = (calibration_table(done, done.cells["cell"][:n]) for n in (1, 4))
    observed, forecast = calibration_curve(y, p, n_bins=10, strategy="quantile")
    assert one["observed"].tolist() == pytest.approx(observed)
    assert one["forecast"].tolist() == pytest.approx(forecast)
    assert (one["high"] < one["forecast"])[1:-1].all()
    assert four["high"].tolist() == pytest.approx(one["high"])

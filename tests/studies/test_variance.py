"""The variance studies on a problem whose answers are known: the mean of normal draws."""

import numpy as np
import pandas as pd
import pytest

from ensemble_lab import Dataset
from ensemble_lab.data.builtin.public import credit
from ensemble_lab.data.builtin.synthetic import friedman, settlement
from ensemble_lab.models.forest import Forest, SingleTree
from ensemble_lab.studies.bias_variance import BiasVarianceStudy
from ensemble_lab.studies.variance import VarianceStudy

ROWS = 30  # Of 40, after the holdout.


def constant(seed=0):
    """No feature varies, so a tree is the mean of its bag."""
    y = np.random.default_rng(seed).normal(size=40)
    return Dataset(
        pd.DataFrame({"x": np.zeros(40)}), y, truth=np.zeros(40), noise=1.0, redraw=constant
    )


def values(result):
    return {score.metric: score.value for score in result.scores}


def assert_near(found, metric, expected):
    assert abs(found[metric] - expected) < 3 * found[f"{metric}_se"] < 0.4 * expected


def test_formula_and_measurement_find_the_variance_of_a_bagged_mean(answer):
    sizes = [1, 8]
    models = [Forest(n_estimators=size) for size in sizes]
    shared, own = 1 / ROWS, (ROWS - 1) / ROWS**2
    for size, result in zip(
        sizes, answer(VarianceStudy(500, 2, 4), constant(), *models), strict=True
    ):
        found = values(result)
        assert_near(found, "variance_measured", shared + own / size)
        assert_near(found, "variance_formula", shared + own / size)
        assert_near(found, "correlation", shared / (shared + own))
        assert found["variance_formula"] != pytest.approx(found["variance_measured"], rel=1e-6)


def test_a_mean_has_no_bias_and_a_variance_of_one_over_n(answer):
    found = values(answer(BiasVarianceStudy(300, 10), constant(), SingleTree()))
    assert_near(found, "variance", 1 / ROWS)
    assert abs(found["bias2"]) < 0.001
    assert found["mse"] == pytest.approx(found["bias2"] + found["variance"] + 1)


@pytest.mark.parametrize("data", [friedman(600), settlement(3000)])
def test_depth_trades_bias_for_variance(answer, data):
    models = [SingleTree(max_depth=depth) for depth in (1, None)]
    shallow, deep = map(values, answer(BiasVarianceStudy(20, 200), data, *models))
    assert shallow["bias2"] > deep["bias2"]
    assert shallow["variance"] < deep["variance"]
    assert shallow["noise"] == data.noise


def test_real_data_says_what_is_estimated(answer):
    result = answer(BiasVarianceStudy(6, 50), credit(), SingleTree(max_depth=2))
    assert "noise" not in values(result)
    assert "bootstrap" in result.notes[0]
    assert "includes the noise" in result.notes[1]


@pytest.mark.parametrize("study", [VarianceStudy(6, 50, 3), BiasVarianceStudy(6, 50)])
def test_a_shared_fit_gives_the_bits_of_a_lone_one(answer, study):
    data = settlement(600)
    models = [Forest(n_estimators=2, max_depth=2), Forest(n_estimators=5, voting="hard")]
    together = answer(study, data, *models, threads=2)
    assert [r.scores for r in together] == [answer(study, data, m).scores for m in models]

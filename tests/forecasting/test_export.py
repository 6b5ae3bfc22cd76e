"""A saved predictor forecasts as the fit that it came from."""

import numpy as np
import pandas as pd
import pytest

from ensemble_lab import prepare
from ensemble_lab.forecasting import file
from ensemble_lab.models.blend import Blend
from ensemble_lab.models.boosting import AdaBoost, CatBoost, LightGBM, XGBoost
from ensemble_lab.models.forest import Forest, SingleTree
from ensemble_lab.models.linear import Linear
from ensemble_lab.models.model import fit_together
from ensemble_lab.models.predictors.libraries import SupportVectors
from ensemble_lab.models.predictors.tree import DecisionTree
from ensemble_lab.models.svm import SVM, BaggedSVM
from ensemble_lab.models.weights import accuracy

FITS = {
    "tree": lambda: [SingleTree(max_depth=depth) for depth in (2, None)],
    "forest": lambda: [
        Forest(n_estimators=3, max_depth=2, voting="hard"),
        Forest(n_estimators=6).assembled(accuracy, None),
    ],
    "shrunk forest": lambda: [Forest(n_estimators=3, shrinkage=s) for s in (0, 10)],
    "binned forest": lambda: [Forest(n_estimators=3, max_bins=8)],
    "xgboost": lambda: [XGBoost(rounds) for rounds in (3, 8)],
    "adaboost": lambda: [AdaBoost(rounds) for rounds in (3, 8)],
    "lightgbm": lambda: [LightGBM(rounds, min_child_samples=5) for rounds in (3, 8)],
    "catboost": lambda: [CatBoost(rounds, 3) for rounds in (3, 8)],
    "linear": lambda: [Linear()],
    "svm": lambda: [SVM()],
    "polynomial svm": lambda: [SVM(kernel="poly")],
    "linear svm": lambda: [SVM(kernel="linear")],
    "bagged svm": lambda: [BaggedSVM(n_estimators=3)],
    "blend": lambda: [
        Blend([Forest(n_estimators=4), XGBoost(4), Linear()]).assembled(accuracy, None)
    ],
}


@pytest.fixture(scope="module", params=[0, 2, 3])
def halves(request):
    rng, n = np.random.default_rng(0), 240
    frame = pd.DataFrame(
        {
            "x": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
            "tiny": rng.normal(size=n) * 1e-9,
            "town": rng.choice(["a", "b", "c", "d", None], n),
            "trade": rng.choice([f"f{i}" for i in range(40)], n),
            "grade": pd.Categorical(rng.choice(["lo", "hi"], n), ["lo", "hi"], ordered=True),
        }
    )
    y = frame.x.fillna(1) + frame.town.isin(["a", "c"]) + frame.tiny * 1e9 + rng.normal(size=n)
    target = pd.qcut(y, request.param, labels=False) if request.param else y * 1e-6
    data = prepare(frame.assign(y=target), "y", keep="trade")
    return data.take(np.arange(160)), data.take(np.arange(160, n))


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_predictor_equals_its_fit_and_needs_no_trust(halves, tmp_path, name):
    train, test = halves
    fit = fit_together(FITS[name](), train, seed=0)
    for position, forecast in enumerate(fit.predict(test.X)):
        file.write(tmp_path / "model", {}, fit.export(position))
        _, predictor = file.read(tmp_path / "model", trust=False)
        if "svm" in name or name == "adaboost":
            np.testing.assert_allclose(predictor(test.X), forecast, rtol=1e-8)
        else:
            np.testing.assert_array_equal(predictor(test.X), forecast)
        assert file.holds(predictor, SupportVectors) == ("svm" in name and name != "linear svm")


@pytest.mark.parametrize("left", [[1, 3, 0], [2, 0, 0], [0, 1, 0]])
def test_a_tree_whose_nodes_do_not_fit_is_refused(left):
    arrays = np.array(left), np.zeros(3, int), np.zeros(3), np.zeros(3, int), np.zeros(0, int)
    with pytest.raises(ValueError, match="do not fit"):
        DecisionTree(*arrays, np.zeros((3, 1)), 0)

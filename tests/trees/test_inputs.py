"""What must not matter to a tree: units, the range of the weights, and how a frame is stored."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

from ensemble_lab import (
    Dataset,
    ForestClassifier,
    ForestRegressor,
    InputError,
    TreeClassifier,
    TreeRegressor,
)
from ensemble_lab.models.forest import Forest
from ensemble_lab.trees.features import Features

RNG = np.random.default_rng(0)
X = RNG.normal(size=(2000, 3))
Y = X[:, 0] + 0.3 * RNG.normal(size=2000)
TRAIN, TEST = slice(1000), slice(1000, None)


def ones_but(weight):
    return np.r_[weight, np.ones(999)]


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "weight",
    [
        np.geomspace(4e-121, 1, 1000),
        np.geomspace(5e-324, 1e308, 1000),
        ones_but(1e-105),
        ones_but(1e20),
        ones_but(1e300),
    ],
)
def test_a_forest_learns_whatever_the_range_of_the_weights(weight, sign, criterion):
    y = sign * Y > 0
    forest = ForestClassifier(20, criterion=criterion, random_state=0)
    forest.fit(X[TRAIN], y[TRAIN], weight)
    assert roc_auc_score(y[TEST], forest.predict_proba(X[TEST])[:, 1]) > 0.93
    assert np.isfinite(forest.feature_importances_).all()


@pytest.mark.parametrize("kind", [TreeRegressor, TreeClassifier])
@pytest.mark.parametrize("weight", [np.geomspace(1e-300, 1, 1000), ones_but(1e40)])
def test_a_full_tree_fits_even_its_lightest_rows(kind, weight):
    y = np.digitize(Y[TRAIN], [-1, 0, 1])
    assert (kind().fit(X[TRAIN], y, weight).predict(X[TRAIN]) == y).all()


def test_light_rows_keep_their_ratios_among_themselves():
    tree = TreeRegressor().fit([[0], [1], [1]], [9, 0, 4], [1, 3e-200, 1e-200])
    assert tree.predict([[0], [1]]) == pytest.approx([9, 1])


@pytest.mark.parametrize("unit", [1e-300, 1e-80, 1e-5, 7, 1e80, 1e300])
@pytest.mark.parametrize("scaled", ["target", "feature", "weight"])
def test_units_change_no_result(scaled, unit):
    def outcome(target=1.0, feature=1.0, weight=1.0):
        forest = ForestRegressor(5, cp=1e-3, max_features=2, weighting="variance", random_state=0)
        forest.fit(X[TRAIN] * feature, Y[TRAIN] * target, np.linspace(1, 2, 1000) * weight)
        forecast = forest.predict(X[TEST] * feature) / target
        return np.r_[forecast, forest.member_skill_, forest.feature_importances_]

    np.testing.assert_allclose(outcome(**{scaled: unit}), outcome(), rtol=1e-9)


@pytest.mark.parametrize(
    "dtype",
    [
        pd.ArrowDtype(pa.string()),
        pd.ArrowDtype(pa.large_string()),
        pd.ArrowDtype(pa.dictionary(pa.int32(), pa.string())),
        "string[pyarrow]",
    ],
)
def test_arrow_text_and_dictionaries_are_categories(dtype):
    plain = pd.DataFrame({"desk": ["a", "b", "c", None] * 3, "size": [1.0, None, 2.0] * 4})
    arrow = plain.astype({"desk": dtype, "size": "float64[pyarrow]"})
    y = [0, 9, 1, 9] * 3
    forest = ForestRegressor(1, max_depth=1, sampler="subsample", max_samples=1.0).fit(arrow, y)
    for frame in (plain, arrow):
        assert forest.predict(frame[:4]).tolist() == [0.5, 9, 0.5, 9]


def test_an_ordered_arrow_dictionary_is_cut_in_its_order():
    grades = pa.DictionaryArray.from_arrays([0, 1, 2], [30, 10, 20], ordered=True)
    frame = pd.DataFrame({"grade": pd.arrays.ArrowExtensionArray(grades)})
    assert TreeRegressor(max_depth=1).fit(frame, [0, 10, 1]).predict(frame).tolist() == [
        0,
        5.5,
        5.5,
    ]


def test_a_model_finds_its_columns_by_name():
    frame = pd.DataFrame(X[:200], columns=["a", "b", "c"]).assign(
        d=pd.Categorical(["u", "v"] * 100)
    )
    data, model = Dataset(frame, Y[:200]), Forest(n_estimators=3)
    shuffled = frame.assign(extra="text")[["d", "c", "extra", "a", "b"]]
    np.testing.assert_array_equal(model.forecast(data, shuffled), model.forecast(data, frame))
    with pytest.raises(InputError, match="column 'b', which these rows lack"):
        model.forecast(data, frame.drop(columns="b"))


def test_a_long_frame_becomes_the_same_matrix_however_it_is_stored():
    values = np.arange(2_200_000.0).reshape(-1, 4)
    by_row, by_column = pd.DataFrame(values, copy=False), pd.DataFrame(dict(enumerate(values.T)))
    assert np.shares_memory(Features.of(by_row).matrix(by_row), values)
    assert np.array_equal(Features.of(by_column).matrix(by_column), values)

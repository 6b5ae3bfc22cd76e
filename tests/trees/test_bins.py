import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ensemble_lab import Dataset, ForestClassifier, ForestRegressor, InputError, TreeRegressor
from ensemble_lab.models.forest import Forest
from ensemble_lab.models.model import fit_together
from ensemble_lab.trees.binning import bin_edges


def test_a_cut_falls_between_bins():
    # The exact cut is at 2.5, but the bins are 0 to 3 and 4 to 7.
    X, y = np.arange(8.0)[:, None], [0, 0, 0, 4, 4, 4, 4, 4]
    tree = TreeRegressor(max_bins=2).fit(X, y)
    assert (tree.tree_.threshold[0], tree.predict([[3], [4]]).tolist()) == (3.5, [1, 4])


def test_a_common_value_takes_one_bin_and_leaves_the_rest_to_the_others():
    values = np.r_[np.zeros(9000), np.arange(1, 1001)]
    assert bin_edges(values, 11).tolist() == list(range(0, 1000, 100))


@given(st.integers(0, 10**6), st.sampled_from([0, 2, 3]), st.sampled_from([1, 4]))
def test_features_with_few_values_get_the_exact_forest(seed, n_classes, leaf):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(-20, 20, size=(400, 3)) ** 3 / 7).mask(rng.random((400, 3)) < 0.1)
    X[3], X[4] = (pd.Categorical(rng.integers(count, size=400)) for count in (4, 15))
    y = rng.integers(n_classes, size=400) if n_classes else rng.normal(size=400)
    kind, weight = ForestClassifier if n_classes else ForestRegressor, rng.random(300)
    exact, binned = (
        kind(2, min_samples_leaf=leaf, max_bins=bins, random_state=0).fit(X[:300], y[:300], weight)
        for bins in (None, 40)
    )
    np.testing.assert_array_equal(binned.apply(X), exact.apply(X))


@pytest.mark.parametrize("splitter", ["best", "random"])
@pytest.mark.parametrize("n_categories", [5, 300])
def test_training_rows_take_the_same_path_by_bin_as_by_value(splitter, n_categories):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(9000, 3))).mask(rng.random((9000, 3)) < 0.1)
    X[3], X[4] = pd.Categorical(rng.integers(n_categories, size=9000)), np.nan
    data = Dataset(X, rng.normal(size=9000), weight=rng.integers(3, size=9000).astype(float))
    fit = fit_together([Forest(n_estimators=3, max_bins=30, splitter=splitter)], data, 0, 2)
    np.testing.assert_array_equal(next(fit.in_sample(data))["train"], next(fit.predict(X)))


def test_a_long_table_is_binned_without_a_copy_and_scores_as_well():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((400_000, 20), dtype=np.float32)
    y = X[:, 0] + np.sign(X[:, 1]) + rng.normal(size=len(X))
    forest = ForestRegressor(2, max_depth=4, max_bins=255, max_samples=20_000, random_state=0)
    forest.fit(X[:100], y[:100])  # Loading the kernels is not the fit.
    tracemalloc.start()
    forest.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * X.size
    score = forest.score(X[:9000], y[:9000])
    exact = forest.set_params(max_bins=None).fit(X[:40_000], y[:40_000])
    assert score == pytest.approx(exact.score(X[-9000:], y[-9000:]), abs=0.02)


@pytest.mark.parametrize("bins", [1, 256, 0.5])
def test_a_number_of_bins_that_a_byte_cannot_hold_is_refused(bins):
    with pytest.raises(InputError, match="a whole number from 2 to 255"):
        TreeRegressor(max_bins=bins).fit([[0], [1]], [0, 1])

"""Extra trees, and forests on many categories."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kstest
from sklearn.datasets import make_friedman1
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from ensemble_lab import ForestClassifier, ForestRegressor, TreeClassifier, TreeRegressor

ALL_ROWS = {"sampler": "subsample", "max_samples": 1.0}


def test_a_random_cut_is_even_over_the_values_and_not_over_their_ranks():
    X, y = [[2], [3], [4], [102]], [0, 1, 2, 3]
    forest = ForestRegressor(300, splitter="random", max_depth=1, random_state=0, **ALL_ROWS)
    cuts = [tree.threshold[0] for tree in forest.fit(X, y).members_]
    assert kstest(cuts, "uniform", (2, 100)).pvalue > 0.01


def test_extra_trees_score_like_scikit_learns():
    X, y = make_friedman1(3000, noise=1, random_state=0)
    ours = ForestRegressor(splitter="random", random_state=0, **ALL_ROWS).fit(X[:400], y[:400])
    theirs = ExtraTreesRegressor(random_state=0).fit(X[:400], y[:400])
    assert ours.score(X[400:], y[400:]) == pytest.approx(theirs.score(X[400:], y[400:]), abs=0.01)


@pytest.mark.parametrize("kind", [TreeRegressor, TreeClassifier])
@pytest.mark.parametrize("options", [{"splitter": "random"}, {"max_subset_categories": 2}])
@pytest.mark.parametrize("leaf", [1, 6])
def test_rows_reach_the_leaves_that_were_grown_on_them(kind, options, leaf):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 2))).mask(rng.random((500, 2)) < 0.3)
    X[2] = pd.Categorical.from_codes(rng.integers(-1, 20, size=500), range(20))
    model = kind(min_samples_leaf=leaf, random_state=0, **options).fit(X, rng.integers(3, size=500))
    sizes, leaves = model.tree_.n_rows, np.flatnonzero(model.tree_.left == 0)
    assert np.bincount(model.apply(X))[leaves].tolist() == sizes[leaves].tolist()
    assert sizes.min() == leaf


@pytest.mark.parametrize("kind", [TreeRegressor, TreeClassifier])
def test_categories_that_clearly_differ_are_ordered_by_their_targets(kind):
    X = pd.DataFrame({"issuer": list("abcdef") * 10})
    tree = kind(max_subset_categories=5).fit(X, [2, 0, 1, 0, 2, 1] * 10)
    assert tree.get_n_leaves() == 3
    assert tree.predict(X[:6]).tolist() == [2, 0, 1, 0, 2, 1]
    assert tree.predict(pd.DataFrame({"issuer": ["new", None]})).std() == 0


@pytest.mark.parametrize(("effect", "margin"), [(0, -0.02), (1, 0.1)])
def test_a_forest_does_not_overfit_hundreds_of_categories(effect, margin):
    rng = np.random.default_rng(0)
    X, codes = pd.DataFrame(rng.normal(size=(4500, 3))), rng.integers(300, size=4500)
    y = X[0] + effect * rng.normal(size=300)[codes] + rng.normal(size=4500)
    X[3] = pd.Categorical(codes)
    ours, theirs = (
        kind(30, max_features=2, random_state=0).fit(X[:1500], y[:1500]).score(X[1500:], y[1500:])
        for kind in (ForestRegressor, RandomForestRegressor)
    )
    assert ours > theirs + margin


def test_the_order_of_categories_leaks_nothing_to_rows_out_of_bag():
    rng = np.random.default_rng(0)
    X, y = (
        pd.DataFrame({"id": rng.integers(700, size=2000).astype(str)}),
        rng.integers(2, size=2000),
    )
    assert ForestClassifier(30, oob_score=True, random_state=0).fit(X, y).oob_score_ < 0.53


@pytest.mark.parametrize("options", [{}, {"splitter": "random", "max_bins": 16}])
@pytest.mark.parametrize("count", [9, 30])
def test_categories_that_only_later_rows_hold_change_no_forecast(options, count):
    rng = np.random.default_rng(0)
    codes, y = 3 * rng.integers(count, size=400), rng.integers(3, size=400)

    def forecasts(listed):
        X = pd.DataFrame({"sector": pd.Categorical(codes, listed), "x": np.arange(400) % 7})
        forest = ForestClassifier(5, max_depth=3, random_state=0, **options).fit(X, y)
        return forest.predict_proba(pd.DataFrame({"sector": range(-5, 99), "x": 0}))

    np.testing.assert_array_equal(forecasts(range(-5, 99)), forecasts(np.unique(codes)))


def test_a_small_bag_has_room_for_a_random_cut_of_many_classes():
    X, y = np.arange(2000.0)[:, None], np.arange(2000) // 2
    forest = ForestClassifier(1, splitter="random", max_samples=20, random_state=0).fit(X, y)
    (tree,) = forest.members_
    assert (tree.value[tree.left == 0].max(axis=1) == 1).all()

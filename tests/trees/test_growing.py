from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from ensemble_lab import Dataset, InputError, TreeClassifier, TreeRegressor
from ensemble_lab.models.forest import SingleTree
from ensemble_lab.models.model import fit_together
from ensemble_lab.trees.logarithm import x_log2_x
from ensemble_lab.trees.views import NO_LIMIT, TreeView

VIEWS = st.builds(
    TreeView,
    st.sampled_from([1, 2, 5, NO_LIMIT]),
    st.sampled_from([2, 9, 60]),
    st.sampled_from([0.0, 0.004, 0.01, 0.02]),
    st.sampled_from([0.0, 0.5, 30.0]),
)


@given(st.integers(0, 10**6), st.lists(VIEWS, min_size=2, max_size=4), st.sampled_from([0, 2, 3]))
def test_a_view_of_a_larger_tree_has_the_bits_of_a_direct_fit(seed, views, n_classes):
    rng = np.random.default_rng(seed)
    X, weight = rng.integers(6, size=(200, 4)).astype(float), rng.integers(3, size=200) / 7
    y = X[:, 0] * X[:, 1] + 5 * rng.normal(size=200)
    y = (y // 9 % n_classes).astype(int) if n_classes else y
    data = Dataset(pd.DataFrame(X), y, classes=tuple("abc"[:n_classes]) or None, weight=weight)

    def answers(views):
        fit = fit_together([SingleTree(max_features=2, **v._asdict()) for v in views], data, seed)
        return list(zip(fit.predict(data.X), fit.sizes(), fit.gains(), strict=True))

    for view, shared in zip(views, answers(views), strict=True):
        np.testing.assert_equal(shared, answers([view])[0])


@pytest.mark.parametrize("n_rows", [5, 13, 100, 700, 5000, 70_000])
def test_full_tree_separates_clustered_values_of_any_count(n_rows):
    rng = np.random.default_rng(n_rows)
    x = rng.permutation(n_rows).astype(float)
    X = np.column_stack([x, np.where(x % 50 == 0, -x, x)])
    y = rng.normal(size=n_rows)
    np.testing.assert_array_equal(TreeRegressor(random_state=0).fit(X, y).predict(X), y)


def impurity(y, n_classes):
    targets = np.eye(n_classes)[y] if n_classes else y
    return ((targets - targets.mean(axis=0)) ** 2).sum()


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("seed", range(8))
def test_subset_split_is_the_best_of_all_subsets(n_classes, seed):
    rng = np.random.default_rng(seed)
    n_rows = [15, 300][seed % 2]
    codes = rng.integers(-1, 6, size=n_rows)  # -1 is missing.
    y = rng.integers(n_classes, size=n_rows) if n_classes else rng.normal(size=n_rows)
    X = pd.DataFrame({"sector": pd.Categorical.from_codes(codes, list("abcdef"))})
    tree = (TreeClassifier if n_classes else TreeRegressor)(max_depth=1).fit(X, y)
    present = np.unique(codes)
    sides = [np.isin(codes, s) for k in range(1, len(present)) for s in combinations(present, k)]
    best = min(impurity(y[side], n_classes) + impurity(y[~side], n_classes) for side in sides)
    left = tree.apply(X) == 1
    assert impurity(y[left], n_classes) + impurity(y[~left], n_classes) == pytest.approx(best)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_thousands_of_categories_are_learned(criterion):
    rng = np.random.default_rng(0)
    codes = rng.integers(3000, size=9000)
    X, y = pd.DataFrame({"issuer": codes.astype(str)}), rng.integers(4, size=3000)[codes]
    tree = TreeClassifier(criterion=criterion).fit(X, y)
    assert (tree.get_n_leaves(), tree.score(X, y)) == (4, 1)


def test_ordered_categories_are_cut_in_their_order():
    grades = ["low", "mid", "high"]
    column = pd.Categorical(grades * 4, grades, ordered=True)
    y = [0.0, 10.0, 1.0] * 4
    ordered = TreeRegressor(max_depth=1).fit(pd.DataFrame({"g": column}), y)
    unordered = TreeRegressor(max_depth=1).fit(pd.DataFrame({"g": column.as_unordered()}), y)
    plain = pd.DataFrame({"g": grades})
    assert ordered.predict(plain).tolist() == [0, 5.5, 5.5]
    assert unordered.predict(plain).tolist() == [0.5, 10, 0.5]


def test_new_categories_and_missing_values_join_the_larger_side():
    X = pd.DataFrame({"c": pd.Categorical(list("aaab"), list("abz"))})
    tree = TreeRegressor().fit(X, [1, 1, 1, 9])
    assert tree.predict(pd.DataFrame({"c": ["b", "z", "new", None]})).tolist() == [9, 1, 1, 1]


def test_neighbouring_floats_are_told_apart():
    X = [[1.0], [np.nextafter(1, 2)], [np.nextafter(np.nextafter(1, 2), 2)]]
    assert TreeRegressor().fit(X, [1, 2, 3]).predict(X).tolist() == [1, 2, 3]


def test_a_large_offset_in_the_target_changes_no_split():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(500, 3)), rng.integers(100, size=500).astype(float)
    near, far = (TreeRegressor(max_depth=4, random_state=0).fit(X, y + c) for c in (0, 1e9))
    np.testing.assert_array_equal(near.apply(X), far.apply(X))


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"criterion": "ginni"}, "Did you mean 'gini'"),
        ({"max_depth": 0}, "max_depth=0"),
        ({"max_features": "sqr"}, "Did you mean 'sqrt'"),
        ({"min_samples_leaf": 1.5}, "a count of at least 1, or a share"),
        ({"cp": -1}, "cp=-1"),
        ({"shrinkage": -1}, "shrinkage=-1"),
    ],
)
def test_bad_options_are_named(option, message):
    with pytest.raises(InputError, match=message):
        TreeClassifier(**option).fit([[0], [1]], [0, 1])


def test_a_cut_between_known_and_missing_survives_rounding():
    tree = TreeRegressor().fit([[1.0], [np.nan]], [100.0, 100.0003])
    assert tree.predict([[1.0], [np.nan]]).tolist() == [100.0, 100.0003]


@given(st.integers(0, 10**6), st.sampled_from([0, 3]), st.sampled_from([0.0, 1e6]))
def test_no_node_is_empty_whatever_is_missing_or_weighted(seed, n_classes, offset):
    rng = np.random.default_rng(seed)
    X = np.where(rng.random((300, 3)) < 0.3, np.nan, rng.normal(size=(300, 3)))
    y = rng.integers(n_classes, size=300) if n_classes else offset + rng.normal(size=300)
    model = (TreeClassifier if n_classes else TreeRegressor)(random_state=seed)
    tree = model.fit(X, y, 10 ** rng.uniform(-6, 6, 300)).tree_
    leaves = np.flatnonzero(tree.left == 0)
    assert np.bincount(model.apply(X))[leaves].tolist() == tree.n_rows[leaves].tolist()


def test_a_column_of_dates_is_refused_by_name():
    with pytest.raises(InputError, match="'issued' holds times"):
        TreeRegressor().fit(pd.DataFrame({"issued": pd.date_range("2020", periods=2)}), [0, 1])


def test_the_fast_logarithm_is_as_exact_as_numpys():
    x = np.r_[np.geomspace(1e-14, 1e20, 3000), np.arange(4090.0, 4100), 1 - 1e-15, 1 + 1e-15]
    found = np.array(list(map(njit(lambda value: x_log2_x(value)), x)))
    np.testing.assert_allclose(found / x, np.log2(x), rtol=5e-16, atol=5e-16)

"""Our trees beside scikit-learn's.

Where two features cut a node equally well each library picks at random, and a small node often
has such ties. So whole trees are compared where nodes are large, and elsewhere every one of our
splits must gain as much as scikit-learn's best split of the same rows.
"""

import numpy as np
import pytest
import sklearn
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ensemble_lab import TreeClassifier, TreeRegressor

TASKS = [("squared_error", 0), ("gini", 2), ("gini", 4), ("entropy", 2), ("entropy", 4)]


def problem(seed, n_classes, n_rows, missing):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4)).astype(np.float32).astype(float)
    X[:, 1] = np.round(X[:, 1] * 2)
    X[:, 2] = X[:, 2] > 0
    y = X[:, 0] * X[:, 2] + np.sin(X[:, 1]) + rng.normal(size=n_rows)
    if n_classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, n_classes) / n_classes))
    if missing:
        X[rng.random(X.shape) < 0.15] = np.nan
    return X, y, rng.uniform(0.1, 3, n_rows)


def pair(criterion, **options):
    if criterion == "squared_error":
        return TreeRegressor(**options), DecisionTreeRegressor(**options)
    options["criterion"] = criterion
    return TreeClassifier(**options), DecisionTreeClassifier(**options)


@pytest.mark.parametrize(("criterion", "n_classes"), TASKS)
@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_trees_with_large_nodes_are_the_same(criterion, n_classes, missing, seed):
    X, y, weight = problem(seed, n_classes, 5000, missing)
    ours, theirs = pair(criterion, max_depth=5, min_samples_leaf=25, random_state=seed)
    ours.fit(X, y, weight), theirs.fit(X, y, weight)
    fresh = problem(seed + 100, n_classes, 500, missing)[0]
    method = "predict_proba" if n_classes else "predict"
    assert ours.get_n_leaves() == theirs.get_n_leaves()
    np.testing.assert_allclose(
        getattr(ours, method)(fresh), getattr(theirs, method)(fresh), 0, 1e-9
    )
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, 0, 1e-9)


@pytest.mark.parametrize(("criterion", "n_classes"), TASKS)
@pytest.mark.parametrize(("missing", "weighted"), [(False, False), (True, True)])
def test_every_split_of_a_full_tree_is_the_best(criterion, n_classes, missing, weighted):
    X, y, weight = problem(7, n_classes, 150, missing)
    weight = weight if weighted else np.ones(len(y))
    tree = pair(criterion, random_state=0)[0].fit(X, y, weight).tree_
    visited = tree.paths(X)
    for node in np.flatnonzero(tree.left):
        rows = visited[tree.depth[node]] == node
        stump = pair(criterion, max_depth=1)[1].fit(X[rows], y[rows], weight[rows]).tree_
        best = (stump.impurity * stump.weighted_n_node_samples)[1:].sum()
        ours = tree.impurity[tree.left[node] :][:2].sum()
        # scikit-learn 1.8 overlooks some splits of missing values.
        if not (missing and sklearn.__version__.startswith("1.8.") and ours < best):
            assert ours == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 5, 2: 2}])
def test_class_weights_agree(class_weight):
    X, y, _ = problem(0, 4, 2000, False)
    y = np.minimum(y, 2)
    ours, theirs = pair("gini", min_weight_fraction_leaf=0.05, class_weight=class_weight)
    np.testing.assert_allclose(ours.fit(X, y).predict_proba(X), theirs.fit(X, y).predict_proba(X))

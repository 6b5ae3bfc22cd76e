"""Pruning, views and surrogates on cases small enough to work out by hand."""

import numpy as np
import pandas as pd
import pytest

from ensemble_lab import Dataset, ForestRegressor, TreeClassifier, TreeRegressor
from ensemble_lab.models.forest import SingleTree
from ensemble_lab.studies.explain.surrogates import surrogate_gains
from ensemble_lab.trees.views import TreeView, count_leaves, node_maps

X4 = [[1], [2], [3], [4]]
# The root's squared error is 154. Its split removes 144, the left child's 2 and the right's 8.
Y4 = [0, 2, 11, 15]


@pytest.mark.parametrize(
    ("cp", "forecasts"),
    [
        (1.9 / 154, [0, 2, 11, 15]),
        (2 / 154, [1, 1, 11, 15]),  # A gain must exceed the threshold.
        (7.9 / 154, [1, 1, 11, 15]),
        (8.1 / 154, [1, 1, 13, 13]),
        (143 / 154, [1, 1, 13, 13]),
        (145 / 154, [7, 7, 7, 7]),
    ],
)
def test_a_split_stays_if_it_gains_more_than_cp_times_the_roots_error(cp, forecasts):
    assert TreeRegressor(cp=cp).fit(X4, Y4).predict(X4).tolist() == forecasts


@pytest.mark.parametrize(("cp", "leaves"), [(0.33, 4), (0.34, 1)])
def test_a_split_without_gain_stays_for_the_sake_of_those_below_it(cp, leaves):
    # In an exclusive or, three splits remove the whole error: a third each.
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0.0, 1, 1, 0]
    assert TreeRegressor(cp=cp).fit(X, y).get_n_leaves() == leaves


def test_a_branch_whose_error_is_large_is_still_pruned_if_its_split_gains_little():
    # Both sides keep an error of 200, so only pruning can see that the split gains 1 of 401.
    X, y = [[0], [0], [1], [1]], [0, 20, 1, 21]
    assert TreeRegressor(cp=0.002).fit(X, y).predict([[0], [1]]).tolist() == [10, 11]
    assert TreeRegressor(cp=0.003).fit(X, y).predict([[0], [1]]).tolist() == [10.5, 10.5]
    forest = ForestRegressor(2, cp=0.003, sampler="subsample", max_samples=4).fit(X, y)
    assert forest.predict([[0], [1]]).tolist() == [10.5, 10.5]


def test_a_child_that_would_be_pruned_first_does_not_count_for_its_ancestors():
    # The splits gain 0 at the root, 30 at each of its children, and 26 further down. That is 21.5
    # a split, but as in rpart the last is left out, being weaker than its parent: 20 a split.
    shape = TreeRegressor().fit([[0], [1], [2], [3], [4]], [0, 1, 10, 100, 110]).tree_
    assert shape.left.tolist() == [1, 3, 7, 5, 0, 0, 0, 0, 0]
    tree = shape._replace(impurity=np.array([100.0, 70, 30, 40, 0, 7, 7, 0, 0]))
    assert count_leaves(tree, (TreeView(cp=0.19), TreeView(cp=0.21))).tolist() == [5, 1]


def test_classes_are_pruned_by_misclassified_rows_and_not_by_impurity():
    # The sides hold 0 of 4 and 1 of 4 positives: Gini falls, but one row stays misclassified.
    X, y = [[0]] * 4 + [[1]] * 4, [0] * 7 + [1]
    assert TreeClassifier().fit(X, y).get_n_leaves() == 2
    assert TreeClassifier(cp=1e-6).fit(X, y).get_n_leaves() == 1
    # Weighted by 4, that row wins its side, and the misclassified weight falls from 4 to 3.
    leaves = [TreeClassifier(cp=cp).fit(X, y, [1] * 7 + [4]).get_n_leaves() for cp in (0.24, 0.26)]
    assert leaves == [2, 1]


def test_node_maps_take_each_node_to_where_its_rows_end():
    # The root has children 1 and 2, node 1 has 3 and 4, and node 2 has 5 and 6.
    tree = TreeRegressor().fit(X4, Y4).tree_
    views = (TreeView(), TreeView(max_depth=1), TreeView(min_samples_split=5), TreeView(cp=0.02))
    assert node_maps(tree, views).T.tolist() == [
        [0, 1, 2, 3, 4, 5, 6],
        [0, 1, 2, 1, 1, 2, 2],
        [0, 0, 0, 0, 0, 0, 0],
        [0, 1, 2, 1, 1, 5, 6],
    ]
    assert count_leaves(tree, views).tolist() == [4, 2, 1, 3]
    assert tree.cut(views[3]).left.tolist() == [1, 0, 3, 0, 0]


def test_shrinkage_divides_each_step_by_one_plus_its_share_of_the_parents_rows():
    # The root's mean is 7, with 4 rows. Steps of ±6 are halved, and then ±1 and ±2 cut to a third.
    expected = [4 - 1 / 3, 4 + 1 / 3, 10 - 2 / 3, 10 + 2 / 3]
    for weight in (None, [0.01] * 4):
        assert TreeRegressor(shrinkage=4).fit(X4, Y4, weight).predict(X4) == pytest.approx(expected)
    forest = ForestRegressor(2, shrinkage=4, sampler="subsample", max_samples=4).fit(X4, Y4)
    assert forest.predict(X4) == pytest.approx(expected)
    shares = TreeClassifier(shrinkage=4).fit(X4, [0, 0, 0, 1]).predict_proba([[1], [4]])
    assert shares.tolist() == [[0.875, 0.125], [0.375, 0.625]]


def test_rparts_least_sizes_count_rows():
    X, y = np.arange(6)[:, None], [0, 0, 0, 0, 0, 6]
    assert TreeRegressor(min_samples_leaf=2).fit(X, y).predict(X).tolist() == [0, 0, 0, 0, 3, 3]
    assert TreeRegressor(min_samples_split=7).fit(X, y).get_n_leaves() == 1
    assert TreeRegressor(min_samples_split=6).fit(X, y).get_n_leaves() == 2


def stump_gains(columns):
    """The first feature splits ten rows into six and four, and removes an error of 2.4."""
    X = pd.DataFrame({"first": np.arange(10.0), **columns})
    model = SingleTree(max_depth=1)
    fit = model.fit_together([model], Dataset(X, np.repeat([0.0, 1.0], [6, 4])), 0, 1)
    return surrogate_gains(fit.committee.members[0], fit.grower)


@pytest.mark.parametrize(
    ("column", "adjusted_agreement"),
    [
        ([0, 0, 0, 0, 0, 1, 1, 1, 1, 1], (9 - 6) / 4),
        ([1, 1, 1, 1, 0, 0, 0, 0, 0, 0], (8 - 6) / 4),  # A surrogate may run the other way.
        ([0, 1, 0, 1, 0, 1, 0, 1, 0, 1], 0),  # No better than sending all with the majority.
        ([0, 0, 0, 0, 0, 0, 0, 0, 0, 1], 0),  # It must send two rows each way.
        ([0, 0, 0, 0, 1, np.nan, 1, 1, 1, np.nan], (7 - 6) / 4),  # Missing values never agree.
        (pd.Categorical(list("aaaccb" + "bbbc")), (8 - 6) / 4),
    ],
)
def test_a_surrogate_gets_the_gain_times_its_adjusted_agreement(column, adjusted_agreement):
    assert stump_gains({"other": column}) == pytest.approx([2.4, 2.4 * adjusted_agreement])


def test_only_the_five_best_surrogates_count():
    columns = {f"good {k}": [0] * 5 + [1] * 5 for k in range(5)}
    gains = stump_gains({"fair": [0] * 4 + [1] * 6, **columns})
    assert gains == pytest.approx([2.4, 0, *[1.8] * 5])

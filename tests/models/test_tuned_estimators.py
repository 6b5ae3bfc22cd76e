import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import ensemble_lab as lab
from ensemble_lab.data.builtin.public import credit

SPACE = {"max_depth": [2, 6]}


@parametrize_with_checks(
    [
        lab.TunedClassifier("tree", SPACE),
        lab.TunedRegressor("tree", SPACE),
        lab.BlendRegressor(["tree"]),
    ],
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_it_chooses_and_forecasts_as_a_grid_search_on_the_same_folds():
    X, y = make_classification(300, n_informative=4, random_state=0)
    pipeline = make_pipeline(StandardScaler(), KNeighborsClassifier())
    space, folds = {"kneighborsclassifier__n_neighbors": [1, 9, 25, 150]}, KFold(3)
    ours = lab.TunedClassifier(pipeline, space, validation=folds).fit(X, y)
    theirs = GridSearchCV(pipeline, space, scoring="neg_brier_score", cv=folds).fit(X, y)
    assert ours.best_params_ == theirs.best_params_
    np.testing.assert_allclose(ours.tuning_["score"], -theirs.cv_results_["mean_test_score"])
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


def test_our_forest_is_tuned_out_of_bag_and_pickles_with_its_categories():
    data = credit().take(np.arange(400))
    X, y = data.X.astype({"Job": "str"}), np.array(data.classes)[data.y]
    tuned = lab.TunedClassifier(lab.ForestClassifier(25), SPACE, random_state=1).fit(X, y)
    assert set(tuned.tuning_["validation"]) == {"out of bag"}
    forest = lab.ForestClassifier(25, random_state=1, **tuned.best_params_).fit(X, y)
    few = X[X["Job"] == "partime"]
    loaded = pickle.loads(pickle.dumps(tuned))
    np.testing.assert_array_equal(loaded.predict_proba(few), forest.predict_proba(few))


def test_spans_passed_to_fit_make_the_folds_follow_time():
    X, days = np.random.default_rng(0).normal(size=(90, 2)), pd.date_range("2020", periods=93)
    tuned = lab.TunedRegressor("tree", SPACE).fit(X, X[:, 0], start=days[:-3], end=days[3:])
    assert set(tuned.tuning_["validation"]) == {"forward folds"}


def test_a_blend_gives_the_say_to_the_member_that_suits_the_data():
    X = np.random.default_rng(0).normal(size=(300, 2))
    blend = lab.BlendClassifier(["linear", lab.TreeClassifier(max_depth=6)], random_state=0)
    for y, best in [(X.sum(axis=1) > 0, "linear"), (np.abs(X[:, 0]) > 0.7, "TreeClassifier")]:
        assert blend.fit(X, y).members_.set_index("estimator")["weight"][best] > 0.7
        assert blend.score(X, y) > 0.95
    with pytest.raises(lab.InputError, match="Did you mean 'linear'"):
        lab.BlendClassifier(["liner"]).fit(X, y)

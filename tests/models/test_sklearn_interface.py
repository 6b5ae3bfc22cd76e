import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import ensemble_lab as lab


def expected_failures(estimator):
    # scikit-learn's own forests fail these too: a weight of 2 is not two chances to be drawn.
    if not hasattr(estimator, "sampler"):
        return {}
    reason = "bags are drawn from rows, whatever their weights"
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@parametrize_with_checks(
    [
        lab.TreeClassifier(),
        lab.TreeRegressor(),
        lab.ForestClassifier(5, weighting="accuracy"),
        lab.ForestRegressor(5, weighting="variance"),
        lab.BaggedClassifier(n_estimators=3),
        lab.BaggedRegressor(n_estimators=3),
    ],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_forest_works_in_a_pipeline_and_grid_search_and_pickles():
    X, y = make_classification(300, random_state=0)
    pipeline = make_pipeline(StandardScaler(), lab.ForestClassifier(20, random_state=0))
    grid = {"forestclassifier__max_depth": [1, 5], "forestclassifier__weighting": ["accuracy"]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(X, y)
    assert search.best_params_["forestclassifier__max_depth"] == 5
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(search)).predict_proba(X), search.predict_proba(X)
    )


def test_forests_score_like_scikit_learns():
    X, y = make_classification(4000, n_informative=8, flip_y=0.1, random_state=0)
    areas = [
        roc_auc_score(y[1000:], forest.fit(X[:1000], y[:1000]).predict_proba(X[1000:])[:, 1])
        for forest in (lab.ForestClassifier(random_state=0), RandomForestClassifier(random_state=0))
    ]
    assert areas[0] == pytest.approx(areas[1], abs=0.005)
    X, y = make_friedman1(3000, noise=1, random_state=0)
    ours, theirs = (
        kind(oob_score=True, random_state=0).fit(X[:600], y[:600])
        for kind in (lab.ForestRegressor, RandomForestRegressor)
    )
    assert ours.score(X[600:], y[600:]) == pytest.approx(theirs.score(X[600:], y[600:]), abs=0.01)
    assert ours.oob_score_ == pytest.approx(theirs.oob_score_, abs=0.02)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=0.02)


def test_bagged_pipeline_gets_the_frame_and_the_weights():
    X = pd.DataFrame({"desk": ["a", "a", "b", "b"] * 30})
    y = np.array([0, 1, 0, 1] * 30)
    member = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["desk"])), LogisticRegression()
    )
    weight = np.array([9, 1, 1, 9] * 30)
    bagged = lab.BaggedClassifier(member, random_state=0).fit(X, y, weight)
    np.testing.assert_allclose(bagged.predict_proba(X[1:3])[:, 1], [0.1, 0.9], atol=0.05)


def test_weights_are_refused_by_a_member_that_cannot_take_them():
    with pytest.raises(lab.InputError, match="KNeighborsClassifier cannot take sample weights"):
        lab.BaggedClassifier(KNeighborsClassifier()).fit(np.eye(20), [0, 1] * 10, np.ones(20))

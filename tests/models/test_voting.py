import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.covariance import LedoitWolf
from sklearn.datasets import make_classification, make_friedman1
from sklearn.svm import SVC

from ensemble_lab import (
    BaggedClassifier,
    ForestClassifier,
    ForestRegressor,
    InputError,
    TreeClassifier,
)

X, Y = make_classification(400, 6, n_informative=4, flip_y=0.2, random_state=0)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("voting", ["soft", "hard"])
@pytest.mark.parametrize(
    ("weighting", "formula"),
    [("uniform", np.ones_like), ("accuracy", lambda c: c), ("variance", lambda c: 1 - c**2)],
)
def test_forest_is_the_weighted_vote_of_its_trees(n_classes, voting, weighting, formula):
    y = Y + (n_classes == 3) * (X[:, 0] > 1)
    forest = ForestClassifier(15, max_depth=4, weighting=weighting, voting=voting, random_state=0)
    trees = forest.fit(X, y).estimators_
    skill = np.array([tree.score(X, y) for tree in trees])
    votes = [
        tree.predict_proba(X) if voting == "soft" else np.eye(n_classes)[tree.predict(X)]
        for tree in trees
    ]
    np.testing.assert_allclose(forest.member_skill_, skill)
    np.testing.assert_allclose(forest.vote_weights_, formula(skill) / formula(skill).sum())
    expected = np.average(votes, axis=0, weights=formula(skill))
    np.testing.assert_allclose(forest.predict_proba(X), expected, atol=1e-12)


def test_regression_skill_is_correlation_floored_at_zero():
    rng = np.random.default_rng(0)
    noise, y = rng.normal(size=(300, 2)), rng.normal(size=300)
    forest = ForestRegressor(40, max_samples=5, weighting="accuracy", random_state=0).fit(noise, y)
    correlation = np.array([np.corrcoef(t.predict(noise), y)[0, 1] for t in forest.estimators_])
    assert correlation.min() < 0
    np.testing.assert_allclose(forest.member_skill_, np.maximum(correlation, 0), atol=1e-12)


def test_out_of_bag_skill_and_votes_use_only_rows_outside_the_bag():
    bags = []

    def recorded(rows, size, rng):
        bags.append(rng.integers(len(rows), size=len(rows)))
        return bags[-1]

    forest = ForestClassifier(
        4, sampler=recorded, weighting="accuracy", skill_on="oob", oob_score=True, random_state=0
    ).fit(X, Y)
    out = np.array([~np.isin(np.arange(len(Y)), bag) for bag in bags])
    trees = forest.estimators_
    skill = [tree.score(X[rows], Y[rows]) for tree, rows in zip(trees, out, strict=True)]
    np.testing.assert_allclose(forest.member_skill_, skill)
    say, voted = out * forest.vote_weights_[:, None], out.any(axis=0)
    votes = np.array([tree.predict_proba(X)[:, 1] for tree in trees])
    expected = (say * votes).sum(axis=0)[voted] / say.sum(axis=0)[voted]
    np.testing.assert_allclose(forest.oob_decision_function_[voted, 1], expected)
    assert np.isnan(forest.oob_decision_function_[~voted]).all()


@pytest.mark.parametrize("labels", [[-1, 1], [1, 2], ["down", "up"]])
@pytest.mark.parametrize(
    "make",
    [
        lambda: ForestClassifier(10, weighting="variance", random_state=0),
        lambda: BaggedClassifier(SVC(), 5, weighting="accuracy", random_state=0),
        lambda: TreeClassifier(max_depth=3, random_state=0),
    ],
)
def test_the_spelling_of_labels_changes_nothing(make, labels):
    plain, spelt = make().fit(X, Y), make().fit(X, np.array(labels)[Y])
    np.testing.assert_array_equal(spelt.predict_proba(X), plain.predict_proba(X))
    np.testing.assert_array_equal(spelt.predict(X), np.array(labels)[plain.predict(X)])


def test_a_member_that_saw_one_class_votes_for_it():
    y = np.r_[np.zeros(98, int), 1, 1]
    bagged = BaggedClassifier(SVC(), 20, max_samples=10, random_state=0).fit(X[:100], y)
    one_class = bagged.estimators_.count(None)
    assert 0 < one_class < 20
    assert bagged.predict_proba(X[:100]).shape == (100, 2)
    assert bagged.predict_proba(X[:100])[:, 0].min() >= one_class / 20


def test_perfect_members_get_uniform_weights_and_a_perfect_out_of_bag_score():
    y = np.repeat([0, 1], 20)
    forest = ForestClassifier(2, weighting="variance", oob_score=True, random_state=0)
    forest.fit(y[:, None], y)
    assert forest.member_skill_.tolist() == [1, 1]
    assert forest.vote_weights_.tolist() == [0.5, 0.5]
    assert forest.oob_score_ == 1
    assert forest.oob_share_ == np.isfinite(forest.oob_decision_function_[:, 0]).mean() < 1


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("seed", range(5))
def test_the_first_class_wins_an_even_split_whatever_the_rounding(n_classes, seed):
    rng = np.random.default_rng(seed)
    half = rng.random(50)
    order = iter(range(100))
    forest = ForestClassifier(
        100,
        voting="hard",
        sampler=lambda rows, size, rng: np.array([next(order) // 50]),
        weighting=lambda members: np.r_[half, rng.permutation(half)],
    ).fit(np.zeros((n_classes, 1)), ["a", "b", "c"][:n_classes])
    assert forest.predict([[0]]).tolist() == ["a"]
    assert len(set(forest.predict_proba([[0]])[0, :2])) == 1


def test_weights_change_neither_the_number_of_draws_nor_anything_when_rescaled():
    features, y = make_classification(1000, random_state=0)
    forests = [
        ForestClassifier(5, max_samples=0.2, random_state=0).fit(features, y, np.full(1000, weight))
        for weight in (0.2, 1, 300)
    ]
    assert [tree.weight[0] / 0.2 for tree in forests[0].members_] == pytest.approx([200] * 5)
    for forest in forests[1:]:
        np.testing.assert_array_equal(
            forest.predict_proba(features), forests[0].predict_proba(features)
        )


def test_threads_change_no_bit():
    features, y = make_friedman1(6000, random_state=0)
    one, two = (
        ForestRegressor(8, max_depth=8, weighting="accuracy", n_jobs=n, random_state=0).fit(
            features, y
        )
        for n in (1, 2)
    )
    np.testing.assert_array_equal(one.predict(features), two.predict(features))


def test_min_variance_matches_a_general_solver():
    features, y = make_friedman1(300, noise=1, random_state=0)
    forest = ForestRegressor(
        12, max_depth=3, max_features=2, weighting="min_variance", random_state=0
    )
    errors = np.column_stack([t.predict(features) - y for t in forest.fit(features, y).estimators_])
    mean, covariance = errors.mean(axis=0), LedoitWolf().fit(errors).covariance_
    best = minimize(
        lambda w: (w @ mean) ** 2 + w @ covariance @ w,
        np.full(12, 1 / 12),
        bounds=[(0, 1)] * 12,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-12,
    )
    assert best.x.min() < 1e-9
    np.testing.assert_allclose(forest.vote_weights_, best.x, atol=1e-5)


@pytest.mark.parametrize("scheme", [lambda m: -m.skill, lambda m: [1], lambda m: m.skill * np.nan])
def test_a_scheme_with_bad_weights_is_refused(scheme):
    with pytest.raises(InputError, match="3 finite, non-negative numbers"):
        ForestClassifier(3, weighting=scheme).fit(X, Y)

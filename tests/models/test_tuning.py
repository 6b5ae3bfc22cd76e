import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import ElasticNet, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ensemble_lab import Dataset, InputError
from ensemble_lab.data.builtin.public import credit
from ensemble_lab.data.builtin.synthetic import friedman
from ensemble_lab.evaluation.splits import Holdout, KFold
from ensemble_lab.models import weights
from ensemble_lab.models.adapter import as_model
from ensemble_lab.models.blend import Blend
from ensemble_lab.models.boosting import CatBoost, LightGBM, XGBoost
from ensemble_lab.models.built_in import MODELS
from ensemble_lab.models.forest import Forest, SingleTree
from ensemble_lab.models.linear import Linear
from ensemble_lab.models.model import Randomness, fit_together
from ensemble_lab.models.tuning.search import Grid, Optuna, Random
from ensemble_lab.seeds import stream

CREDIT = credit().take(np.arange(300))
FRIEDMAN = friedman(200)
THREE = friedman(200, classes="threshold", center=14, threshold=2)
FOREST = Forest(n_estimators=25)


def tuning(model, search, data, seed=0, threads=1):
    return fit_together([model.tuned(search)], data, seed, threads).tables()[0]["tuning"]


@pytest.fixture
def fits(monkeypatch):
    """The number of rows of each forest that is grown."""
    sizes, grow = [], Forest.fit_together

    def counted(self, models, data, seed, threads):
        sizes.append(len(data))
        return grow(self, models, data, seed, threads)

    monkeypatch.setattr(Forest, "fit_together", counted)
    return sizes


def test_kfold_chooses_what_a_plain_loop_over_the_same_folds_chooses():
    X, y, counts = FRIEDMAN.X.to_numpy(), FRIEDMAN.y, [1, 3, 7, 20, 60]
    errors = np.empty((len(counts), len(y)))
    for fold in KFold(4).folds(FRIEDMAN, stream(5, "validation")):
        for row, count in enumerate(counts):
            fitted = KNeighborsRegressor(count).fit(X[fold.train], y[fold.train])
            errors[row, fold.test] = fitted.predict(X[fold.test]) - y[fold.test]
    expected = np.sqrt(np.square(errors).mean(axis=1))

    search = Grid(space={"n_neighbors": counts}, validation="kfold", n_splits=4)
    fit = fit_together([as_model(KNeighborsRegressor()).tuned(search)], FRIEDMAN, 5)
    np.testing.assert_allclose(fit.tuning["score"], expected)
    assert fit.tuning["chosen"].tolist() == (expected == expected.min()).tolist()
    refitted = KNeighborsRegressor(counts[expected.argmin()]).fit(X, y)
    np.testing.assert_allclose(next(fit.predict(FRIEDMAN.X)), refitted.predict(X))
    assert 0 < expected.argmin() < 4


def test_candidates_that_share_a_fit_cost_one_and_score_as_alone(fits):
    space = {"max_features": [1, 1.0], "max_depth": [2, None], "shrinkage": [0, 20]}
    table = tuning(FOREST, Grid(space=space), FRIEDMAN, seed=3)
    assert fits == [200] * 3  # Two to validate out of bag, and the winner's.
    assert len(table) == 8
    assert FOREST.tuned(Grid(space=space)).cost(FRIEDMAN, 200).fits == 3
    alone = Forest(n_estimators=25, max_features=1, max_depth=2, shrinkage=20)
    out_of_bag = next(fit_together([alone], FRIEDMAN, 3).out_of_bag())
    assert table["score"][1] == np.sqrt(np.square(out_of_bag - FRIEDMAN.y).mean())


@pytest.mark.parametrize("kind", [Random, Optuna])
def test_the_budget_is_spent_only_on_settings_that_need_a_fit(kind, fits):
    space = {"max_features": {"low": 0.1, "high": 1.0}, "max_depth": [1, 3, 6]}
    table = tuning(FOREST, kind(space=space, budget=4), FRIEDMAN)
    assert len(fits) == 4 + 1
    assert table.groupby("max_features")["max_depth"].agg(list).tolist() == [[1, 3, 6]] * 4
    assert table.equals(tuning(FOREST, kind(space=space, budget=4), FRIEDMAN, threads=2))
    assert not table.equals(tuning(FOREST, kind(space=space, budget=4), FRIEDMAN, seed=1))


DATED = replace(FRIEDMAN, time=np.arange(200), label_end=np.arange(200) + 5)


@pytest.mark.parametrize(
    ("model", "space", "data", "validation"),
    [
        (FOREST, {"max_depth": [2, 3]}, FRIEDMAN, "out of bag"),
        (FOREST, {"sampler": ["bootstrap", "subsample"]}, FRIEDMAN, "out of bag"),
        (FOREST, {"weighting": ["uniform", "greedy"]}, FRIEDMAN, "folds"),
        (FOREST, {"n_estimators": [3, 25]}, FRIEDMAN, "folds"),
        (FOREST, {"max_depth": [2, 3]}, DATED, "forward folds"),
        (FOREST, {"max_depth": [2, 3]}, DATED.take(np.arange(5)), "none"),
        (SingleTree(), {"max_depth": [2, 3]}, FRIEDMAN, "folds"),
    ],
)
def test_validation_follows_the_data(model, space, data, validation):
    assert set(tuning(model, Grid(space=space), data)["validation"]) == {validation}


def test_groups_stay_together_so_that_memorising_them_earns_nothing():
    rng, group = np.random.default_rng(0), np.arange(60).repeat(5)
    X = pd.DataFrame(rng.normal(size=(60, 3))[group] + 0.01 * rng.normal(size=(300, 3)))
    data, search = Dataset(X, rng.normal(size=60)[group]), Grid(space={"max_depth": [1, None]})
    for model in (FOREST, SingleTree()):
        assert tuning(model, search, data)["chosen"].tolist() == [False, True]
        assert tuning(model, search, replace(data, group=group))["chosen"].tolist() == [True, False]


def test_a_tuned_model_scores_as_chance_on_overlapping_labels_of_a_random_walk():
    search, validation, test = Grid(space={"max_depth": [2, None]}, metric="auc"), [], []
    for seed in range(12):
        price = pd.Series(np.random.default_rng(seed).normal(size=700).cumsum())
        X = pd.DataFrame({n: price.diff(n) for n in (20, 40, 60)})[60:-20]
        y = (price.shift(-20) > price)[60:-20].to_numpy().astype(int)
        time = np.arange(len(y))
        data = Dataset(X, y, classes=("down", "up"), time=time, label_end=time + 20)
        (fold,) = Holdout().folds(data, seed)
        fit = fit_together([FOREST.tuned(search)], data.take(fold.train), seed)
        validation.append(fit.tuning["score"][1])
        test.append(roc_auc_score(y[fold.test], next(fit.predict(X.iloc[fold.test]))[:, 1]))
    assert np.mean(validation) < 0.56
    assert np.mean(test) == pytest.approx(0.5, abs=0.08)
    shuffled = tuning(FOREST, search, replace(data, time=None, label_end=None))
    assert shuffled["score"][1] > 0.65


def test_an_option_that_was_given_is_left_out_of_the_estimators_own_space():
    assert "estimator.max_depth" in XGBoost().tuned(Grid()).unused(CREDIT)
    assert "estimator.max_depth" not in XGBoost(max_depth=3).tuned(Grid()).unused(CREDIT)
    assert "max_features" not in Grid().space_for(MODELS["bagging"](), CREDIT)


@pytest.mark.parametrize("name", MODELS)
def test_each_estimator_ships_a_valid_space(name):
    model = MODELS[name]()
    for search in (Grid(), Random()):
        model.tuned(search).check(CREDIT)
        assert search.space_for(model, FRIEDMAN)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"space": {"max_dept": [2]}}, "Did you mean 'max_depth'"),
        ({"space": {"max_depth": [2, 0]}}, "max_depth=0"),
        ({"space": {"max_depth": []}}, "has no value"),
        ({"space": {"max_depth": {"low": 1, "high": 5}}}, "tune=random"),
        ({"space": {"cp": {"low": 0, "high": 1, "log": True}}}, "low=0 is not valid"),
        ({"space": {"weighting": ["gredy"]}}, "Did you mean 'greedy'"),
        ({"space": dict.fromkeys(["max_depth", "shrinkage"], range(1, 200))}, "limit is 10,000"),
        ({"metric": "rmse"}, "tune.metric=rmse"),
        ({"validation": "oob"}, "tune.validation"),
    ],
)
def test_a_bad_search_is_refused_before_it_runs(options, message):
    with pytest.raises(InputError, match=message):
        FOREST.tuned(Grid(**options)).check(CREDIT)


def test_greedy_weights_equal_a_plain_loop():
    rng = np.random.default_rng(0)
    y, weight = rng.normal(size=80), rng.random(80)
    forecasts = y[:, None] + rng.normal(size=(80, 5)) * [1, 1.2, 1.5, 3, 9]
    chosen = []
    for _ in range(20):
        errors = [forecasts[:, [*chosen, j]].mean(axis=1) - y for j in range(5)]
        chosen.append(np.argmin(np.square(errors) @ weight))
    held_out = np.ones((80, 5), bool)
    evidence = weights.Evidence(forecasts[..., None], y, weight, held_out, held_out)
    members = weights.Members(5, None, lambda: evidence)
    assert weights.greedy(members, 20).tolist() == np.bincount(chosen, minlength=5).tolist()


def test_a_blend_is_the_weighted_mean_of_its_members_refitted_on_all_rows():
    members = [FOREST, XGBoost(10), Linear()]
    fit = fit_together([Blend(members).assembled(weights.accuracy, None)], THREE, 4)
    table = fit.tables()[0]["members"]
    forecasts = [member.forecast(THREE, THREE.X, 4) for member in members]
    expected = np.average(forecasts, axis=0, weights=table["skill"])
    np.testing.assert_allclose(next(fit.predict(THREE.X)), expected, atol=1e-12)
    assert table["skill"].max() < 0.9  # On its own training rows the forest is always right.


def test_a_blend_gives_no_say_for_memorising_the_training_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 4)))
    data = Dataset(X, X[0].to_numpy() + rng.normal(size=300))
    blend = Blend([as_model(KNeighborsRegressor(1)), Linear()]).assembled(weights.greedy, None)
    assert fit_together([blend], data, 0).tables()[0]["members"]["weight"][1] > 0.85


@pytest.mark.parametrize("data", [CREDIT, DATED, THREE])
def test_under_tune_every_candidate_is_a_member_and_schemes_share_the_fits(data):
    search = Grid(space={"max_depth": [1, 4], "alpha": [1.0, 50.0, 900.0]})
    schemes = [weights.uniform, weights.greedy, weights.min_variance]
    blend = Blend([FOREST, XGBoost(5), Linear()])
    models = [blend.assembled(scheme, None).tuned(search) for scheme in schemes]
    fit = fit_together(models, data, 1, threads=2)
    assert fit.tables()[1]["tuning"]["estimator"].value_counts().tolist() == [3, 2, 2]
    for model, shared in zip(models, fit.predict(data.X), strict=True):
        np.testing.assert_array_equal(shared, model.forecast(data, data.X, 1))


def test_a_scheme_reads_forecasts_targets_and_held_out_rows():
    seen = {}

    def scheme(members):
        seen.update(forecasts=members.forecasts, y=members.targets, held_out=members.held_out)
        return np.ones(len(members))

    Blend([Linear(), SingleTree()]).assembled(scheme, None).forecast(DATED, DATED.X)
    assert seen["forecasts"].shape == seen["held_out"].shape == (200, 2)
    assert np.array_equal(seen["y"], DATED.y)
    assert np.flatnonzero(seen["held_out"].all(axis=1)).min() in range(97, 104)
    FOREST.assembled(scheme, None).forecast(THREE, THREE.X)
    assert seen["forecasts"].shape == (200, 25, 3)
    assert seen["held_out"].mean() == pytest.approx(np.exp(-1), abs=0.02)


@pytest.mark.parametrize("kind", [LightGBM, CatBoost])
@pytest.mark.parametrize("data", [CREDIT, FRIEDMAN, THREE])
def test_the_rival_boosters_share_their_rounds(kind, data):
    models = [kind(rounds, 2, subsample=None if data is THREE else 0.7) for rounds in (210, 40, 4)]
    models[0].check(data)
    shared, alone = (fit_together(own, data, 2) for own in (models, models[1:2]))
    for read in (lambda f: list(f.predict(data.X)), lambda f: f.sizes(), lambda f: f.gains()):
        np.testing.assert_equal(read(shared)[1], read(alone)[0])
    forecast = next(shared.predict(data.X))
    assert (
        (forecast.argmax(1) == data.y).mean() > 0.85
        if data.classes
        else r2_score(data.y, forecast) > 0.85
    )


@pytest.mark.parametrize(
    ("library", "model"),
    [
        ("lightgbm", LightGBM(max_depth=11)),
        ("catboost", CatBoost(max_depth=1)),
        ("optuna", FOREST.tuned(Optuna())),
    ],
)
def test_a_missing_library_gives_the_install_command(library, model, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(InputError, match=f"pip install {library}"):
        model.check(CREDIT)


def test_the_elastic_net_equals_scikit_learns_and_ignores_the_targets_units():
    X, y = FRIEDMAN.X, FRIEDMAN.y
    net = make_pipeline(StandardScaler(), ElasticNet(20 / 200, l1_ratio=0.7))
    expected = net.fit(X, (y - y.mean()) / y.std()).predict(X) * y.std() + y.mean()
    assert (net[-1].coef_ == 0).any()
    for unit in (1, 1e-6):
        forecast = Linear(alpha=20, l1_ratio=0.7).forecast(Dataset(X, unit * y), X)
        np.testing.assert_allclose(forecast / unit, expected, rtol=1e-4)
    ridge = make_pipeline(StandardScaler(), Ridge(20)).fit(X, y).predict(X)
    np.testing.assert_allclose(
        Linear(alpha=20, l1_ratio=1e-9).forecast(FRIEDMAN, X), ridge, rtol=1e-3
    )


def test_the_lasso_drops_features_for_classes_too():
    weights = fit_together([Linear(alpha=15, l1_ratio=1)], CREDIT, 0).fitted.estimator.coef_
    assert 0 < np.count_nonzero(weights) < weights.size / 2


def test_a_space_that_samples_rows_makes_the_seed_matter():
    assert XGBoost().tuned(Grid(space={"max_depth": [1, 2]})).randomness(CREDIT) == Randomness.NONE
    assert XGBoost().tuned(Grid()).randomness(CREDIT) == Randomness.UNMEASURED

"""Other libraries' estimators get data that they can read, and give what we score them on."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier, XGBRegressor

from ensemble_lab import Dataset, ForestRegressor, InputError
from ensemble_lab.data.builtin.public import credit
from ensemble_lab.models.adapter import as_model
from ensemble_lab.models.boosting import AdaBoost, XGBoost
from ensemble_lab.models.linear import Linear
from ensemble_lab.models.model import fit_together
from ensemble_lab.models.svm import SVM, BaggedSVM

CATEGORIES = make_column_selector(dtype_include="category")
CREDIT = credit().take(np.arange(700))
CREDIT_TEST = credit().take(np.arange(700, 1700))
RNG = np.random.default_rng(0)
X = pd.DataFrame({"x": RNG.normal(size=600), "noise": RNG.normal(size=600)})
Y = X["x"].to_numpy() + 0.3 * RNG.normal(size=600)
TRAIN, TEST = np.arange(400), np.arange(400, 600)
MODELS = [XGBoost(20, 2), AdaBoost(10), Linear(), SVM(), as_model(RandomForestRegressor(10))]


def held_out(model, data):
    return model.forecast(data.take(TRAIN), data.X.iloc[TEST])


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("origin", "unit"), [(0, 1e-5), (0, 1e-12), (0, 1e40), (1e9, 1)])
def test_the_units_of_the_target_do_not_matter(model, origin, unit):
    forecast = held_out(model, Dataset(X, origin + unit * Y))
    expected = r2_score(Y[TEST], held_out(model, Dataset(X, Y)))
    assert r2_score(Y[TEST], (forecast - origin) / unit) == pytest.approx(expected, abs=0.01)
    assert expected > 0.8


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("origin", "unit"), [(0, 1e-7), (0, 1e-200), (0, 1e200), (1e9, 1)])
def test_the_units_of_a_feature_do_not_matter(model, origin, unit):
    forecast = held_out(model, Dataset(X.assign(x=origin + unit * X["x"]), Y))
    assert r2_score(held_out(model, Dataset(X, Y)), forecast) > 0.98


@pytest.mark.parametrize("model", MODELS)
def test_the_range_of_the_weights_does_not_matter(model):
    weight = np.where(np.arange(600) == 3, 1e-300, 1.0)
    forecast = held_out(model, Dataset(X, Y, weight=weight * 1e307))
    assert r2_score(Y[TEST], forecast) > 0.8


@pytest.mark.parametrize("unit", [0.01, 1, 4000])
def test_ordinary_targets_keep_xgboosts_own_figures(unit):
    booster = XGBRegressor(n_estimators=10, n_jobs=1).fit(X.iloc[TRAIN], unit * Y[TRAIN])
    forecast = held_out(XGBoost(10), Dataset(X, unit * Y))
    np.testing.assert_array_equal(forecast, booster.predict(X.iloc[TEST]))


@pytest.mark.parametrize("objective", ["binary:logitraw", "binary:hinge", "reg:squarederror"])
def test_an_objective_without_probabilities_is_refused(objective):
    with pytest.raises(InputError, match="gives no probabilities"):
        XGBoost(objective=objective).check(CREDIT)


class Overconfident(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.ones(len(X), int)

    def predict_proba(self, X):
        return np.tile([0.7, 0.9], (len(X), 1))


@pytest.mark.parametrize(
    "estimator", [Overconfident(), XGBClassifier(n_estimators=9, objective="binary:logitraw")]
)
def test_a_forecast_that_is_no_probability_is_not_scored(estimator):
    with pytest.raises(InputError, match="not the classes' probabilities"):
        as_model(estimator).forecast(CREDIT, CREDIT.X)


@pytest.mark.parametrize("model", [SVM(), BaggedSVM(n_estimators=4, max_samples=300)])
def test_margins_become_probabilities_as_good_as_scikit_learns(model):
    data = Dataset(X, (Y + RNG.normal(size=600) > 1.7).astype(int), classes=("no", "yes"))
    reference = CalibratedClassifierCV(make_pipeline(StandardScaler(), SVC()), ensemble=False)
    expected = reference.fit(X.iloc[TRAIN], data.y[TRAIN]).predict_proba(X.iloc[TEST])
    forecast = held_out(model, data)
    assert log_loss(data.y[TEST], forecast) < log_loss(data.y[TEST], expected) + 0.02
    assert forecast[:, 1].mean() == pytest.approx(expected[:, 1].mean(), abs=0.02)


@pytest.mark.parametrize("options", [{"one_drop": 1}, {"skip_drop": 0.5}, {"booster": "dart"}])
def test_rounds_are_shared_only_under_options_known_to_allow_it(options):
    assert XGBoost(subsample=0.5).nested() == {"estimator.n_estimators"}
    assert XGBoost(**options).nested() == set()


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), PCA(8), RandomForestClassifier(20)),
        make_pipeline(StandardScaler(), PCA(8), LGBMClassifier(n_estimators=10, verbose=-1)),
        make_pipeline(
            make_column_transformer(
                (
                    OneHotEncoder(handle_unknown="ignore"),
                    CATEGORIES,
                ),
                remainder=StandardScaler(),
            ),
            LogisticRegression(),
        ),
        VotingClassifier(
            [("a", LGBMClassifier(n_estimators=10, verbose=-1)), ("b", KNeighborsClassifier(50))],
            voting="soft",
        ),
        CatBoostClassifier(iterations=10),
        GridSearchCV(CatBoostClassifier(iterations=10), {"depth": [2]}, cv=2),
    ],
)
def test_a_foreign_estimator_gets_data_that_it_can_read(estimator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forecast = as_model(estimator).forecast(CREDIT, CREDIT_TEST.X)
    assert roc_auc_score(CREDIT_TEST.y, forecast[:, 1]) > 0.7
    assert not list(tmp_path.iterdir())


def test_catboost_follows_the_seed():
    model = as_model(CatBoostClassifier(iterations=5))
    first, again, other = (model.forecast(CREDIT, CREDIT.X, s).tobytes() for s in (1, 1, 2))
    assert first == again != other


def test_a_grid_search_on_overlapping_labels_gets_purged_folds():
    time = np.arange(12)
    data = Dataset(X[:12], Y[:12], time=time, label_end=time + 2)
    search = GridSearchCV(RandomForestRegressor(2), {"max_depth": [1, 2]}, cv=3)
    train, test = fit_together([as_model(search)], data, 0).fitted.estimator.cv[1]
    assert (train.tolist(), test.tolist()) == ([0, 1, 2, 9, 10, 11], [4, 5, 6, 7])
    unpurged = as_model(search.set_params(cv=KFold(3)))
    unpurged.check(replace(data, time=None, label_end=None))
    with pytest.raises(InputError, match="tune=grid"):
        unpurged.check(data)


def test_min_variance_has_the_same_bits_on_any_number_of_blas_threads():
    def weights(threads):
        forest = ForestRegressor(150, max_depth=4, weighting="min_variance", random_state=0)
        with threadpool_limits(threads):
            return forest.fit(X, Y).vote_weights_.tobytes()

    assert weights(1) == weights(2)

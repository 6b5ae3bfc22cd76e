import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from ensemble_lab import InputError, bootstrap_score

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 2))
Y = np.where(X[:, 0] + RNG.normal(size=400) > 0, "up", "down")
MODEL = LogisticRegression().fit(X, Y)


def test_accuracy_has_the_binomial_mean_and_deviation():
    draws, mean, std = bootstrap_score(MODEL, X, pd.Series(Y), n_bootstraps=4000)
    accuracy = MODEL.score(X, Y)
    assert draws.shape == (4000,)
    assert mean == pytest.approx(accuracy, abs=0.0015)
    assert std == pytest.approx(np.sqrt(accuracy * (1 - accuracy) / 400), rel=0.04)


@pytest.mark.parametrize(
    ("model", "name", "function", "method"),
    [
        (MODEL, "accuracy", metrics.accuracy_score, "predict"),
        (MODEL, "auc", metrics.roc_auc_score, "predict_proba"),
        (MODEL, "log_loss", metrics.log_loss, "predict_proba"),
        (LinearSVC().fit(X, Y), "auc", metrics.roc_auc_score, "decision_function"),
    ],
)
def test_a_named_metric_draws_what_scikit_learns_function_does(model, name, function, method):
    options = {"n_bootstraps": 5, "sample_weight": np.abs(X[:, 1])}
    theirs = bootstrap_score(model, X, Y, function, response_method=method, **options)
    assert bootstrap_score(model, X, Y, name, **options).draws == pytest.approx(theirs.draws)


def test_blocks_of_dates_find_the_error_that_rows_understate_fourfold():
    rng = np.random.default_rng(1)
    y = 10 + np.repeat(rng.normal(size=600), 20) + 0.4 * rng.normal(size=12_000)
    time = np.repeat(pd.date_range("2020-01-01", periods=600), 20)
    shuffled = rng.permutation(12_000)
    arguments = DummyRegressor(strategy="constant", constant=0).fit(X, X[:, 0]), y[:, None]
    by_row = bootstrap_score(*arguments, y, "mae", n_bootstraps=300).std
    by_date = bootstrap_score(*arguments, y[shuffled], "mae", n_bootstraps=300, time=time[shuffled])
    assert by_date.std == pytest.approx(600**-0.5, rel=0.25)
    assert by_date.std > 3 * by_row


def test_resamples_of_one_class_are_left_out():
    rows = [*np.flatnonzero(Y == "down")[:20], np.flatnonzero(Y == "up")[0]]
    draws, mean, _ = bootstrap_score(MODEL, X[rows], Y[rows], "auc")
    assert np.isnan(draws).mean() == pytest.approx((20 / 21) ** 21, abs=0.05)
    assert mean == pytest.approx(np.nanmean(draws))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"metric": "rmse"}, "needs numbers"),
        ({"y": Y[:10]}, "400 rows"),
        ({"y": [None, *Y[1:]]}, "position 0"),
        ({"y": (Y == "up").astype(int)}, "not among the model's classes"),
        ({"y": ["up"] * 400, "metric": "auc"}, "undefined"),
        ({"sample_weight": -np.ones(400)}, "negative"),
        ({"n_bootstraps": 0}, "n_bootstraps=0"),
        ({"label_end": np.arange(400)}, "give time"),
        ({"time": np.arange(400), "label_end": np.arange(400) + 200}, "three independent blocks"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        bootstrap_score(MODEL, X, **{"y": Y, **options})


def test_whole_entities_are_resampled():
    entity = np.arange(1000) // 50
    y = (entity % 2).astype(float)
    model = DummyRegressor(strategy="constant", constant=0).fit(y[:, None], y)
    found = bootstrap_score(model, y[:, None], y, "mae", entity=entity)
    assert found.std == pytest.approx(0.5 / np.sqrt(19), rel=0.1)

import math

import numpy as np
import pytest
from sklearn import metrics as reference

from ensemble_lab import InputError
from ensemble_lab.evaluation.metrics import STANDARD, Metric, score


def problem(n_classes, weighted, rows=300, votes=10**6):
    """Few votes give many ties. No classes gives a regression."""
    rng = np.random.default_rng(rows + n_classes)
    weight = rng.exponential(size=rows) * (rng.random(rows) > 0.1) if weighted else None
    if not n_classes:
        y = rng.normal(size=rows)
        return y, y + rng.normal(size=rows), weight
    shares = rng.dirichlet(np.ones(n_classes), rows)
    return rng.multinomial(1, shares).argmax(axis=1), rng.multinomial(votes, shares) / votes, weight


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("votes", [1, 4, 10**6])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_classification_scores_equal_scikit_learns(n_classes, votes, weighted):
    y, p, w = problem(n_classes, weighted, votes=votes)
    ranked = p[:, 1] if n_classes == 2 else p
    expected = {
        "auc": reference.roc_auc_score(y, ranked, sample_weight=w, multi_class="ovr"),
        "accuracy": reference.accuracy_score(y, p.argmax(axis=1), sample_weight=w),
        "log_loss": reference.log_loss(y, p, sample_weight=w),
        "brier": reference.brier_score_loss(y, p, sample_weight=w),
        "average_precision": reference.average_precision_score(y, ranked, sample_weight=w),
    }
    assert score(y, p, w) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("weighted", [False, True])
def test_regression_scores_equal_scikit_learns(weighted):
    y, forecast, w = problem(0, weighted)
    expected = {
        "rmse": reference.root_mean_squared_error(y, forecast, sample_weight=w),
        "mae": reference.mean_absolute_error(y, forecast, sample_weight=w),
        "r2": reference.r2_score(y, forecast, sample_weight=w),
        "r2_zero": 1 - np.average((y - forecast) ** 2, weights=w) / np.average(y**2, weights=w),
    }
    assert score(y, forecast, w) == pytest.approx(expected, rel=1e-12)


def test_auc_is_averaged_over_the_classes_that_are_present():
    y, p, _ = problem(4, weighted=False)
    y, p = y[y != 2], p[y != 2]
    expected = np.mean([reference.roc_auc_score(y == k, p[:, k]) for k in (0, 1, 3)])
    assert score(y, p)["auc"] == pytest.approx(expected)


def test_undefined_scores_are_missing():
    p = np.array([[0.9, 0.1], [0.2, 0.8]])
    one_class = score(np.array([1, 1]), p)
    assert math.isnan(one_class["auc"])
    assert one_class["accuracy"] == 0.5
    assert math.isnan(score(np.array([0, 1]), p, np.array([1.0, 0.0]))["auc"])
    assert math.isnan(score(np.full(3, 0.1), np.zeros(3))["r2"])
    assert all(map(math.isnan, score(np.empty(0), np.empty(0)).values()))


def test_metrics_that_only_describe_have_no_direction():
    assert [STANDARD[name].higher_is_better for name in ("auc", "rmse", "leaves")] == [
        True,
        False,
        None,
    ]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_influence_is_the_scores_derivative_in_a_rows_log_weight(n_classes, weighted):
    y, forecast, given = problem(n_classes, weighted, rows=40, votes=8)
    weight = np.ones(40) if given is None else given
    nudged = [score(y, forecast, weight * (1 + 1e-7 * step)) for step in np.eye(40)]
    for name, value in score(y, forecast, weight).items():
        slopes = [(each[name] - value) / 1e-7 for each in nudged]
        assert STANDARD[name].exact_influence(y, forecast, given) == pytest.approx(slopes, abs=1e-6)


def test_the_jackknife_of_a_mean_finds_each_dates_exact_influence():
    y, forecast, weight = problem(0, weighted=True)
    date = np.arange(300) // 10
    found = Metric.from_function("own", reference.mean_absolute_error).influence(
        y, forecast, weight, date, date
    )
    exact = STANDARD["mae"].exact_influence(y, forecast, weight)
    assert np.bincount(date, found) == pytest.approx(np.bincount(date, exact))


def test_a_metric_that_needs_every_row_has_no_influence_and_does_not_fail():
    precision = Metric.from_function("own", lambda y, forecast: 1 / int(y.sum()))
    y = np.eye(20)[0]
    assert np.isnan(precision.influence(y, y, None, None, np.arange(20))).all()


def test_a_users_metric_that_cannot_take_weights_is_refused():
    with pytest.raises(InputError, match="sample_weight"):
        Metric.from_function("own", lambda y, forecast: 0.0)(np.ones(2), np.ones(2), np.ones(2))


def test_scikit_learns_metrics_get_the_forecast_that_they_expect():
    from sklearn.metrics import average_precision_score, f1_score

    y, p = np.array([0, 1, 1, 0]), np.array([0.1, 0.9, 0.4, 0.6])
    forecast = np.column_stack([1 - p, p])
    assert Metric.from_function("own", f1_score)(y, forecast) == 0.5
    assert Metric.from_function("own", average_precision_score)(y, forecast) == pytest.approx(
        (1 + 2 / 3) / 2
    )

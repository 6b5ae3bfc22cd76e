"""Pooled scores, Diebold and Mariano's test, and the probability of backtest overfitting."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from made_up import errors, scored, with_errors
from scipy import stats
from sklearn.metrics import explained_variance_score, r2_score

from ensemble_lab import run
from ensemble_lab.inference.backtests import overfitting_probability
from ensemble_lab.inference.table import estimates

PANEL = (
    "dataset=factor_panel",
    "dataset.n_dates=72",
    "estimator=tree",
    "estimator.max_depth=1,3",
    "report=tables",
)
DEPTH = "estimator.max_depth"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def by_cell(done, score):
    return [
        score(rows["y"], rows["forecast"])
        for _, rows in done.predictions.groupby("cell", sort=False)
    ]


def test_monthly_folds_are_scored_on_their_pooled_forecasts(scratch):
    Path("conf/metric").mkdir(parents=True)
    Path("conf/metric/explained.yaml").write_text(
        "_target_: sklearn.metrics.explained_variance_score\nhigher_is_better: true\n"
    )
    done = run(
        *PANEL, "split=walk_forward", "split.n_splits=24", "split.test_size=1", "metric=explained"
    )
    for name, score in {"r2": r2_score, "explained": explained_variance_score}.items():
        table = estimates(done, name, "test", [DEPTH])
        assert table["value"].tolist() == pytest.approx(by_cell(done, score))
        assert table["pooled"].all()
        assert ((table["low"] < table["value"]) & (table["value"] < table["high"])).all()
    by_date = done.tables["rank_ic"].groupby("cell", sort=False)["rank_ic"]
    icir = estimates(done, "icir", "test", [DEPTH])["value"]
    assert icir.tolist() == pytest.approx((by_date.mean() / by_date.std()).tolist())


def test_folds_of_random_rows_are_averaged(make_run):
    y, forecast = errors(0), errors(0) + errors(1, level=0)
    table = estimates(
        make_run([({}, scored(y, forecast, folds=100, date=np.arange(2000) % 50))]), "r2"
    )
    folds = np.array_split(np.arange(2000), 100)
    assert table["value"][0] == pytest.approx(np.mean([r2_score(y[i], forecast[i]) for i in folds]))


@pytest.mark.parametrize(("span", "lags"), [(1, 4), (6, 10)])
def test_diebold_and_marianos_statistic_is_the_newey_west_t_of_the_dates_losses(
    make_run, span, lags
):
    date, both = np.arange(2000) // 10, {"a": errors(0, 9.9), "b": errors(1), "c": errors(2)}
    cells = [({"estimator": n}, with_errors(e, date=date, span=span)) for n, e in both.items()]
    row = estimates(make_run(cells), "rmse", "test", ["estimator"], {"estimator": "b"}).iloc[0]
    gain = pd.Series(both["b"] ** 2 - both["a"] ** 2).groupby(date).mean().to_numpy()
    fit = sm.OLS(gain, np.ones(200)).fit(cov_type="HAC", cov_kwds={"maxlags": lags})
    assert row["dm_statistic"] == pytest.approx(fit.tvalues[0])
    assert row["dm_p_value_raw"] == pytest.approx(2 * stats.t.sf(fit.tvalues[0], 199))
    for_methods = 2 * stats.t.sf(fit.tvalues[0] / np.sqrt(2), 199)
    assert row["dm_p_value"] == pytest.approx(1 - (1 - for_methods) ** 2)


def test_a_backtests_forecasts_get_r2_zero_and_a_test_and_its_winner_an_overfitting_chance(scratch):
    done = run(*PANEL, "study=backtest", "study.refit=24")
    table = estimates(done, "r2_zero", "test", [DEPTH], {DEPTH: 1})
    expected = by_cell(done, lambda y, f: 1 - ((y - f) ** 2).sum() / (y**2).sum())
    assert table["value"].tolist() == pytest.approx(expected)
    assert np.sign(table["dm_statistic"][1]) == np.sign(table["difference"][1])
    by_sharpe, by_rmse = (
        estimates(done, m, "test", [DEPTH], {DEPTH: 1}) for m in ("sharpe", "rmse")
    )
    assert by_sharpe["dm_p_value"][1] == by_rmse["dm_p_value"][1] > by_rmse["dm_p_value_raw"][1]
    returns = done.tables["returns"].pivot(index="date", columns="cell", values="return")
    winner = estimates(done, "sharpe", "test", [DEPTH]).query("best").iloc[0]
    assert winner["overfitting"] == overfitting_probability(returns.to_numpy(), "sharpe")
    refits = done.fold_predictions(winner["cell"])[0].refit
    assert np.unique(refits).tolist() == list(range(-(-len(returns) // 24)))


def test_the_overfitting_probability_is_that_of_the_papers_procedure():
    returns = np.random.default_rng(0).normal(size=(64, 4)) + np.array([0.3, 0, 0, 0])
    runs, below = np.arange(64) // 4, []
    for half in combinations(range(16), 8):
        within = np.isin(runs, half, kind="table")
        ours, others = (r.mean(axis=0) / r.std(axis=0) for r in (returns[within], returns[~within]))
        rank = (others <= others[ours.argmax()]).sum() / 5
        below.append(np.log(rank / (1 - rank)) <= 0)
    assert overfitting_probability(returns, "sharpe") == pytest.approx(np.mean(below))


def test_overfitting_is_likely_among_equals_and_not_with_a_real_edge():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(20, 160, 9))
    chances = [overfitting_probability(each, "mean") for each in noise]
    assert np.mean(chances) == pytest.approx(0.5, abs=0.12)
    assert overfitting_probability(noise[0] + np.eye(9)[0], "sharpe") == 0
    assert np.isnan(overfitting_probability(noise[0][:, [0, 0]], "sharpe"))

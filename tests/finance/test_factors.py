"""Alpha and betas, against statsmodels."""

import zipfile

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from backtesting import MONTHS, backtest, figures, panel, random_table
from numpy.testing import assert_allclose

from ensemble_lab import InputError, run


def factors(dates):
    values = np.random.default_rng(5).normal([0.5, 0, 0.3], [4, 2, 0.05], (len(dates), 3))
    return pd.DataFrame(values.round(2), dates, ["Mkt-RF", "SMB", "RF"])


def published(folder, table, spelling="%Y%m"):
    """A file as Kenneth French lays it out: a title, the table, yearly figures and a copyright."""
    yearly = table.groupby(table.index.year).sum().round(2)
    text = (
        "This file was created using the 202112 CRSP database.\nThe bill return is monthly.\n\n"
        f"{table.to_csv(date_format=spelling)}\n Annual Factors: January-December \n"
        f"{yearly.to_csv()}\nCopyright 2021\n"
    )
    with zipfile.ZipFile(folder / "factors.zip", "w") as archive:
        archive.writestr("Factors.CSV", text)
    return str(folder / "factors.zip")


def assert_matches(result, table, pays_the_rate=True):
    returns = result.tables["returns"].set_index("until")["return"]
    both = table.join(returns, how="inner").dropna()
    fit = sm.OLS(
        both["return"] - pays_the_rate * both["RF"], sm.add_constant(both[["Mkt-RF", "SMB"]])
    ).fit(cov_type="HAC", cov_kwds={"maxlags": 2})
    found = figures(result)
    assert_allclose([found["alpha"], found["beta_Mkt-RF"], found["beta_SMB"]], fit.params)
    assert_allclose(result.tables["factors"]["t_stat_newey_west"], fit.tvalues)
    assert_allclose([found["alpha_t"], found["factor_periods"]], [fit.tvalues.iloc[0], len(both)])
    assert result.tables["returns"]["abnormal"].mean() == pytest.approx(found["alpha"])


@pytest.mark.parametrize("rule", ["top", "long_short"])
def test_only_a_long_portfolio_pays_the_risk_free_rate(tmp_path, rule):
    table = factors(MONTHS)
    result = backtest(panel(random_table(0)), rule=rule, factors=published(tmp_path, table))
    assert_matches(result, table / 100, pays_the_rate=rule == "top")


def test_daily_factors_are_compounded_over_the_months_that_they_cover_whole(tmp_path):
    table = factors(pd.bdate_range("2020-04-15", "2021-11-15"))
    result = backtest(panel(random_table(0)), factors=published(tmp_path, table, "%Y%m%d"))
    assert_matches(result, ((1 + table / 100).resample("ME").prod() - 1).iloc[1:-1])
    assert "The factors cover 18 of the 22 periods traded." in result.notes


def test_daily_returns_are_compounded_over_whole_months(tmp_path):
    days, table = pd.bdate_range("2020-01-10", "2021-12-15"), factors(MONTHS)
    rng = np.random.default_rng(0)
    prices = rng.lognormal(0, 0.01, len(days)).cumprod()
    frame = pd.DataFrame({"date": days, "asset": "A", "price": prices, "tip": 1 + prices})
    result = backtest(
        panel(frame), rule="above_zero", refit=999, factors=published(tmp_path, table)
    )
    months = pd.Series(prices, days).resample("ME").last().pct_change().iloc[1:-1]
    table = table.iloc[1:-1] / 100
    fit = sm.OLS(months - table["RF"], sm.add_constant(table[["Mkt-RF", "SMB"]])).fit()
    found, days_a_month = figures(result), len(pd.bdate_range("2020-02", "2021-11-30")) / 22
    assert_allclose([found["alpha"] * days_a_month, found["beta_SMB"]], fit.params.iloc[[0, 2]])
    assert result.tables["returns"]["abnormal"].mean() == pytest.approx(found["alpha"])


def test_a_month_with_the_mark_for_a_missing_value_is_left_out(tmp_path):
    table = factors(MONTHS)
    table.iloc[7, 1] = -99.99
    result = backtest(panel(random_table(0)), factors=published(tmp_path, table))
    assert_matches(result, table.drop(MONTHS[7]) / 100)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (factors(MONTHS) + 100, "not returns"),
        (factors(MONTHS) / 100, "too small to be percent"),
        (factors(MONTHS - pd.DateOffset(years=5)), "covers 0 periods"),
        (factors(MONTHS[2::3]), "use the daily factor file"),
        (factors(MONTHS[[*range(24), 3]]), "two rows for 2020-04"),
    ],
)
def test_a_factor_file_that_does_not_suit_is_refused(tmp_path, table, message):
    with pytest.raises(InputError, match=message):
        backtest(panel(random_table(0)), factors=published(tmp_path, table))


def test_editing_the_factor_file_recomputes_the_cell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, betas = factors(pd.date_range("2000", periods=40, freq="ME")), []
    for scale in (1, 2):
        published(tmp_path, table * [1, scale, 1])
        typed = "study=backtest dataset=factor_panel dataset.n_dates=36 study.refit=12"
        more = "estimator=tree study.factors=factors.zip report=tables hydra/launcher=basic"
        results = run(*typed.split(), *more.split()).results
        betas.append(results.set_index("metric")["value"]["beta_SMB"])
    assert betas[1] == pytest.approx(betas[0] / 2)

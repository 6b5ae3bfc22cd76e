"""Backtests end to end, through `run`."""

import json

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from ensemble_lab import run


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda text, *more: run(*text.split(), *more, "report=tables", "hydra/launcher=basic")


def test_the_notebooks_backtest_is_reproduced_month_by_month(sweep, shared_data):
    result = sweep(
        "experiment=coqueret_backtest", f"dataset.path='{shared_data}/coqueret_stocks.RData'"
    )
    found = result.results.set_index("metric")["value"]
    names = ["benchmark_mean_return", "benchmark_volatility", "mean_return", "volatility"]
    assert_allclose(found[names], [0.00952691, 0.04694945, 0.01179321, 0.05411423], atol=5e-9)
    assert_allclose(found[["periods", "t_stat", "p_value"]], [156, 1.488, 0.1388], atol=5e-5)
    reference = json.loads((shared_data / "notebook_reference.json").read_text())
    monthly = list(reference["xgb_backtest_returns"]["value"].values())
    assert_allclose(result.tables["returns"]["return"], monthly, atol=1e-12)
    held = result.tables["holdings"].groupby("date").size()
    assert held.tolist() == reference["xgb_backtest_holdings"]["value"]


def test_rules_costs_and_depths_share_one_fit_and_equal_the_cell_run_alone(sweep):
    base = "study=backtest dataset=factor_panel dataset.n_dates=30 estimator.n_estimators=4"
    grid = "study.rule=top,above_zero study.size=2,3 study.cost=0,0.01 estimator.max_depth=1,4"
    swept = sweep(f"{base} {grid} weighting=uniform,accuracy")
    assert (swept.manifest["fits"], len(swept.cells)) == (1, 24)
    alone = sweep(f"{base} study.size=3 study.cost=0.01 estimator.max_depth=1 store=other")
    assert alone.manifest["cells"]["computed"] == 1
    (cell,) = alone.cells["cell"]
    for ours, theirs in [(swept.results, alone.results)] + [
        (swept.tables[name], table) for name, table in alone.tables.items()
    ]:
        same = ours[ours["cell"] == cell].reset_index(drop=True)
        assert_frame_equal(same[theirs.columns[-2:]], theirs.iloc[:, -2:], check_exact=True)


SMALL = "study=backtest dataset=factor_panel dataset.n_dates=40 study.refit=20"


def test_the_report_gives_yearly_percent_with_the_benchmark_and_the_tested_number(sweep):
    result = sweep(f"{SMALL} estimator=linear study.cost=0.001")
    found = result.results.set_index("metric")["value"]
    report = " ".join((result.folder / "summary.md").read_text().replace("|", " ").split())
    figures = [f"{found[name]:.1%}" for name in ("annual_return", "annual_volatility")]
    tested = f"{found['annual_excess_return']:.1%} ({found['t_stat_newey_west']:.2f})"
    assert (
        f"{' '.join(figures)} {found['annual_sharpe']:.2f} {tested} {found['max_drawdown']:.1%} "
        f"{found['final_wealth']:.2f} {12 * found['turnover']:,.0%} {0.012 * found['turnover']:.1%}"
    ) in report
    assert f"Benchmark: equal weights {found['benchmark_annual_return']:.1%}" in report
    assert f"Top less bottom {found['annual_top_minus_bottom']:.1%}" in report


@pytest.mark.parametrize("rule", ["top", "long_short"])
def test_wealth_shows_each_estimators_best_and_a_benchmark_only_if_long(tmp_path, rule):
    grid = f"estimator=tree,random_forest estimator.max_depth=1,2,3,4 study.rule={rule}"
    places = [f"hydra.sweep.dir={tmp_path}/run", "store=null", "estimator.n_estimators=5"]
    result = run(*SMALL.split(), *grid.split(), *places, "hydra/launcher=basic")
    sharpe = result.results[result.results["metric"] == "sharpe"]
    best = sharpe.loc[sharpe.groupby("estimator")["value"].idxmax()]
    names = {
        f"{name.replace('_', ' ')}, depth {depth}"
        for name, depth in zip(best["estimator"], best["estimator.max_depth"], strict=True)
    }
    drawn = set(pd.read_csv(result.folder / "figures" / "wealth.csv")["portfolio"])
    assert drawn == names | ({"equal weights"} if rule == "top" else set())
    verdict = "equal weights: its excess return" if rule == "top" else "money: its return"
    assert verdict in (result.folder / "summary.md").read_text()
    assert len(pd.read_csv(result.folder / "figures" / "quantiles.csv")) == 2 * 10


def test_a_combinatorial_split_is_traded_and_the_others_are_one_cell(sweep):
    result = sweep(f"{SMALL} estimator=linear split=holdout,kfold,combinatorial")
    assert len(result.cells) == 2
    assert result.tables["paths"]["path"].tolist() == [0, 1, 2, 3, 4]
    assert "Standard deviation" in (result.folder / "summary.md").read_text()

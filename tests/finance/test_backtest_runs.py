"""Backtests end to end, through `run`."""

import json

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

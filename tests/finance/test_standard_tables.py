"""The tables of an asset-pricing paper, each against pandas or a hand calculation."""

import numpy as np
import pandas as pd
import pytest
from backtesting import MONTHS, Tipster, backtest, figures, held, panel, random_table, table, wide
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from ensemble_lab.evaluation.splits import Combinatorial, KFold
from ensemble_lab.studies.backtest import Backtest
from ensemble_lab.studies.base import Cell
from ensemble_lab.studies.score import ScoreStudy


def stocks(n_assets=20):
    frame = random_table(0, n_assets)
    frame["value"] = np.random.default_rng(1).lognormal(size=len(frame))
    return frame


def forward(frame, horizon=1):
    prices = wide(frame, "price")
    return prices.shift(-horizon) / prices - 1


def top(scores, count):
    return (scores.rank(axis=1, ascending=False) <= count) / count


@pytest.mark.parametrize("n_assets", [20, 27])
@pytest.mark.parametrize("weights", [None, "value"])
def test_deciles_are_those_of_qcut_before_costs(n_assets, weights):
    frame = stocks(n_assets)
    result = backtest(panel(frame), weights=weights, cost=0.01)
    rows = frame.assign(
        decile=frame.groupby("date")["tip"].transform(pd.qcut, 10, labels=False),
        weight=frame[weights] if weights else 1.0,
        gain=frame.groupby("asset")["price"].shift(-1) / frame["price"] - 1,
    )[frame["date"].isin(MONTHS[1:-1])]
    sums = rows.assign(gain=rows.gain * rows.weight).groupby(["date", "decile"])[["gain", "weight"]]
    deciles = (sums.sum().gain / sums.sum().weight).unstack()
    deciles["spread"] = deciles[9] - deciles[0]
    found = result.tables["quantiles"]
    assert found["quantile"].tolist() == [*map(str, range(1, 11)), "top_minus_bottom"]
    assert_allclose(found["mean_return"], deciles.mean())
    assert_allclose(found["annual_sharpe"], deciles.mean() / deciles.std() * 12**0.5)
    assert figures(result)["top_minus_bottom"] == pytest.approx(deciles["spread"].mean())


def test_tied_scores_give_every_quantile_the_same_return():
    frame = stocks(4)
    result = backtest(panel(frame.assign(tip=frame["date"].dt.month)))
    mean = figures(result)["benchmark_mean_return"]
    assert_allclose(result.tables["quantiles"]["mean_return"], [*[mean] * 4, 0], atol=1e-15)


def test_a_quantile_keeps_its_move_across_a_holiday():
    prices = [[9] * 3, [10] * 3, [np.nan, np.nan, 10], [5, 10, 10], [5, 10, 10], [5, 10, 10]]
    result = backtest(panel(table(prices, [1, 2, 3])))
    assert_allclose(result.tables["quantiles"]["mean_return"], [-0.5 / 4, 0, 0, 0.5 / 4])


def test_cells_that_share_their_scores_equal_the_cells_alone():
    data, model = panel(stocks().sample(frac=0.9, random_state=0)), Tipster()
    changes = {"delay": 1, "hold": 2, "weights": "value", "quantiles": 3, "carry": 0, "cost": 0.01}
    options = [{}, *({name: value} for name, value in changes.items())]
    cells = [Cell(Backtest(warmup=1, refit=99, **each), data, model, None, 0) for each in options]
    for each, together in zip(options, cells[0].study.run(cells, 1), strict=True):
        for name, alone in backtest(data, refit=99, **each).tables.items():
            assert_frame_equal(together.tables[name], alone, check_exact=True)


def test_value_weights_apply_to_each_side_and_to_the_benchmark_and_are_not_ranked():
    frame = table([[9] * 4, [10] * 4, [11, 12, 13, 15], [11, 12, 13, 15]], [4, 3, 2, 1])
    frame["value"] = np.tile([1, 3, 2, 8], 4)
    result = backtest(panel(frame, normalize=True), rule="long_short", size=2, weights="value")
    assert_allclose(held(result).iloc[0], [0.25, 0.75, -0.2, -0.8])
    first = result.tables["returns"].iloc[0]
    assert_allclose([first["return"], first["benchmark"]], [0.175 - 0.46, 5.3 / 14])


def test_an_asset_without_a_value_is_passed_over():
    frame = table([[9] * 3, [10] * 3, [11, 12, 13], [11, 12, 13]], [3, 2, 1])
    result = backtest(
        panel(frame.assign(value=np.tile([np.nan, 1, 1], 4))), size=1, weights="value"
    )
    assert held(result).columns.tolist() == ["S1"]
    assert result.tables["returns"]["benchmark"][0] == pytest.approx(0.25)
    assert "In 2 cases an asset's value was blank" in result.notes[0]


@pytest.mark.parametrize(("delay", "hold"), [(2, 1), (0, 3), (1, 4)])
def test_delayed_and_overlapping_portfolios_match_shifted_and_rolling_weights(delay, hold):
    frame = stocks()
    result = backtest(panel(frame), size=4, delay=delay, hold=hold)
    chosen = top(wide(frame, "tip"), 4).iloc[1:-1].shift(delay).dropna()
    weights = chosen.rolling(hold, min_periods=1).mean()
    returns, gains = result.tables["returns"], forward(frame).loc[weights.index]
    assert returns["date"].tolist() == list(MONTHS[1 + delay : -1])
    assert_allclose(returns["return"], (weights * gains).sum(axis=1))
    assert_allclose(returns["benchmark"], gains.mean(axis=1))


@pytest.mark.parametrize("horizon", [1, 3])
@pytest.mark.parametrize("classes", [None, "sign"])
def test_the_rank_ic_is_against_the_horizons_own_return(horizon, classes):
    frame = random_table(0, 12, gaps=0.1)
    frame["tip"] = frame["tip"].rank(pct=True)
    by_date = wide(frame, "tip").corrwith(forward(frame, horizon), axis=1, method="spearman")
    data = panel(frame, horizon=horizon, classes=classes)

    found, ic = (
        figures(backtest(data, start="2020-06", end="2021-10")),
        by_date["2020-06":"2021-10"],
    )
    assert_allclose([found["rank_ic"], found["icir"]], [ic.mean(), ic.mean() / ic.std()])

    study = ScoreStudy()
    (result,) = study.run([Cell(study, data, Tipster(), KFold(2), 0)], 1)
    dates = result.tables["rank_ic"].set_index("date")
    assert_allclose(dates["rank_ic"], by_date.dropna())
    last = dates["rank_ic"][dates["fold"] == 1]
    assert figures(result)["icir"] == pytest.approx(last.mean() / last.std())


def test_a_year_holds_the_returns_that_end_in_it():
    result = backtest(panel(stocks()))
    returns, years = result.tables["returns"], result.tables["subperiods"]
    by_year = returns.groupby(returns["until"].dt.year)
    assert years[["subperiod", "periods"]].to_numpy().tolist() == [["2020", 10], ["2021", 12]]
    assert_allclose(years["total_return"], by_year["return"].agg(lambda r: (1 + r).prod() - 1))
    assert_allclose(years["sharpe"], by_year["return"].mean() / by_year["return"].std())
    assert_allclose(years["excess_return"], by_year["excess"].mean())
    halves = backtest(panel(stocks()), subperiods=2).tables["subperiods"]
    assert halves["subperiod"].tolist() == ["2020-03-31 to 2021-01-31", "2021-02-28 to 2021-12-31"]


@pytest.mark.parametrize("rule", ["top", "long_short"])
def test_the_excess_return_vanishes_at_the_break_even_cost(rule):
    frame = stocks()
    frame["tip"] += 5 * (frame.groupby("asset")["price"].shift(-1) / frame["price"] - 1).fillna(0)
    data = panel(frame)
    cost = figures(backtest(data, rule=rule, cost=0.001))["break_even_cost"]
    assert cost > 0.005
    assert figures(backtest(data, rule=rule, cost=cost))["excess_return"] == pytest.approx(0)
    losing = panel(frame.assign(tip=-frame["tip"]))
    assert np.isnan(figures(backtest(losing, rule=rule))["break_even_cost"])


class Contrarian(Tipster):
    """Follows the tips, but the other way round if it has learnt from the first date."""

    def predict(self, X):
        yield X["tip"].to_numpy() * (-1 if self.trained_on[-1].time[0] == MONTHS[0] else 1)


def test_each_combinatorial_path_trades_the_forecasts_of_its_own_folds():
    frame, model = stocks(), Contrarian()
    result = backtest(panel(frame), model, split=Combinatorial(3, 2), size=4)
    tips, gains = wide(frame, "tip").iloc[:-1], forward(frame).iloc[:-1]
    # The blocks have 8, 8 and 7 dates. Only the last fold, (1, 2), learns from the first block.
    signs = [np.ones(23), np.repeat([1, -1], [8, 15])]
    returns = [(top(tips.mul(sign, axis=0), 4) * gains).sum(axis=1) for sign in signs]
    sharpes = [each.mean() / each.std() for each in returns]
    assert len(model.trained_on) == 3
    assert_allclose(result.tables["returns"]["return"], np.concatenate(returns))
    assert_allclose(result.tables["paths"]["sharpe"], sharpes)
    found = figures(result)
    assert_allclose(
        [found["sharpe"], found["sharpe_spread"]], [np.mean(sharpes), np.std(sharpes, ddof=1)]
    )
    assert [len(fold.path) for fold in result.predictions] == [320, 300, 300]


def test_other_splits_leave_the_walk_through_time_as_it_is():
    data = panel(stocks())
    walked, split = backtest(data), backtest(data, split=KFold(3))
    assert_frame_equal(walked.tables["returns"], split.tables["returns"])

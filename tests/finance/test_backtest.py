from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from backtesting import MONTHS, Tipster, backtest, figures, forest, panel, random_table, table
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from ensemble_lab import InputError, prepare
from ensemble_lab.data.builtin.synthetic import factor_panel, overlapping
from ensemble_lab.studies.backtest.study import Backtest
from ensemble_lab.studies.base import Cell


def test_returns_turnover_and_costs_match_hand_calculation():
    prices = [[9, 9], [10, 10], [15, 5], [12, 10], [6, 10]]
    tips = [[0, 0], [1, 0], [1, 0], [0, 1], [0, 0]]
    result = backtest(panel(table(prices, tips)), size=1, cost=0.01, keep_scores=True)
    returns = result.tables["returns"]
    assert returns["date"].tolist() == list(MONTHS[1:4])
    assert result.tables["holdings"]["entity"].tolist() == ["S0", "S0", "S1"]
    assert result.tables["scores"]["score"].tolist() == [1, 0, 1, 0, 0, 1]
    assert_allclose(returns["turnover"], [1, 0, 2])
    assert_allclose(returns["return"], [0.49, -0.2, -0.02])
    assert_allclose(returns["wealth"], [1.49, 1.192, 1.16816])
    assert_allclose(returns["drawdown"], [0, -0.2, -0.216])
    assert_allclose(returns["rank_ic"], [1, -1, 1])
    # Equal weights drift to (3/4, 1/4) and then to (2/7, 5/7).
    assert_allclose(returns["benchmark"], [0 - 0.01, 0.4 - 0.01 / 2, -0.25 - 0.01 * 3 / 7])
    assert figures(result)["annual_return"] == pytest.approx(12 * 0.09)


def test_a_delisted_asset_earns_the_assumed_return_and_frees_its_capital_after_the_wait():
    prices = [[1, 1], [1, 1], [2, 1], *[[np.nan, 1]] * 5]
    data = panel(table(prices, [1, 0]))
    result = backtest(data, size=1, missing_return=-0.3)
    assert result.tables["holdings"]["entity"].tolist() == ["S0"] * 5 + ["S1"]
    assert_allclose(result.tables["returns"]["return"], [1, -0.3, 0, 0, 0, 0])
    assert_allclose(result.tables["returns"]["turnover"], [1, 0, 0, 0, 0, 2])
    assert figures(result)["assumed_returns"] == 1
    assert "In 1 of 8 cases" in result.notes[0]
    assert "-0.3 was assumed" in result.notes[0]
    at_once = backtest(data, size=1, carry=0)
    assert at_once.tables["holdings"]["entity"].tolist() == ["S0"] * 2 + ["S1"] * 4


def test_a_return_across_a_missing_month_is_earned_but_not_learnt():
    prices, model = [[1, 1], [1, 1], [np.nan, 1.1], [5, 1], [5, 1], [5, 1]], Tipster()
    result = backtest(panel(table(prices, [1, 0])), model, size=1)
    assert model.trained_on[-1].y.max() == pytest.approx(0.1)
    assert_allclose(result.tables["returns"]["return"], [0, 4, 0, 0])
    assert result.tables["holdings"]["entity"].tolist() == ["S0"] * 4


@pytest.mark.parametrize("blanks", [1, 3, 12])
@pytest.mark.parametrize("missing_return", [0, -1])
def test_a_fall_across_blank_closes_is_booked_when_the_price_returns(blanks, missing_return):
    prices = [[1, 0.9], [1, 1], [1, 1], *[[np.nan, 1]] * blanks, [0.5, 1], [0.5, 1]]
    result = backtest(panel(table(prices, [0, 1])), size=1, missing_return=missing_return)
    assert_allclose(result.tables["returns"]["benchmark"], [0, *[0] * blanks, -0.25, 0])
    assert figures(result)["benchmark_max_drawdown"] == 0.25


def test_a_carried_short_keeps_its_side_of_the_capital():
    prices = [[1, 1, 1], [1, 1, 1], [1.25, 1, np.nan], [1.25, 1, 0.5], [1.25, 1, 0.5]]
    result = backtest(panel(table(prices, [2, 1, 0])), rule="long_short", size=1)
    holdings = result.tables["holdings"].set_index(["date", "entity"])["weight"]
    assert holdings[MONTHS[2]].to_dict() == pytest.approx({"S0": 1, "S1": -0.2, "S2": -0.8})
    assert_allclose(result.tables["returns"]["return"], [0.25, 0.4, 0])


def test_two_holiday_calendars_cost_nothing():
    days = pd.bdate_range("2021-01-04", periods=237)
    prices = pd.DataFrame(dict.fromkeys("ABCD", 1.001 ** np.arange(237)), days)
    prices.iloc[10::25, :2] = prices.iloc[20::25, 2:] = np.nan
    frame = prices.stack().dropna().rename_axis(["date", "asset"]).reset_index(name="price")
    result = backtest(panel(frame.assign(tip=np.arange(len(frame)) % 7)), refit=500)
    returns = result.tables["returns"]
    assert returns["benchmark_wealth"].iloc[-1] == pytest.approx(1.001**235, abs=1e-5)
    assert figures(result)["benchmark_turnover"] < 1.1 / 235  # Little but the first purchase.


def test_holding_the_top_50_of_5_names_both_numbers():
    with pytest.raises(InputError, match="needs 50 assets, but 2020-02-29 has 5"):
        backtest(panel(random_table(0, n_assets=5)), size=50)


def test_long_labels_are_not_counted_twice():
    frame = random_table(0)
    short, long = (backtest(panel(frame, horizon=h), start="2020-07") for h in (1, 6))
    assert_frame_equal(*(each.tables["returns"].drop(columns="rank_ic") for each in (short, long)))


def test_each_fit_sees_just_the_window_of_labels_that_have_ended():
    model, data = Tipster(), panel(random_table(0), horizon=3)
    result = backtest(data, model, warmup=5, window=4, refit=6, end=2021)
    assert result.tables["returns"]["date"].tolist() == list(MONTHS[7:23])
    seen = [list(np.unique(train.time)) for train in model.trained_on]
    assert seen == [list(MONTHS[date - 6 : date - 2]) for date in (7, 13, 19)]
    assert result.tables["seen"].to_dict("list") == {"date": list(MONTHS[7::6]), "rows": [32] * 3}


def test_a_long_short_portfolio_is_tested_against_zero():
    prices = [[1, 1], [1, 1], [1.5, 1.2], [3, 1.2]]
    returns = backtest(panel(table(prices, [1, 0])), rule="long_short", size=1).tables["returns"]
    assert_allclose(returns["excess"], [0.3, 1])
    assert returns["turnover"][0] == 2


@settings(max_examples=15)
@given(
    seed=st.integers(0, 999),
    cut=st.integers(11, 21),
    horizon=st.integers(1, 3),
    classes=st.sampled_from([None, "sign", "threshold"]),
    rule=st.sampled_from(["top", "above_zero", "long_short"]),
    window=st.sampled_from([None, 4]),
    refit=st.integers(1, 3),
    trading=st.fixed_dictionaries(
        {
            "delay": st.integers(0, 2),
            "hold": st.integers(1, 4),
            "weights": st.sampled_from([None, "price"]),
            "carry": st.sampled_from([None, 1]),
        }
    ),
)
def test_altering_data_after_a_date_changes_no_holding_up_to_it(
    seed, cut, horizon, classes, rule, window, refit, trading
):
    frame = random_table(seed, gaps=0.1)
    # Other prices and features, with assets that vanish and appear, and an earlier end.
    other = random_table(seed + 1, n_assets=10, gaps=0.3)
    future = other[(other["date"] > MONTHS[cut]) & (other["date"] <= MONTHS[cut + 2])]
    altered = pd.concat([frame[frame["date"] <= MONTHS[cut]], future])
    held = []
    for rows in (frame, altered):
        data = panel(rows, horizon=horizon, classes=classes, normalize=True)
        result = backtest(
            data,
            forest(),
            warmup=5,
            rule=rule,
            window=window,
            refit=refit,
            missing_return=-0.5,
            **trading,
        )
        holdings = result.tables["holdings"]
        held.append(holdings[holdings["date"] <= MONTHS[cut]])
    assert len(held[0])
    assert_frame_equal(*held, check_exact=True)


def test_a_dates_holdings_depend_on_neither_the_start_nor_the_threads():
    data = panel(random_table(0))
    early = backtest(data, forest(), start="2020-06").tables["holdings"]
    late = backtest(data, forest(), start=2021, threads=2).tables["holdings"]
    assert_frame_equal(early[early["date"] >= "2021"].reset_index(drop=True), late)


def test_three_classes_are_scored_by_their_returns_whatever_their_names():
    data = factor_panel(n_assets=30, n_dates=20, signal=0.8, classes="threshold")
    renamed = replace(data, y=(data.y + 1) % 3, classes=("buy", "sell", "hold"))
    for each in (data, renamed):
        assert figures(backtest(each, forest(), warmup=10, rule="above_zero"))["rank_ic"] > 0.3


def test_a_single_series_is_held_while_a_rise_is_more_likely_than_not():
    data, options = overlapping(n_rows=300, horizon=5), {"warmup": 100, "refit": 50}
    with pytest.raises(InputError, match=r"use study\.rule=above_zero"):
        backtest(data, forest(), **options)
    result = backtest(data, forest(), rule="above_zero", keep_scores=True, **options)
    scores, returns = result.tables["scores"], result.tables["returns"]
    assert 0 < figures(result)["assets_held"] < 1
    assert_allclose(returns["return"], scores["next_return"] * (scores["score"] > 0.5))
    assert "annual_return" not in figures(result)


def test_a_single_series_is_sold_short_while_a_fall_is_forecast():
    prices, tips = [[9], [10], [12], [9], [18], [9]], [[0], [1], [-1], [-2], [0], [1]]
    returns = backtest(panel(table(prices, tips)), rule="long_short").tables["returns"]
    assert_allclose(returns["return"], [0.2, 0.25, -1, 0])
    assert_allclose(returns["excess"], returns["return"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "topp"}, "Did you mean 'top'"),
        ({"size": 1.5}, "study.size=1.5"),
        ({"size": 5, "rule": "long_short"}, "needs 10 assets"),
        ({"size": 0.6, "rule": "long_short"}, "at most 0.5"),
        ({"cost": -0.1}, "study.cost"),
        ({"refit": 0}, "study.refit"),
        ({"delay": -1}, "study.delay"),
        ({"delay": 30}, "leaves fewer than 2 of the 22 dates"),
        ({"hold": 0}, "study.hold"),
        ({"quantiles": 1}, "study.quantiles"),
        ({"weights": "prize"}, "Did you mean 'price'"),
        ({"weights": "tip"}, "never negative"),
        ({"weights": "asset"}, "does not hold numbers"),
        ({"side": "tip"}, "whether each trade paid"),
        ({"side": "tip", "hold": 2}, "leave out study.weights and study.hold"),
        ({"window": 0.5}, "study.window"),
        ({"warmup": 30}, "lower study.warmup=30"),
        ({"start": "soon"}, "give a date like"),
        ({"start": ""}, "give a date like"),
        ({"start": 2019}, "No label has ended"),
        ({"start": 2021, "end": 2020}, "this one has 0"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        backtest(panel(random_table(0)), **options)


def test_data_without_returns_is_refused():
    with pytest.raises(InputError, match="needs returns to trade"):
        backtest(replace(panel(random_table(0)), market=None))


@pytest.mark.parametrize("labels", [("good", "bad"), ("outperform", "underperform"), (0, 1)])
def test_the_spelling_of_two_classes_does_not_decide_what_is_bought(labels):
    frame = random_table(0)
    rose = frame.groupby("asset")["price"].shift(-1) > frame["price"]
    frame["tip"] += 3 * rose
    frame["outcome"] = np.where(rose, *labels)
    study = Backtest(size=2, warmup=8)
    cell = Cell(study, panel(frame, target="outcome"), forest(), None, 0)
    found = {score.metric: score.value for score in study.run([cell], 1)[0].scores}
    assert found["excess_return"] > 0.04


def test_a_ready_made_return_is_traded_with_its_assumption_stated():
    frame = random_table(0)
    frame["gain"] = frame.groupby("asset")["price"].shift(-1) / frame["price"] - 1
    data = prepare(frame.drop(columns="price"), "gain", time="date", entity="asset")
    study = Backtest(size=2, warmup=20)
    (result,) = study.run([Cell(study, data, forest(), None, 0)], 1)
    assert any("A backtest takes 'gain'" in note for note in result.notes)

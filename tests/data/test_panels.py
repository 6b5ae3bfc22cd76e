import numpy as np
import pandas as pd
import pytest

from ensemble_lab import InputError, prepare
from ensemble_lab.studies.backtest.schedule import market_of

PANEL = {"time": "date", "entity": "asset", "price": "close"}


def series(dates, prices, **options):
    frame = pd.DataFrame({"date": dates, "close": prices})
    return prepare(frame, time="date", price="close", **options)


def days(times):
    return [str(time)[:10] for time in times]


@pytest.mark.parametrize("horizon", [1, 3])
def test_forward_returns_equal_those_of_a_wide_table(stocks, horizon):
    data = prepare(stocks.sample(frac=1, random_state=0), horizon=horizon, **PANEL)
    wide = stocks.pivot(index="date", columns="asset", values="close")
    np.testing.assert_array_equal(data.y, (wide.shift(-horizon) / wide - 1).dropna().stack())
    np.testing.assert_array_equal(data.label_end, wide.index[horizon:].repeat(3))
    np.testing.assert_array_equal(data.market.next_return, (wide.shift(-1) / wide - 1).stack())
    assert data.market.next_time[-1] == data.market.time[-1]


@pytest.mark.parametrize("options", [PANEL, {"time": "date", "target": "close"}])
def test_the_order_of_rows_changes_nothing(stocks, options):
    shuffles = [stocks.sample(frac=1, random_state=seed) for seed in range(3)]
    assert len({prepare(frame, **options).content for frame in [stocks, *shuffles]}) == 1


def test_an_asset_that_lacks_a_month_gets_no_two_month_label(stocks):
    data = prepare(stocks.drop(index=7), **PANEL)  # B in March.
    assert days(data.time[data.entity == "B"])[:2] == ["2020-01-31", "2020-04-30"]
    assert (data.market.entity[4], days(data.market.next_time[4:5])) == ("B", ["2020-04-30"])


@pytest.mark.parametrize(
    "dates",
    [
        ["2020-01-31", "2020-02-28", "2020-04-30", "2020-05-29"],
        ["2020-01-03", "2020-01-10", "2020-01-24", "2020-01-30"],
        ["2020-01-03", "2020-01-06", "2020-02-03", "2020-02-04"],
        [201911, 201912, 202002, 202003],
        [2001, 2002, 2004, 2005],
        [10, 20, 40, 50],
    ],
)
def test_a_period_that_the_whole_calendar_lacks_gives_no_label(dates):
    assert series(dates, [100, 110, 200, 150]).y == pytest.approx([0.1, -0.25])


def test_weekends_and_holidays_without_a_price_are_no_gaps():
    dates = ["2020-04-08", "2020-04-09", "2020-04-10", "2020-04-13", "2020-04-14"]
    data = series(dates, ["100", "110", ".", "121", "242"])
    assert data.y == pytest.approx([0.1, 0.1, 1.0])
    assert days(data.label_end) == ["2020-04-09", "2020-04-13", "2020-04-14"]


def test_a_bare_price_gets_trailing_returns_and_volatility():
    prices = pd.Series(100 * np.exp(np.random.default_rng(0).normal(0, 0.01, 60).cumsum()))
    data = series(pd.bdate_range("2020-01-01", periods=60), prices)
    assert list(data.X) == ["return_1", "return_5", "return_20", "volatility_20"]
    np.testing.assert_allclose(data.market.X.return_5, prices.pct_change(5))
    np.testing.assert_allclose(
        data.market.X.volatility_20[20:], prices.pct_change().rolling(20).std()[20:]
    )


def test_price_levels_are_no_features_unless_asked_for(stocks):
    stocks = stocks.assign(**{"Adj Close": stocks.close / 3, "average": stocks.close * 1.01})
    assert list(prepare(stocks, **PANEL).X) == ["value"]
    assert list(prepare(stocks, keep=["close"], **PANEL).X) == ["close", "value"]


def test_ranks_are_the_ecdf_over_every_row_alive_that_date(stocks):
    stocks.loc[:5, "value"] = [5, 5, 1, 1, 2, 3]
    data = prepare(stocks.drop(index=range(8, 36, 3)), normalize=True, **PANEL)  # C ends early.
    assert data.entity[:6].tolist() == ["A", "B", "C", "A", "B", "A"]
    assert data.X.value[:5].tolist() == [1, 1, 1 / 3, 1 / 3, 2 / 3]


@pytest.mark.parametrize("seed", range(6))
def test_altering_later_data_changes_no_feature_up_to_a_date(stocks, seed):
    rng = np.random.default_rng(seed)
    stocks = stocks.drop(index=rng.choice(36, 3, replace=False))
    last = stocks.date.unique()[rng.integers(3, 10)]
    later = stocks[stocks.date > last].sample(frac=0.8, random_state=seed)
    later = later.assign(close=later.close * rng.uniform(0.5, 2, len(later)), value=-later.value)
    altered = pd.concat([stocks[stocks.date <= last], later.replace({"asset": {"C": "AA"}})])
    options = {"lags": [1, 3], "normalize": bool(seed % 2), **PANEL}
    one, other = (prepare(frame, **options).market for frame in (stocks, altered))
    assert one.X[one.time <= last].equals(other.X[other.time <= last])


def test_a_label_runs_to_the_next_date_unless_told_otherwise(stocks):
    options = {"target": "value", "time": "date", "entity": "asset"}
    data = prepare(stocks, **options)
    assert days(data.label_end[[0, -1]]) == ["2020-02-29", "2021-01-31"]
    assert any("next date" in note for note in data.notes)
    assert days(prepare(stocks, horizon=3, **options).label_end[:1]) == ["2020-04-30"]
    stocks["end"] = stocks.date + pd.to_timedelta([0, 10, 45] * 12, unit="D")
    ends = prepare(stocks, label_end="end", **options).label_end
    assert days(ends[:3]) == ["2020-02-29", "2020-02-10", "2020-03-16"]


def test_a_ready_made_return_is_tradable_only_over_one_period(stocks):
    frame = stocks.assign(ret=stocks.value / 10).drop(columns="value")
    options = {"target": "ret", "time": "date", "entity": "asset"}
    market = prepare(frame, classes="sign", **options).market
    np.testing.assert_array_equal(market.next_return[:33], frame.ret[:33])
    assert "'ret' as the simple return from each row's date to the next" in market.caveats[0]


@pytest.mark.parametrize(
    ("scale", "options", "reason"),
    [
        (0.1, {"horizon": 2}, "span several dates"),
        (10, {}, "in percent"),
        (0.1, {"entity": None}, "several rows share a date"),
        (0.1, {"entity": None, "time": None, "drop": "date"}, "have no time"),
    ],
)
def test_a_backtest_is_refused_with_the_real_reason(stocks, scale, options, reason):
    options = {"time": "date", "entity": "asset"} | options
    data = prepare(stocks.assign(value=stocks.value * scale), "value", **options)
    with pytest.raises(InputError, match=reason):
        market_of(data)


def test_assets_priced_on_different_days_are_aligned_on_request(stocks, pasted):
    staggered = stocks.assign(date=stocks.date - pd.to_timedelta([0, 1, 2] * 12, unit="D"))
    with pytest.raises(InputError, match="at different times") as error:
        prepare(staggered, **PANEL)
    aligned = prepare(staggered, **PANEL | pasted(error.value))
    assert aligned.content == prepare(stocks, **PANEL).content


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("asset", "A", "Rows 3 and 4 both have the date 2020-02-29 for 'A'"),
        ("close", 0, "'close' is 0 in row 4"),
        ("end", pd.Timestamp("2020-01-01"), "row 4 ends before it starts"),
        ("end", pd.NaT, "Row 4 has a label but no 'end'"),
    ],
)
def test_impossible_rows_are_refused_by_number(stocks, column, value, message):
    stocks["end"] = stocks.date + pd.Timedelta(days=5)
    stocks.loc[4, column] = value
    with pytest.raises(InputError, match=message):
        prepare(stocks, "value", label_end="end", **PANEL)


def test_a_shared_calendar_of_four_weeks_needs_no_alignment(stocks):
    stocks["date"] = pd.date_range("2020-01-01", periods=12, freq="28D").repeat(3)
    assert len(prepare(stocks, **PANEL)) == 33


def test_prices_of_several_assets_need_an_entity(stocks):
    with pytest.raises(InputError, match=r"dataset.entity=asset"):
        prepare(stocks, time="date", price="close")


def test_an_index_can_hold_time_and_entity(stocks):
    indexed = prepare(stocks.set_index(["date", "asset"]), **PANEL)
    assert indexed.content == prepare(stocks, **PANEL).content

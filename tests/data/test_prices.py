"""Prices as vendors deliver them."""

import numpy as np
import pandas as pd
import pytest

from ensemble_lab import InputError, prepare
from ensemble_lab.data.io.files import load

PANEL = {"time": "date", "entity": "asset"}
LAGS = ["return_1", "return_5", "return_20", "volatility_20"]


@pytest.fixture
def wide():
    rng = np.random.default_rng(0)
    prices = 50 * np.exp(0.015 * rng.normal(size=(120, 4)).cumsum(axis=0))
    dates = pd.bdate_range("2020-01-01", periods=120, name="date")
    return pd.DataFrame(prices.round(4), dates, pd.Index(["BAC", "C", "JPM", "X"], name="asset"))


@pytest.fixture
def long(wide):
    return pd.DataFrame({"close": wide.stack(), "ret": wide.pct_change().stack()}).reset_index()


def from_day(long, day, asset="C"):
    return (long.asset == asset) & (long.date >= long.date.unique()[day])


def settled(frame, pasted, message, **options):
    """The dataset that following the advice gives, and that advice."""
    with pytest.raises(InputError, match=message) as error:
        prepare(frame, **options)
    return prepare(frame, **options | pasted(error.value)), pasted(error.value)


@pytest.mark.parametrize("horizon", [1, 5])
def test_returns_serve_as_prices_do(long, horizon):
    long = long.drop(index=[41, 202])  # Two holidays, which the next return spans.
    long["ret"] = long.groupby("asset").close.pct_change()
    ours = prepare(long.drop(columns="close"), returns="ret", horizon=horizon, **PANEL)
    theirs = prepare(long.drop(columns="ret"), price="close", horizon=horizon, **PANEL)
    np.testing.assert_allclose(ours.y, theirs.y, atol=1e-12)
    np.testing.assert_allclose(ours.X[LAGS], theirs.X[LAGS], atol=1e-12)
    np.testing.assert_array_equal(ours.label_end, theirs.label_end)
    np.testing.assert_allclose(ours.market.next_return, theirs.market.next_return)


def test_no_label_spans_an_unknown_return_and_a_total_loss_counts():
    months = [202001, 202002, 202003, 202004, 202005, 202006, 202007]
    frame = pd.DataFrame({"month": months, "ret": [np.nan, 0.1, 0.02, np.nan, 0.5, -0.2, -1]})
    assert prepare(frame, time="month", returns="ret").y.tolist() == [0.1, 0.02, 0.5, -0.2, -1]
    assert prepare(frame, time="month", returns="ret", horizon=2).y == pytest.approx(
        [0.122, 0.2, -1]
    )


@pytest.mark.parametrize("unit", [1, 100])
@pytest.mark.parametrize("ratio", [7, 1.5, 0.1])
def test_a_split_beside_true_returns_proposes_them(long, pasted, ratio, unit):
    truth = prepare(long, price="close", **PANEL).y
    long.loc[from_day(long, 60), "close"] /= ratio
    long["ret"] *= unit
    data, advice = settled(long, pasted, "row 237 to row 241.*split", price="close", **PANEL)
    assert advice["returns"] == "ret" and "close" not in data.X
    np.testing.assert_allclose(data.y, truth)


@pytest.mark.parametrize(
    ("name", "witness"),
    [
        ("SHROUT", lambda long, after: np.where(after, 4e6, 1e6)),
        ("value", lambda long, after: long.close * 1e6),
        ("split_coefficient", lambda long, after: np.where(long.index == 241, 4, 1)),
        ("Volume", lambda long, after: np.where(after, 4e6, 1e6) + long.index % 7 * 1e4),
    ],
)
def test_other_columns_reveal_a_split(long, pasted, name, witness):
    after = from_day(long, 60)
    long = long.drop(columns="ret").assign(**{name: witness(long, after)})
    long.loc[after, "close"] /= 4
    data, _ = settled(long, pasted, f"'{name}'.*split", price="close", horizon=3, **PANEL)
    assert data.y.min() > -0.2 and np.nanmin(data.market.next_return) > -0.2


def test_several_moves_by_split_ratios_stop_and_one_is_reported(wide, pasted):
    wide.iloc[30:, 0] /= 2
    assert "from row 29 (BAC) to row 30" in prepare(wide, wide=True).caveats[0]
    for position, ratio in enumerate([3, 2, 7, 4]):
        wide.iloc[50 + position :, position] /= ratio
    assert settled(wide, pasted, "these are splits", wide=True)[0].X.return_20.min() > -0.3


@pytest.mark.parametrize(
    ("factor", "days"), [(100, 1), (0.01, 1), (10, 1), (0.1, 3), (100, 60), (0.001, 60)]
)
def test_a_price_in_the_wrong_unit_stops_and_names_the_row(long, pasted, factor, days):
    long = long.drop(columns="ret")
    wrong = from_day(long, 60) & ~from_day(long, 60 + days) if days < 60 else from_day(long, 60)
    long.loc[wrong, "close"] *= factor
    data, _ = settled(long, pasted, "'close' of 'C' .* to row 241", price="close", **PANEL)
    assert np.abs(data.y).max() < 0.1 and np.nanmax(np.abs(data.market.next_return)) < 0.1
    assert np.abs(prepare(long, price="close", jumps="keep", **PANEL).y).max() > 0.8


@pytest.mark.parametrize("factor", [0.05, 0.1, 0.37, 0.5, 1.6, 2, 4])
@pytest.mark.parametrize("beside", [[], ["ret"]])
def test_a_crash_or_a_takeover_runs(long, factor, beside):
    long.loc[from_day(long, 60), "close"] *= factor
    long["ret"] = long.groupby("asset").close.pct_change()
    data = prepare(long[["date", "asset", "close", *beside]], price="close", **PANEL)
    assert data.y[237] == pytest.approx(factor - 1, abs=0.05 * factor)


def test_negative_midpoints_run_with_the_column_of_returns(long, pasted):
    long = long.rename(columns={"close": "PRC"})
    long.loc[::7, "PRC"] *= -1
    data, advice = settled(long, pasted, "above 0", price="PRC", **PANEL)
    assert advice == {"returns": "ret"}
    np.testing.assert_array_equal(data.y, long.ret[4:])
    assert prepare(long, returns="ret", **PANEL).content == data.content


def test_a_ready_made_return_from_a_price_in_the_wrong_unit_is_not_traded(long):
    long["next"] = long.groupby("asset").ret.shift(-1).mask(long.index == 41, 99.0)
    data = prepare(long.drop(columns="close"), "next", **PANEL)
    assert data.market is None and "99 in row 41" in data.no_market


def test_a_price_of_zero_can_mark_a_day_without_trading(long, pasted):
    long["flag"] = long.index % 2
    long.loc[41, "close"] = 0
    data, _ = settled(long.drop(columns="ret"), pasted, "is 0 in row 41", price="close", **PANEL)
    assert len(data) == 474 and data.X.flag.notna().all()


def test_returns_in_percent_and_codes_for_missing_ones_stop(long, pasted):
    truth, long = long.ret[4:], long.drop(columns="close")
    percent = long.assign(ret=100 * long.ret)
    np.testing.assert_allclose(
        settled(percent, pasted, "percent", returns="ret", **PANEL)[0].y, truth
    )
    long.loc[50, "ret"] = -66
    assert len(settled(long, pasted, "-66 in row 50", returns="ret", **PANEL)[0]) == 475


def test_a_code_among_returns_is_missing_there_alone(long, pasted):
    long["rating"] = np.tile(["A", "B", "C"], 160)
    long["ret"] = long.ret.astype(object).fillna("C").astype(str)
    data, advice = settled(long, pasted, "'ret' holds numbers", returns="ret", **PANEL)
    assert advice == {"missing": ["C"]}
    assert (data.entity == "C").sum() == 119 and (data.X.rating == "C").sum() == 158
    assert prepare(long.dropna()[4:], returns="ret", missing=["B"], **PANEL).X.rating.hasnans


@pytest.mark.parametrize("extra", [{}, {"Change %": 0.01}, {"Turnover": 1e7}, {"Symbol": "C"}])
def test_a_price_file_has_lags_and_no_level_that_tells_the_date(wide, extra):
    bare = wide.C.rename("Price").reset_index()
    bars = bare.assign(Volume=np.arange(120) * 1e4, **extra)
    data = prepare(bars, time="date", price="Price")
    assert data.X[LAGS].equals(prepare(bare, time="date", price="Price").X)
    assert set(data.X) - {*LAGS, "Symbol"} == set()


@pytest.mark.parametrize("options", [{"price": "C"}, {"target": "C"}])
def test_a_column_of_prices_for_each_asset_proposes_wide(wide, long, pasted, options):
    data, advice = settled(wide, pasted, "other assets' prices", time="date", **options)
    assert advice["wide"] is True
    assert data.content == prepare(long.drop(columns="ret"), price="close", **PANEL).content


def test_a_level_beside_its_own_lags_is_no_wide_table(wide):
    lags = {f"lag_{lag}": wide.C.shift(lag) for lag in (1, 2, 3)}
    assert len(prepare(pd.DataFrame({"level": wide.C, **lags}), "level", time="date")) == 120


def test_series_that_grow_smoothly_are_no_other_assets(wide):
    trends = np.random.default_rng(0).uniform(0, 1, (120, 2)).cumsum(axis=0) + 100
    frame = wide[["C"]].assign(output=trends[:, 0], population=trends[:, 1])
    assert list(prepare(frame, "C", time="date").X) == ["output", "population"]


def test_a_wide_file_keeps_its_row_numbers_and_late_listings(wide, tmp_path):
    wide.iloc[:100, 0] = np.nan
    wide.to_csv(tmp_path / "a.csv")
    data = load(tmp_path / "a.csv", wide=True, drop=["x"])
    assert set(data.entity) == {"BAC", "C", "JPM"}
    assert data.source_row[data.entity == "BAC"].tolist() == list(range(102, 121))
    wide.iloc[7, 2] *= 100
    wide.to_csv(tmp_path / "a.csv")
    with pytest.raises(InputError, match=r"to row 9 \(JPM\)"):
        load(tmp_path / "a.csv", wide=True)


def test_a_wide_table_can_hold_returns(wide):
    data = prepare(100 * wide.pct_change()[1:], wide=True, returns="returns", percent=True)
    np.testing.assert_allclose(data.y, wide.pct_change()[2:].stack())


def yfinance(wide):
    fields = {"Close": wide, "High": wide * 1.01, "Low": wide * 0.99, "Volume": wide * 0 + 1e6}
    return pd.concat(fields, axis=1, names=["Price", "Ticker"]).rename_axis("Date")


@pytest.mark.parametrize("tickers", [["C"], ["BAC", "C", "JPM"]])
@pytest.mark.parametrize("by_ticker", [False, True])
@pytest.mark.parametrize("saved", ["frame", "csv", "flat csv", "parquet"])
def test_yfinance_tables_are_read(wide, tmp_path, tickers, by_ticker, saved):
    frame = yfinance(wide[tickers]).swaplevel(axis=1) if by_ticker else yfinance(wide[tickers])
    path = tmp_path / f"a.{saved.split()[-1]}"
    if saved == "parquet":
        frame.to_parquet(path)
    elif saved != "frame":
        (frame if saved == "csv" else frame.reset_index()).to_csv(path, index=saved == "csv")
    read = (lambda **o: prepare(frame, **o)) if saved == "frame" else (lambda **o: load(path, **o))
    data = read(time="Date", price="Close")
    np.testing.assert_array_equal(data.y, (wide.shift(-1) / wide - 1)[tickers][:-1].stack())
    assert list(data.X) == LAGS
    assert (data.entity is None) == (len(tickers) == 1)
    assert set(read(time="Date", entity="Ticker", price="Close").entity) == set(tickers)


@pytest.mark.parametrize(("old", "new"), [(",", ", "), ("\n", ",\n"), ("\n", "\n\n"), (",", ";")])
def test_yfinance_headers_survive_a_spreadsheet(wide, tmp_path, old, new):
    (tmp_path / "a.csv").write_text(yfinance(wide).to_csv().replace(old, new))
    data = load(tmp_path / "a.csv", time="Date", price="Close")
    assert data.content == prepare(yfinance(wide), time="Date", price="Close").content


def test_a_vendors_close_as_the_target_proposes_the_price(wide, pasted):
    data, _ = settled(yfinance(wide), pasted, "moves like a price", target="Close", time="Date")
    assert data.target == "forward_return"


def test_qlib_exports_are_read(long, tmp_path):
    rows = long.rename(columns={"date": "datetime", "asset": "instrument"})
    rows = rows.set_index(["datetime", "instrument"])
    roles = {"time": "datetime", "entity": "instrument"}
    rows[["close"]].assign(factor=0.5, volume=1e5).add_prefix("$").to_csv(tmp_path / "a.csv")
    assert list(load(tmp_path / "a.csv", price="close", **roles).X) == LAGS

    values = np.random.default_rng(0).normal(0, 0.01, size=(480, 3))
    names = [("feature", "KMID"), ("feature", "KLEN"), ("label", "LABEL0")]
    frame = pd.DataFrame(values, rows.index, pd.MultiIndex.from_tuples(names))
    frame.to_csv(tmp_path / "b.csv")
    for data in (load(tmp_path / "b.csv", "LABEL0", **roles), prepare(frame, "LABEL0", **roles)):
        assert list(data.X) == ["KMID", "KLEN"]
        np.testing.assert_array_equal(data.y, values[:, 2])

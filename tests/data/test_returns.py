import numpy as np
import pandas as pd
import pytest

from ensemble_lab import InputError, prepare

PANEL = {"time": "date", "entity": "asset"}


@pytest.fixture
def walks():
    """Three random walks of 150 days, in no order."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "date": pd.bdate_range("2020-01-01", periods=150).repeat(3),
            "asset": ["A", "B", "C"] * 150,
            "close": 100 * np.exp(0.02 * rng.normal(size=(150, 3)).cumsum(axis=0)).ravel(),
            "x": rng.normal(size=450),
        }
    )
    return frame.sample(frac=1, random_state=0)


def later(walks, dates):
    return walks.sort_values("date").groupby("asset").close.shift(-dates)


@pytest.mark.parametrize(
    ("form", "options"),
    [
        (lambda growth: growth - 1, {}),
        (lambda growth: growth - 1, {"price": "close"}),
        (lambda growth: (100 * np.log(growth)).round(2), {"features": ["x"], "horizon": 1}),
        (lambda growth: (growth > 1).map({True: "rose", False: "sank"}), {}),
        (lambda growth: np.sign((growth - 1).round(2)), {"entity": None}),
    ],
)
def test_a_past_return_is_no_target_and_the_remedy_works(walks, pasted, form, options):
    walks["y"] = form((walks.close / later(walks, -1)).dropna())
    options = {"target": "y", **PANEL} | options
    with pytest.raises(InputError, match=r"'y' follows the \w+ of 'close'") as error:
        prepare(walks, **options)
    assert prepare(walks, **options | pasted(error.value)).target == "forward_return"


def test_a_past_return_that_is_confirmed_is_reported_and_not_traded(walks):
    data = prepare(walks.assign(y=walks.close / later(walks, -5) - 1), "y", keep="close", **PANEL)
    assert "5 dates" in data.caveats[0] and data.market is None


def test_remedies_name_neither_the_target_nor_a_built_column(walks, pasted):
    walks["Return"] = walks.close / later(walks, -1) - 1
    options = {"target": "Return", "price": "close", "lags": [1], "keep": ["close"], **PANEL}
    with pytest.raises(InputError, match="'return_1' is a copy") as error:
        prepare(walks, **options)
    assert pasted(error.value) == {"lags": []}
    with pytest.raises(InputError, match="no column 'return_1'") as error:
        prepare(walks, "Return", drop=["return_1"], **PANEL)
    assert "Return" not in str(error.value)


def test_tomorrows_price_is_dropped_rather_than_taken_for_todays(walks, pasted):
    walks["tomorrow"] = later(walks, 1)
    with pytest.raises(InputError, match="beyond belief") as error:
        prepare(walks.assign(y=walks.tomorrow > walks.close), "y", **PANEL)
    assert pasted(error.value) == {"drop": ["close", "tomorrow"]}


@pytest.mark.parametrize("span", [2, 20])
@pytest.mark.parametrize("hidden", [[], ["close"]])
def test_overlapping_returns_stop_until_their_horizon_is_given(walks, pasted, span, hidden):
    frame = walks.assign(y=later(walks, span) / walks.close - 1).drop(columns=hidden)
    for options in (PANEL, {"time": "date"}):
        with pytest.raises(InputError, match="labels overlap") as error:
            prepare(frame, "y", **options)
        assert pasted(error.value) == {"horizon": span}
    # Only the prices can prove a horizon of 1 wrong.
    spans = prepare(frame, "y", horizon=1, **PANEL).spans
    assert spans.date_end[0] == (1 if hidden else span)


def test_the_next_return_is_traded_and_a_persistent_ratio_is_not(walks):
    assert prepare(walks.assign(y=later(walks, 1) / walks.close - 1), "y", **PANEL).market
    levels = walks.assign(y=np.log(walks.close / 100)).drop(columns="close")
    assert "level or a ratio" in prepare(levels, "y", **PANEL).no_market
    with pytest.raises(InputError, match="labels overlap"):
        prepare(levels.rename(columns={"y": "fwd_ret"}), "fwd_ret", **PANEL)


def test_a_price_with_a_split_gives_way_to_the_adjusted_one(walks, pasted):
    one = walks[walks.asset == "A"].assign(adj_close=walks.close)
    with pytest.raises(InputError, match="moves like a price") as error:
        prepare(one, "close", time="date")
    assert pasted(error.value) == {"price": "adj_close", "target": None}
    assert len(prepare(one, time="date", price="close")) == 149
    one.loc[one.date < "2020-03-01", "close"] *= 2
    with pytest.raises(InputError, match=r"a split.*dataset.price=adj_close"):
        prepare(one, time="date", price="close", features=["x"])

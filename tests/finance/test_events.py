"""Backtests of meta-labels."""

import numpy as np
import pandas as pd
import pytest
from backtesting import MONTHS, backtest, figures, forest, held, panel, table
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from ensemble_lab import InputError

PRICES = [10, 9, 10, 8, 4, 5, 10, 20, 10]
# The month on which each starts and ends, its side, and the forecast that it will pay.
TRADES = [(0, 1, 1, 0.5), (1, 2, 1, 0.1), (2, 4, -1, 0.9), (5, 7, 1, 0.8), (6, 8, -1, 0.7)]


def events(prices=PRICES, trades=TRADES):
    frame = table(np.array(prices)[:, None], 0).assign(side=np.nan, paid=np.nan, end=pd.NaT)
    frame["end"] = frame["end"].astype(MONTHS.dtype)
    for start, end, side, tip in trades:
        paid = side * (prices[end] - prices[start]) > 0
        frame.loc[start, ["side", "paid", "end", "tip"]] = side, float(paid), MONTHS[end], tip
    return frame


def labelled(frame):
    return panel(frame, target="paid", label_end="end")


@pytest.mark.parametrize("names", [{1: 1, -1: -1}, {1: "Buy", -1: "Sell"}])
def test_approved_trades_are_held_on_their_side_to_their_end(names):
    frame = events()
    result = backtest(labelled(frame.assign(side=frame["side"].map(names))), side="side")
    # The long and the short that are both open in month 6 cancel.
    assert_allclose(held(result)["S0"], [0, -1, -1, 0, 1, 0, -1])
    returns = result.tables["returns"]
    assert_allclose(returns["return"], [0, 0.2, 0.5, 0, 1, 0, 0.5])
    assert_allclose(returns["benchmark"], [1 / 9, 0.2, 0.5, 0, 1, 0, 0.5])
    assert (figures(result)["trades"], figures(result)["benchmark_trades"]) == (3, 4)


def test_a_delay_moves_the_entry_and_not_the_exit():
    result = backtest(labelled(events()), side="side", delay=1)
    assert_allclose(held(result)["S0"], [0, -1, 0, 0, 1, -1])


def test_trades_that_are_all_short_need_no_column():
    result = backtest(labelled(events()), side="short")
    assert_allclose(held(result)["S0"], [0, -1, -1, 0, -1, -1, -1])


def test_the_class_that_paid_is_found_whatever_its_name():
    rng = np.random.default_rng(0)
    prices = np.exp(rng.normal(0, 0.05, 24).cumsum())
    frame = events(prices, [(at, at + 1, (-1) ** at, 0) for at in range(23)])
    frame["tip"] = frame["paid"] + rng.normal(0, 0.4, 24)
    frame["paid"] = frame["paid"].map({1: "good", 0: "bad"})  # The positive class is "bad".
    result = backtest(labelled(frame), forest(), side="side", warmup=8)
    assert figures(result)["mean_return"] > 0.005


def test_meta_labels_without_a_side_are_refused():
    with pytest.raises(InputError, match=r"study\.side=COLUMN"):
        backtest(
            labelled(events(trades=[*TRADES, (3, 6, -1, 0), (4, 5, -1, 0)])), rule="above_zero"
        )


def test_labels_that_say_which_way_the_price_went_need_no_side():
    frame = events(trades=[(start, end, 1, tip) for start, end, _, tip in TRADES])
    assert figures(backtest(labelled(frame), rule="above_zero"))["periods"] == 7


@pytest.mark.parametrize("unknown", [np.nan, 0])
def test_a_trade_without_a_direction_is_refused(unknown):
    frame = events()
    frame.loc[5, "side"] = unknown
    with pytest.raises(InputError, match="no direction for the trade in S0 on 2020-06-30"):
        backtest(labelled(frame), side="side")


@settings(max_examples=10)
@given(seed=st.integers(0, 999), cut=st.integers(10, 18), delay=st.integers(0, 1))
def test_later_prices_and_exits_change_no_earlier_position(seed, cut, delay):
    rng = np.random.default_rng(seed)
    steps, sides = rng.normal(0, 0.1, (2, 24)), rng.choice([-1, 1], 20)
    ends = np.arange(20) + rng.integers(1, 4, 20)
    positions = []
    for other in (0, 1):
        prices = np.exp(np.where(np.arange(24) > cut, steps[other], steps[0]).cumsum())
        trades = zip(range(20), ends + other * (ends > cut), sides, steps[0], strict=False)
        data = labelled(events(prices, list(trades)))
        result = backtest(data, forest(), side="side", warmup=6, delay=delay)
        positions.append(held(result).reindex(columns=["S0"], fill_value=0.0)[: MONTHS[cut]])
    assert_frame_equal(*positions, check_exact=True, check_column_type=False)

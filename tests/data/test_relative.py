"""Targets set against their date's others, and sample weights."""

import numpy as np
import pandas as pd
import pytest

from ensemble_lab import InputError, prepare

PANEL = {"time": "date", "entity": "asset", "price": "close"}


def test_a_relative_target_leaves_the_market_its_true_returns(stocks):
    wide = stocks.pivot(index="date", columns="asset", values="close")
    returns = (wide.shift(-1) / wide - 1)[:-1]
    demeaned, ranked = (prepare(stocks, relative=how, **PANEL) for how in ("demean", "rank"))
    np.testing.assert_allclose(demeaned.y, returns.sub(returns.mean(axis=1), axis=0).stack())
    np.testing.assert_allclose(ranked.y, (returns.rank(axis=1) - 2).stack() / 3)
    for data in (demeaned, ranked):
        np.testing.assert_array_equal(data.market.next_return[:33], returns.stack())
    signs = prepare(stocks, relative="rank", classes="sign", **PANEL)
    assert signs.y.tolist() == (returns.rank(axis=1) == 3).stack().tolist()


def test_a_relative_label_ends_with_the_last_of_its_date(stocks):
    stocks["end"] = stocks.date + pd.to_timedelta([5, 10, 45] * 12, unit="D")
    data = prepare(stocks, "value", label_end="end", relative="demean", **PANEL)
    assert (data.label_end - data.time == np.timedelta64(45, "D")).all()


def test_one_series_has_no_relative_target(stocks):
    with pytest.raises(InputError, match="each has one row"):
        prepare(stocks[::3], time="date", price="close", relative="rank")


def test_uniqueness_weights_count_overlap_within_the_rows_in_hand():
    frame = pd.DataFrame({"t": [0, 2, 4], "end": [3, 4, 6], "x": [1, 5, 2], "y": [0.1, 0.5, 0.2]})
    data = prepare(frame, "y", time="t", label_end="end", weight="uniqueness")
    assert data.weight == pytest.approx([5 / 6, 3 / 4, 1])
    assert data.take(np.array([0, 2])).weight.tolist() == [1, 1]
    own = prepare(frame.assign(uniqueness=2.0), "y", time="t", label_end="end", weight="uniqueness")
    assert own.weight.tolist() == [2, 2, 2]


def test_the_read_out_says_that_weights_are_not_the_portfolios(stocks):
    data = prepare(stocks.assign(cap=stocks.close), weight="cap", **PANEL)
    assert "study.weights" in data.caveats[0] and data.caveats[0] in data.notes

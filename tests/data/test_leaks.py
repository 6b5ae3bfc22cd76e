import numpy as np
import pandas as pd
import pytest

from ensemble_lab import InputError, prepare
from ensemble_lab.data.builtin.synthetic import factor_panel
from ensemble_lab.evaluation.splits import Holdout

PANEL = {"time": "date", "entity": "asset"}


def noise(scale=1.0, seed=1, size=600):
    return np.random.default_rng(seed).normal(0, scale, size)


@pytest.fixture
def months():
    """Five assets over 120 months. RET is the change of PRC since the month before."""
    returns = 0.005 + noise(0.07, 2).reshape(120, 5) + noise(0.04, 3, (120, 1))
    return pd.DataFrame(
        {
            "date": pd.date_range("2000-01-31", periods=120, freq="ME").repeat(5),
            "asset": [*"ABCDE"] * 120,
            "RET": returns.ravel(),
            "PRC": 50 * np.cumprod(1 + returns, axis=0).ravel(),
            **{f"x{k}": noise(seed=10 + k) for k in range(3)},
        }
    )


def ahead(months, dates):
    return months.groupby("asset").PRC.shift(-dates)


@pytest.mark.parametrize("factor", [1, 0, -1])
def test_one_odd_price_does_not_hide_that_a_return_is_past(months, pasted, factor):
    months["RETX"] = months.RET - np.abs(noise(0.02))
    months.loc[7, "PRC"] *= factor
    with pytest.raises(InputError, match="'RET' follows the return of 'PRC'") as error:
        prepare(months, "RET", **PANEL)
    assert prepare(months, **PANEL, **pasted(error.value)).target == "forward_return"


CAPITAL = np.exp(noise(seed=4))
# Each gives the columns to add, the target, and the features to blame.
LEAKS = {
    "same day": (lambda f: {"RETX": f.RET + noise(0.03)}, "RET", ["RETX"]),
    "direction": (lambda f: {"way": np.where(f.RET > 0, "u", "d")}, "RET", ["way"]),
    "product": (lambda f: {"RET": 0.05 * f.x0 * f.x1}, "RET", ["x0", "x1"]),
    "unnamed product": (lambda f: {"y": f.x0 * f.x2}, "y", ["x0", "x2"]),
    "ratio": (lambda f: {"a": CAPITAL, "b": CAPITAL * (1 + f.RET)}, "RET", ["a", "b"]),
    "two leaks": (lambda f: {k: f.RET + noise(0.03, ord(k)) for k in "pq"}, "RET", ["p", "q"]),
    "event": (lambda f: {"label": f.RET > 0.02 * CAPITAL**0.3}, "label", ["RET"]),
    "meta-label": (lambda f: {"label": f.RET * f.x1 > 0}, "label", ["RET", "x1"]),
    "side": (
        lambda f: {"s": np.where(CAPITAL > 1, "b", "s"), "y": f.RET * (CAPITAL - 1) > 0},
        "y",
        ["RET", "s"],
    ),
    "barriers": (
        lambda f: {"y": np.sign(f.RET) * (f.RET.abs() > 0.05 * CAPITAL**0.2)},
        "y",
        ["RET"],
    ),
}


@pytest.mark.parametrize(("columns", "target", "blamed"), LEAKS.values(), ids=LEAKS)
def test_a_score_beyond_belief_stops_and_names_the_features(
    months, pasted, columns, target, blamed
):
    frame = months.drop(columns="PRC").assign(**columns(months))
    with pytest.raises(InputError, match="beyond belief") as error:
        prepare(frame, target, **PANEL)
    assert pasted(error.value) == {"drop": blamed}
    assert prepare(frame, target, drop=blamed, **PANEL).caveats == ()
    kept = prepare(frame, target, keep=blamed, **PANEL)
    assert set(blamed) <= set(kept.X) and "beyond belief" in kept.caveats[0]


def test_a_leak_is_found_among_many_features_and_is_not_confirmed_by_listing_it(months, pasted):
    idle = {f"n{k}": noise(seed=100 + k) for k in range(40)}
    frame = months.assign(**idle, a=CAPITAL, b=CAPITAL * ahead(months, 1) / months.PRC)
    with pytest.raises(InputError, match="beyond belief") as error:
        prepare(frame, price="PRC", features=[*idle, "a", "b"], keep="a", classes="sign", **PANEL)
    assert pasted(error.value) == {"drop": ["b"]}


def test_a_leak_of_the_ranking_shows_through_the_markets_moves(months):
    own = noise(0.01)
    frame = months.assign(RET=own + noise(0.05, 5, 120).repeat(5), rank=own + noise(0.003, 6))
    with pytest.raises(InputError, match="From rank,"):
        prepare(frame.drop(columns="PRC"), "RET", **PANEL)


@pytest.mark.parametrize("seed", range(5))
def test_a_planted_signal_passes(months, seed):
    frame = months.assign(RET=0.03 * months.x0 + noise(0.08, seed)).drop(columns="PRC")
    assert prepare(frame, "RET", **PANEL).caveats == ()
    assert factor_panel(signal=0.4, seed=seed).caveats == ()


def test_levels_and_lasting_states_may_be_forecast_very_well():
    day, walk = np.arange(2000), 100 + noise(size=2000).cumsum() + 0.2 * np.arange(2000)
    swing = pd.Series(noise(size=2000)).ewm(span=100).mean()
    for features, y in (
        ({"weekday": day % 7}, 100 + 30 * (day % 7 > 4) + noise(size=2000)),
        ({"weekday": day % 7}, 0.3 * (day % 7 > 4) - 0.1 + noise(0.01, size=2000)),
        ({f"lag{k}": pd.Series(walk).shift(k) for k in (1, 2)}, walk),
        ({"last": swing.shift()}, swing),
        ({"last": swing.shift()}, swing > 0),
    ):
        frame = pd.DataFrame({"bar": day, **features, "y": y})
        assert prepare(frame, "y", time="bar", horizon=1, features=list(features)).caveats == ()


def test_a_lasting_label_is_judged_where_it_changes(months):
    future = ahead(months, 12) / months.PRC - 1
    frame = months.assign(gain=future + noise(0.01), y=future > 0).dropna().drop(columns="PRC")
    with pytest.raises(InputError, match="From gain,"):
        prepare(frame, "y", **PANEL)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%Y%m"])
@pytest.mark.parametrize("options", [{"drop": ["date", "asset"]}, {"features": ["x0"]}])
def test_a_left_out_date_stops_overlapping_labels_only(months, pasted, spelling, options):
    own = pd.DataFrame(noise().reshape(120, 5)).rolling(6, min_periods=1).sum().to_numpy().ravel()
    frame = months.assign(date=months.date.dt.strftime(spelling), y=own > 0)
    frame = frame.drop(columns=["RET", "PRC"]).sample(frac=1, random_state=0)
    with pytest.raises(InputError, match="close in time") as error:
        prepare(frame, "y", **options)
    assert pasted(error.value) == PANEL
    assert prepare(frame, "y", **options, **PANEL).time is not None
    assert prepare(frame, "y", keep="date", **options).time is None
    assert prepare(frame.assign(y=noise() > 0), "y", **options).time is None


@pytest.mark.parametrize(("start", "end", "horizon"), [(1, 2, None), (1, 2, 1), (2, 7, 5)])
@pytest.mark.parametrize("form", [lambda growth: growth - 1, lambda growth: np.sign(growth - 1)])
def test_a_delayed_return_is_purged_to_its_end(months, start, end, horizon, form):
    frame = months.assign(y=form(ahead(months, end) / ahead(months, start)))
    data = prepare(frame, "y", horizon=horizon, **PANEL)
    assert data.label_end[0] == months.date[5 * end]
    (fold,) = Holdout().folds(data, 0)
    assert data.spans.date[fold.test].min() - data.spans.date[fold.train].max() == end


def test_overlapping_directions_stop_without_a_price(months, pasted):
    frame = months.assign(up=ahead(months, 8) > months.PRC).drop(columns="PRC")
    with pytest.raises(InputError, match="labels overlap") as error:
        prepare(frame, "up", **PANEL)
    assert 5 <= pasted(error.value)["horizon"] <= 12


def test_a_left_out_exit_date_stops_overlapping_labels_only(months, pasted):
    exits = (months.date + pd.offsets.MonthEnd(6)).dt.strftime("%Y-%m-%d")
    frame = months.assign(exit=exits, y=ahead(months, 6) > months.PRC).drop(columns="PRC")
    with pytest.raises(InputError, match="'exit' holds later dates") as error:
        prepare(frame, "y", features=["x0"], **PANEL)
    assert prepare(frame, "y", drop="exit", **PANEL, **pasted(error.value)).spans.date_end[0] == 6
    assert prepare(frame.assign(y=noise() > 0), "y", drop="exit", **PANEL).spans.date_end[0] == 1


def test_a_left_out_year_of_birth_is_not_taken_for_the_time():
    year = 1940 + np.arange(600) % 60
    frame = pd.DataFrame({"year": year, "x": noise(seed=2), "y": year + noise(10)})
    with pytest.raises(InputError, match="close in time"):
        prepare(frame, "y", drop="year")
    assert (
        prepare(frame.rename(columns={"year": "birth_year"}), "y", drop="birth_year").time is None
    )

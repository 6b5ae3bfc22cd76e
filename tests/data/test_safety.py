import numpy as np
import pandas as pd
import pytest

from ensemble_lab import InputError, prepare

DAYS = pd.date_range("2020-01-10", periods=40)
MONTHS = pd.date_range("2020-01-01", periods=40, freq="MS")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", DAYS),
        ("x", DAYS.date),
        ("x", DAYS.tz_localize("Asia/Tokyo")),
        ("x", DAYS.strftime("%d %b %Y")),
        ("x", pd.Categorical(DAYS.strftime("%Y-%m-%dT%H:%M"))),
        ("x", DAYS.strftime("%Y%m%d").astype(int)),
        ("x", MONTHS.strftime("%Y%m").astype(int)),
        ("x", MONTHS.to_period("Q")),
        ("Jahr", [2003, 2001, 2002, 2004] * 10),
        ("timestamp", DAYS.as_unit("s").astype("int64")),
        ("Date", 43_840.5 + np.arange(40)),
        ("period", np.arange(40) // 4),
    ],
)
def test_undeclared_dates_stop_the_run_and_the_remedy_works(loans, pasted, name, values):
    loans[name] = values
    with pytest.raises(InputError, match=f"'{name}' holds dates \\(row 0: ") as error:
        prepare(loans, "default")
    assert prepare(loans, "default", **pasted(error.value)).time is not None
    for left_out in ({"drop": [name]}, {"features": ["income"]}):
        data = prepare(loans, "default", **left_out)
        assert data.time is None and data.caveats[0] == data.notes[-1]
        assert f"set dataset.time={name}." in data.caveats[0]


def test_only_dates_that_the_split_ignores_bring_a_caveat(loans):
    assert prepare(loans, "default", features=["income"]).caveats == ()
    assert prepare(loans.assign(day=DAYS), "default", time="day").caveats == ()
    assert "('day')" in prepare(loans.assign(day=DAYS), "default", keep="day").caveats[0]
    mixed = [*MONTHS.strftime("%Y%m").astype(int)[:37], 2020, 2021, 2022]
    with pytest.raises(InputError, match=r"(?s)'x' holds dates.*mixes spellings"):
        prepare(loans.assign(x=mixed), "default")


@pytest.mark.parametrize("index", [DAYS, DAYS.strftime("%Y-%m-%d")])
def test_dates_in_the_index_are_not_overlooked(loans, index):
    with pytest.raises(InputError, match=r"dataset.time=column_1"):
        prepare(loans.set_axis(index), "default")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Time", [12, 60, 36, 24] * 10),
        ("size", [1950, 2010, 1890, 2100] * 10),
        ("group", ["decile10", "Market 20", "Junior 11", "decile10"] * 10),
        ("grade", ["1", "A", "B", "C"] * 10),
    ],
)
def test_honest_features_pass(loans, name, values):
    assert name in prepare(loans.assign(**{name: values}), "default").X


def test_a_second_date_becomes_the_labels_end_or_is_dropped(loans, pasted):
    loans = loans.assign(issued=DAYS, paid=DAYS + pd.Timedelta(days=9), born=MONTHS.shift(-400))
    with pytest.raises(InputError) as error:
        prepare(loans, "default", time="issued")
    assert pasted(error.value) == {"label_end": "paid", "drop": ["born"]}
    assert (
        prepare(loans, "default", time="issued", label_end="paid", keep="born").X.born.dtype
        == float
    )


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("n", lambda f: np.arange(40)[::-1] + 7, "identifier"),
        ("loanId", lambda f: f.income * 17, "identifier"),
        ("code", lambda f: [f"L{i}" for i in range(40)], "identifier"),
        ("flag", lambda f: (f.default == "no") * 1, "copy of the target"),
        ("state", lambda f: np.where(f.default == "no", "paid", "lost"), "copy of the target"),
    ],
)
def test_identifiers_and_copies_stop_the_run_until_confirmed(loans, name, make, cause):
    loans[name] = make(loans)
    with pytest.raises(InputError, match=f"'{name}'.*{cause}.*dataset.drop=\\[{name}\\]"):
        prepare(loans, "default")
    kept = prepare(loans, "default", keep=[name])
    assert name in kept.X and any(cause in note for note in kept.notes)


def test_a_transformed_target_is_a_copy_too(loans):
    with pytest.raises(InputError, match="'log' is a copy"):
        prepare(loans.assign(log=np.log(loans.amount)), "amount")


def test_columns_that_add_up_to_the_target_are_a_copy_too(pasted):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((200, 5)), columns=[*"abcde"])
    frame = frame.assign(y=frame.b - 2 * frame.d + 1, e=frame.e.where(frame.e > 0.95)).round(4)
    frame.loc[:9, "b"] = np.nan
    with pytest.raises(InputError, match="Together, b, d are a copy") as error:
        prepare(frame, "y")
    assert list(prepare(frame, "y", **pasted(error.value)).X) == ["a", "c", "e"]
    assert prepare(frame, "y", keep=["b", "d"]).X.shape[1] == 5
    noisy = frame.assign(y=frame.y + 0.03 * rng.normal(size=200))
    noisy.loc[50, ["d", "y"]] = [1e6, -2e6]  # Alone, this row makes the fit look exact.
    assert prepare(noisy, "y").X.shape[1] == 5


def test_the_return_whose_sign_is_the_label_is_refused():
    x, future = np.random.default_rng(0).normal(size=(2, 200))
    with pytest.raises(InputError, match=r"'future'.*gives it away"):
        prepare(pd.DataFrame({"x": x, "future": future, "up": future > 0}), "up")


@pytest.mark.parametrize("value", [np.inf, -np.inf, 1e39])
@pytest.mark.parametrize("column", ["rate", "amount"])
def test_infinite_and_huge_values_are_refused_by_column_and_row(loans, pasted, value, column):
    loans.loc[17, column] = value
    with pytest.raises(InputError, match=f"'{column}' is .* in row 17") as error:
        prepare(loans, "amount")
    data = prepare(loans, "amount", **pasted(error.value))
    assert (len(data), data.X.rate.isna().sum()) == ((40, 3) if column == "rate" else (39, 2))


def test_one_stray_word_does_not_make_a_column_categorical(loans):
    loans["income"] = loans.income.astype(object).mask(loans.index == 5, "refused")
    with pytest.raises(InputError, match=r"'income'.*row 5 has 'refused'.*missing=\[refused\]"):
        prepare(loans, "default")
    assert prepare(loans, "default", missing="refused").X.income.isna().sum() == 1


def test_one_message_settles_every_problem(loans, pasted):
    awkward = 'a "b", [c] = \\ é'
    loans = loans.assign(day=DAYS, **{awkward: np.arange(40)})
    loans.loc[2, "rate"] = np.inf
    with pytest.raises(InputError, match=r"(?s)4 things.*Did you mean 'default'") as error:
        prepare(loans, "defalt")
    assert list(prepare(loans, **pasted(error.value)).X) == ["income", "amount", "rate", "region"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["income", "default"]}, "'default' is dataset.target"),
        ({"drop": ["income", "amount", "rate", "region"]}, "No feature is left"),
        ({"horizon": 2}, "needs dataset.time"),
        ({"time": "default"}, "two roles"),
        ({"weight": "region"}, "'region' must hold numbers"),
    ],
)
def test_contradictory_roles_are_refused(loans, options, message):
    with pytest.raises(InputError, match=message):
        prepare(loans, "default", **options)


def test_too_many_categories_are_refused():
    frame = pd.DataFrame({"town": [f"t{i // 3}" for i in range(30_003)], "y": [0, 1, 1] * 10_001})
    with pytest.raises(InputError, match="10,001 categories"):
        prepare(frame, "y", keep="town")


def test_notes_say_what_was_read_and_the_frame_is_untouched(loans):
    before = loans.copy()
    assert prepare(loans, "default").notes == (
        "40 rows: classification of 'default'; the positive class is 'yes' "
        f"({(loans.default == 'yes').mean():.1%}), the other 'no'.",
        "Features: 3 numeric (income, amount, rate) and 1 categorical (region); "
        "2 missing values, in rate.",
    )
    assert loans.equals(before)

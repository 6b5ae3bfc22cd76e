import numpy as np
import pandas as pd
import pytest

from ensemble_lab import InputError, prepare

EVENT = np.array([0, 1, 1, 0, 0, 0, 1, 0])


def with_target(values, **options):
    return prepare(pd.DataFrame({"x": np.sin(range(len(values))), "y": values}), "y", **options)


@pytest.mark.parametrize(
    "labels",
    [
        *[(0, 1), (-1, 1), (1, 2), (2, 10), (0.5, 1.5), (False, True), ("2", "10")],
        *[("down", "up"), ("No", "Yes"), ("FALSE", "TRUE"), ("good", "bad"), ("sell", "buy")],
        *[("low", "high"), ("nein", "ja"), ("not approved", "approved"), ("-", "+"), ("a", "b")],
    ],
)
@pytest.mark.parametrize("container", [np.array, pd.Categorical])
def test_every_spelling_of_two_labels_gives_the_same_y(labels, container):
    data = with_target(container([labels[event] for event in EVENT]))
    assert data.y.tolist() == EVENT.tolist()
    assert data.classes == tuple(map(str, labels))


@pytest.mark.parametrize(
    ("labels", "positive"), [(("No", "Yes"), False), ((0, 1), 0), (("good", "bad"), "GOOD")]
)
def test_the_positive_class_can_be_named(labels, positive):
    data = with_target([labels[event] for event in EVENT], positive=positive)
    assert data.y.tolist() == (1 - EVENT).tolist()


def test_a_few_whole_numbers_are_classes_unless_the_task_says_otherwise():
    values = [-1, 0, 1, 1, 0, -1, 0, 0]
    assert with_target(values).classes == ("-1", "0", "1")
    assert with_target(values, task="regression").y.tolist() == values
    assert with_target(list(range(11)) * 3).classes is None


def test_cuts_put_boundaries_where_the_docs_say():
    values = [-0.03, -0.02, 0.0, 0.02, 0.03]
    assert with_target(values, classes="sign").y.tolist() == [0, 0, 0, 1, 1]
    assert with_target(values, classes="threshold").y.tolist() == [0, 1, 1, 1, 2]
    assert with_target(values, classes="sign", center=0.02).y.tolist() == [0, 0, 0, 0, 1]


def test_rows_without_a_target_are_dropped_and_counted():
    data = with_target(["up", None, " UP ", "down", "NA", "up"])
    assert (data.y.tolist(), data.classes) == ([1, 1, 0, 1], ("down", "up"))
    assert "Dropped 2 rows for lack of a target." in data.notes


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (["yes"] * 5, {}, "'yes' in every row: a single class"),
        (["yes", "no"] * 10 + ["n"], {}, r"'n' only in row 20.*dataset.missing=.*y:n"),
        ([1.0, None, None], {}, "too few rows"),
        ([1.0, 2.5, 3.0], {"classes": "sign"}, "leaves a class empty.*dataset.center"),
        (["a", "b", "a"], {"task": "regression"}, "needs a numeric target"),
        (["yes", "no", "no"], {"positive": "yess"}, "Did you mean 'yes'"),
        ([f"c{i}" for i in range(201)], {}, "201 classes"),
        ([0, 1], {"clases": "sign"}, "Did you mean 'classes'"),
    ],
)
def test_unusable_targets_are_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        with_target(values, **options)


def test_weights_follow_their_rows_and_are_no_feature(stocks):
    stocks["w"] = stocks.value.abs()
    data = prepare(stocks[::-1], time="date", entity="asset", price="close", weight="w")
    assert list(data.X) == ["value"]
    np.testing.assert_array_equal(data.weight, data.X.value.abs())
    stocks.loc[4, "w"] = -1
    with pytest.raises(InputError, match="'w' is -1 in row 4"):
        prepare(stocks, time="date", entity="asset", price="close", weight="w")

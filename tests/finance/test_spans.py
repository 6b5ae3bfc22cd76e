from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chisquare

from ensemble_lab import InputError, average_uniqueness, concurrency, sequential_bootstrap
from ensemble_lab.spans import Spans

START, END = np.array([0, 2, 4]), np.array([3, 4, 6])
LABELS = st.lists(
    st.tuples(st.integers(-5, 20), st.integers(1, 12), st.sampled_from("ab")),
    min_size=1,
    max_size=25,
)


def columns(labels):
    start, length, entity = map(np.array, zip(*labels, strict=True))
    return start, start + length, entity


def indicator(start, end, entity):
    """The book's matrix of labels by bars, with separate bars for each entity."""
    bars = np.arange(start.min(), end.max() + 1)
    covers = (start[:, None] < bars) & (bars <= end[:, None])
    return np.hstack([covers & (entity == name)[:, None] for name in np.unique(entity)])


def chances(matrix, drawn):
    """The book's probabilities for the next draw."""
    uniqueness = (matrix / (1 + matrix[list(drawn)].sum(axis=0))).sum(axis=1) / matrix.sum(axis=1)
    return uniqueness / uniqueness.sum()


def days(offsets):
    return pd.Timestamp("2020-01-01") + pd.to_timedelta(offsets, unit="D")


@pytest.mark.parametrize(
    "convert",
    [
        list,
        pd.Series,
        lambda x: x / 8,
        lambda x: x * 10**17,
        days,
        lambda x: days(x).date,
        lambda x: days(x).to_period("D"),
        lambda x: pd.Series(days(x).tz_localize("Asia/Tokyo"), index=[7, 7, 1]),
    ],
)
def test_uniqueness_of_the_books_example_in_any_kind_of_time(convert):
    assert_allclose(average_uniqueness(convert(START), convert(END)), [5 / 6, 3 / 4, 1])


def test_start_and_end_may_differ_in_unit_and_zone():
    start = days(START).as_unit("s").tz_localize("UTC")
    end = days(END).as_unit("ns").tz_localize("UTC").tz_convert("America/New_York")
    assert_allclose(average_uniqueness(start, end), [5 / 6, 3 / 4, 1])


def test_weekends_do_not_count_as_bars():
    calendar, start = pd.bdate_range("2020-01-02", periods=40), np.arange(35)
    dense = average_uniqueness(calendar[start], calendar[start + 5])
    assert_allclose(dense, average_uniqueness(start, start + 5))
    sparse = average_uniqueness(calendar[START], calendar[END], bars=calendar)
    assert_allclose(sparse, [5 / 6, 3 / 4, 1])


def test_an_instant_is_shared_only_with_its_repeats():
    assert_allclose(average_uniqueness([1, 1, 2, 0], [1, 1, 2, 3]), [0.5, 0.5, 1, 1])


@given(LABELS, st.integers(0, 99))
def test_uniqueness_matches_the_matrix_formula_for_all_labels_and_for_a_bag(labels, seed):
    start, end, entity = columns(labels)
    bag = np.random.default_rng(seed).integers(len(start), size=len(start))
    for rows in (None, bag):
        matrix = indicator(start, end, entity)[slice(None) if rows is None else rows]
        expected = (matrix / np.maximum(matrix.sum(axis=0), 1)).sum(axis=1) / matrix.sum(axis=1)
        assert_allclose(Spans(start, end, entity).uniqueness(rows), expected)


@given(LABELS)
def test_concurrency_counts_each_entitys_labels(labels):
    start, end, entity = columns(labels)
    for (name, time), count in concurrency(start, end, entity=entity).items():
        assert count == ((entity == name) & (start < time) & (time <= end)).sum()


@given(LABELS, st.data())
def test_clear_labels_are_exactly_those_that_overlap_no_given_label(labels, data):
    start, end, entity = columns(labels)
    rows = np.array(data.draw(st.lists(st.integers(0, len(start) - 1))), dtype=int)
    overlaps = (start[:, None] < end[rows]) & (start[rows] < end[:, None])
    assert_array_equal(Spans(start, end, entity).clear_of(rows), ~overlaps.any(axis=1))


def test_after_the_second_label_the_next_has_chances_5_3_and_6_in_14():
    spans, rng = Spans(START, END), np.random.default_rng(0)
    pairs = np.array([spans.sequential(2, rng) for _ in range(6000)])
    following = np.bincount(pairs[pairs[:, 0] == 1, 1])
    assert chisquare(following, following.sum() * np.array([5, 3, 6]) / 14).pvalue > 0.01


def test_whole_samples_follow_the_books_distribution_in_a_panel():
    start, end, entity = np.array([0, 0, 1]), np.array([9, 2, 9]), np.array(list("aab"))
    spans, rng = Spans(start, end, entity), np.random.default_rng(0)
    seen = Counter(tuple(spans.sequential(3, rng)) for _ in range(4000))
    matrix, samples = indicator(start, end, entity), list(product(range(3), repeat=3))
    exact = [np.prod([chances(matrix, s[:i])[s[i]] for i in range(3)]) for s in samples]
    assert chisquare([seen[s] for s in samples], 4000 * np.array(exact)).pvalue > 0.01


def test_late_draws_follow_the_books_distribution_too():
    rng = np.random.default_rng(0)
    start = rng.integers(0, 40, 12)
    end = start + rng.integers(1, 25, 12)
    matrix, seen, expected = indicator(start, end, np.zeros(12)), np.zeros(12), np.zeros(12)
    for seed in range(60):
        rows = sequential_bootstrap(start, end, 150, seed)
        seen += np.bincount(rows, minlength=12)
        expected += sum(chances(matrix, rows[:i]) for i in range(150))
    assert chisquare(seen, expected).pvalue > 0.01


def test_a_seed_fixes_the_sample_however_many_bars_the_labels_hold():
    start = np.arange(2000) * 10**12
    rows = sequential_bootstrap(start, start + 10**15, random_state=1)
    assert len(rows) == 2000
    assert_array_equal(rows, sequential_bootstrap(start, start + 10**15, random_state=1))
    assert (rows != sequential_bootstrap(start, start + 10**15, random_state=2)).any()


@pytest.mark.parametrize(
    ("start", "end", "message"),
    [
        ([0, 5], [1, 4], r"row 1 ends \(4\) before it starts \(5\)"),
        ([0, 1], [1], "start has 2 rows and end has 1"),
        ([0, 1], [1, np.nan], "end is missing in row 1"),
        (days([0, 1]), [days([1])[0], pd.NaT], "end is missing in row 1"),
        ([0], [np.inf], "finite numbers or datetimes"),
        (["x"], ["y"], "finite numbers or datetimes"),
        ([0], days([1]), "both be numbers or both be datetimes"),
        ([[0]], [[1]], "one column"),
        ([], [], "no labels"),
    ],
)
def test_bad_spans_are_refused(start, end, message):
    with pytest.raises(InputError, match=message):
        average_uniqueness(start, end)

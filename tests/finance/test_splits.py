import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_val_score

from ensemble_lab import (
    CombinatorialPurgedKFold,
    Dataset,
    InputError,
    PurgedHoldout,
    PurgedKFold,
    WalkForward,
)
from ensemble_lab.evaluation.splits import Combinatorial, Forward, Holdout, KFold, Shuffled

TWELVE = np.arange(12)
PAIRS = [
    (PurgedHoldout, Holdout, {"test_size": 0.3}),
    (PurgedKFold, KFold, {"n_splits": 3}),
    (WalkForward, Forward, {"n_splits": 2}),
    (WalkForward, Forward, {"n_splits": 2, "window": 3, "test_size": 2}),
    (CombinatorialPurgedKFold, Combinatorial, {"n_splits": 5, "n_test_splits": 2}),
]


def listed(splitter):
    return [(train.tolist(), test.tolist()) for train, test in splitter.split()]


def dataset(y, **fields):
    return Dataset(pd.DataFrame({"x": np.zeros(len(y))}), np.asarray(y), **fields)


def random_spans(seed, longest):
    """Unsorted labels with repeated dates and spans of every length, instants among them."""
    rng = np.random.default_rng(seed)
    start = rng.integers(0, 60, 80)
    return start, start + rng.integers(0, longest + 1, 80)


def test_labels_that_only_touch_the_test_labels_stay_in_training():
    folds = listed(PurgedKFold(3, start=TWELVE, end=TWELVE + 2))
    assert folds[1] == ([0, 1, 2, 9, 10, 11], [4, 5, 6, 7])


@pytest.mark.parametrize("embargo", [1, 0.05])
def test_the_embargo_follows_each_test_block(embargo):
    folds = listed(CombinatorialPurgedKFold(6, 2, start=TWELVE, end=TWELVE + 1, embargo=embargo))
    assert folds[3] == ([3, 4, 5, 6, 7, 11], [0, 1, 8, 9])


def test_a_long_label_early_in_the_test_block_purges_to_its_own_end():
    end = np.where(TWELVE == 4, 11, TWELVE + 1)
    assert listed(PurgedKFold(3, start=TWELVE, end=end))[1][0] == [0, 1, 2, 3, 11]


def test_a_rolling_window_holds_the_latest_ended_labels():
    splitter = WalkForward(2, start=TWELVE, end=TWELVE + 2, test_size=2, window=3, embargo=1)
    assert listed(splitter) == [([3, 4, 5], [8, 9]), ([5, 6, 7], [10, 11])]


def test_walk_forward_without_overlap_is_scikit_learns_time_series_split():
    start = np.arange(23)
    expected = [(a.tolist(), b.tolist()) for a, b in TimeSeriesSplit(4, gap=2).split(start)]
    assert listed(WalkForward(4, start=start, end=start + 1, embargo=2)) == expected


@pytest.mark.parametrize(("splitter", "split", "options"), PAIRS)
@given(seed=st.integers(0, 9999), longest=st.integers(0, 15), embargo=st.integers(0, 3))
def test_no_training_label_overlaps_a_test_label(splitter, split, options, seed, longest, embargo):
    start, end = random_spans(seed, longest)
    try:
        folds = listed(splitter(start=start, end=end, embargo=embargo, **options))
    except InputError:
        reject()
    for train, test in folds:
        assert not ((start[train, None] < end[test]) & (start[test] < end[train, None])).any()
        assert_array_equal(np.flatnonzero(np.isin(start, start[test])), test)
        assert not set(train) & set(test)
        if split in (Holdout, Forward):
            assert end[train].max() <= start[test].min()
    data = dataset(np.zeros(80), time=start, label_end=end)
    swept = split(embargo=embargo, **options).folds(data, seed)
    assert [(fold.train.tolist(), fold.test.tolist()) for fold in swept] == folds


@pytest.mark.parametrize(("splitter", "split", "options"), PAIRS)
def test_folds_depend_on_neither_row_order_nor_kind_of_time(splitter, split, options):
    start, end = random_spans(0, 4)
    order, calendar = np.random.default_rng(1).permutation(80), pd.bdate_range("2020", periods=70)
    moved = splitter(start=calendar[start[order]], end=calendar[end[order]], **options)
    restored = [(sorted(order[train]), sorted(order[test])) for train, test in moved.split()]
    assert restored == listed(splitter(start=start, end=end, **options))


def test_each_path_takes_every_row_from_a_fold_that_tested_it():
    splitter = CombinatorialPurgedKFold(6, 2, start=TWELVE, end=TWELVE + 1)
    paths, folds = splitter.paths(), listed(splitter)
    assert paths.shape == (5, 12)
    assert len(folds) == splitter.get_n_splits() == 15
    used = sorted((fold, row) for path in paths for row, fold in enumerate(path))
    assert used == [(fold, row) for fold, (_, test) in enumerate(folds) for row in test]


@pytest.mark.parametrize(("splitter", "split", "options"), PAIRS)
def test_splitters_work_in_scikit_learns_model_selection(splitter, split, options):
    start, rng = np.repeat(np.arange(40), 2), np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(80, 2)))
    y = X[0] + 0.1 * rng.normal(size=80)
    cv = splitter(start=pd.Series(start), end=pd.Series(start + 2), **options)
    assert len(cross_val_score(Ridge(), X, y, cv=cv)) == cv.get_n_splits()
    assert GridSearchCV(Ridge(), {"alpha": [1e3, 0.01]}, cv=cv).fit(X, y).best_index_ == 1
    assert repr(cv).startswith(splitter.__name__)


def test_rows_that_do_not_match_the_spans_are_refused():
    start = pd.Series(TWELVE)
    cv = PurgedKFold(3, start=start, end=start + 1)
    with pytest.raises(InputError, match="X has 11 rows but start and end have 12"):
        next(cv.split(np.zeros((11, 1))))
    with pytest.raises(InputError, match="another order"):
        next(cv.split(start.to_frame().iloc[::-1]))


@pytest.mark.parametrize("split", [Holdout(), KFold(4), Shuffled(4)])
def test_without_time_folds_are_stratified_and_follow_the_seed(split):
    y = np.repeat([0, 1, 2], [80, 12, 8])
    data = dataset(y, classes=("a", "b", "c"))
    for fold in split.folds(data, 0):
        assert np.bincount(y[fold.test]).tolist() == [20, 3, 2]
        assert sorted([*fold.train, *fold.test]) == list(range(100))
    renamed = dataset(2 - y, classes=("a", "b", "c"))
    assert_array_equal(split.folds(data, 0)[0].test, split.folds(renamed, 0)[0].test)
    assert set(split.folds(data, 0)[0].test) != set(split.folds(data, 1)[0].test)
    assert not split.leaks(data)


def test_only_the_shuffled_split_leaks_and_it_says_so():
    data = dataset(np.zeros(12), time=TWELVE, label_end=TWELVE + 2)
    assert [split.leaks(data) for split in (Holdout(), KFold(), Shuffled())] == [False, False, True]
    folds = Shuffled(3).folds(data, 0)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(TWELVE)
    assert (abs(folds[0].train[:, None] - folds[0].test) == 1).any()


@pytest.mark.parametrize(
    ("split", "timed", "message"),
    [
        (KFold(3, embargo=30), True, "embargo=30 leaves fold 0 without training dates"),
        (KFold(13), True, "more than the 12 dates"),
        (KFold(13), False, "n_splits=13"),
        (KFold(1), True, "n_splits=1"),
        (KFold(embargo=-1), True, "embargo=-1"),
        (Holdout(1.0), False, "test_size=1.0"),
        (Holdout(12), False, "none of the 12 rows"),
        (Holdout(0.95), True, "lower test_size"),
        (Forward(5, test_size=3), True, "lower n_splits or test_size"),
        (Forward(), False, "needs a dataset with time"),
        (Combinatorial(4, 4), True, "n_test_splits=4"),
        (Combinatorial(40, 20), True, "more than 10,000 folds"),
    ],
)
def test_impossible_splits_are_refused(split, timed, message):
    times = {"time": TWELVE, "label_end": TWELVE + 1} if timed else {}
    with pytest.raises(InputError, match=message):
        split.check(dataset(np.zeros(12), **times))

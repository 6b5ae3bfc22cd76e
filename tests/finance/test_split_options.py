import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as sk

from ensemble_lab import InputError, prepare, run
from ensemble_lab.data.builtin.synthetic import factor_panel
from ensemble_lab.evaluation.foreign_splits import as_split
from ensemble_lab.evaluation.splits import Combinatorial, Forward, Holdout, KFold


@pytest.fixture
def frame():
    """Two hundred rows of fifty owners, a tenth of them positive."""
    x = np.random.default_rng(0).random(200)
    return pd.DataFrame({"x": x, "owner": np.arange(200) // 4, "y": np.arange(200) < 20})


@pytest.mark.parametrize("groups", [{"features": ["x"], "keep": "owner"}, {"entity": "owner"}])
def test_smaller_training_sets_are_nested_and_stratified_with_the_same_test_rows(frame, groups):
    data = prepare(frame, "y", **groups)
    sizes = [KFold(train_size=size).folds(data, 3) for size in (40, 0.5, 1.0, None)]
    for folds in zip(*sizes, strict=True):
        assert [len(fold.train) for fold in folds] == [40, 80, 160, 160]
        assert [data.y[fold.train].sum() for fold in folds] == [4, 8, 16, 16]
        assert len({fold.test.tobytes() for fold in folds}) == 1
        assert set(folds[0].train) < set(folds[1].train) < set(folds[2].train)
        if data.group is not None:
            assert set(np.bincount(data.group[folds[0].train])) == {0, 4}
    with pytest.raises(InputError, match="more than the 160 rows"):
        KFold(train_size=161).check(data)


def test_with_time_the_dates_nearest_to_the_test_are_kept():
    data = factor_panel(n_assets=2, n_dates=12)

    def dates(split, fold=0):
        return np.unique(data.spans.date[split.folds(data, 0)[fold].train]).tolist()

    assert dates(Holdout(train_size=3)) == dates(Holdout(train_size=0.3)) == [6, 7, 8]
    assert dates(KFold(3, train_size=4), fold=1) == [2, 3, 8, 9]
    assert dates(Forward(2, train_size=0.5), fold=1) == [4, 5, 6, 7]
    assert dates(Combinatorial(4, 2, train_size=2), fold=2) == [3, 8]


def test_a_foreign_splitter_gives_its_own_folds_and_follows_the_seed(frame):
    data = prepare(frame, "y", entity="owner")
    rows = prepare(frame[["x", "y"]], "y")
    for given, splitter in (
        (data, sk.GroupKFold(4)),
        (rows, sk.StratifiedKFold(4, shuffle=True, random_state=5)),
    ):
        theirs = [test.tolist() for _, test in splitter.split(given.X, given.y, given.group)]
        assert [fold.test.tolist() for fold in as_split(splitter).folds(given, 0)] == theirs
    unseeded = as_split(sk.ShuffleSplit(1))
    first, again, other = (unseeded.folds(rows, seed)[0].test.tolist() for seed in (0, 0, 1))
    assert first == again != other


def test_a_foreign_splitter_cannot_part_a_group(frame):
    data = prepare(frame, "y", entity="owner")
    folds = as_split(sk.StratifiedKFold(5, shuffle=True)).folds(data, 0)
    assert [(len(fold.test), data.y[fold.test].sum()) for fold in folds] == [(40, 4)] * 5
    assert not any(set(data.entity[fold.train]) & set(data.entity[fold.test]) for fold in folds)


def test_a_foreign_splitter_is_refused_where_it_cannot_work(frame):
    with pytest.raises(InputError, match="does not purge"):
        as_split(sk.TimeSeriesSplit()).check(factor_panel(n_assets=2))
    with pytest.raises(InputError, match=r"dataset\.entity"):
        as_split(sk.GroupKFold()).check(prepare(frame[["x", "y"]], "y"))
    with pytest.raises(InputError, match="must give a scikit-learn splitter"):
        as_split({})


def test_a_learning_curve_rises_on_fixed_test_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    quick = ("dataset=friedman", "estimator=tree", "report=tables", "store=null")
    done = run(*quick, "split.train_size=30,300,3000")
    r2 = done.results.query("metric == 'r2' and partition == 'test'").value.tolist()
    assert r2 == sorted(r2) and r2[2] - r2[0] > 0.3
    assert done.predictions.groupby("row").size().eq(3).all()

"""Verdicts are about methods: they count the training rows and the seed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import errors, mae, scored, winners, with_errors
from scipy import stats
from sklearn.datasets import load_wine

from ensemble_lab import Result, Score, run
from ensemble_lab.inference import gaps
from ensemble_lab.inference.table import estimates

BASELINE = {"estimator": "b"}


def pair(first, second, seed=0):
    return [({"estimator": n, "seed": seed}, r) for n, r in (("a", first), ("b", second))]


def half_width(table):
    return table["difference_high"][0] - table["difference"][0]


def test_only_fresh_data_narrows_a_difference(make_run):
    def width(data_of_seed):
        cells = []
        for seed, data in enumerate(data_of_seed):
            options = {"data": str(data), "trained": 2000}
            results = (with_errors(errors(2 * data + side), **options) for side in (0, 1))
            cells += pair(*results, seed)
        return half_width(mae(make_run(cells), baseline=BASELINE))

    assert width([0] * 9) == pytest.approx(width([0]))
    assert 0.3 < width(range(9)) / width([0]) < 0.45


def test_members_that_disagree_widen_a_difference_unless_both_sides_share_them(make_run):
    def compared(ours, theirs):
        first = with_errors(errors(0, 9.9), trained=6000, jackknife={"mae": ours})
        second = with_errors(errors(0, 10), trained=6000, jackknife={"mae": theirs})
        return mae(make_run(pair(first, second)), baseline=BASELINE)

    swings = [0.1, -0.1, 0.05, -0.05, 0.0]
    error = np.sqrt(4 / 5 * 0.025)
    assert half_width(compared(swings, [0.0] * 5)) == pytest.approx(stats.t.ppf(0.975, 4) * error)
    assert half_width(compared(swings, swings)) == pytest.approx(0, abs=1e-9)


def test_one_fit_of_a_random_estimator_gets_no_verdict_but_five_do(make_run):
    def compared(folds):
        results = (
            with_errors(errors(0, x), folds=folds, trained=1600, jackknife=None) for x in (9, 10)
        )
        return mae(make_run(pair(*results)), baseline=BASELINE)

    one, five = compared(1), compared(5)
    assert one.loc[0, ["difference", "verdict", "caveat"]].tolist() == [
        pytest.approx(-1),
        "",
        gaps.ONE_RANDOM_FIT,
    ]
    assert one[["difference_low", "p_value", "corrected"]].isna().all(axis=None)
    assert (one["clear"].any(), one["tied"][1]) == (False, True)
    assert (five["verdict"][0], five["clear"][0], five["caveat"][0]) == ("better", True, "")


def test_seeds_that_repeat_one_random_fit_bring_no_verdict(make_run):
    results = [with_errors(errors(0, x), trained=6000, jackknife=None) for x in (9, 10)]
    cells = [cell for seed in range(5) for cell in pair(*results, seed)]
    assert mae(make_run(cells))["caveat"][1] == gaps.ONE_RANDOM_FIT


def test_a_deciding_metric_without_an_error_says_how_to_get_a_verdict(make_run):
    table = mae(make_run(pair(Result([Score("mae", 1.0)]), Result([Score("mae", 2.0)]))))
    assert (table["best"].any(), table["caveat"][0]) == (False, gaps.NO_ERROR)


def test_five_random_fits_can_be_compared_with_another_splits_one(make_run):
    cells = [
        ({"split": "kfold"}, with_errors(errors(0, 9), folds=5, trained=1600, jackknife=None)),
        ({"split": "holdout"}, with_errors(errors(1), trained=6000)),
    ]
    assert mae(make_run(cells), ["split"], {"split": "holdout"})["verdict"][0] == "better"


def test_a_lead_that_one_fold_makes_is_not_clear(make_run):
    lucky = errors(0) - np.repeat([5, 0, 0, 0, 0], 400)
    results = (with_errors(e, folds=5, trained=1600) for e in (lucky, errors(0)))
    assert not mae(make_run(pair(*results)))["clear"].any()


@pytest.mark.parametrize(
    ("lead", "margin", "verdict"),
    [
        (0.5, None, "better"),
        (-0.5, None, "worse"),
        (0.02, None, "equivalent"),
        (0.02, 0.001, "better"),
        (0.0, 0.001, "undecided"),
    ],
)
def test_a_difference_is_judged_by_its_size_too(make_run, lead, margin, verdict):
    first = errors(0) + 0.05 * errors(1, level=0) - lead
    done = make_run(pair(with_errors(first), with_errors(errors(0))))
    table = estimates(done, "mae", "test", ["estimator"], BASELINE, margin)
    assert table["verdict"][0] == verdict
    assert table["clear"].any() == (verdict in ("better", "worse"))


@pytest.mark.parametrize("seed", range(5))
def test_a_clear_winner_differs_significantly_from_the_baseline(make_run, seed):
    cells = [
        ({"dataset": data, "estimator": name}, with_errors(errors([seed, data, ord(name)], level)))
        for data in range(12)
        for name, level in (("a", 9.9), ("b", 10))
    ]
    table = estimates(make_run(cells), "mae", "test", ["dataset", "estimator"], BASELINE, 0)
    ours = table.query("estimator == 'a' and best")
    assert 0 < ours["clear"].sum() < 12
    assert ours["clear"].tolist() == (ours["p_value"] < 0.05).tolist()


def test_skill_is_judged_with_the_training_rows_counted(make_run):
    y = np.arange(400) % 2
    p = stats.norm.cdf(0.25 * y + stats.norm.ppf((np.arange(400) // 2 + 0.5) / 200))
    found = [
        estimates(make_run([({}, scored(y, np.column_stack([1 - p, p]), trained=n))]), "auc")
        for n in (40_000, 400)
    ]
    assert [table["low"][0] > 0.5 for table in found] == [True, True]
    assert [table["skill"][0] for table in found] == ["better", "undecided"]


def test_two_rows_of_a_class_support_no_verdict(make_run):
    y = np.repeat([1, 0], [2, 98])
    forecasts = (np.column_stack([1 - p, p]) for p in (y * 1.0, 1.0 - y))
    table = estimates(
        make_run(pair(*(scored(y, p) for p in forecasts))), "auc", "test", ["estimator"]
    )
    assert (table["clear"].any(), table["caveat"][1]) == (False, gaps.TOO_FEW_OF_A_CLASS)


def test_a_long_short_portfolio_is_no_rival_of_a_long_one(make_run):
    result = with_errors(errors(0))
    cells = [
        ({"study": "backtest", "study.rule": rule}, replace(result))
        for rule in ("top", "long_short", "above_mean")
    ]
    table = mae(make_run(cells), ["study.rule"], {"study.rule": "top"})
    assert table["problem"].tolist() == [0, 1, 0]
    assert table["difference"].isna().tolist() == [False, True, False]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_nearly_perfect_auc_keeps_a_narrow_interval_and_its_pairing(scratch):
    wine = load_wine(as_frame=True).frame
    overrides = "dataset.target=target", "weighting=uniform,accuracy", "report=tables"
    done = run(*overrides, "estimator.n_estimators=30", dataset=wine)
    table = estimates(done, "auc", "test", ["weighting"], {"weighting": "uniform"})
    assert (table["low"] > 0.9).all()
    assert table["difference_high"][1] - table["difference_low"][1] < 0.02
    assert winners(table)["corrected"][0] >= table["value"].min()


def test_the_jackknife_over_members_matches_refits_with_other_seeds(scratch):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 6)), columns=list("abcdef"))
    frame["y"] = 2 * frame["a"] + rng.normal(size=400)
    frame["day"] = np.arange(400)  # With time, every seed tests the same rows.
    forest = "estimator.n_estimators=20", "estimator.max_depth=2", "estimator.max_features=1"
    done = run(
        "dataset.target=y",
        "dataset.time=day",
        "dataset.keep=a",
        *forest,
        "seed=range(40)",
        "report=tables",
        dataset=frame,
    )
    by_seed = done.results.query("metric == 'r2' and partition == 'test'")["value"]
    variances = [
        4 * np.var(done.fold_predictions(c)[0].jackknife["r2"]) for c in done.cells["cell"]
    ]
    assert np.sqrt(np.mean(variances)) == pytest.approx(by_seed.std(), rel=0.25)


def test_only_estimators_whose_seed_is_unmeasured_go_without_a_verdict(scratch):
    common = "dataset=friedman", "dataset.n_rows=200", "report=tables"

    def jackknives(*overrides):
        done = run(*common, *overrides)
        found = [done.fold_predictions(cell)[0].jackknife for cell in done.cells["cell"]]
        return [None if each is None else len(each.get("r2", ())) for each in found]

    assert jackknives("estimator=tree", "estimator.max_features=null,2") == [0, None]
    assert jackknives("estimator.n_estimators=4,5") == [None, 5]
    assert jackknives(
        "estimator=xgboost", "estimator.n_estimators=3", "estimator.subsample=1.0,0.5"
    ) == [0, None]
    assert jackknives(
        "estimator=blend", "estimator.members=[random_forest,linear],[tree,linear]"
    ) == [5, 0]
    assert jackknives("estimator=tree", "tune=grid,random", "tune.space={max_depth:[1,2]}") == [
        0,
        None,
    ]


def test_a_poor_and_erratic_rival_does_not_drag_the_winner_down(make_run):
    steady = pair(with_errors(errors(0)), with_errors(errors(0, 10.01) + errors(1, 0) / 10))
    swings = {"mae": [1.0, -1.0, 0.5, -0.5, 0.0]}
    erratic = (
        {"estimator": "c", "seed": 0},
        with_errors(errors(0, 11) + errors(2, 0) / 10, jackknife=swings),
    )
    alone, beside = (winners(mae(make_run(cells))) for cells in (steady, [*steady, erratic]))
    assert beside["corrected"][0] == pytest.approx(alone["corrected"][0], abs=1e-4)

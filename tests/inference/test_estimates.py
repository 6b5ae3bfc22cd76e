from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import errors, mae, ranked, scored, width, winners, with_errors
from scipy import stats
from threadpoolctl import threadpool_limits

from ensemble_lab import InputError
from ensemble_lab.evaluation import performance
from ensemble_lab.inference import intervals
from ensemble_lab.inference.gaps import Gap
from ensemble_lab.inference.ranks import critical_difference
from ensemble_lab.inference.table import estimates
from ensemble_lab.runs import Result, Score, merge


def test_the_interval_of_an_auc_is_delongs(make_run):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    p = stats.norm.cdf(y + rng.normal(size=2000)).round(2)
    wins = (np.sign(p[y == 1, None] - p[y == 0]) + 1) / 2
    error = np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    found = estimates(make_run([({}, scored(y, np.column_stack([1 - p, p])))]), "auc", "test", [])
    assert found["value"][0] == pytest.approx(wins.mean())
    assert width(found) == pytest.approx(2 * 1.96 * error, rel=0.06)


def test_seeds_narrow_an_interval_only_when_they_bring_new_rows(make_run):
    once = width(mae(make_run([({}, with_errors(errors(0)))])))
    same = [({"seed": seed}, with_errors(errors(0))) for seed in range(9)]
    fresh = [({"seed": seed}, with_errors(errors(seed), data=str(seed))) for seed in range(9)]
    assert width(mae(make_run(same))) == pytest.approx(once)
    assert width(mae(make_run(fresh))) == pytest.approx(once / 3, rel=0.1)


def test_folds_do_not_change_the_interval_of_a_mean_loss(make_run):
    date = np.arange(2000) // 10
    whole, folded = (
        mae(make_run([({}, with_errors(errors(0), folds=folds, date=date))])) for folds in (1, 100)
    )
    assert width(folded) == pytest.approx(width(whole))


def test_a_correlated_panel_is_not_four_times_too_sure(make_run):
    panel = np.repeat(errors(0, rows=600), 20) + 0.4 * errors(1, level=0, rows=12_000)
    by_date = mae(make_run([({}, with_errors(panel, date=np.arange(12_000) // 20))]))
    assert width(by_date) == pytest.approx(2 * 1.96 / np.sqrt(600), rel=0.25)
    assert width(by_date) > 3 * width(mae(make_run([({}, with_errors(panel))])))
    assert by_date["basis"][0] == "dates"


def test_a_test_period_too_short_for_its_labels_gets_no_interval(make_run):
    found = mae(make_run([({}, with_errors(errors(0, rows=60), date=np.arange(60), span=20))]))
    assert found[["low", "high"]].isna().all(axis=None)
    assert winners(found).empty
    assert found["basis"][0] == "too few"


def test_a_fold_with_one_class_is_left_out_and_counted(make_run):
    y = np.array([0, 0, 0, 0, 0, 1, 0, 1, 0, 1, 0, 1])
    p = np.array([1, 2, 3, 4, 1, 2, 3, 4, 1, 9, 2, 8]) / 10
    run = make_run([({}, scored(y, np.column_stack([1 - p, p]), folds=3))])
    row = estimates(run, "auc", "test", []).iloc[0]
    assert (row["value"], row["counted"], row["expected"]) == ((0.75 + 1) / 2, 2, 3)
    assert 0 < row["low"] < row["value"] < row["high"] < 1


def test_a_perfect_score_still_has_an_interval(make_run):
    y = np.arange(100) % 2
    row = estimates(make_run([({}, scored(y, np.eye(2)[y]))]), "accuracy", "test", []).iloc[0]
    assert row["low"] == pytest.approx(stats.binomtest(100, 100).proportion_ci().low, abs=0.005)
    assert row["high"] == 1


def test_a_difference_has_the_paired_t_interval_widened_as_by_nadeau_and_bengio(make_run):
    first = errors(0)
    others = {"b": first + 0.1 * errors(1, level=0.2), "c": first + 0.1 * errors(2, level=0.1)}
    cells = [
        ({"estimator": name}, with_errors(e, trained=6000))
        for name, e in ({"a": first} | others).items()
    ]
    table = mae(make_run(cells), baseline={"estimator": "a"})
    assert table["low"][1] < table["value"][0]
    assert table["best"].tolist() == [True, False, False]
    assert table["p_value"][1] < 1e-9
    assert table["difference"][0] == 0
    for row, other in enumerate(others.values(), start=1):
        test = stats.ttest_rel(other, first)
        low, high = test.confidence_interval(0.95**0.5)
        assert table["difference"][row] == pytest.approx((low + high) / 2)
        # 2,000 test rows and 6,000 training rows.
        widened = (high - low) * np.sqrt(1 + 2000 / 6000)
        found = table["difference_high"][row] - table["difference_low"][row]
        assert found == pytest.approx(widened, rel=0.06)


def test_p_values_are_corrected_for_distinct_comparisons_only(make_run):
    seeds = {"a": 0, "b": 1, "twin of b": 1, "c": 2}
    cells = [({"estimator": name}, with_errors(errors(seed))) for name, seed in seeds.items()]
    table = mae(make_run(cells), baseline={"estimator": "a"})[1:]
    assert table["p_value"].tolist() == pytest.approx(1 - (1 - table["p_value_raw"]) ** 2)
    widths, _ = intervals.simultaneous([Gap(2.5, own_variance=1.0), Gap(0.0)], count=3)
    assert widths == pytest.approx([2.388, 0], abs=1e-3)


def test_identical_candidates_tie_and_cost_the_winner_nothing(make_run):
    levels = {"a": 10, "twin": 10 + 4e-15, "worse": 11}
    cells = [({"estimator": name}, with_errors(errors(0, x))) for name, x in levels.items()]
    found = mae(make_run(cells))
    assert found["tied"].tolist() == [False, True, False]
    (winner,) = winners(found).to_dict("records")
    assert (winner["clear"], winner["corrected"]) == (False, winner["value"])


def test_a_lead_that_the_seeds_disagree_on_is_not_a_win(make_run):
    def clear(leads):
        cells = [
            ({"estimator": name, "seed": seed}, with_errors(errors(0, 10 - share * lead)))
            for seed, lead in enumerate(leads)
            for name, share in (("a", 1), ("b", 0))
        ]
        return winners(mae(make_run(cells)))["clear"][0]

    assert clear([0.11, 0.1, 0.09])
    assert not clear([0.5, -0.4, 0.2])
    assert not clear([0.1, 0.2, 0.3])  # Student's t is 3.5, on two degrees of freedom.


def test_failing_on_the_hard_seed_does_not_win(make_run):
    cells = [
        ({"estimator": "whole", "seed": 0}, with_errors(errors(0, 10), data="easy")),
        ({"estimator": "whole", "seed": 1}, with_errors(errors(1, 20), data="hard")),
        ({"estimator": "gap", "seed": 0}, with_errors(errors(0, 11), data="easy")),
        ({"estimator": "gap", "seed": 1}, None),
        ({"estimator": "none", "seed": 0}, None),
    ]
    table = mae(make_run(cells), baseline={"estimator": "whole"})
    assert table["best"].tolist() == [True, False, False]
    assert table["difference"][1] == pytest.approx(1)
    assert table[["counted", "expected"]].to_numpy().tolist() == [[2, 2], [1, 2], [0, 1]]


def test_a_baseline_is_matched_on_the_keys_that_apply_to_both(make_run):
    grid = [("tree", None, 2), ("tree", None, None), ("forest", "uniform", 2)]
    grid += [("forest", "uniform", None), ("forest", "accuracy", None)]
    cells = [
        (
            {"estimator": name, "estimator.max_depth": depth} | ({"weighting": w} if w else {}),
            with_errors(errors(0, 10 + 2**index)),
        )
        for index, (name, w, depth) in enumerate(grid)
    ]
    run = make_run([*cells, ({"estimator": "linear"}, with_errors(errors(0)))])
    keys = ["estimator", "weighting", "estimator.max_depth"]
    for baseline, expected in [
        ({"estimator": "tree"}, [0, 0, 3, 6, 14, -1]),
        ({"estimator.max_depth": None}, [-1, 0, -4, 0, 0, -2]),
        ({"weighting": "uniform"}, [-3, -6, 0, 0, 8, -4]),
        ({"estimator": "tree", "estimator.max_depth": 2}, [0, 1, 3, 7, 15, -1]),
    ]:
        found = mae(run, keys, baseline)["difference"].tolist()
        assert found == pytest.approx(expected, nan_ok=True)
    with pytest.raises(InputError, match="Did you mean 'tree'"):
        mae(run, keys, {"estimator": "tre"})


def test_a_lone_baseline_serves_rivals_with_other_options(make_run):
    cells = [
        ({"estimator": name, "estimator.max_depth": depth}, with_errors(errors(0, 10 + depth)))
        for name, depth in [("bagging", 8), ("xgboost", 3)]
    ]
    found = mae(make_run(cells), ["estimator", "estimator.max_depth"], {"estimator": "bagging"})
    assert found["difference"].tolist() == pytest.approx([0, -5])


def test_merged_studies_and_datasets_each_have_their_own_winner(make_run, tmp_path):
    runs = [
        make_run(
            [
                ({"study": "score", "dataset": data, "estimator": name}, with_errors(e, data=data))
                for name, e in zip("ab", (errors(0, level), errors(1, 15)), strict=True)
            ]
        )
        for data, level in (("x", 10), ("y", 20))
    ]
    runs.append(make_run([({"study": "vote"}, Result([Score("vote_accuracy", 0.7)]))]))
    found = mae(merge(runs, tmp_path / "merged"), ["study", "dataset", "estimator"])
    assert winners(found)[["dataset", "estimator", "clear"]].to_numpy().tolist() == [
        ["x", "a", True],
        ["y", "b", True],
    ]
    assert found["expected"].tolist() == [1, 1, 1, 1]


def test_monte_carlo_errors_give_intervals_and_training_scores_get_none(make_run):
    result = Result([Score("mse", 5.0), Score("mse_se", 0.2), Score("auc", 0.9, "train")])
    run = make_run([({"seed": seed}, result) for seed in range(4)])
    assert width(estimates(run, "mse", "test", [])) == pytest.approx(2 * 1.96 * 0.1, rel=1e-3)
    row = estimates(run, "auc", "train", []).iloc[0]
    assert (row["value"], row["best"], np.isnan(row["low"])) == (0.9, False, True)


def test_the_correction_is_the_out_of_bag_score_of_a_real_bootstrap(make_run):
    losses = np.array([errors(seed, 10 + seed / 100, rows=400) for seed in range(20)])
    run = make_run(
        [({"estimator": index}, with_errors(e, trained=10**9)) for index, e in enumerate(losses)]
    )
    counts = np.random.default_rng(0).multinomial(400, np.full(400, 1 / 400), 4000)
    chosen = losses[(counts @ losses.T).argmin(axis=1)]
    expected = ((chosen * (counts == 0)).sum(axis=1) / (counts == 0).sum(axis=1)).mean()
    with threadpool_limits(1):
        winner = winners(mae(run)).iloc[0]
    assert winner["corrected"] - winner["value"] == pytest.approx(
        expected - winner["value"], rel=0.12
    )
    with threadpool_limits(2):
        assert winners(mae(run))["corrected"][0] == winner["corrected"]


def test_a_backtests_winner_is_deflated_by_all_the_trials(make_run):
    returns = 0.01 + 0.05 * np.random.default_rng(0).normal(size=(240, 12))
    dates = pd.date_range("2000-01-31", periods=240, freq="ME")
    cells = [
        (
            {"estimator": index},
            Result(
                [Score(*item) for item in performance.summarize(r, 12).items()],
                {"returns": pd.DataFrame({"date": dates, "return": r, "excess": r - 0.01})},
            ),
        )
        for index, r in enumerate(returns.T)
    ]
    run = make_run(cells)
    sharpe, annual = (estimates(run, m, "test", ["estimator"]) for m in ("sharpe", "annual_sharpe"))
    winner = winners(sharpe).iloc[0]
    assert winner["deflated_sharpe"] == pytest.approx(performance.deflated_sharpe(returns))
    assert winner["deflated_excess_sharpe"] < 0.9 < winner["deflated_sharpe"]
    assert width(annual) == pytest.approx(width(sharpe) * np.sqrt(12))


def test_ranks_across_datasets_equal_scipys_friedman_test(make_run):
    values = np.random.default_rng(0).integers(4, size=(8, 4)) + np.arange(4)
    cells = [
        ({"dataset": data, "split": split, "estimator": name}, Result([Score("mae", value)]))
        for (data, name), value in np.ndenumerate(values)
        for split in ("holdout", "kfold")
    ]
    found = ranked(make_run(cells), ["dataset", "split", "estimator"])
    by_name = found.sort_values("estimator")["mean_rank"]
    assert by_name.tolist() == stats.rankdata(values, axis=1).mean(axis=0).tolist()
    assert found["test_p_value"][0] == pytest.approx(stats.friedmanchisquare(*values.T).pvalue)
    assert ranked(make_run(cells[:8]), ["dataset", "estimator"]).empty


@pytest.mark.parametrize("methods", [3, 10, 117])
def test_the_critical_difference_is_nemenyis(methods):
    q = stats.studentized_range.ppf(0.95, methods, np.inf) / np.sqrt(2)
    expected = q * np.sqrt(methods * (methods + 1) / (6 * 14))
    assert critical_difference(np.zeros((14, methods))) == pytest.approx(expected, rel=1e-6)


def test_seeds_do_not_lessen_an_error_that_they_share(make_run):
    scores = [Score("mse", 1.0), Score("mse_se", 0.5), Score("mse_shared_se", 0.4)]
    run = make_run([({"seed": seed}, Result(scores)) for seed in range(9)])
    assert width(estimates(run, "mse", "test", []))[0] == pytest.approx(
        2 * stats.norm.ppf(0.975) * np.hypot(0.4, 0.3 / 3)
    )


def test_variants_of_a_dataset_count_once_in_the_ranks(make_run):
    cells = [
        (
            {"dataset": data, "dataset.n_rows": rows, "estimator": name},
            with_errors(errors(0, level)),
        )
        for data in "ab"
        for rows in range(4)
        for name, level in [("good", 10), ("bad", 11)]
    ]
    found = ranked(make_run(cells), ["dataset", "dataset.n_rows", "estimator"])
    assert (found["datasets"][0], found["test_p_value"][0]) == (2, 0.5)


def test_costs_do_not_compete(make_run):
    cells = [({"study.cost": cost}, with_errors(errors(0, 10 + cost))) for cost in (0, 1)]
    assert not winners(mae(make_run(cells), ["study.cost"]))["clear"].any()


def test_a_few_positives_that_rank_alike_still_give_a_wide_interval(make_run):
    y, flagged = np.repeat([1, 0], [8, 142]), np.repeat([0.0, 1.0], [141, 9])
    run = make_run([({}, scored(y, np.column_stack([1 - flagged, flagged])))])
    (row,) = estimates(run, "auc", "test", []).itertuples()
    assert row.low < 0.4 < row.value < 0.5 < 0.55 < row.high


def test_rows_of_one_group_count_as_one_observation(make_run):
    means, group = errors(0, rows=40), np.arange(2000) // 50
    result = with_errors(means[group])
    result.predictions[0] = replace(result.predictions[0], group=group)
    found = mae(make_run([({}, result)]))
    assert found["basis"][0] == "groups"
    assert width(found) == pytest.approx(2 * stats.t.ppf(0.975, 39) * stats.sem(means), rel=0.05)

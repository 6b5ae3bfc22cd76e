import re

import pandas as pd

import ensemble_lab
from ensemble_lab.report.build import build_report
from ensemble_lab.runs import Result, Score
from ensemble_lab.studies.presenters import PRESENTERS

SIZE = "estimator.n_estimators"


def finding(run, **options):
    build_report(run, options, PRESENTERS)
    return (run.folder / "summary.md").read_text().split("\n\n")[1]


def scores(**values):
    return Result([Score(name, value) for name, value in values.items()])


def by_name(config):
    return len(config["estimator"]) / 5


def test_a_real_lead_is_called_clear_with_its_size_and_whether_it_matters(make_run):
    run = make_run({"estimator": ["tree", "xgboost"]}, by_name)
    tree, xgboost = run.results.query("metric == 'auc' and partition == 'test'")["value"]
    text = finding(run)
    assert text.startswith(f"XGBoost clearly has the best test AUC, {xgboost:.3f} (95% interval")
    assert f"The next best is tree, with a gap of {tree - xgboost:.2f} (95%" in text
    assert "enough to matter (the margin is 0.01)" in text
    text = finding(run, margin=0.3)
    assert text.startswith("There is no clear winner")
    assert (
        "is tree, with a gap of -0." in text and "too little to matter (the margin is 0.3)" in text
    )


def test_equal_models_get_no_winner_and_the_simplest_is_named(make_run):
    run = make_run({SIZE: [40, 10, 30, 20]}, lambda config: 1 + config[SIZE] / 1000)
    text = finding(run)
    assert text.startswith("There is no clear winner")
    assert "but the other 3 settings tie with it" in text
    assert "The simplest setting that ties with the best is 10 members" in text


def test_the_lowest_loss_wins(make_run):
    run = make_run({"estimator": ["tree", "xgboost"]}, by_name)
    assert finding(run, metric="log_loss").startswith("XGBoost clearly has the best test log loss")
    text = finding(run, metric="log_loss", baseline="tree")
    assert text.startswith("XGBoost is better than tree: the difference in test log loss is -0.")


def test_gains_and_losses_against_a_baseline_are_told_apart_and_placed(make_run):
    def skill(config):
        return {"a": 2.0, "b": 0.3}[config["dataset"]] if config["weighting"] != "uniform" else 1.0

    run = make_run({"dataset": ["a", "b"], "weighting": ["uniform", "accuracy"]}, skill)
    auc = run.results.query("metric == 'auc' and partition == 'test'")["value"].tolist()
    assert finding(run, baseline="uniform").startswith(
        f"Against uniform weighting, accuracy weighting is better on a, by {auc[1] - auc[0]:.2f} "
        f"in test AUC; worse on b, by {auc[2] - auc[3]:.2f} in test AUC."
    )
    assert finding(run, baseline="uniform", margin=0.5).startswith(
        "No setting differs from uniform weighting by enough to matter."
    )


def test_an_estimator_without_a_weighting_is_still_compared_with_the_baseline(make_run):
    grid = [{"weighting": ["uniform", "accuracy"]}, {"estimator": ["xgboost"]}]
    run = make_run(grid, lambda config: 2.0 if config["estimator"] == "xgboost" else 1.0)
    text = finding(run, baseline="uniform")
    assert text.startswith("XGBoost is better than random forest (uniform weighting)")
    assert "XGBoost is compared with random forest" in (run.folder / "summary.md").read_text()


def test_wins_are_counted_over_datasets_and_ranked(make_run):
    grid = {"dataset": list("abcde"), "estimator": ["tree", "linear", "xgboost"]}
    run = make_run(grid, lambda config: len(config["estimator"]) ** 2 / 30)
    text = finding(run)
    assert text.startswith("XGBoost is clearly best on all 5 datasets")
    assert "XGBoost ranks first" in text
    finding(run, baseline="tree")
    summary = (run.folder / "summary.md").read_text()
    # Five wins of five give Wilcoxon's p = 2 / 32, which Holm's correction doubles.
    assert re.search(r"\| XGBoost \| 1.00 \| 5 \| 0 \| 0 \| 0\.\d+ .* \| 0.12 \|", summary)


def test_a_design_that_supports_no_verdict_gets_none_and_a_remedy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = "dataset=friedman dataset.n_rows=200 estimator.n_estimators=2 estimator.max_depth=1,6"
    done = ensemble_lab.run(*lines.split(), "report=tables", "hydra/launcher=basic")
    text = finding(done, baseline=1)
    assert "cannot say whether its lead is luck" in text and "split=kfold" in text
    assert not re.search("†|better|worse|clearly has", (done.folder / "summary.md").read_text())


def test_forecasts_through_time_get_diebold_and_marianos_test(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = "dataset=factor_panel dataset.n_dates=60 estimator=tree estimator.max_depth=1,8"
    done = ensemble_lab.run(*lines.split(), "report=tables", "hydra/launcher=basic")
    finding(done, baseline=1)
    row = pd.read_csv(done.folder / "estimates.csv").iloc[1]
    table = (done.folder / "summary.md").read_text().split("Diebold-Mariano tests against depth 1")
    assert row["dm_statistic"] < 0  # The deep tree overfits.
    assert (
        "| Raw p | Corrected p |" in table[1] and f"| 8 | {row['dm_statistic']:.2f} |" in table[1]
    )


def test_splits_are_described_and_do_not_compete(make_run):
    run = make_run({"split": ["kfold", "shuffled"]}, lambda config: len(config["split"]) / 5)
    text = finding(run)
    assert text.startswith("Test AUC runs from")
    assert text.endswith("(shuffled split).")


def test_the_importance_finding_names_what_the_figure_shows_to_be_above_zero(make_run):
    def importance(lows):
        table = pd.DataFrame({"feature": list("abcdefghij"), "value": 1.0, "low": -0.1})
        table.loc[: len(lows) - 1, "low"] = lows
        table = table.assign(method="permutation", high=2.0, whole=10.0, share=0.1)
        result = Result([Score("auc", 0.7)], {"importance": table})
        return finding(make_run({"study": ["explain"]}, result=lambda _: result))

    assert importance([0.01]).startswith("Shuffling hurts held-out forecasts most for a.")
    assert importance([-0.01]).startswith("No feature's shuffling clearly raises the error")


def test_the_formula_is_said_to_agree_only_where_it_does(make_run):
    def result(config):
        measured = {1: 1.01, 2: 0.5, 4: 0.4}[config[SIZE]]
        errors = {"variance_formula_se": 0.01, "variance_measured_se": 0.01}
        return scores(variance_formula=1 / config[SIZE], variance_measured=measured, **errors)

    assert "in 2 of 3 settings" in finding(
        make_run({"study": ["variance"], SIZE: [1, 2, 4]}, result=result)
    )


def test_the_vote_names_the_largest_miss_of_the_threshold_formula(make_run):
    figures = {10: (0.617719, 0.497795), 100: (0.908746, 0.810987)}

    def result(config):
        threshold, exact = figures[config["study.n_estimators"]]
        return scores(threshold_probability=threshold, vote_accuracy=exact)

    text = finding(make_run({"study": ["vote"], "study.n_estimators": [10, 100]}, result=result))
    assert "misses the accuracy by up to 0.120, giving 0.6177 for 0.4978 (10 voters)" in text


def test_the_vote_says_what_correlation_costs(make_run):
    def result(config):
        gain = 0.004 * config["study.n_estimators"] * (1 - 5 * config["study.correlation"])
        return scores(vote_accuracy=0.5 + gain)

    grid = {"study": ["vote"], "study.correlation": [0.1, 0.0], "study.n_estimators": [10, 100]}
    assert finding(make_run(grid, result=result)).startswith(
        "The vote's accuracy is 0.9000 at correlation 0, and 0.7000 at correlation 0.1 (100 vo"
    )


def test_challengers_without_a_lead_share_a_sentence(make_run):
    skills = {"linear": 1.0, "tree": 1.0, "bagging": 1.0, "xgboost": 2.5}
    run = make_run({"estimator": list(skills)}, lambda config: skills[config["estimator"]])
    text = finding(run, baseline="linear", margin=0.1)
    assert text.startswith("XGBoost is better than linear model")
    assert ". Tree and bagging are equivalent to linear model. " in text


def test_the_error_is_split_into_its_parts(make_run):
    result = scores(mse=6.0, bias2=3.0, variance=2.0, noise=1.0)
    text = finding(make_run({"study": ["bias_variance"]}, result=lambda config: result))
    assert text == "The squared error of 6 splits into bias² 3, variance 2 and noise 1."


def test_a_model_without_skill_is_called_so(make_run):
    result = scores(r2=-0.2, r2_se=0.05)
    assert "worse than the test rows' own mean" in finding(
        make_run({"seed": [0], "study": ["own"]}, result=lambda _: result)
    )


def test_undecided_challengers_are_not_said_to_differ_too_little(make_run):
    run = make_run({"estimator": ["linear", "tree", "xgboost"]})
    text = finding(run, baseline="linear", margin=0.0001)
    assert text.startswith("Tree and XGBoost are neither clearly better nor clearly worse")


def test_the_best_forecasts_are_not_called_the_best_portfolio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = "study=backtest study.refit=40 dataset=factor_panel dataset.n_dates=64"
    lines += " estimator=linear,random_forest estimator.n_estimators=5 weighting=accuracy"
    done = ensemble_lab.run(*lines.split(), "report=tables", "hydra/launcher=basic")
    assert "The best portfolio (" in finding(done)
    text = finding(done, metric="r2_zero")
    assert "The portfolio of the best forecasts (" in text and "best portfolio" not in text
    assert "The probability of backtest overfitting is 0." in text
    # The weighting follows from the estimator, so it is no part of a portfolio's name.
    portfolios = (done.folder / "tables/portfolios.tex").read_text()
    assert "Random forest" in portfolios and "weighting" not in portfolios


def test_a_sweep_over_horizons_reports_the_metric_that_was_asked_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = "study=backtest study.refit=40 dataset=factor_panel dataset.n_dates=48"
    lines += " estimator=linear dataset.horizon=1,2,3"
    done = ensemble_lab.run(*lines.split(), "report=tables", "hydra/launcher=basic")
    assert finding(done, metric="rank_ic").startswith("From horizon 1 to horizon 3, rank IC goes")


def test_a_note_names_the_variant_of_the_dataset_that_it_is_about(make_run):
    def result(config):
        own = ["It is long."] if config["dataset.horizon"] > 1 else []
        return Result([Score("gain", 1.0)], notes=["It is made up.", *own])

    run = make_run({"dataset.horizon": [1, 3]}, result=result)
    finding(run)
    summary = (run.folder / "summary.md").read_text()
    assert "Note: On horizon 3: It is long." in summary and "Note: It is made up." in summary

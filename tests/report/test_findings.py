from ensemble_lab.report.build import build_report
from ensemble_lab.runs import Result, Score
from ensemble_lab.studies.presenters import PRESENTERS

SIZE = "estimator.n_estimators"


def finding(run, **options):
    build_report(run, options, PRESENTERS)
    return (run.folder / "summary.md").read_text().split("\n\n")[1]


def scores(**values):
    return Result([Score(name, value) for name, value in values.items()])


def test_a_real_lead_is_called_clear_with_its_size(make_run):
    run = make_run({"estimator": ["tree", "xgboost"]}, lambda c: len(c["estimator"]) / 5)
    tree, xgboost = run.results.query("metric == 'auc' and partition == 'test'")["value"]
    text = finding(run)
    assert text.startswith(f"The best test AUC is {xgboost:.3f} (95% interval")
    assert f"with XGBoost: a clear lead, of {xgboost - tree:.3f} over the next best (tree)" in text


def test_equal_models_get_no_winner(make_run):
    text = finding(make_run({SIZE: [10, 20, 30, 40]}), baseline=10)
    assert "cannot be told from any of the other 3 settings" in text
    assert "Corrected for picking the best of 4" in text
    assert "none of the 3 differences" in text


def test_the_lowest_loss_wins(make_run):
    run = make_run({"estimator": ["tree", "xgboost"]}, lambda c: len(c["estimator"]) / 5)
    assert "with XGBoost: a clear lead" in finding(run, metric="log_loss")


def test_wins_are_counted_over_datasets_and_ranked(make_run):
    grid = {"dataset": list("abcde"), "estimator": ["tree", "linear", "xgboost"]}
    text = finding(make_run(grid, lambda config: len(config["estimator"]) ** 2 / 30))
    assert "a clear winner on 5 of the 5 datasets: XGBoost (on 5)" in text
    assert "XGBoost ranks first" in text


def test_splits_are_described_and_do_not_compete(make_run):
    run = make_run({"split": ["kfold", "shuffled"]}, lambda config: len(config["split"]) / 5)
    text = finding(run)
    assert text.startswith("Test AUC runs from")
    assert text.endswith("(shuffled split).")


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
    assert "misses it by up to 0.120, giving 0.6177 for 0.4978 (10 voters)" in text


def test_the_error_is_split_into_its_parts(make_run):
    result = scores(mse=6.0, bias2=3.0, variance=2.0, noise=1.0)
    text = finding(make_run({"study": ["bias_variance"]}, result=lambda config: result))
    assert text == "The squared error of 6 splits into bias² 3, variance 2 and noise 1."


def test_a_model_without_skill_is_called_so(make_run):
    result = scores(r2=-0.2, r2_se=0.05)
    assert "worse than the test rows' own mean" in finding(
        make_run({"seed": [0], "study": ["own"]}, result=lambda _: result)
    )

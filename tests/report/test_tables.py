import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ensemble_lab import Declaration, Metric
from ensemble_lab.errors import InputError
from ensemble_lab.report import digits
from ensemble_lab.report.build import build_report
from ensemble_lab.report.measures import Measure
from ensemble_lab.report.phrases import interval_ends
from ensemble_lab.report.tables import terminal
from ensemble_lab.report.tables.table import Table, Text
from ensemble_lab.runs import Predictions, Result, Score

DEPTH, SIZE = "estimator.max_depth", "estimator.n_estimators"
SCHEMES = ["uniform", "accuracy", "variance"]


def tables(run):
    """Each table of summary.md as rows of cells, without its rule."""
    blocks = (run.folder / "summary.md").read_text().split("\n\n")
    found = [
        [line[2:-2].split(" | ") for line in block.splitlines()]
        for block in blocks
        if block.startswith("|")
    ]
    return [[rows[0], *rows[2:]] for rows in found]


def test_summary_holds_the_means_over_seeds(make_run):
    run = make_run({"weighting": SCHEMES, DEPTH: [2, 4, 6, 8, None], "seed": [0, 1]})
    build_report(run)
    scores = run.results.query("metric == 'auc' and partition == 'test'")
    means = scores.pivot_table("value", DEPTH, "weighting")
    summary = pd.read_csv(run.folder / "summary.csv", index_col=DEPTH)
    for scheme in SCHEMES:
        np.testing.assert_allclose(summary[f"weighting={scheme}"], means[scheme])
        assert (summary[f"weighting={scheme} low"] < means[scheme]).all()
    header, *rows = tables(run)[0]
    assert header == ["Depth", *SCHEMES]
    assert [row[0] for row in rows] == ["2", "4", "6", "8", "no limit"]
    assert f"{means.loc[np.inf, 'variance']:.3f}" in rows[-1][3]


def test_the_best_and_its_equals_are_marked_on_held_out_scores_only(make_run):
    skills = {2: 0.2, 4: 1.5, 8: 1.5}
    run = make_run({DEPTH: [2, 4, 8]}, lambda config: skills[config[DEPTH]])
    build_report(run, {"metric": ["leaves", "train.auc", "test.auc"]})
    header, poor, *good = tables(run)[0]
    assert header == ["Depth", "Leaves", "Training AUC", "Test AUC"]
    assert poor[1] == "1,324"
    assert sorted(("◆" in row[3], "†" in row[3]) for row in good) == [(False, True), (True, False)]
    assert not {"◆", "†"} & set(poor[3] + good[0][2] + good[1][2])


def test_one_cell_gets_every_metric_by_partition(make_run):
    run = make_run({})
    build_report(run)
    header, *rows = tables(run)[0]
    assert header == ["Metric", "Training", "Test"]
    assert [row[0] for row in rows] == [
        "AUC",
        "Accuracy",
        "Log loss",
        "Brier score",
        "Average precision",
        "Leaves",
    ]


def test_rows_and_columns_can_be_turned_on_a_saved_run(make_run):
    saved = {"full": False, "rows": DEPTH, "columns": "weighting"}
    run = make_run({"weighting": SCHEMES, DEPTH: [2, 4]}, report=saved)
    build_report(run, {"rows": "weighting"})
    assert tables(run)[0][0] == ["Weighting", "Depth 2", "Depth 4"]
    build_report(run, {"rows": ["max_depth", "weighting"], "metric": "seconds"})
    assert tables(run)[0][:2] == [
        ["Depth", "Weighting", "Seconds of the whole fit"],
        ["2", "uniform", "1.500"],
    ]


def test_seeds_are_averaged_unless_they_are_laid_out(make_run):
    run = make_run({DEPTH: [2, 4], "seed": [0, 1]})
    build_report(run, {"columns": "seed"})
    assert tables(run)[0][0] == ["Depth", "Seed 0", "Seed 1"]


def test_a_key_that_does_not_apply_is_empty(make_run):
    run = make_run([{"estimator": ["linear"]}, {DEPTH: [2, 4]}])
    build_report(run, {"rows": ["estimator", "max_depth"]})
    labels = [row[:2] for row in tables(run)[0][1:]]
    assert labels == [["linear", ""], ["random_forest", "2"], ["random_forest", "4"]]


def test_classes_and_prices_share_one_table(make_run):
    run = make_run({"dataset": ["credit", "prices"], "weighting": SCHEMES})
    build_report(run)
    comparison, _, ranks, _ = tables(run)
    assert [row[:2] for row in comparison[1:]] == [["credit", "AUC"], ["prices", "R²"]]
    assert sum(float(row[1]) for row in ranks[1:]) == 1 + 2 + 3


@pytest.mark.parametrize("baseline", ["null", "max_depth:null", {DEPTH: None}, f"{DEPTH}=inf"])
def test_differences_are_from_the_baseline_however_it_is_written(make_run, baseline):
    run = make_run({DEPTH: [2, None]}, lambda config: 1.5 if config[DEPTH] else 0.5)
    build_report(run, {"baseline": baseline})
    shallow, deep = run.results.query("metric == 'auc' and partition == 'test'")["value"]
    (_, (depth, cell)) = tables(run)[1]
    assert depth == "2"
    assert f"{shallow - deep:+.3f}" in cell
    assert "p<0.001" in cell


def test_failed_cells_leave_a_marked_gap(make_run):
    grid = {DEPTH: [2, 4, 8], "seed": [0, 1]}
    run = make_run(grid, fails=lambda config: config[DEPTH] + config["seed"] > 4)
    text = build_report(run)
    comparison, *_, failures = tables(run)
    assert "/" not in comparison[1][1]
    assert comparison[2][1].endswith("(1/2)")
    assert comparison[3][1] == "failed"
    assert failures[1][1:] == ["depth 4, seed 1", "ValueError: it broke"]
    assert "3 of 6 cells failed" in text


def test_a_run_in_which_every_cell_failed_still_reports(make_run):
    run = make_run({DEPTH: [2, 4]}, fails=lambda config: True)
    assert "2 of 2 cells failed" in build_report(run, {"full": True, "metric": "auc"})
    assert "it broke" in (run.folder / "report.html").read_text()


def test_an_undefined_fold_is_left_out_and_counted(make_run):
    folds = [Score("auc", value, fold=fold) for fold, value in enumerate([0.6, np.nan, 0.8])]
    run = make_run({}, result=lambda config: Result(folds, notes=["Mind the gap."]))
    text = build_report(run)
    assert "0.7000 (2/3)" in text
    assert "Note: Mind the gap." in text


def test_a_large_grid_is_short_in_the_terminal_and_whole_in_the_files(make_run):
    grid = {DEPTH: range(1, 13), SIZE: [10, 50, 100], "weighting": SCHEMES}
    run = make_run(grid, lambda config: 3.0 if (config[DEPTH], config[SIZE]) == (12, 50) else 1.0)
    lines = build_report(run).splitlines()
    assert len(lines) < 40
    assert max(map(len, lines)) <= 80
    assert any(line.split()[:2] == ["12", "50"] and "◆" in line for line in lines)
    assert len(tables(run)[0]) == 1 + 36


def test_long_names_and_many_columns_stay_within_80_columns(make_run):
    files = [f"/data/{year}/{'loans of the 株 branch ' * 3}.csv" for year in (2020, 2021)]
    run = make_run({"dataset.path": files, "weighting": SCHEMES, DEPTH: range(1, 7)})
    text = build_report(run, {"columns": "max_depth", "baseline": "uniform"})
    assert max(map(len, text.splitlines())) <= 80
    assert tables(run)[0][1][0].startswith("2020/loans")


def test_each_study_gets_its_own_table_with_metrics_of_its_own(make_run):
    def result(config):
        return Result([Score(config["study"], 1e-4 * config.get("study.k", 7))])

    grid = [{"study": ["drift"], "study.k": [1, 2]}, {"study": ["decay"]}]
    run = make_run(grid, result=result)
    build_report(run)
    drift, decay = tables(run)
    assert drift[0] == ["K", "Drift"]
    assert [float(row[1]) for row in [*drift[1:], decay[1]]] == [1e-4, 2e-4, 7e-4]
    assert pd.read_csv(run.folder / "summary.csv")["study"].tolist() == ["drift", "drift", "decay"]


@pytest.mark.parametrize(
    ("values", "margins", "expected"),
    [
        ([0.81234, 0.8], [0.03, 0.03], "0.812"),
        ([0.81234, 0.8], [0.001, 0.001], "0.8123"),
        ([4012.34], [80.0], "4,012"),
        ([1.234e-4], [2e-5], "0.000123"),
        ([1.234e-9], [2e-10], "1.23e-09"),
        ([1e-7], [0.02], "0.0000"),
        ([0.753498], [], "0.7535"),
    ],
)
def test_digits_suit_scale_and_noise(values, margins, expected):
    assert digits.number(values[0], digits.decimals(values, margins)) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "acu"}, "no metric acu. Did you mean 'auc'"),
        ({"metric": "oob.auc"}, "no metric oob.auc"),
        ({"metric": 3}, "give names, as METRIC"),
        ({"rows": "wieghting"}, "Did you mean 'weighting'"),
        ({"rows": "weighting", "columns": "weighting"}, "in both"),
        ({"colums": "weighting"}, "Did you mean 'columns'"),
        ({"baseline": "unifrom"}, "Did you mean 'uniform'"),
        ({"baseline": 4}, "ambiguous; write estimator.max_depth:4 or"),
        ({"margin": -1}, "report.margin"),
        ({"margin": {"acu": 0.1}}, "Did you mean 'auc'"),
        ({"labels": "Forest"}, "a text for each name"),
        ({"labels": {"unifrom": "Equal"}}, "Did you mean 'uniform'"),
        ({"figures": "pie"}, "kind=pie is not known"),
        ({"figures": [{"color": "weighting"}]}, "Did you mean 'colour'"),
        ({"figures": [{"name": "../x"}]}, "use letters"),
        ({"figures": [{"x": "max_depth", "colour": "max_depth"}]}, "two places"),
        ({"figures": [{"difference": True}]}, "needs report.baseline"),
    ],
)
def test_a_bad_option_is_refused_and_writes_nothing(make_run, options, message):
    run = make_run({"weighting": SCHEMES[:2], DEPTH: [2, 4], SIZE: [4, 8]})
    with pytest.raises(InputError, match=message):
        build_report(run, options)
    assert not (run.folder / "summary.md").exists()


def test_tables_alone_do_not_import_matplotlib(make_run):
    script = (
        "import sys; from ensemble_lab import load; from ensemble_lab.report.build import *;"
        "build_report(load(sys.argv[1])); sys.exit('matplotlib' in sys.modules)"
    )
    run = make_run({DEPTH: [2, 4]})
    subprocess.run([sys.executable, "-c", script, run.folder], check=True)
    assert (run.folder / "summary.md").exists()


def test_an_experiments_options_yield_to_overrides_that_outdate_them(make_run):
    saved = {"full": False, "metric": "auc", "baseline": "uniform"}
    run = make_run({"dataset": ["prices"], "weighting": SCHEMES[1:]}, report=saved)
    text = build_report(run)
    assert tables(run)[0][0] == ["Weighting", "Test R²"]
    assert "report.metric was set aside" in text
    assert "report.baseline was set aside" in text


def test_several_datasets_go_down_and_whole_methods_across(make_run):
    grid = [{"weighting": SCHEMES}, {"estimator": ["xgboost", "linear"]}]
    run = make_run([part | {"dataset": ["credit", "prices"]} for part in grid])
    build_report(run)
    header, *rows = tables(run)[0]
    assert header[2:] == [*(f"random_forest, {name}" for name in SCHEMES), "xgboost", "linear"]
    assert [row[0] for row in rows] == ["credit", "prices"]
    assert all(cell for row in rows for cell in row)


def test_a_tie_is_explained_by_the_gap_to_the_best_and_no_star_appears(make_run):
    skills = {2: 0.2, 4: 1.5, 8: 1.5}
    run = make_run({DEPTH: [2, 4, 8]}, lambda config: skills[config[DEPTH]])
    assert "*" not in build_report(run, {"baseline": 2})
    header, best, tied, worse = tables(run)[-1]
    assert header == ["Depth", "Test AUC", "Gap to the best", "Verdict"]
    rows = pd.read_csv(run.folder / "estimates.csv").set_index(DEPTH)
    own = rows.loc[int(tied[0])]
    assert own["gap"] == pytest.approx(own["value"] - rows["value"].max())
    assert own["gap_low"] < 0 < own["gap_high"]
    assert f"{own['gap_low']:.3f}" in tied[2] and "†" in tied[1]
    assert (best[3], worse[0], worse[3]) == ("best", "2", "worse")


def test_labels_replace_options_parameters_and_metrics_everywhere(make_run):
    run = make_run({"weighting": SCHEMES[:2], DEPTH: [2, None]})
    labels = {"accuracy": "By skill", "auc": "area", "max_depth": "Height"}
    labels |= {"weighting": {"uniform": "Equal say"}, DEPTH: {None: "Full"}}
    build_report(run, {"labels": labels, "rows": "max_depth", "baseline": "uniform", "full": True})
    assert tables(run)[0][0] == ["Height", "Equal say", "By skill"]
    assert [row[0] for row in tables(run)[0][1:]] == ["2", "Full"]
    for name in ("summary.md", "summary.tex"):
        text = (run.folder / name).read_text()
        assert "Test area: difference from Equal say" in text
        assert not re.search("AUC|niform|ccuracy|epth", re.sub(r"\\label\S*", "", text))
    assert set(pd.read_csv(run.folder / "estimates.csv")["weighting"]) == set(SCHEMES[:2])


def test_returns_are_shown_yearly_in_percent_and_files_keep_their_values(make_run):
    metrics = [
        Metric("gain", True, unit="return", period="period", yearly="yearly_gain"),
        Metric("yearly_gain", True, label="gain", unit="return", period="year"),
    ]
    studies = {"mine": Declaration(metrics=metrics, shown="gain", deciding="gain").as_data()}

    def report(periods):
        scores = [Score("gain", 0.0123), Score("yearly_gain", 0.0123 * periods)]
        grid = {"study": ["mine"], "study.k": [1, 2]}
        run = make_run(grid, result=lambda _: Result(scores), studies=studies)
        build_report(run)
        assert pd.read_csv(run.folder / "estimates.csv")["value"][0] == 0.0123
        return [row[1] for row in tables(run)[0][:2]]

    assert report(12) == ["Gain a year", "14.76%"]
    assert report(np.nan) == ["Gain per period", "1.230%"]


def test_a_metric_that_was_not_stored_comes_from_the_predictions(make_run):
    rows, y = np.arange(4), np.array([0, 1, 0, 1])
    forecast = np.array([[0.9, 0.1], [0.2, 0.8], [0.6, 0.4], [0.5, 0.5]])

    result = Result([Score("auc", 1.0)], predictions=[Predictions("d", 0, rows, y, forecast)])
    run = make_run({}, result=lambda _: result)
    build_report(run, {"metric": "brier"})
    brier = (0.1**2 + 0.2**2 + 0.4**2 + 0.5**2) / 4
    assert pd.read_csv(run.folder / "estimates.csv")["value"][0] == pytest.approx(brier)


def test_a_note_names_its_dataset(make_run):
    def result(config):
        return Result([Score("auc", 0.6)], notes=["Mind the gap."] * (config["dataset"] == "b"))

    assert "Note: On b: Mind the gap." in build_report(
        make_run({"dataset": ["a", "b"]}, result=result)
    )


def test_methods_that_would_leave_a_staircase_are_listed(make_run):
    grid = [
        {"estimator": ["linear"]},
        {"estimator": ["bagging", "blend"], "weighting": SCHEMES[:2]},
    ]
    run = make_run(grid)
    build_report(run)
    header, *rows = tables(run)[0]
    assert header == ["Estimator", "Weighting", "Test AUC"] and len(rows) == 5


def test_an_interval_that_excludes_zero_does_not_seem_to_reach_it():
    measure = Measure("gain", "test", Metric("gain"), Metric("gain"))
    assert interval_ends(measure, -0.0104, -0.00021, 3) == ["-0.010", "-0.00021"]
    assert interval_ends(measure, -0.0104, 0.00021, 3) == ["-0.010", "0.000"]


def test_percentages_line_up_on_their_points_in_the_terminal():
    rows = [[Text("a"), Text(number)] for number in ("7.3%", "-10.8%", "1.26")]
    lines = terminal.render(Table("", [Text("Term"), Text("Value")], rows, 1)).splitlines()
    assert len({line.index(".") for line in lines[2:]}) == 1


def test_the_whole_training_set_ends_a_learning_curve(make_run):
    run = make_run({"split": ["holdout"], "split.train_size": [None, 200, 500, 1500]})
    build_report(run)
    assert [row[0] for row in tables(run)[0][1:]] == ["200", "500", "1,500", "no limit"]
    assert "From training size 200 to unlimited" in (run.folder / "summary.md").read_text()

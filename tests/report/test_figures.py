import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

from ensemble_lab.report.build import build_report
from ensemble_lab.report.comparison import compare
from ensemble_lab.report.figures import axes, ranks, style
from ensemble_lab.report.figures.arrangement import arrange
from ensemble_lab.report.figures.calibration import calibration_charts
from ensemble_lab.report.figures.curves import curves
from ensemble_lab.report.options import FigureSpec, ReportOptions
from ensemble_lab.runs import Result, Score
from ensemble_lab.studies.presenters.backtest import BacktestPresenter

DEPTH, SIZE = "estimator.max_depth", "estimator.n_estimators"
SCHEMES = ["uniform", "accuracy", "variance"]


@pytest.fixture(autouse=True)
def styled():
    with style.applied():
        yield


def planned(run, measures=("auc",), **spec):
    (comparison,) = compare(run, ReportOptions())
    return arrange(comparison, FigureSpec(**spec), comparison.find(measures))[0]


@pytest.mark.parametrize(
    ("grid", "expected"),
    [
        ({}, ("points", ["metric"], [], 1)),
        (
            {"estimator": ["tree", "linear"], "dataset": list("abc")},
            ("points", ["estimator"], [], 3),
        ),
        (
            {DEPTH: [1, 2, 3], "weighting": SCHEMES, SIZE: [5, 9]},
            ("curve", [DEPTH], ["weighting"], 2),
        ),
        ({DEPTH: range(6), SIZE: range(5)}, ("heatmap", [DEPTH], [], 1)),
    ],
)
def test_the_figure_suits_what_was_swept(make_run, grid, expected):
    figure = planned(make_run(grid))
    assert (figure.kind, figure.x, figure.colour, len(figure.panels)) == expected


def test_a_kind_that_the_sweep_cannot_fill_falls_back(make_run):
    assert planned(make_run({DEPTH: [1, 2, 3]}), kind="heatmap").kind == "curve"
    assert planned(make_run({}), kind="curve").kind == "points"


def test_a_curve_draws_the_scores_with_no_limit_last(make_run):
    run = make_run({DEPTH: [None, 1, 3, 5]})
    (ax,) = curves(planned(run)).axes
    scores = run.results.query("metric == 'auc' and partition == 'test'").sort_values(DEPTH)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), scores["value"])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["1", "3", "5", "no limit"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Maximum depth", "Test AUC")
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert band.min() < scores["value"].min() and scores["value"].max() < band.max()


def test_metrics_share_an_axis_only_if_they_share_a_unit(make_run):
    figure = planned(make_run({DEPTH: [1, 2, 3]}), ["leaves", "train.auc", "test.auc"])
    assert [(panel.unit, len(panel.estimates)) for panel in figure.panels] == [
        ("leaves", 3),
        ("AUC", 6),
    ]


def test_an_estimator_keeps_its_colour_in_any_company(make_run):
    def colour(estimators):
        figure = curves(planned(make_run({"estimator": estimators, DEPTH: [1, 2, 3]})))
        (legend,) = figure.legends
        names = [text.get_text() for text in legend.get_texts()]
        return to_hex(legend.legend_handles[names.index("XGBoost")].get_color())

    assert colour(["xgboost", "tree"]) == colour(["mine", "bagging", "xgboost"])
    assert len(set(style.colours(["mine", "random_forest", "uniform"]).values())) == 3


def test_a_setting_without_the_panel_key_recurs_in_every_panel(make_run):
    grid = [{"weighting": SCHEMES, DEPTH: [1, 2, 3]}, {"estimator": ["tree"], DEPTH: [1, 2, 3]}]
    figure = planned(make_run(grid))
    assert [panel.setting["weighting"] for panel in figure.panels] == SCHEMES
    assert all(len(panel.estimates) == 6 for panel in figure.panels)


def test_a_crowded_figure_keeps_the_best_and_says_what_it_left_out(make_run):
    kinds = [f"k{n}" for n in range(40)]
    run = make_run(
        {"estimator.kind": kinds}, lambda config: 1 + (config["estimator.kind"] == "k38")
    )
    figure = planned(run)
    assert figure.left_out == ["30 of 40 settings"]
    assert any(entry.best for entry in figure.estimates)


@pytest.mark.parametrize(
    "levels", [range(1, 60), [1, 2, 5, 10, 100, 10_000], [*range(12), math.inf]]
)
def test_tick_labels_do_not_overlap(levels):
    figure = style.new_figure(2.4, 1)
    ax = figure.add_subplot()
    axes.level_ticks(ax.xaxis, DEPTH, axes.positions(list(levels), None), 1.8)
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert len(boxes) > 2
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_a_figure_is_saved_with_embedded_fonts_and_its_numbers(make_run):
    run = make_run({DEPTH: range(1, 7), SIZE: range(1, 6)})
    build_report(run, {"full": True, "figures": "heatmap"})
    (png,) = run.figures.values()
    pdf = png.with_suffix(".pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"/Subtype /Image" not in pdf
    scores = run.results.query("metric == 'auc' and partition == 'test'")
    np.testing.assert_allclose(pd.read_csv(png.with_suffix(".csv"))["value"], scores["value"])


def test_wealth_and_drawdown_are_drawn_beside_equal_weight(make_run):
    paths = {"wealth": [1.1, 0.99, 1.2], "drawdown": [0, -0.1, 0]}
    paths |= {"benchmark_wealth": [1.0, 1.01, 1.02], "benchmark_drawdown": [0.0, 0.0, 0.0]}
    months = pd.date_range("2020", periods=4, freq="ME")
    returns = pd.DataFrame({"date": months[:3], "until": months[1:], **paths})
    result = Result([Score("sharpe", 0.2)], {"returns": returns})
    (comparison,) = compare(
        make_run({"study": ["backtest"]}, result=lambda _: result), ReportOptions()
    )
    (wealth,) = BacktestPresenter().charts(comparison)
    upper, lower = wealth.figure.axes
    drawn = [list(line.get_ydata()) for line in (*upper.lines, *lower.lines)]
    order = ("wealth", "benchmark_wealth", "drawdown", "benchmark_drawdown")
    assert drawn == [[float("wealth" in name), *paths[name]] for name in order]
    assert list(upper.lines[0].get_xdata()) == list(months)


def test_panels_beyond_twelve_go_on_to_a_further_figure(make_run):
    run = make_run({"dataset": list("abcdefghijklmn"), "estimator": ["tree", "linear"]})
    (comparison,) = compare(run, ReportOptions())
    pages = arrange(comparison, FigureSpec(), comparison.find(["auc"]))
    assert [[panel.setting["dataset"] for panel in page.panels] for page in pages] == [
        list("abcdefghijkl"),
        list("mn"),
    ]
    assert not pages[0].left_out


def test_a_users_component_keeps_one_colour_in_any_company():
    with style.applied(["mine", "yours", "tree"]):
        alone = style.colours(["mine"])["mine"]
        crowded = style.colours(["yours", "tree", "mine"])
        named = style.setting_colours({"Mine, deep": {"estimator": "mine", DEPTH: 9}})
    with style.applied(["mine"]):
        elsewhere = style.colours(["xgboost", "mine"])["mine"]
    assert alone == crowded["mine"] == named["Mine, deep"] == elsewhere
    assert len(set(crowded.values())) == 3


def test_calibration_draws_each_tenth_of_the_forecasts_against_its_outcomes(make_run):
    run = make_run({"dataset": ["credit", "prices"]})
    (comparison,) = compare(run, ReportOptions())
    (chart,) = calibration_charts(comparison, FigureSpec())
    (ax,) = chart.figure.axes  # Prices have no probabilities.
    rows = run.predictions[run.predictions["cell"] == "c0"]
    tenths = rows.groupby(pd.qcut(rows["forecast"], 10))[["forecast", "y"]].mean()
    np.testing.assert_allclose(ax.lines[0].get_xydata(), tenths)


def test_two_candidates_are_ranked_by_the_sign_test_in_words_and_in_the_diagram(make_run):
    grid = {"dataset": list("abcd"), "estimator": ["tree", "xgboost"]}
    run = make_run(grid, lambda config: len(config["estimator"]) / 5)
    assert "Sign test, p=0.12" in " ".join(build_report(run).split())
    (comparison,) = compare(run, ReportOptions())
    chart = ranks.critical_difference(comparison)
    assert "Friedman" not in chart.caption and "Nemenyi" not in chart.caption
    bars = [line for line in chart.figure.axes[0].lines if line.get_linewidth() == 3]
    assert [list(bar.get_xdata()) for bar in bars] == [[1, 2]]

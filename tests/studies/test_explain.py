"""The explain study against rpart's figures for Coqueret's notebook, and against hand counts."""

import json

import numpy as np
import pandas as pd
import pytest

from ensemble_lab import Dataset, InputError
from ensemble_lab.data.builtin.public import coqueret, credit, diamonds
from ensemble_lab.data.builtin.synthetic import friedman
from ensemble_lab.evaluation.formulas import brier_losses
from ensemble_lab.models.boosting import AdaBoost, XGBoost
from ensemble_lab.models.forest import Forest, SingleTree
from ensemble_lab.models.linear import Linear
from ensemble_lab.models.samplers import bootstrap
from ensemble_lab.models.weights import accuracy
from ensemble_lab.studies.explain import ExplainStudy
from ensemble_lab.studies.explain.permutation import shuffled_losses

STUDY = ExplainStudy("all", row=0, permutations=0)
FEATURES = ["carat", "color", "clarity", "cut"]


def rpart(depth):
    return SingleTree(max_depth=depth, cp=0.001, min_samples_split=20, min_samples_leaf=7)


@pytest.fixture(scope="module")
def reference(shared_data):
    figures = json.loads((shared_data / "notebook_reference.json").read_text())
    return {name: figure["value"] for name, figure in figures.items()}


@pytest.fixture(scope="module")
def dataset(shared_data):
    def stocks(**options):
        return coqueret(str(shared_data / "coqueret_stocks.RData"), **options)

    def unordered():
        data = diamonds(features=FEATURES)
        X = data.X.apply(lambda x: x.cat.as_unordered() if x.dtype == "category" else x)
        return Dataset(X, data.y)

    return {
        "diamonds_tree": lambda: diamonds(features=FEATURES),
        "diamonds_tree_unordered": unordered,
        "raw_tree": lambda: stocks(normalize=False),
        "norm_tree": stocks,
        "binary_tree": lambda: stocks(classes="sign"),
        "ternary_tree": lambda: stocks(classes="threshold"),
    }


def assert_same_branch(ours, number, theirs, other):
    """rpart puts the lower mean on the left and we the lower values, so sides pair by size."""
    node, expected = ours.loc[number], theirs[other]
    assert (node["rows"], node["feature"] or "<leaf>") == (expected["n"], expected["split_var"])
    if "class_counts" in expected:
        counts = node.filter(like="share: ").to_numpy(float) * node["rows"]
        np.testing.assert_allclose(np.sort(counts), np.sort(expected["class_counts"]))
    else:
        assert node["value"] == pytest.approx(expected["yval"], rel=1e-9)
        assert node["impurity"] * node["rows"] == pytest.approx(expected["risk"], rel=1e-9)
    if expected["threshold"] is not None:
        assert node["threshold"] == pytest.approx(expected["threshold"], rel=1e-12)
    if node["feature"]:
        children = ours[ours["parent"] == number].sort_values("rows").index
        others = sorted([2 * other, 2 * other + 1], key=lambda child: theirs[child]["n"])
        for child, counterpart in zip(children, others, strict=True):
            assert_same_branch(ours, child, theirs, counterpart)


@pytest.mark.parametrize(
    ("name", "depth", "importance"),
    [
        ("diamonds_tree", 3, "diamonds_importance"),
        ("diamonds_tree_unordered", 3, None),
        ("raw_tree", 2, None),
        ("norm_tree", 4, "norm_tree_importance"),
        ("binary_tree", 4, "binary_tree_importance"),
        ("ternary_tree", 4, "ternary_tree_importance"),
    ],
)
def test_tree_and_importance_equal_rparts(answer, reference, dataset, name, depth, importance):
    tables = answer(STUDY, dataset[name](), rpart(depth)).tables
    theirs = {node["node"]: node for node in reference[name]}
    assert len(tables["nodes"]) == len(theirs)
    assert_same_branch(tables["nodes"].set_index("node"), 1, theirs, 1)
    if importance:
        ours = tables["importance"].query("method == 'gain with surrogates'")
        assert dict(zip(ours["feature"], ours["value"], strict=True)) == pytest.approx(
            reference[importance], rel=1e-9
        )


def test_scan_minima_equal_rs(answer, reference, dataset):
    scan = answer(STUDY, dataset["norm_tree"](), rpart(4)).tables["scan"]
    for feature, expected in reference["panel_scan_minima_sse"].items():
        # R tried the thresholds 0.05 to 0.95, which reach the cuts at our midpoints in that range.
        cuts = scan[(scan["feature"] == feature) & scan["threshold"].between(0.049, 0.951)]
        assert cuts["total"].min() == pytest.approx(expected["minimum"], rel=1e-9)
    assert scan.loc[scan["winner"], "question"].tolist() == ["Mkt_Cap ≤ 0.48333"]


def test_xgboost_probabilities_equal_rs(reference, dataset):
    data = dataset["ternary_tree"]()
    model = XGBoost(10, 4, learning_rate=0.3, tree_method="exact", base_score=0.5)
    X = data.X[["Mkt_Cap", "P2B", "Vol_1M", "D2E", "Prof_Marg"]]
    ours = model.forecast(Dataset(X, data.y, classes=data.classes), X.iloc[[0, 999, 3332]])
    np.testing.assert_allclose(ours, reference["xgb_softprob"], atol=1e-6)


def test_diamonds_are_explained_by_name(answer):
    study = ExplainStudy("all", {"carat": 1.2, "clarity": "IF"}, 0)
    tables = answer(study, diamonds(features=FEATURES), rpart(3)).tables
    assert tables["splits"]["question"][0] == "carat ≤ 0.995"
    assert tables["path"]["question"].tolist()[1:] == [
        "carat ≤ 1.495",
        "clarity is I1, SI2, SI1, VS2",
        "",
    ]
    assert tables["path"]["answer"].tolist() == ["no", "yes", "no", ""]
    assert round(tables["path"]["value"].iloc[-1]) == 8535


def test_the_settlement_counts_give_the_published_gini_figures(answer):
    counts = [14240 - 567, 567, 760 - 317, 317]
    X = pd.DataFrame({"mismatch": np.repeat([0.0, 0, 1, 1], counts)})
    data = Dataset(X, np.repeat([0, 1, 0, 1], counts), classes=("settles", "fails"))
    tables = answer(STUDY, data, SingleTree()).tables
    names = ["impurity", "impurity_left", "impurity_right", "weighted_impurity", "drop"]
    assert tables["splits"].loc[0, names].astype(float).round(4).tolist() == [
        *(0.1109, 0.0765, 0.4863, 0.0972, 0.0137)
    ]
    assert tables["conditional_mean"]["value"].tolist() == pytest.approx([567 / 14240, 317 / 760])


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_each_features_scan_finds_the_split_of_its_stump(answer, criterion, n_classes):
    whole = credit()
    y = whole.y + (n_classes == 3) * (whole.X["Age"].to_numpy() > 40)
    for feature in ["Home", "Job", "Income", "Assets"]:  # All have missing values.
        data = Dataset(whole.X[[feature]], y, classes=tuple("abc"[:n_classes]))
        tables = answer(STUDY, data, SingleTree(max_depth=1, criterion=criterion)).tables
        sides = tables["nodes"].iloc[1:]
        impurity = (sides["impurity"] * sides["share_of_rows"]).sum()
        assert tables["splits"]["weighted_impurity"][0] == pytest.approx(impurity)


@pytest.mark.parametrize("model", [Forest(n_estimators=20), XGBoost(20), AdaBoost(n_estimators=9)])
def test_importance_finds_the_features_that_matter(answer, model):
    table = answer(ExplainStudy("train", 0, 1), friedman(1500), model).tables["importance"]
    assert set(table["method"]) == {"gain", "permutation"}
    for _, rows in table.groupby("method"):
        assert set(rows["feature"][:5]) == set(friedman(50).X.columns[:5])


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(
    "model",
    [
        Forest(n_estimators=7, max_depth=3, voting="hard").assembled(accuracy, bootstrap),
        XGBoost(n_estimators=2, max_depth=2),
    ],
    ids=["forest", "xgboost"],
)
def test_shuffling_equals_predicting_again_for_every_feature(model, classes):
    data = friedman(200)
    if classes:
        y = pd.qcut(data.y, classes, labels=False)
        data = Dataset(data.X, y, classes=tuple("abc"[:classes]))
    fit = model.fit_together([model], data, 0, 1)

    def losses(X):
        forecast = next(fit.predict(X))
        return brier_losses(data.y, forecast) if classes else (forecast - data.y) ** 2

    order = np.random.default_rng(5).permutation(200)
    shuffled = [data.X.assign(**{name: data.X[name].to_numpy()[order]}) for name in data.X]
    expected = np.array([losses(X) - losses(data.X) for X in shuffled])
    assert expected.any()
    np.testing.assert_allclose(shuffled_losses(fit, data, 1, seed=5), expected, atol=1e-9)


def test_of_many_features_only_the_best_are_scanned_in_full(answer):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 130))).add_prefix("x")
    result = answer(STUDY, Dataset(X, X["x129"].to_numpy()), SingleTree(max_depth=1))
    splits, scan = result.tables["splits"], result.tables["scan"]
    assert len(splits) == result.tables["importance"]["feature"].nunique() == 130
    assert set(scan["feature"]) == set(splits["feature"][:100])
    assert set(result.tables["conditional_mean"]["feature"]) == set(scan["feature"])
    assert scan.query("winner")["feature"].tolist() == ["x129"]
    assert "the 100 features" in result.notes[0]


def test_permutation_importance_of_a_line_is_twice_its_slope_squared(answer):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(8000, 2)), columns=["a", "b"])
    data = Dataset(X, 3 * X["a"].to_numpy())
    table = answer(ExplainStudy("train", 0, 2), data, Linear()).tables["importance"]
    assert table["low"][0] < 18 < table["high"][0] < 20
    assert abs(table["value"][1]) < 1e-3


def test_a_misspelt_feature_of_the_row_is_refused(answer):
    with pytest.raises(InputError, match="Did you mean 'carat'"):
        answer(ExplainStudy("all", {"carrat": 1}, 0), diamonds(), rpart(2))


def test_forecasts_are_the_shown_trees_leaves(answer):
    data, study = diamonds(features=["carat"]), ExplainStudy("all", 0, 0, [53000, 27000, 0])
    table = answer(study, data, rpart(1)).tables["forecasts"]
    is_small = (data.X["carat"] < 1).to_numpy()
    means = [data.y[is_small == is_small[row]].mean() for row in table["row"]]
    assert (table["row"].tolist(), table["value"].nunique()) == ([53000, 27000, 0], 2)
    assert table["value"].tolist() == pytest.approx(means)
    with pytest.raises(InputError, match="forecast_rows=53940"):
        answer(ExplainStudy("all", 0, 0, [53940]), data, rpart(1))


def test_a_tree_on_bins_is_explained_by_the_cuts_that_it_could_choose(answer):
    tables = answer(STUDY, credit(), SingleTree(max_depth=2, max_bins=8)).tables
    assert tables["splits"]["question"][0] == tables["nodes"]["question"][0]
    assert tables["scan"].query("feature == 'Age'").shape[0] == 7

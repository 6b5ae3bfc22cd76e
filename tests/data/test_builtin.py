import inspect
import json
from importlib.resources import files

import numpy as np
import pytest
import yaml
from hydra.utils import get_method
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from ensemble_lab import InputError
from ensemble_lab.data.builtin import public, synthetic
from ensemble_lab.data.options import FileOptions


def from_yaml(name, **changes):
    options = yaml.safe_load((files("ensemble_lab") / "conf/dataset" / f"{name}.yaml").read_text())
    return get_method(options.pop("_target_"))(**options | changes)


@pytest.mark.parametrize(
    ("name", "shape", "classes"),
    [
        ("settlement", (20_000, 5), ("0", "1")),
        ("friedman", (4_000, 10), None),
        ("factor_panel", (6_000, 5), None),
        ("overlapping", (4_000, 5), ("down", "up")),
        ("diamonds", (53_940, 9), None),
        ("lending_club", (9_857, 22), ("good", "bad")),
        ("credit", (4_454, 13), ("good", "bad")),
    ],
)
def test_each_dataset_builds_from_its_config(name, shape, classes):
    data = from_yaml(name)
    assert (data.X.shape, data.classes) == (shape, classes)
    first, second = data.X.columns[:2]
    assert list(from_yaml(name, features=[second, first], drop=[first]).X) == [second]


@pytest.mark.parametrize("name", ["friedman", "factor_panel", "overlapping", "diamonds"])
def test_every_numeric_target_has_usable_default_cuts(name):
    shares = np.bincount(from_yaml(name, classes="threshold").y) / len(from_yaml(name))
    assert len(shares) == 3 and shares.min() > 0.1
    assert 0.3 < from_yaml(name, classes="sign").y.mean() < 0.7


def test_file_config_offers_every_option():
    keys = yaml.safe_load((files("ensemble_lab") / "conf/dataset/file.yaml").read_text())
    assert set(keys) - {"_target_", "path"} == set(inspect.signature(FileOptions).parameters)


def test_settlement_matches_the_published_rates_and_depth_table():
    draws = [synthetic.settlement().redraw(seed) for seed in range(8)]
    assert np.mean([d.y.mean() for d in draws]) == pytest.approx(0.059, abs=0.004)
    mismatched = [d.y[d.X.ssi_mismatch == 1].mean() for d in draws]
    assert np.mean(mismatched) == pytest.approx(0.42, abs=0.02)
    table = {1: (0.664, 0.669), 3: (0.757, 0.758), 5: (0.801, 0.810)}
    table |= {8: (0.827, None), 12: (0.884, None), None: (1.0, 0.584)}
    for depth, (train, test) in table.items():
        scores = []
        for data in draws:
            X, y = data.X.to_numpy(), data.y
            tree = DecisionTreeClassifier(max_depth=depth, random_state=0)
            p = tree.fit(X[:15_000], y[:15_000]).predict_proba(X)[:, 1]
            scores.append([roc_auc_score(y[r], p[r]) for r in np.s_[:15_000, 15_000:]])
        assert np.mean(scores, axis=0)[0] == pytest.approx(train, abs=0.03)
        assert test is None or np.mean(scores, axis=0)[1] == pytest.approx(test, abs=0.04)


@pytest.mark.parametrize(
    "make",
    [
        lambda: synthetic.settlement(n_rows=100_000),
        lambda: synthetic.friedman(n_rows=50_000, noise=3),
        lambda: synthetic.friedman(n_rows=50_000, noise=3, classes="sign", center=14.4),
        lambda: synthetic.factor_panel(n_dates=1_000, n_assets=20, signal=0.5),
    ],
)
def test_truth_and_noise_describe_the_target(make):
    data = make()
    assert np.mean((data.y - data.truth) ** 2) == pytest.approx(data.noise, rel=0.05)
    assert np.polyfit(data.truth, data.y, 1)[0] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (synthetic.settlement, {"drop": ["notional"]}),
        (synthetic.friedman, {"features": ["x3", "x1"]}),
        (synthetic.friedman, {"classes": "threshold", "center": 14, "threshold": 2}),
    ],
)
def test_a_redraw_is_the_dataset_of_that_seed(make, options):
    again, direct = make(n_rows=500, **options).redraw(7), make(n_rows=500, seed=7, **options)
    assert again.X.equals(direct.X)
    np.testing.assert_array_equal(again.y, direct.y)
    np.testing.assert_array_equal(again.truth, direct.truth)


def test_factor_panel_without_signal_has_only_the_market_in_common():
    data = synthetic.factor_panel(signal=0, n_dates=400)
    returns = data.y.reshape(400, 50)
    assert np.corrcoef(returns.T)[np.triu_indices(50, 1)].mean() == pytest.approx(0.2, abs=0.04)
    assert max(abs(np.corrcoef(data.X[name], data.y)[0, 1]) for name in data.X) < 0.03


def test_overlapping_labels_fool_plain_out_of_bag_accuracy():
    data = synthetic.overlapping(n_rows=2_000)
    assert set(data.label_end - data.time) == {20}
    forest = RandomForestClassifier(30, oob_score=True, random_state=0).fit(data.X, data.y)
    assert forest.oob_score_ > 0.72


@pytest.mark.parametrize(("signal", "low", "high"), [(0, -0.04, 0.04), (0.3, 0.15, 1)])
def test_overlapping_trends_go_on_only_with_a_signal(signal, low, high):
    data = synthetic.overlapping(n_rows=100_000, signal=signal, classes=None)
    assert low < np.corrcoef(data.X.momentum_10, data.y)[0, 1] < high


def test_diamonds_keep_their_grades_in_order():
    data = public.diamonds()
    assert data.y.mean() == pytest.approx(3932.799721913237)
    assert data.X["cut"].cat.ordered
    assert data.X["cut"].value_counts(sort=False).tolist() == [1610, 4906, 12082, 13791, 21551]


def test_coqueret_matches_r(shared_data):
    reference = json.loads((shared_data / "notebook_reference.json").read_text())
    data = public.coqueret(shared_data / "coqueret_stocks.RData")
    assert list(data.X) == ["Vol_1M", "Mkt_Cap", "P2B", "D2E", "Prof_Marg"]
    assert (len(data), len(data.market.X)) == (7_620, 7_650)
    assert (data.y > 0).mean() == pytest.approx(0.560761154855643)
    for row, expected in zip([0, 999, 3332], reference["test_rows"]["value"], strict=True):
        assert (data.entity[row], str(data.time[row])[:10]) == (expected["Tick"], expected["Date"])
        assert data.X.iloc[row].to_dict() == {name: expected[name] for name in data.X}
        assert data.y[row] == pytest.approx(expected["F_Return"], rel=1e-12)


def test_coqueret_without_a_path_says_where_to_get_it():
    with pytest.raises(InputError, match=r"github.com/shokru.*dataset.path="):
        public.coqueret()


def test_oversized_draws_are_refused():
    with pytest.raises(InputError, match="n_rows"):
        synthetic.settlement(n_rows=10**12)

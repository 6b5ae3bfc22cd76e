import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ensemble_lab import Dataset, ForestClassifier, InputError
from ensemble_lab.data.builtin.public import credit
from ensemble_lab.data.builtin.synthetic import friedman, settlement
from ensemble_lab.models import samplers as sampling
from ensemble_lab.models import weights as weighting
from ensemble_lab.models.adapter import as_model
from ensemble_lab.models.boosting import AdaBoost, XGBoost
from ensemble_lab.models.forest import Forest, SingleTree
from ensemble_lab.models.linear import Linear
from ensemble_lab.models.model import fit_together
from ensemble_lab.models.svm import SVM, BaggedSVM

CREDIT = credit().take(np.arange(900))  # Has categories and missing values.
DATA = [CREDIT, friedman(300), friedman(300, classes="threshold", center=14, threshold=2)]


def voted(kind, **options):
    schemes = [weighting.uniform, weighting.variance, weighting.min_variance]
    return [
        kind(n_estimators=size, voting=voting, skill_on=on, **options).assembled(scheme, None)
        for size, voting, on in [(3, "soft", "oob"), (7, "hard", "train")]
        for scheme in schemes
    ]


@pytest.mark.parametrize("data", DATA)
@pytest.mark.parametrize(
    "models",
    [
        voted(Forest, max_depth=2, shrinkage=9) + voted(Forest, min_samples_split=0.1, cp=0.002),
        voted(Forest, max_bins=9, splitter="random", max_depth=3)[:2]
        + voted(Forest, max_bins=9, splitter="random", shrinkage=5)[3:],
        voted(BaggedSVM, max_samples=40)[1:4],
        [SingleTree(max_depth=depth, max_features=2) for depth in (3, 1, None)],
        [XGBoost(rounds, subsample=0.7) for rounds in (4, 9)],
        [AdaBoost(n_estimators=rounds) for rounds in (6, 2)],
    ],
)
def test_a_shared_fit_gives_the_bits_of_a_lone_one(models, data):
    def answers(models, threads):
        fit = fit_together(models, data, 5, threads)
        parts = [fit.predict(data.X), fit.in_sample(data), fit.sizes(), fit.gains()]
        parts.append(fit.assess(data))
        return list(zip(*filter(None, parts), strict=True))

    for model, shared in zip(models, answers(models, 2), strict=True):
        np.testing.assert_equal(shared, answers([model], 1)[0])


def test_the_swept_forest_is_the_python_forest():
    forest = ForestClassifier(9, weighting="accuracy", random_state=0).fit(CREDIT.X, CREDIT.y)
    model = Forest(n_estimators=9).assembled(weighting.accuracy, None)
    forecast = model.forecast(CREDIT, CREDIT.X, seed=forest._seed())
    np.testing.assert_array_equal(forecast, forest.predict_proba(CREDIT.X))


@pytest.mark.parametrize(
    "model",
    [
        Linear(),
        SVM(),
        BaggedSVM(n_estimators=5, max_samples=200),
        AdaBoost(n_estimators=20, max_depth=1),
        XGBoost(20, 2),
        as_model(ExtraTreesClassifier(20)),
        as_model(make_pipeline(StandardScaler(), RidgeClassifier())),
    ],
)
def test_every_model_reads_categories_and_missing_values(model):
    test = credit().take(np.arange(900, 2000))
    model.check(CREDIT)
    assert roc_auc_score(test.y, model.forecast(CREDIT, test.X)[:, 1]) > 0.75


@pytest.mark.parametrize(
    ("model", "direct"),
    [
        (Linear(), make_pipeline(StandardScaler(), LogisticRegression())),
        (
            AdaBoost(n_estimators=5, max_depth=1),
            AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), n_estimators=5),
        ),
    ],
)
def test_library_models_equal_the_library(model, direct):
    data = settlement(1000)
    expected = direct.fit(data.X, data.y).predict_proba(data.X)
    np.testing.assert_allclose(model.forecast(data, data.X), expected, atol=1e-9)


@pytest.mark.parametrize("model", [SingleTree(), Linear(), XGBoost(3), AdaBoost(), SVM()])
@pytest.mark.parametrize("present", [[2], [0, 2]])
def test_classes_missing_from_training_keep_their_columns(model, present):
    data = DATA[2]
    forecast = model.forecast(data.take(np.flatnonzero(np.isin(data.y, present))), data.X)
    assert np.flatnonzero(forecast.any(axis=0)).tolist() == present


def test_leaf_weight_and_gain_formulas_hold_in_a_real_booster():
    """Leaf: η Σr / (n + λ). Gain: left + right − unsplit, compared with γ unhalved."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(10, size=(200, 2)).astype(float))
    y, eta, penalty = X[0].to_numpy() + rng.normal(size=200), 0.4, 3.0

    def trees(gamma=0):
        options = {"learning_rate": eta, "reg_lambda": penalty, "base_score": 0.5, "gamma": gamma}
        fit = fit_together([XGBoost(3, 1, tree_method="exact", **options)], Dataset(X, y), 0)
        return list(map(json.loads, fit.fitted.estimator.get_booster().get_dump("", True, "json")))

    residual = y - 0.5
    for tree in trees():
        left = X[int(tree["split"][1:])].to_numpy() < tree["split_condition"]
        parts = [residual[left], residual[~left], residual]
        terms = [part.sum() ** 2 / (len(part) + penalty) for part in parts]
        leaves = [eta * part.sum() / (len(part) + penalty) for part in parts[:2]]
        assert tree["gain"] == pytest.approx(terms[0] + terms[1] - terms[2], rel=1e-4)
        assert [child["leaf"] for child in tree["children"]] == pytest.approx(leaves, rel=1e-4)
        residual = residual - np.where(left, *leaves)
    gain = trees()[0]["gain"]
    assert ["split" in trees(gain * share)[0] for share in (0.99, 1.01)] == [True, False]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (XGBoost(subsampel=0.5), "Did you mean 'subsample'"),
        (XGBoost(eta=0.5), "Did you mean 'learning_rate'"),
        (XGBoost(subsample=2), "XGBoost refuses.*subsample"),
        (XGBoost(tree_method="exact"), "XGBoost refuses.*categorical"),
        (Forest(voting="hadr"), "Did you mean 'hard'"),
        (Forest(max_samples=901).assembled(None, partial(sampling.subsample)), "900 training rows"),
        (Forest().assembled(None, sampling.blocks), "use a dataset with time"),
        (SVM(kernel="rfb"), "kernel"),
        (as_model(Ridge()), "needs a classifier"),
    ],
)
def test_a_bad_model_is_refused_before_it_runs(model, message):
    with pytest.raises(InputError, match=message):
        model.check(CREDIT)


def test_a_given_random_state_is_honoured_and_an_unset_one_follows_the_seed():
    def forecast(random_state, seed):
        model = as_model(ExtraTreesClassifier(2, max_depth=3, random_state=random_state))
        return model.forecast(CREDIT, CREDIT.X, seed).tobytes()

    assert forecast(1, seed=0) == forecast(1, seed=5) != forecast(2, seed=0)
    assert forecast(None, seed=0) == forecast(None, seed=0) != forecast(None, seed=5)


def test_a_larger_penalty_flattens_the_logistic_forecasts():
    spreads = [Linear(alpha=a).forecast(CREDIT, CREDIT.X)[:, 1].std() for a in (1, 100, 1e6)]
    assert spreads[0] > spreads[1] > 100 * spreads[2]

import numpy as np
import pandas as pd
import pytest

from ensemble_lab import Dataset
from ensemble_lab.evaluation import metrics
from ensemble_lab.models.forest import Forest
from ensemble_lab.models.model import fit_together
from ensemble_lab.models.weights import variance


def test_two_members_split_their_loss_as_worked_by_hand():
    # Each tree sees one row, so they forecast 0 and 4. With weights 3 and 1 their mean is 1.
    rows = iter([0, 1])
    model = Forest(n_estimators=2).assembled(lambda _: [3, 1], lambda *_: np.array([next(rows)]))
    X = pd.DataFrame({"x": [0.0, 0.0]})
    fit = fit_together([model], Dataset(X, np.array([0.0, 4.0])), 0)
    forecast, measures = next(fit.assess(Dataset(X, np.array([3.0, 3.0]))))
    assert forecast.tolist() == [1, 1]
    assert measures == pytest.approx({"effective_members": 1.6, "member_loss": 7, "diversity": 3})


@pytest.mark.parametrize(("n_classes", "voting"), [(0, "soft"), (2, "hard"), (3, "soft")])
def test_diversity_is_the_spread_of_the_votes_and_completes_the_loss(n_classes, voting):
    rng = np.random.default_rng(0)
    X, weight = pd.DataFrame(rng.normal(size=(9000, 3))), rng.random(9000)
    y = X[0].to_numpy() + rng.normal(size=9000)
    y = np.digitize(y, [0, 1][: n_classes - 1]) if n_classes else y
    data = Dataset(X, y, classes=tuple("abc"[:n_classes]) or None, weight=weight)
    model = Forest(n_estimators=5, voting=voting).assembled(variance, None)
    fit = fit_together([model], data.take(np.arange(200)), 0)
    forecast, measures = next(fit.assess(data))

    votes = fit.committee.member_votes(fit.committee.views[0], X.to_numpy())
    _, says = next(fit.weights())
    spread = np.average((votes - np.average(votes, 0, says)) ** 2, 0, says).sum(axis=0)
    assert measures["diversity"] == pytest.approx(np.average(spread, weights=weight))
    scores = metrics.score(y, forecast, weight)
    loss = scores["brier"] if n_classes else scores["rmse"] ** 2
    assert measures["member_loss"] - measures["diversity"] == pytest.approx(loss, rel=1e-12)

"""What the studies find in simulations whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from ensemble_lab import InputError
from ensemble_lab.data.builtin.synthetic import factor_panel, friedman, overlapping
from ensemble_lab.evaluation.splits import Holdout, KFold, Shuffled
from ensemble_lab.models import samplers as sampling
from ensemble_lab.models import weights as weighting
from ensemble_lab.models.forest import Forest, SingleTree
from ensemble_lab.studies.backtest.study import Backtest
from ensemble_lab.studies.base import Cell
from ensemble_lab.studies.score import ScoreStudy
from ensemble_lab.studies.uniqueness import Uniqueness, member_correlation


def measure(study, datasets, model, split=None):
    """Each dataset's metrics, as a row with columns such as ``test.auc``."""
    rows = []
    for seed, data in enumerate(datasets):
        (result,) = study.run([Cell(study, data, model, split or Holdout(), seed)], 1)
        scores = pd.DataFrame(result.scores)
        rows.append(scores.groupby(scores["partition"] + "." + scores["metric"])["value"].mean())
    return pd.DataFrame(rows)


def test_a_backtest_rejects_at_the_nominal_rate_without_a_signal_and_finds_a_planted_one():
    def backtests(signal, seeds):
        panels = (factor_panel(15, 64, signal, horizon=3, seed=seed) for seed in range(seeds))
        return measure(Backtest(refit=10), panels, Forest(n_estimators=4))

    null = backtests(signal=0, seeds=60)
    assert (null["test.p_value"] < 0.05).sum() <= 7  # Binomial(60, 0.05) does 99% of the time.
    assert abs(null["test.t_stat"].mean()) < 0.4
    assert 0.7 < null["test.t_stat"].std() < 1.3
    assert (backtests(signal=0.7, seeds=3)["test.t_stat"] > 2).all()


def test_a_random_walk_scores_about_a_half_unless_the_split_is_shuffled():
    walks, model = [overlapping(2000, seed=seed) for seed in range(12)], Forest(n_estimators=10)
    default = measure(ScoreStudy(), walks, model)
    assert default[["test.auc", "test.accuracy"]].mean().between(0.45, 0.55).all()
    assert default["oob.oob_share"].max() < 0.01
    assert measure(ScoreStudy(), walks[:1], model, Shuffled())["test.auc"].min() > 0.65
    trending = (overlapping(2000, horizon=5, signal=0.5, seed=seed) for seed in range(3))
    assert measure(ScoreStudy(), trending, model)["test.auc"].mean() > 0.6


def test_overlap_makes_bags_redundant_and_smaller_bags_undo_it():
    def bags(horizon, sampler):
        model = Forest(n_estimators=20).assembled(weighting.uniform, sampler)
        return measure(Uniqueness(), [overlapping(horizon=horizon)], model).iloc[0]

    apart, sequential = bags(1, sampling.bootstrap), bags(1, sampling.sequential)
    redundant, small = bags(20, sampling.bootstrap), bags(20, sampling.uniqueness)
    # A bag's total uniqueness is the number of bars that it covers, over the labels' span.
    assert apart["train.bag_uniqueness"] == pytest.approx(1 - np.exp(-1), abs=0.01)
    assert redundant["train.bag_uniqueness"] == pytest.approx(1 / 20, abs=0.001)
    assert small["train.bag_uniqueness"] == pytest.approx(1 - np.exp(-1), abs=0.02)
    assert sequential["train.bag_uniqueness"] > apart["train.bag_uniqueness"] + 0.03
    assert small["train.bag_size"] == 150
    assert redundant["test.correlation"] > 2 * apart["test.correlation"]
    assert redundant["test.correlation"] > 2 * small["test.correlation"]


@pytest.mark.parametrize("studies", [[Uniqueness()], [Backtest(), Backtest(size=2, cost=0.01)]])
def test_cells_that_share_a_fit_equal_the_cells_run_alone(studies):
    data = factor_panel(10, 30, horizon=2, classes="sign")
    models = [
        Forest(n_estimators=size, max_depth=depth).assembled(scheme, sampling.blocks)
        for size, depth, scheme in [(3, 4, weighting.accuracy), (8, 2, weighting.uniform)]
    ]
    cells = [Cell(study, data, model, KFold(3), 0) for model in models for study in studies]
    for cell, shared in zip(cells, studies[0].run(cells, threads=2), strict=True):
        (alone,) = cell.study.run([cell], threads=1)
        assert_frame_equal(
            pd.DataFrame(shared.scores), pd.DataFrame(alone.scores), check_exact=True
        )
        for name, table in alone.tables.items():
            assert_frame_equal(shared.tables[name], table, check_exact=True)


def test_member_correlation_recovers_a_known_one():
    rng = np.random.default_rng(0)
    forecasts = np.sqrt(0.3) * rng.normal(size=20_000) + np.sqrt(0.7) * rng.normal(size=(5, 20_000))
    assert member_correlation(forecasts) == pytest.approx(0.3, abs=0.015)
    assert np.isnan(member_correlation(forecasts[:1]))


def test_uniqueness_needs_bags_and_time():
    with pytest.raises(InputError, match="looks at an ensemble's bags"):
        Uniqueness().check(Cell(None, overlapping(200), SingleTree(), Holdout(), 0))
    with pytest.raises(InputError, match="study=uniqueness needs a dataset with time"):
        Uniqueness().check(Cell(None, friedman(200), Forest(), Holdout(), 0))

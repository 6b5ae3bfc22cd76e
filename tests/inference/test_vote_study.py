import math

import pytest

from ensemble_lab import InputError
from ensemble_lab.studies.base import Cell
from ensemble_lab.studies.vote import VoteStudy


def scores(n, p, k=2, rho=0.0, size=40_000, seed=0):
    study = VoteStudy(n, p, k, rho, size)
    (result,) = study.run([Cell(study, None, None, None, seed)], threads=1)
    return {score.metric: score.value for score in result.scores}


@pytest.mark.parametrize(
    "voters",
    [
        (10, 0.6),
        (10, 0.4, 3),
        (1000, 0.11, 10),
        (50, 0.6, 2, 0.2),
        (50, 0.6, 2, 0.999),
        (50, 0.6, 2, 1),
        (5, 0.6, 2, -0.1),
        (1, 0.6, 2, -1),
        (7, 1, 2, 0.5),
    ],
)
def test_the_simulation_agrees_with_the_exact_accuracy(voters):
    found = scores(*voters)
    assert 0 < found["simulated_accuracy_se"] < 0.0026
    assert found["simulated_accuracy"] == pytest.approx(
        found["vote_accuracy"], abs=3.5 * found["simulated_accuracy_se"]
    )


def test_correlated_votes_among_three_classes_are_simulated_without_a_formula():
    found = scores(101, 0.5, 3, 0.3)
    assert math.isnan(found["vote_accuracy"])
    assert 0.5 < found["simulated_accuracy"] < scores(101, 0.5, 3)["vote_accuracy"] - 0.2


def test_the_seed_alone_decides_the_simulation():
    assert scores(11, 0.6) == scores(11, 0.6) != scores(11, 0.6, seed=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((11, 1.5, 2, 0, 100), "study.p=1.5"),
        ((11, [0.5, 0.6], 2, 0, 100), "study.p="),
        ((11, 0.6, 2, -0.5, 100), "study.correlation=-0.5"),
        ((11, 0.6, 2, 0, 10**12), "study.n_simulations="),
    ],
)
def test_bad_options_are_refused_by_name_before_anything_runs(options, message):
    with pytest.raises(InputError, match=message):
        VoteStudy(*options)

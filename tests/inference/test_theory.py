import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from ensemble_lab import InputError, theory


def counts_summing_to(total, parts):
    for bars in itertools.combinations(range(total + parts - 1), parts - 1):
        yield [b - a - 1 for a, b in itertools.pairwise((-1, *bars, total + parts - 1))]


def plurality_in_fractions(n, p, k):
    total = Fraction(0)
    for votes in counts_summing_to(n, k):
        if votes[0] == max(votes):
            ways = math.factorial(n) // math.prod(map(math.factorial, votes))
            chance = ways * p ** votes[0] * ((1 - p) / (k - 1)) ** (n - votes[0])
            total += chance / votes.count(votes[0])
    return float(total)


@pytest.mark.parametrize(
    ("n", "p", "accuracy"),
    [
        (3, 0.7, 0.784),
        (11, 0.6, 0.75349813248),
        (101, 0.55, 0.843755399638),
        (1001, 0.51, 0.736630908362),
    ],
)
def test_majority_accuracy_has_the_known_values(n, p, accuracy):
    assert theory.vote_accuracy(n, p) == pytest.approx(accuracy, abs=1e-12)


def test_a_tiny_accuracy_is_not_rounded_to_zero():
    assert theory.vote_accuracy(1001, 0.3) == pytest.approx(3.6e-40, rel=0.02, abs=0)


@pytest.mark.parametrize(
    ("n", "threshold", "plurality"), [(10, 0.617719, 0.497795), (100, 0.908746, 0.810987)]
)
def test_the_threshold_formula_overstates_a_plurality(n, threshold, plurality):
    assert theory.threshold_probability(n, 0.4, 3) == pytest.approx(threshold, abs=5e-7)
    assert theory.vote_accuracy(n, 0.4, 3) == pytest.approx(plurality, abs=5e-7)


def test_a_tie_is_shared_by_the_vote_and_lost_by_the_threshold():
    assert theory.vote_accuracy(2, 0.7) == pytest.approx(0.49 + 0.42 / 2)
    assert theory.threshold_probability(2, 0.7) == pytest.approx(0.49)


@pytest.mark.parametrize(
    "p", [Fraction(1, 10**9), Fraction(1, 10), Fraction(2, 5), Fraction(9, 10)]
)
@pytest.mark.parametrize(
    ("n", "k"), [(1, 3), (2, 5), (3, 3), (4, 12), (8, 2), (9, 4), (12, 6), (25, 4), (120, 3)]
)
def test_plurality_equals_an_exact_sum_over_all_outcomes_even_in_the_tail(n, k, p):
    expected = plurality_in_fractions(n, p, k)
    assert theory.vote_accuracy(n, float(p), k) == pytest.approx(expected, rel=1e-11, abs=0)


@pytest.mark.parametrize(("n", "k"), [(5000, 3), (3001, 7), (1000, 100), (50, 10_000)])
def test_many_voters_who_guess_win_one_time_in_k(n, k):
    assert theory.vote_accuracy(n, 1 / k, k) == pytest.approx(1 / k, rel=1e-9)


@pytest.mark.parametrize("n", [2, 11, 100, 1001])
@pytest.mark.parametrize("rho", [1e-4, 0.1, 0.9])
def test_correlated_voters_are_beta_binomial(n, rho):
    right = stats.betabinom(n, 0.6 * (1 - rho) / rho, 0.4 * (1 - rho) / rho)
    expected = right.pmf(np.arange(n // 2 + 1, n + 1)).sum() + right.pmf(n / 2) / 2
    assert theory.vote_accuracy(n, 0.6, correlation=rho) == pytest.approx(expected, rel=1e-9)


def test_voters_who_disagree_are_draws_without_replacement():
    # Five of 20 balls, 12 of them right: any two draws have correlation -1/19.
    expected = stats.hypergeom(20, 12, 5).sf(2)
    assert theory.vote_accuracy(5, 0.6, correlation=-1 / 19) == pytest.approx(expected)
    assert theory.vote_accuracy(2, 0.5, correlation=-1) == pytest.approx(0.5)


@pytest.mark.parametrize("options", [{}, {"n_classes": 4}, {"correlation": 0.3}])
def test_certain_voters_give_a_certain_vote(options):
    assert theory.vote_accuracy(6, [0, 1], **options).tolist() == [0, 1]


def test_bagging_variance_is_that_of_a_mean_of_correlated_forecasts():
    covariance = 2.5 * (0.3 + 0.7 * np.eye(7))
    assert theory.bagging_variance(7, 0.3, 2.5) == pytest.approx(covariance.mean())
    for n in range(2, 60):
        assert 0 <= theory.bagging_variance(n, -1 / (n - 1)) < 1e-15


def test_arrays_broadcast_and_numbers_give_floats():
    sizes, classes = [1, 4, 9], [2, 3]
    for formula in (theory.vote_accuracy, theory.threshold_probability):
        grid = formula(np.array(sizes)[:, None], 0.6, classes)
        assert grid.tolist() == [[formula(n, 0.6, k) for k in classes] for n in sizes]
        assert type(formula(3.0, 0.6)) is float


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        (theory.vote_accuracy, (3, 1.2), "p=1.2"),
        (theory.vote_accuracy, (3, [0.5, -0.1]), "p=-0.1"),
        (theory.vote_accuracy, (3, math.nan), "p=nan"),
        (theory.vote_accuracy, (3, "high"), "p=high"),
        (theory.vote_accuracy, (2.5, 0.6), "whole number"),
        (theory.vote_accuracy, (10**30, 0.6), "1,000,000"),
        (theory.vote_accuracy, (3, 0.6, 1), "n_classes=1"),
        (theory.vote_accuracy, (11, 0.6, 2, -0.2), "at least .* -0.1"),
        (theory.vote_accuracy, (11, 0.6, 2, -0.09), "beta-binomial .* -0.0416"),
        (theory.vote_accuracy, (11, 0.6, 3, 0.2), "n_classes=2 only"),
        (theory.threshold_probability, (0, 0.6), "n_estimators=0"),
        (theory.threshold_probability, (5, -0.6), "p=-0.6"),
        (theory.bagging_variance, (11, -0.11), "impossible among 11"),
        (theory.bagging_variance, (11, 1.1), "correlation=1.1"),
        (theory.bagging_variance, (11, 0.5, -1), "variance=-1"),
    ],
)
def test_impossible_arguments_are_an_error_and_never_nan(formula, arguments, message):
    with pytest.raises(InputError, match=message):
        formula(*arguments)

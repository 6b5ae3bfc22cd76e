import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from ensemble_lab.evaluation import performance
from ensemble_lab.evaluation.cross_section import DateRanks, RankIC
from ensemble_lab.studies.backtest.portfolios import Rule

DATES = st.lists(st.lists(st.integers(-3, 3), min_size=1, max_size=12), min_size=1, max_size=4)


def weights(scores, *rule):
    return Rule(*rule).weights(DateRanks(np.array(scores, float), np.zeros(len(scores), int)))


def ranking(dates):
    date = np.repeat(np.arange(len(dates)), [len(scores) for scores in dates])
    return DateRanks(np.concatenate(dates).astype(float), date)


@pytest.mark.parametrize(
    ("scores", "rule", "expected"),
    [
        ([0.1, 0.2, 0.2, 0.2, 0.2, 0.2], ("top", 1 / 3), [0, 0.2, 0.2, 0.2, 0.2, 0.2]),
        ([0.1, 0.2, 0.2, 0.2, 0.2, 0.2], ("top", 1 / 3, "strict"), [0] * 6),
        ([3, 1, 2, 0], ("top", 0.01), [1, 0, 0, 0]),
        ([3, 2, 2, 0], ("top", 2, "strict"), [1, 0, 0, 0]),
        ([3, 1], ("top", 2, "strict"), [0.5, 0.5]),
        ([3, 1, 2, 0, 0], ("long_short", 1), [1, 0, 0, -0.5, -0.5]),
        ([3, 2, 1], ("long_short", 0.5), [1, 0, -1]),
        ([1, 1, 1, 1], ("long_short", 1), [0] * 4),
        ([1, 0, -1, 2], ("above_zero",), [0.5, 0, 0, 0.5]),
        ([-1, -2], ("above_zero",), [0, 0]),
        ([1, 2, 3, 4, 100], ("above_median",), [0, 0, 0, 0.5, 0.5]),
        ([1, 2, 3, 4, 100], ("above_mean",), [0, 0, 0, 0, 1]),
        ([0.1, 0.1, 0.1], ("above_mean",), [1 / 3] * 3),
        ([0.7, 0.7, 0.7], ("above_mean", 1, "strict"), [0] * 3),
    ],
)
def test_weights_match_hand_calculation(scores, rule, expected):
    assert_allclose(weights(scores, *rule), expected)


@given(DATES, st.sampled_from([0.125, 0.25, 0.5, 0.75]))
def test_strict_rules_hold_what_exceeds_each_dates_quantile(dates, share):
    for rule, level in (("top", 1 - share), ("above_median", 0.5)):
        held = Rule(rule, share, "strict").weights(ranking(dates)) > 0
        assert held.tolist() == [x > np.quantile(xs, level) for xs in dates for x in xs]


@given(DATES, st.sampled_from([0.1, 1 / 3, 0.9, 1]))
def test_shared_ties_invest_fully_and_treat_each_date_alone(dates, size):
    alone = [weights(scores, "top", size) for scores in dates]
    assert_allclose([each.sum() for each in alone], 1)
    assert_allclose(Rule("top", size).weights(ranking(dates)), np.concatenate(alone))


def test_rank_ic_is_spearmans_correlation():
    x, y = np.random.default_rng(0).integers(5, size=(2, 3, 20))
    x[2] = 1
    expected = [*(stats.spearmanr(x[i], y[i]).statistic for i in (0, 1)), np.nan]
    assert_allclose(RankIC(y.ravel(), np.arange(3).repeat(20), 3)(x.ravel()), expected)


def test_summary_matches_hand_calculation():
    figures = performance.summarize(np.array([0.1, -0.2, 0.4]), periods_per_year=4)
    assert figures == pytest.approx(
        {
            "mean_return": 0.1,
            "volatility": 0.3,
            "sharpe": 1 / 3,
            "annual_return": 0.4,
            "annual_volatility": 0.6,
            "annual_sharpe": 2 / 3,
            "max_drawdown": 0.2,
        }
    )


def test_wealth_that_is_lost_stays_lost():
    assert performance.wealth(np.array([1.0, -1.5, -3.0])).tolist() == [2, 0, 0]


def test_t_statistics_match_scipy_and_the_kernel_matrix_form():
    noise = np.random.default_rng(0).normal(0.1, size=101)
    x = noise[1:] + noise[:-1]
    figures, plain = performance.mean_tests(x), stats.ttest_1samp(x, 0)
    assert (figures["t_stat"], figures["p_value"]) == pytest.approx(tuple(plain))
    bartlett = np.maximum(1 - abs(np.subtract.outer(range(100), range(100))) / 5, 0)
    error = np.sqrt((x - x.mean()) @ bartlett @ (x - x.mean())) / 100
    assert figures["t_stat_newey_west"] == pytest.approx(x.mean() / error)


def test_a_difference_of_rounding_errors_has_no_t_statistic():
    assert np.isnan(performance.mean_tests(np.array([1e-18, 2e-18, 1e-18]))["t_stat"])


@pytest.mark.parametrize(
    ("frequency", "expected"),
    [("B", 252), ("D", 365), ("W", 52), ("BME", 12), ("QE", 4), ("YE", 1)],
)
def test_periods_per_year_follow_from_the_dates(frequency, expected):
    dates = pd.date_range("2000", periods=100, freq=frequency).to_numpy()
    assert performance.infer_periods_per_year(dates) == expected


@pytest.mark.parametrize("n_days", [1, 5, 10, 60, 400])
def test_intraday_periods_per_year_do_not_depend_on_the_length_of_the_file(n_days):
    bars = pd.timedelta_range("9h30min", periods=26, freq="15min").to_numpy()
    weekdays = pd.bdate_range("2024-01-08", periods=n_days).to_numpy()
    assert performance.infer_periods_per_year(np.add.outer(weekdays, bars).ravel()) == 26 * 252


@pytest.mark.parametrize(
    ("frequency", "length", "expected"), [("B", 5, 252), ("B", 10, 252), ("h", 200, 24 * 365)]
)
def test_a_short_file_has_the_calendar_of_a_long_one(frequency, length, expected):
    dates = pd.date_range("2024-01-08", periods=length, freq=frequency).to_numpy()
    assert performance.infer_periods_per_year(dates) == expected


def test_deflated_sharpe_matches_the_formula_in_scipys_terms():
    returns = np.random.default_rng(0).lognormal(size=(120, 20)) - 1.5
    sharpes = returns.mean(axis=0) / returns.std(axis=0, ddof=1)
    best, top = returns[:, sharpes.argmax()], sharpes.max()
    expected_best = 0.4227843 * stats.norm.isf(1 / 20) + 0.5772157 * stats.norm.isf(1 / 20 / np.e)
    spread = np.sqrt(1 - stats.skew(best) * top + (stats.kurtosis(best) + 2) / 4 * top**2)
    z = (top - sharpes.std(ddof=1) * expected_best) * np.sqrt(119) / spread
    assert performance.deflated_sharpe(returns) == pytest.approx(stats.norm.cdf(z), rel=1e-5)
    padded = np.column_stack([returns, returns[:, 0], np.zeros(120), np.full(120, np.nan)])
    assert performance.deflated_sharpe(padded) == performance.deflated_sharpe(returns)
    assert np.isnan(performance.deflated_sharpe(padded, winner=21))


def test_deflation_rejects_the_luckiest_of_many_and_keeps_real_skill():
    noise = np.random.default_rng(0).normal(size=(500, 100))
    luckiest = noise[:, [noise.mean(axis=0).argmax()]]
    assert performance.deflated_sharpe(luckiest) > 0.95 > performance.deflated_sharpe(noise)
    noise[:, 0] += 0.3
    assert performance.deflated_sharpe(noise) > 0.95 > performance.deflated_sharpe(noise, winner=1)

import numpy as np
import pytest
from made_up import errors, with_errors
from scipy import stats
from statsmodels.stats.multitest import multipletests

from ensemble_lab import Declaration
from ensemble_lab.inference import ranks
from ensemble_lab.inference.across import across_datasets
from ensemble_lab.inference.table import estimates

KEYS = ["dataset", "estimator"]
RATIOS = {
    "base": np.ones(8),
    "good": np.array([0.9, 0.8, 0.95, 0.7, 0.85, 1.001, 0.75, 0.6]),
    "mixed": np.array([1.1, 0.93, 1.2, 0.97, 1.05, 1.3, 0.999, 1.02]),
}


@pytest.fixture
def across(make_run):
    cells = [
        ({"dataset": data, "estimator": name}, with_errors(errors(0, rows=50) * ratio * 10**data))
        for name, ratios in RATIOS.items()
        for data, ratio in enumerate(ratios)
    ]
    done = make_run(cells)

    def compare(baseline):
        table = estimates(done, "mae", "test", KEYS, baseline)
        return across_datasets(table, KEYS, Declaration()).set_index("estimator")

    return compare


def test_methods_are_counted_and_tested_against_the_baseline(across):
    found = across({"estimator": "base"}).loc[["good", "mixed"]]
    assert found[["wins", "ties", "losses"]].to_numpy().tolist() == [[7, 1, 0], [2, 1, 5]]
    logs = [np.log(RATIOS[name]) for name in found.index]
    raw = [stats.wilcoxon(each).pvalue for each in logs]
    assert found["wilcoxon_p_value_raw"].tolist() == pytest.approx(raw)
    assert found["wilcoxon_p_value"].tolist() == pytest.approx(multipletests(raw, method="holm")[1])
    ends = np.exp(stats.ttest_1samp(logs[0], 0).confidence_interval())
    relative = found.loc["good", ["relative", "relative_low", "relative_high"]].tolist()
    assert relative == pytest.approx([stats.gmean(RATIOS["good"]), *ends])


def test_without_a_baseline_the_first_in_rank_is_the_reference_and_nothing_is_tested(across):
    found = across(None)
    assert found.index[found["is_reference"]].tolist() == ["good"]
    assert found.loc["base", "relative"] == pytest.approx(1 / stats.gmean(RATIOS["good"]))
    assert found["wilcoxon_p_value"].isna().all()


@pytest.mark.parametrize("datasets", [4, 6, 11])
@pytest.mark.parametrize("ties", [0, 2])
def test_two_methods_are_apart_in_the_diagram_just_when_the_sign_test_says_so(datasets, ties):
    for wins in range(datasets + 1):
        table = np.array([[1, 2]] * wins + [[2, 1]] * (datasets - wins) + [[1.5, 1.5]] * ties)
        significant = stats.binomtest(wins, datasets).pvalue < 0.05
        assert (ranks.rank_test(table) < 0.05) == significant
        assert (np.ptp(table.mean(axis=0)) >= ranks.critical_difference(table)) == significant

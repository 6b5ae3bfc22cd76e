import numpy as np
import pytest

from ensemble_lab import ForestClassifier, InputError
from ensemble_lab.models import samplers as sampling
from ensemble_lab.models.samplers import Rows
from ensemble_lab.spans import Spans


@pytest.mark.parametrize(("max_samples", "size"), [(30, 30), (0.5, 50), (None, 64)])
def test_subsample_draws_distinct_rows(max_samples, size):
    forest = ForestClassifier(3, sampler="subsample", max_samples=max_samples)
    forest.fit(np.arange(100)[:, None], [0, 1] * 50)
    assert {(tree.n_rows[0], tree.weight[0]) for tree in forest.members_} == {(size, size)}


def test_uniqueness_sizes_the_bag_by_the_mean_uniqueness():
    # Ten labels on each of ten separate spans: each is a tenth unique.
    start = np.repeat(np.arange(10), 10)
    rows = Rows(100, Spans(start, start + 1))
    assert len(sampling.uniqueness(rows, None, np.random.default_rng(0))) == 10


def test_blocks_are_runs_of_whole_dates_in_any_row_order():
    rng = np.random.default_rng(0)
    date = rng.permutation(np.repeat(np.arange(40), 3))
    drawn = sampling.blocks(Rows(120, Spans(date, date + 1)), None, rng, block_dates=5)
    runs = date[drawn].reshape(8, 5, 3)
    assert (runs == (runs[:, :1, :1] + np.arange(5)[:, None]) % 40).all()
    assert all(len(set(rows)) == 3 for rows in drawn.reshape(-1, 3))


def test_a_row_that_overlaps_the_bag_is_not_out_of_bag():
    start = np.arange(12)
    forest = ForestClassifier(1, sampler=lambda rows, size, rng: np.arange(4, 8), oob_score=True)
    forest.fit(start[:, None], [0, 1] * 6, start=start, end=start + 2)
    voted = np.flatnonzero(np.isfinite(forest.oob_decision_function_[:, 0]))
    assert (voted.tolist(), forest.oob_share_) == ([0, 1, 2, 9, 10, 11], 0.5)


def test_rows_without_weight_are_never_drawn():
    forest = ForestClassifier(5).fit(np.zeros((100, 1)), [0, 1] * 50, [0, 1] * 50)
    assert forest.predict_proba([[0]]).tolist() == [[0, 1]]


@pytest.mark.parametrize("sampler", ["uniqueness", "sequential", "blocks"])
def test_a_sampler_that_needs_time_says_so(sampler):
    with pytest.raises(InputError, match="pass start= and end="):
        ForestClassifier(sampler=sampler).fit([[0], [1]], [0, 1])

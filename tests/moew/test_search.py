import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

from moew import Search
from moew.gaussian_process import Posterior

PEAK = np.array([1.0, -1.5, 0.5])


def hill(alphas):
    return -((alphas - PEAK) ** 2).sum(axis=1)


def finish(search, score=hill):
    while not search.done:
        alphas = search.ask()
        search.tell(alphas, score(alphas))
    return search


@pytest.mark.parametrize("local_share", [0.0, 0.5])
def test_comes_closer_to_a_peak_than_random_candidates(local_share):
    searches = [finish(Search(dimensions=3, local_share=local_share, seed=s)) for s in range(4)]
    at_random = [finish(Search(dimensions=3, n_batches=1, batch_size=50, seed=s)) for s in range(4)]
    assert sum(-max(s.scores) for s in searches) < sum(-max(s.scores) for s in at_random) / 3


@settings(derandomize=True, max_examples=15, deadline=None)
@given(dimensions=st.integers(1, 12), radius=st.floats(0.01, 100), seed=st.integers(0, 2**31))
def test_candidates_are_distinct_and_inside_the_ball(dimensions, radius, seed):
    search = Search(dimensions=dimensions, radius=radius, n_batches=3, local_share=0, seed=seed)
    alphas = np.array(finish(search, lambda alphas: alphas[:, 0]).alphas)
    assert np.linalg.norm(alphas, axis=1).max() <= radius * (1 + 1e-9)
    assert len(np.unique(alphas, axis=0)) == 15


def test_a_batch_has_no_duplicates_when_the_peak_is_at_the_edge_of_a_line():
    search = finish(Search(dimensions=1, n_batches=4), lambda alphas: alphas[:, 0])
    assert np.abs(search.alphas).max() <= 3
    assert len(np.unique(search.alphas[-5:])) == 5


def test_only_the_default_starts_at_zero():
    assert not Search(dimensions=2).ask()[0].any()
    assert Search(dimensions=2, start_at_zero=False).ask().all()


def test_a_round_trip_through_json_after_every_batch_changes_nothing():
    search = Search(dimensions=3, n_batches=np.int64(4), seed=7)
    while not search.done:
        search = Search.from_json(search.to_json())
        search.tell(search.ask(), hill(search.ask()))
    assert search == finish(Search(dimensions=3, n_batches=4, seed=7))


def test_failed_candidates_never_win_and_are_stored_as_null():
    search = Search(dimensions=3, batch_size=3)
    search.tell(search.ask(), [np.nan, -5.0, np.inf])
    assert search.best_index == 1
    assert json.loads(search.to_json())["scores"] == [None, -5.0, None]
    assert np.isfinite(search.ask()).all()


def test_stops_early_only_when_the_interval_is_narrow_everywhere():
    rng = np.random.default_rng(0)
    smooth = finish(Search(dimensions=1, stop_width=0.2), lambda alphas: alphas[:, 0])
    noisy = finish(Search(dimensions=6, stop_width=0.2), lambda alphas: rng.normal(size=5))
    assert smooth.converged
    assert smooth.batches_told < 10
    assert noisy.batches_told == 10


def test_larger_p_and_q_spread_a_batch_out():
    def spread(p, q):
        total = 0
        for seed in range(5):
            search = finish(Search(dimensions=3, n_batches=1, batch_size=8, p=p, q=q, seed=seed))
            total += search.ask().std(axis=0).sum()
        return total

    assert spread(0.0, 0.0) < spread(0.999, 0.0)
    assert spread(0.0, 0.0) < spread(0.0, 0.999)


def test_the_posterior_and_its_updates_match_scikit_learns():
    rng = np.random.default_rng(0)
    points, proposals = rng.normal(size=(12, 3)), rng.normal(size=(30, 3))
    scores = hill(points) + rng.normal(size=12)
    posterior = Posterior(points, scores, proposals, radius=3.0)
    posterior.observe(4, -3.0)
    posterior.observe(9, -8.0)

    variance = posterior.amplitude**2
    reference = GaussianProcessRegressor(
        variance * RBF(posterior.length_scale),
        alpha=variance * posterior.noise_ratio,
        optimizer=None,
    ).fit(np.vstack([points, proposals[[4, 9]]]), np.r_[scores, -3, -8] - scores.mean())
    mean, deviation = reference.predict(proposals, return_std=True)
    assert posterior.mean == pytest.approx(mean + scores.mean(), abs=1e-6)
    assert posterior.deviation == pytest.approx(deviation, abs=1e-6)


@pytest.mark.parametrize("bad", [{"batch_size": 0}, {"n_batches": 2.5}, {"p": 68}, {"radius": -1}])
def test_refuses_bad_settings_by_name(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Search(dimensions=2, **bad)


def test_refuses_mismatched_scores_and_unknown_formats():
    with pytest.raises(ValueError, match="one score for each"):
        Search(dimensions=2).tell(np.zeros((5, 2)), [1.0])
    with pytest.raises(ValueError, match="format 1"):
        Search.from_json('{"format_version": 2}')

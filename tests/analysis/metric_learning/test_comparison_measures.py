"""The ceiling, the baseline and the intervals that stand beside a metric from comparisons."""

import numpy as np
import pytest

from analysis.metric_learning import NothingToLearn, PairMetric, TripletMetric
from analysis.metric_learning.comparison_measures import (
    Refits,
    agreement_ceiling,
    euclidean_pair_hits,
)
from analysis.metric_learning.metric import column_shares
from tests.support.simulated_comparisons import (
    answered_pairs,
    answered_triplets,
    ordered,
    random_questions,
)

X = np.random.default_rng(0).normal(size=(100, 3))
WEIGHTS = np.array([3, 1, 0])
SPREADS = {name: np.diag(row) for name, row in zip("abc", np.eye(3), strict=True)}


def importance_intervals(fitted, *answers, **options):
    shares = column_shares(fitted.components_, SPREADS)
    return Refits.of(fitted, *answers, **options).intervals(shares, SPREADS, clear="ab")


@pytest.mark.parametrize("each", [2, 5])
@pytest.mark.parametrize(("width", "a", "b"), [(3, 1, 1), (3, 0.3, 0.3), (2, 0.5, 2), (2, 3, 1)])
def test_the_ceiling_is_the_accuracy_of_knowing_every_chance(width, a, b, each):
    random = np.random.default_rng(0)
    chances = random.beta(a, b, 4000).repeat(each)
    asked = random_questions(random, 5000, 4000, width).repeat(each, axis=0)
    if width == 3:
        ceiling = agreement_ceiling(ordered(random, asked, chances))
    else:
        asked[::2] = asked[::2, ::-1].copy()
        ceiling = agreement_ceiling(asked, random.random(len(asked)) < chances)
    assert ceiling.best.low < np.maximum(chances, 1 - chances).mean() < ceiling.best.high
    assert ceiling.best.high - ceiling.best.low < 0.04


def test_coin_tosses_have_a_ceiling_of_a_half_and_unanimity_of_one():
    tosses = [[0, 1, 2], [0, 2, 1], [3, 1, 2], [3, 1, 2], [4, 5, 6]]
    best, agreement, n_questions = agreement_ceiling(tosses)
    assert (best.estimate, agreement, n_questions) == (0.5, 0.5, 2)
    unanimous = agreement_ceiling([[0, 1]] * 3, [0.75, 1, 0.5]).best
    assert unanimous.low < unanimous.estimate == 1


@pytest.mark.parametrize("triplets", [[], [[0, 1, 2], [1, 0, 2]]])
def test_without_repeats_the_ceiling_is_unknown(triplets):
    ceiling = agreement_ceiling(triplets)
    assert (np.isnan(ceiling.best).all(), ceiling.n_questions) == (True, 0)


def test_the_euclidean_threshold_comes_from_the_training_pairs_alone():
    line, pairs = np.arange(7.0)[:, None], [[0, 1], [0, 2], [0, 5], [0, 6], [0, 3], [0, 4]]
    found = euclidean_pair_hits(line, pairs, [1, 1, 0, 0, 1, 1], np.arange(6) < 4)
    assert found.tolist() == [1, 0]


@pytest.mark.slow
@pytest.mark.parametrize("n_people", [1, 20])
def test_intervals_hold_the_planted_shares_in_any_order_of_rows(n_people):
    triplets = answered_triplets(np.random.default_rng(0), X * WEIGHTS, 1000)
    who = np.arange(1000) % n_people
    fitted = TripletMetric(penalty=1).fit(X, triplets, who)
    found, reversed_ = (
        importance_intervals(fitted, X, triplets[::step], participants=who[::step], n_resamples=100)
        for step in (1, -1)
    )
    assert found == reversed_
    assert 0.7 < found["a"].low < 0.9 < found["a"].high
    assert 0.02 < found["b"].low < 0.1 < found["b"].high
    assert found["c"].low == 0 < found["c"].high < 0.05


@pytest.mark.slow
def test_intervals_widen_when_participants_disagree():
    random = np.random.default_rng(0)
    weights = [WEIGHTS, WEIGHTS[[1, 0, 2]]] * 3
    given = [answered_pairs(random, X * own, 200)[:2] for own in weights]
    answers, widths = [np.concatenate(column) for column in zip(*given, strict=True)], []
    for who in (None, np.arange(6).repeat(200)):
        fitted = PairMetric(penalty=1).fit(X, *answers, who)
        _, low, high = importance_intervals(fitted, X, *answers, participants=who, n_resamples=15)[
            "a"
        ]
        widths.append(high - low)
    assert widths[1] > 2 * widths[0]


def test_too_few_answers_give_no_interval():
    one = importance_intervals(TripletMetric().fit(X, [[0, 1, 2]]), X, [[0, 1, 2]])
    assert np.isnan(one["a"]).tolist() == [False, True, True]
    with pytest.warns(NothingToLearn):
        fitted = TripletMetric().fit(X, [])
    assert np.isnan(importance_intervals(fitted, X, [])["a"][1:]).all()

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.statistics.consensus.agreement import agreement
from analysis.statistics.consensus.categories import estimate_categories
from analysis.statistics.consensus.design import Design, Leniency
from analysis.statistics.consensus.quantities import estimate_quantities
from analysis.statistics.consensus.splits import find_splits
from benchmarks.referee.crowds import Crowd

KRIPPENDORFFS_EXAMPLE = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
few_examples = settings(max_examples=20, deadline=None)


def drawn_from(crowd, seed=0):
    drawn = crowd.draw(np.random.default_rng(seed))
    case, rater, values = (drawn.ratings[name].to_numpy() for name in drawn.ratings)
    return Design(case, rater), values, drawn


@st.composite
def any_ratings(draw):
    """From 0 to 2, however sparse, lopsided or unanimous, with one case that two people share."""
    cells = st.tuples(st.integers(0, 7), st.integers(0, 5))
    ratings = {(0, 0): 0, (0, 1): 0} | draw(st.dictionaries(cells, st.integers(0, 2), max_size=40))
    design = Design(*np.array(list(ratings)).T).only(np.ones(len(ratings), bool))
    return design, np.array(list(ratings.values()))


@few_examples
@given(any_ratings())
def test_any_ratings_give_ordered_intervals_within_the_scale(ratings):
    found = estimate_quantities(*ratings, ends=(0, 2))
    assert np.all(np.diff([0 * found.low, found.low, found.estimate, found.high], axis=0) >= 0)
    assert np.all(found.high <= 2)
    assert np.all((found.attention > 0) & (found.attention <= 1))


@few_examples
@given(any_ratings(), st.permutations(range(3)))
def test_any_votes_give_probabilities_that_follow_their_options(ratings, order):
    design, votes = ratings
    found = estimate_categories(design, votes, 3).probabilities
    renamed = estimate_categories(design, np.array(order)[votes], 3).probabilities
    assert found.sum(axis=1) == pytest.approx(1)
    assert found.min() >= 0
    assert renamed[:, order] == pytest.approx(found)


@few_examples
@given(any_ratings(), st.floats(0.01, 10))
def test_leniency_is_the_ridge_solution(ratings, ridge):
    design, values = ratings
    n_cases, n_raters = design.shape
    weights = np.linspace(0.1, 1, n_raters)
    X = np.hstack([np.eye(n_cases)[design.case], np.eye(n_raters)[design.rater]])
    weighted, penalty = X.T * weights[design.rater], np.diag([0] * n_cases + [ridge] * n_raters)
    exact = np.linalg.solve(weighted @ X + penalty, weighted @ values)[n_cases:]
    assert Leniency(design, weights, ridge).fit(values) == pytest.approx(exact, abs=1e-5)


@pytest.mark.parametrize(("unit", "shift"), [(1000, 1e6), (1e-4, 0), (-1, 6)])
def test_estimates_follow_a_change_of_unit(unit, shift):
    design, values, _ = drawn_from(Crowd(40, 10))
    found, moved = (estimate_quantities(design, one) for one in (values, unit * values + shift))
    assert (moved.estimate - shift) / unit == pytest.approx(found.estimate, abs=1e-5)
    assert (moved.high - moved.low) / abs(unit) == pytest.approx(found.high - found.low, abs=1e-5)


def test_with_many_raters_an_estimate_is_the_plain_mean():
    design, values, _ = drawn_from(Crowd(10, 200, 200))
    plain = design.by_case(values) / 200
    assert estimate_quantities(design, values).estimate == pytest.approx(plain, abs=0.02)


@pytest.mark.parametrize("crowd", [Crowd(400, 40), Crowd(400, 40, spammers=0.25)])
def test_estimates_beat_the_plain_mean_and_cover_the_truth(crowd):
    design, values, drawn = drawn_from(crowd)
    found = estimate_quantities(design, values, (1, 5))
    error, plain = (one - drawn.truth for one in (found.estimate, design.by_case(values) / 5))
    assert np.mean(error**2) < 0.8 * np.mean(plain**2)
    assert 0.92 < np.mean((found.low <= drawn.truth) & (drawn.truth <= found.high)) < 0.99
    assert found.attention[~drawn.is_spammer].min() > 0.5
    assert np.sum(found.attention < 0.5) >= 0.8 * drawn.is_spammer.sum()


def test_raters_of_a_batch_of_bad_cases_are_not_taken_for_harsh():
    design, values, drawn = drawn_from(Crowd(400, 40, sorting=1))
    leniency = estimate_quantities(design, values).leniency
    assert leniency[drawn.groups == 1].mean() == pytest.approx(0, abs=0.02)


def test_someone_who_stays_on_a_crowded_floor_is_not_careless():
    design, values, _ = drawn_from(Crowd(400, 20, level=1.5))
    values = np.select([design.rater == 0, design.rater == 1], [1, 3], values)
    lenient, straight_liner = estimate_quantities(design, values, (1, 5)).attention[:2]
    assert lenient > 0.5 > straight_liner


@pytest.mark.parametrize(
    ("crowd", "gain"),
    [
        (Crowd(1500, 60, options=4, spammers=0.3), 0.05),
        (Crowd(1500, 60, options=2, is_subjective=True), -0.01),
    ],
)
def test_labels_match_or_beat_the_majority_and_are_as_sure_as_they_say(crowd, gain):
    design, votes, drawn = drawn_from(crowd)
    chances = estimate_categories(design, votes, crowd.options).probabilities
    majority = pd.crosstab(design.case, votes).to_numpy().argmax(axis=1)
    right = np.mean(chances.argmax(axis=1) == drawn.truth)
    assert right > np.mean(majority == drawn.truth) + gain
    assert chances.max(axis=1).mean() == pytest.approx(right, abs=0.025)


def test_a_label_that_most_of_many_raters_reject_is_never_given():
    design = Design(*np.indices((20, 200)).reshape(2, -1))
    shares = np.where(design.case < 10, 0.65, 0.97)
    votes = (np.random.default_rng(0).random(len(shares)) < shares).astype(int)
    assert estimate_categories(design, votes, 2).probabilities[:, 1].min() > 0.9


@pytest.mark.parametrize("options", [0, 3])
def test_planted_splits_are_named_whoever_is_lenient(options):
    design, values, drawn = drawn_from(Crowd(20, 40, 30, options, split=0.15, lenient=0.5))
    found = find_splits(design, np.eye(3)[values] if options else values[:, None], drawn.groups)
    assert list(found.case[found.p < 0.05]) == [0, 1, 2]
    first = (design.case == 0) & (drawn.groups[design.rater] == 0)
    given = values[first] == found.column[0] if options else values[first]
    assert (found.sizes[0, 0], found.means[0, 0]) == (first.sum(), pytest.approx(given.mean()))


def test_one_of_three_groups_is_named():
    design, values, _ = drawn_from(Crowd(20, 45, 45))
    groups = np.arange(45) % 3
    values = values + 2.0 * ((design.case == 7) & (groups[design.rater] == 2))
    found = find_splits(design, values[:, None], groups)
    assert (list(found.case[found.p < 0.05]), found.group[7]) == ([7], 2)


@pytest.mark.parametrize(("split", "differ"), [(0, False), (0.3, True)])
def test_five_raters_a_case_can_show_that_groups_differ_but_not_where(split, differ):
    design, values, drawn = drawn_from(Crowd(200, split=split, lenient=0.5))
    found = find_splits(design, values[:, None], drawn.groups)
    assert np.isnan(found.p).all()
    assert (found.overall_p < 0.01) == differ


@pytest.mark.parametrize(
    ("level", "published"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849)]
)
def test_agreement_is_that_of_krippendorffs_example(level, published):
    table = np.array([list(row) for row in KRIPPENDORFFS_EXAMPLE]).T
    design, values = Design(*np.nonzero(table != ".")), table[table != "."].astype(int)
    assert agreement(design, values, level).estimate == pytest.approx(published, abs=0.001)


def test_the_interval_of_agreement_holds_that_of_a_far_larger_crowd():
    truth = agreement(*drawn_from(Crowd(4000, 2000))[:2], "interval").estimate
    found = [agreement(*drawn_from(Crowd(), seed)[:2], "interval") for seed in range(40)]
    assert np.mean([one.low < truth < one.high for one in found]) >= 0.92
    assert np.median([one.high - one.low for one in found]) < 0.4

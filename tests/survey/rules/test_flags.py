from random import Random

import pytest

from survey.domain.design.studies import template_definition
from survey.rules.flags import Showing, check_answers, repeats, rushed_pages, straight_lining

QUESTIONS = template_definition("bail").instrument.questions


def pages(ratings, seconds=None):
    times = seconds or [None] * len(ratings)
    return [
        Showing(str(place), 1, place, time, {"likelihood": str(rating)})
        for place, (rating, time) in enumerate(zip(ratings, times, strict=True), start=1)
    ]


@pytest.mark.parametrize(
    ("run", "total", "raised"), [(9, 40, False), (10, 40, True), (19, 200, False), (20, 200, True)]
)
def test_a_long_run_is_straight_lining_in_whatever_order_it_is_read(run, total, raised):
    showings = pages([3] * run + [1 + place % 2 for place in range(total - run)])
    Random(0).shuffle(showings)

    flag = straight_lining(showings)

    assert flag.raised == raised
    assert f"{run} of {total}" in flag.evidence


def test_a_run_means_nothing_where_the_order_is_unknown():
    sorted_by_rating = [shown._replace(position=None) for shown in pages([1] * 30 + [2] * 30)]

    assert not straight_lining(sorted_by_rating).raised
    assert straight_lining(sorted_by_rating[:5]).raised


@pytest.mark.parametrize(
    ("rushed", "total", "raised"), [(2, 6, False), (3, 6, True), (9, 100, False), (10, 100, True)]
)
def test_rushed_pages(rushed, total, raised):
    seconds = [1.99] * rushed + [2] * (total - rushed) + [None] * 50

    assert rushed_pages(pages([1] * len(seconds), seconds)).raised == raised


@pytest.mark.parametrize(
    ("change", "raised"),
    [
        ({"likelihood": "3"}, False),
        ({"likelihood": "4"}, True),
        ({"bail": "no"}, True),
        ({"confidence": "5"}, False),
        ({"likelihood": ""}, False),
    ],
)
def test_repeats_are_inconsistent_only_when_the_judgment_clearly_moves(change, raised):
    first = {"likelihood": "2", "bail": "yes", "confidence": "1"}
    showings = [Showing(case, 1, None, None, first) for case in "abcd"]
    showings += [Showing(case, 2, None, None, first | change) for case in "ab"]
    showings += [Showing(case, 2, None, None, first) for case in "cd"]

    assert repeats(showings, QUESTIONS).raised == raised


def test_checks_that_the_answers_cannot_support_are_left_out():
    assert check_answers([], QUESTIONS) == []
    assert [flag.name for flag in check_answers(pages(range(9)), QUESTIONS)] == ["Straight-lining"]

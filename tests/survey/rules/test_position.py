from random import Random

import pytest

from survey.rules.position import order_effect


def flagged(answer, options=5, cases=100, studies=200):
    """The share of studies in which a model is said to follow position.

    `answer` gives a place on the page, from how the case stands on the page's own scale.
    """
    random, last = Random(0), options - 1

    def pair():
        view = random.randrange(options)
        return answer(view, random), last - answer(last - view, random)

    found = (order_effect([pair() for _ in range(cases)], options, True) for _ in range(studies))
    return sum(one.follows_position for one in found) / studies


@pytest.mark.parametrize(
    ("answer", "least", "most"),
    [
        (lambda view, random: view, 0, 0),
        (lambda view, random: max(view - 1, 0), 0, 0),  # it leans to the top, but heeds the case
        (lambda view, random: view if random.random() < 0.7 else 0, 0, 0.1),
        (lambda view, random: 0, 1, 1),
        (lambda view, random: random.choice([1, 2]), 0.97, 1),
        (lambda view, random: random.choices(range(5), [5, 2, 1, 1, 1])[0], 0.75, 1),
        (lambda view, random: random.randrange(5), 0, 0.075),
    ],
)
def test_only_a_model_that_keeps_to_a_place_whatever_the_case_follows_position(answer, least, most):
    assert least <= flagged(answer) <= most


def test_the_same_view_of_every_case_is_a_view():
    assert order_effect([(0, 0)] * 50, 2, False) == (50, 1, 0, False)
    assert order_effect([(2, 2)] * 50, 5, True) == (50, 1, 1, False)


def test_two_cases_are_enough_where_there_is_no_exception():
    assert order_effect([(0, 2)] * 2, 3, False) == (2, 0, 1, True)

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from survey.domain.taking_part.blocks import Assignment, draw_slots
from survey.rules.definition import read_template
from survey.rules.instrument import Sample
from survey.rules.refusal import Refusal
from survey.rules.sampling import draw_sample

BAIL = read_template("bail").instrument


@given(st.integers(1, 40), st.integers(0, 50), st.integers())
def test_every_case_and_check_appears_once_and_repeats_come_later(count, repeats, seed):
    cases = [str(number) for number in range(count)]
    pages = draw_slots(Assignment(BAIL.changed(repeated_cases=repeats), Random(seed), cases=cases))
    shown = [(page["case"], page["showing"]) for page in pages if page["kind"] == "case"]
    again = [case for case, showing in shown if showing == 2]
    assert sorted(case for case, showing in shown if showing == 1) == sorted(cases)
    assert len(set(again)) == len(again) == min(repeats, count)
    assert all(shown.index((case, 1)) < shown.index((case, 2)) for case in again)
    assert sorted(page["check"] for page in pages if page["kind"] == "check") == [0, 1, 2, 3, 4]
    assert [page["kind"] for page in pages[:2]] == ["instructions", "case"]


@given(st.permutations([str(number) for number in range(30)]), st.integers(0, 99))
def test_a_random_sample_depends_on_its_seed_and_not_on_row_order(cases, seed):
    sample = Sample(method="random", size=10, seed=seed)
    assert draw_sample(sample, cases) == draw_sample(sample, sorted(cases))
    assert draw_sample(sample, cases) != draw_sample(sample.changed(seed=seed + 1), cases)


def test_a_listed_case_must_exist():
    with pytest.raises(Refusal, match="007"):
        draw_sample(Sample(method="listed", cases=("7", "007")), ["7"])

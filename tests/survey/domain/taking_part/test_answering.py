import pytest
from django.db import IntegrityError

from survey.domain.taking_part.answering import record_page
from tests.support.participants import resumed, take_part

FIRST = {"likelihood": "1", "bail": "yes", "confidence": "1"}


@pytest.fixture
def person(make_study):
    """Someone at their first case."""
    return take_part(make_study(attention_checks=[]), stop_after=1)


def test_of_two_requests_that_found_the_same_page_only_the_first_counts(person):
    enrolment, before = resumed(person)
    for answers in (FIRST, {**FIRST, "bail": "no"}):
        record_page(enrolment=enrolment, progress=before, position=2, answers=answers)

    (_, now), judgment = resumed(person), person.judgments.get()
    assert (now.pages_done, now.cases_judged, judgment.answers) == (2, 1, FIRST)
    assert now.last_seen_at == judgment.submitted_at > before.last_seen_at


def test_nobody_moves_on_without_their_answer(transactional_db, person):
    enrolment, progress = resumed(person)
    person.judgments.create(case=enrolment.page_after(progress).case, answers={})
    with pytest.raises(IntegrityError):
        record_page(enrolment=enrolment, progress=progress, position=2, answers=FIRST)
    assert resumed(person)[1].pages_done == 1

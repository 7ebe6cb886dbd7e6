import pytest
from django.db import IntegrityError

from survey.domain.taking_part.answering import record_page
from survey.domain.taking_part.pages import case_on, current_page
from survey.domain.taking_part.resuming import find_participant
from tests.support.participants import take_part

FIRST = {"likelihood": "1", "bail": "yes", "confidence": "1"}


@pytest.fixture
def read(make_study):
    """Someone at their first case, as a request would find them."""
    token = take_part(make_study(attention_checks=[]), stop_after=1).token
    return lambda: find_participant(slug="trial", token=token)


def test_of_two_requests_that_found_the_same_page_only_the_first_counts(read):
    first, second = read(), read()
    record_page(participant=first, position=2, answers=FIRST)
    record_page(participant=second, position=2, answers={**FIRST, "bail": "no"})

    now = read()
    assert (now.pages_done, now.cases_judged, now.judgments.get().answers) == (2, 1, FIRST)
    assert now.last_seen_at == now.judgments.get().submitted_at > first.last_seen_at


def test_nobody_moves_on_without_their_answer(transactional_db, read):
    person = read()
    person.judgments.create(case=case_on(person, current_page(person)), answers={})
    with pytest.raises(IntegrityError):
        record_page(participant=person, position=2, answers=FIRST)
    assert read().pages_done == 1

"""Nobody works on a submission that cannot be paid, and each ending gives one instruction."""

import pytest

from survey.domain.taking_part import enrolment
from survey.domain.taking_part.allocation import note_replacements
from survey.models import Participant
from survey.prolific.models import ProlificStudy
from survey.prolific.returns import replaced_unfinished
from survey.rules.wording import Wording
from tests.support.fieldwork import words
from tests.support.participants import IDS, consent, filled_in, read_form, take_part

WORDS = Wording()
CODES = {"completed": "DONE", "no_consent": "RETURN"}


@pytest.fixture
def study(make_study):
    return make_study(codes=CODES, attention_checks=[])


def synced(study, status, **more):
    link = ProlificStudy.objects.create(study=study, remote_id=IDS["STUDY_ID"], content={})
    link.submissions.create(
        remote_id=IDS["SESSION_ID"], identity=study.identities.first(), status=status, **more
    )
    note_replacements(study, replaced_unfinished(study))


def test_an_unfinished_person_with_a_new_submission_gets_the_code_to_return_it(client, study):
    consent(client)
    page = client.get("/s/trial/", IDS | {"SESSION_ID": "another"})
    assert "cc=RETURN" in page.text
    assert "return your submission" in page.text
    assert Participant.objects.get().token not in page.text


def test_going_back_after_handing_in_the_code_for_declining_starts_nothing(client, study):
    form = read_form(client.get("/s/trial/", IDS).text).hidden
    consent(client, _decline="1")
    synced(study, "awaiting review", code="RETURN")
    for page in (client.get("/s/trial/", IDS), client.post("/s/trial/", form, query_params=IDS)):
        assert WORDS.was_returned in page.text
        assert "Please return" not in page.text
    assert not Participant.objects.exists()


@pytest.mark.parametrize(("status", "goes_on"), [("returned", False), ("timed out", True)])
def test_a_returned_submission_goes_no_further(client, study, status, goes_on):
    link = consent(client)["Location"]
    form = filled_in(client.get(link).text)
    synced(study, status)
    assert (WORDS.was_returned in client.post(link, form, follow=True).text) != goes_on
    assert Participant.objects.get().pages_done == goes_on


def test_where_no_return_can_be_known_the_consent_page_warns(client, study, make_study):
    assert WORDS.if_returned in client.get("/s/trial/", IDS).text
    make_study("open", recruiter="anonymous")
    assert WORDS.if_returned not in client.get("/s/open/").text


@pytest.mark.parametrize(
    ("terms", "said"),
    [
        ({"codes": CODES}, WORDS.return_by_code),
        ({"codes": {"completed": "DONE"}}, WORDS.return_submission),
        ({"codes": CODES, "wording": {"submit_code": "Code eingeben."}}, "Code eingeben."),
    ],
)
def test_an_ending_gives_one_instruction(client, make_study, terms, said):
    make_study(**terms)
    page = words(consent(client, _decline="1"))
    steps = {WORDS.return_by_code, WORDS.return_submission, WORDS.submit_code, "Code eingeben."}
    assert [step for step in steps if step in page] == [said]


def test_someone_told_to_wait_is_not_also_sent_back(client, study, monkeypatch):
    monkeypatch.setattr(enrolment, "MAX_ENROLMENTS_A_MINUTE", 1)
    take_part(study, stop_after=0)
    page = words(consent(client))
    assert page.endswith("Try again in a minute. Try again")

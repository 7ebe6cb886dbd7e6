"""The list, a participant's page, and screening."""

import pytest

from survey.domain.fieldwork.erasure import withdraw
from survey.domain.fieldwork.screening import included_participants
from survey.domain.pay.ledger import amount_owed
from survey.domain.taking_part.enrolment import enrol
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.domain.taking_part.simulation import simulate
from survey.models import Study
from survey.rules.records import CaseAnswers
from tests.support.fieldwork import add_rows, address, finisher, words
from tests.support.participants import take_part


def listed(response):
    return [row["participant"] for row in response.context["rows"]]


def test_the_list_gives_status_reasons_and_pay(study, owner_client):
    ann, bob = finisher(study, "ann"), finisher(study, "bob", fail_checks=1, minutes=30)
    simulate(study=study, count=1)
    preview = enrol(study=study, preview=True)

    page = words(owner_client.get(address("participants", study)))

    assert f"{ann.key} Finished Included Rushed pages; Faster than reading 6 60.0 0 £9.10" in page
    reasons = "failed 1 attention check (0 allowed); finished in 30.0 minutes (under 45)"
    assert (
        f"{bob.key} Finished Excluded {reasons} Rushed pages; Faster than reading 6 30.0 1 £9.10"
        in page
    )
    assert "sim-001 Simulated" in page
    assert preview.key not in page


def test_the_list_is_filtered_and_paged(make_study, owner_client):
    study = make_study(conditions=[{"key": "a", "label": "A"}, {"key": "b", "label": "B"}])
    failed = add_rows(study, 51, checks_failed=1, condition="a")
    gone = add_rows(study, status="started", condition="b")
    vouched = add_rows(study, origin="imported", included_by_hand=True, condition="a")

    def get(**query):
        return owner_client.get(address("participants", study), query)

    assert listed(get(status="dropped_out")) == listed(get(condition="b")) == gone
    assert listed(get(analysis="included")) == listed(get(analysis="by_hand")) == vouched
    assert listed(get(origin="imported")) == vouched
    assert listed(get(status="finished", analysis="excluded", page=2)) == failed[:1]
    assert "analysis=excluded&amp;page=2" in get(analysis="excluded").text
    assert "Nobody matches" in words(get(status="active"))
    assert "not one of the choices" in words(get(origin="preview"))


@pytest.mark.postgresql_too
def test_only_owners_search_by_recruiter_id_and_only_by_post(
    study, owner_client, make_researcher, client_of
):
    ann, search = finisher(study, "5f1abc"), address("participant-search", study)
    analyst = client_of(make_researcher("analyst", study, "analyst"))

    for sought in (" 5F1ABC ", ann.identity.submission_id):
        assert owner_client.post(search, {"id": sought}).url == address("participant", study, ann)
    assert analyst.post(search, {"id": ann.key}).url == address("participant", study, ann)
    assert owner_client.get(search, {"id": "5f1abc"}).status_code == 405
    for sought in ("5f1abc", "", "\x00"):
        assert "No participant" in words(analyst.post(search, {"id": sought}, follow=True))


def test_a_participant_s_page_shows_answers_and_flags_that_exclude_nobody(make_study, owner_client):
    job = {"key": "job", "text": "Your job?", "type": "text"}
    study = make_study(questions_after=[job], repeated_cases=2, screening={"max_failed_checks": 1})
    person = take_part(study, fail_checks=1)
    person.judgments.update(seconds=0.5)
    person.page_answers.filter(kind="after").update(answers={"job": "<i>Judge</i>"})

    page = words(owner_client.get(address("participant", study, person)))

    assert page.count("Extremely unlikely Yes Completely guessing Rushed 0.5") == 8
    assert "Straight-lining Flagged Gave the same answers to all 8 cases" in page
    assert "Rushed pages Flagged 8 of 8" in page
    assert "Inconsistent repeats Not flagged 0 of 2" in page
    assert "Your job? <i>Judge</i>" in page
    assert page.count("Passed") == 4
    assert "Analysis Included" in page


def test_imported_and_simulated_participants_have_pages_too(study, owner_client):
    judged = [CaseAnswers(study.protocol.case_keys[0], {"likelihood": "4"})]
    (imported,) = add_respondents(study=study, respondents=[Respondent("R/1", judged)])
    study.participants.update(demographics={"Country": "Ghana"})
    (simulated,) = simulate(study=study, count=1)

    page = words(owner_client.get(address("participant", study, imported)))
    for text in ("Finished, imported", "Country Ghana", "Likely", "worked out but not owed"):
        assert text in page
    assert "None" not in page
    assert "is simulated" in words(owner_client.get(address("participant", study, simulated)))


def test_an_attention_check_shows_what_was_chosen(make_study, owner_client):
    study = make_study(attention_checks=[{"question": "confidence", "answer": "4"}])

    page = owner_client.get(address("participant", study, take_part(study, fail_checks=1)))

    assert "Confident Completely guessing Failed" in words(page)


def test_excluding_by_hand_needs_a_reason_and_shows_it(study, owner_client):
    ann = finisher(study, "ann")
    decide = address("participant-override", study, ann)

    assert "required" in words(owner_client.post(decide, {"verdict": "exclude"}))
    assert included_participants(study).exists()

    page = owner_client.post(decide, {"verdict": "exclude", "reason": "A bot"}, follow=True)
    assert "Excluded by admin on" in words(page)
    assert "A bot" in words(page)
    assert not included_participants(study).exists()


def test_thresholds_show_their_effect_before_they_are_applied(study, owner_client):
    add_rows(study, 2, seconds=50 * 60)
    add_rows(study, seconds=70 * 60, checks_failed=1)
    tried = {"max_failed_checks": "", "min_minutes": "55.5"}

    page = words(owner_client.get(address("screening", study), tried))
    assert "Failed checks 0 dropped Too fast 2 dropped Flagged 0 dropped Included 1" in page
    assert "drop 2 more, and bring back 1" in page
    assert Study.objects.get().policy == study.policy

    page = words(owner_client.post(address("screening-apply", study), tried, follow=True))
    assert "any number of failed attention checks and at least 55.5 minutes" in page
    assert "Not applied yet" not in page
    assert study.activity.first().text.startswith("Changed screening from no failed")


@pytest.mark.parametrize("minutes", ["-1", "nan", "soon", "1e9"])
def test_a_faulty_threshold_is_not_applied(study, owner_client, minutes):
    response = owner_client.post(address("screening-apply", study), {"min_minutes": minutes})

    assert "min_minutes" in response.context["form"].errors
    assert Study.objects.get().policy == study.policy


def test_erasing_asks_first_and_keeps_what_is_owed(study, owner_client):
    ann = finisher(study, "ann")
    withdraw(participant=ann)
    assert "withdrew" in words(owner_client.get(address("participant", study, ann)))
    erase = address("participant-erase", study, ann)

    assert "still owed £9.10" in words(owner_client.get(erase))
    assert study.participants.exists()

    assert "Erased 1 participant" in words(owner_client.post(erase, follow=True))
    assert amount_owed(study) == 910

"""Every way out says what the person is paid and what to do, and none leads to a second attempt."""

import pytest
from django.test import Client

from survey.domain.design.lifecycle import close_study, open_study, pause_study
from survey.domain.fieldwork.erasure import erase_participant, erase_recruiter_ids, withdraw
from survey.domain.pay.adjustments import withhold_pay
from survey.domain.pay.payouts import create_batch, mark_paid, payments_of
from survey.models import Participant, Trace
from survey.prolific.rules import RETURN_URL
from tests.support.fieldwork import finisher, words
from tests.support.participants import IDS, SCREENER, carry_on, consent, filled_in, take_part

CODES = {
    "completed": "DONE",
    "no_consent": "RETURN",
    "screened_out": "SCREENED",
    "failed_attention": "CARELESS",
}
PAY = {"base": "8.50", "screen_out": "0.15"}


@pytest.fixture
def study(make_study):
    return make_study(codes=CODES, pay=PAY, screening_questions=[SCREENER], quota=2)


@pytest.fixture
def started(client, study):
    consent(client)
    return Participant.objects.get()


def screen_out(person):
    form = filled_in(Client().get(person.resume_path).text)
    Client().post(person.resume_path, form | {"adult": "no"})


def code_on(page):
    """The one code that is shown, which the link back to Prolific must carry too."""
    (code,) = [code for code in CODES.values() if code in page.text]
    assert RETURN_URL + code in page.text
    return code


ENDINGS = {
    "DONE": (carry_on, "You are paid £8.50"),
    "CARELESS": (lambda person: carry_on(person, fail_checks=2), "You are paid £8.50"),
    "SCREENED": (screen_out, "You are paid £0.15"),
    "RETURN": (lambda person: withdraw(participant=person), "not paid"),
}


@pytest.mark.parametrize(
    ("terms", "said"),
    [
        ({}, "You are paid £8.50 for your time."),
        ({"wording": {"earnings": "Lohn: {base}"}}, "Lohn: £8.50"),
        (
            {"pay": {**PAY, "bonus_per_right": "0.10"}},
            "is £8.50, and your bonus is £0.00.",
        ),
    ],
)
def test_a_bonus_is_mentioned_only_where_one_was_offered(client, make_study, terms, said):
    person = take_part(make_study(cases=2, **{"pay": PAY, **terms}))
    person.ledger.filter(kind="bonus").update(amount=0)
    assert said in words(client.get(person.resume_path))


@pytest.mark.parametrize("code", ENDINGS)
def test_withdrawing_changes_neither_code_nor_pay(client, started, code):
    end, pay = ENDINGS[code]
    end(started)
    before = client.get(started.resume_path)
    after = client.post(f"{started.resume_path}withdraw/", follow=True)
    assert "have been erased" in after.text
    for page in (before, after):
        assert code_on(page) == code
        assert pay in words(page)


@pytest.mark.parametrize("code", ENDINGS)
@pytest.mark.parametrize("way", ["withdrawn", "paid and withdrawn", "erased", "reopened"])
def test_an_id_has_one_attempt(client, study, owner, started, code, way):
    ENDINGS[code][0](started)
    withdraw(participant=started)
    if way == "paid and withdrawn" and code != "RETURN":
        mark_paid(batch=create_batch(study=study, user=owner), user=owner)
        assert not study.identities.exists()
    if way == "erased":
        erase_participant(participant=started, user=owner)
    if way == "reopened":
        close_study(study=study, user=owner)
        open_study(study=study, user=owner)

    shouted = {name: value.upper() for name, value in IDS.items()}
    for ids in (IDS, shouted):
        assert code_on(client.get("/s/trial/", ids, follow=True)) == code
    another_submission = consent(client, {**IDS, "SESSION_ID": "new"})
    assert "possible only once" in another_submission.text
    assert code_on(another_submission) == "RETURN"
    assert not study.participants.exclude(pk=started.pk).exists()


def test_the_digest_is_salted_and_goes_with_the_ids(client, study, make_study, owner, started):
    withdraw(participant=started)
    withdraw(participant=finisher(make_study("other", pay={}), IDS["PROLIFIC_PID"]))
    assert len({trace.digest for trace in Trace.objects.all()}) == 2
    assert IDS["PROLIFIC_PID"] not in str(Trace.objects.values())

    close_study(study=study, user=owner)
    erase_recruiter_ids(study=study, user=owner)
    assert not study.traces.exists()


def test_withheld_pay_is_not_promised_and_gives_no_second_attempt(client, owner, started):
    withhold_pay(participant=carry_on(started), reason="Rejected", user=owner)
    page = words(client.get(started.resume_path))
    assert "withheld your pay" in page
    assert "£" not in page
    withdraw(participant=started)
    assert consent(client).status_code == 403


def test_whoever_is_paid_keeps_their_place_and_whoever_is_not_frees_it(client, study, owner):
    ann, bob = finisher(study, "ann"), finisher(study, "bob")
    withdraw(participant=ann)
    assert "places are taken" in consent(client).text
    erase_participant(participant=ann, user=owner)
    assert "places are taken" in consent(client).text
    withhold_pay(participant=bob, reason="Rejected", user=owner)
    assert consent(client).status_code == 303


def test_those_who_never_start_are_told_to_return_the_submission(client, study, owner):
    pages = [consent(client, _decline="1")]
    for pid in ("ann", "bob"):
        finisher(study, pid)
    pages.append(client.get("/s/trial/", IDS))
    pause_study(study=study, user=owner)
    pages.append(client.get("/s/trial/", IDS))
    for page in pages:
        assert code_on(page) == "RETURN"
        assert "not paid" in page.text
        assert "return your submission" in page.text


@pytest.mark.parametrize(("code", "line"), [("SCREENED", (False, 15, 0)), ("", (False, 0, 15))])
def test_a_screen_out_is_paid_by_its_code_or_else_as_a_bonus(client, make_study, owner, code, line):
    codes = CODES | {"screened_out": code}
    study = make_study(codes=codes, pay=PAY, screening_questions=[SCREENER])
    consent(client)
    screen_out(Participant.objects.get())
    (payment,) = payments_of(create_batch(study=study, user=owner))
    assert (payment.approve, payment.base, payment.bonus) == line

from functools import partial

import pytest
from django.core import serializers

from survey import models
from survey.domain.design.lifecycle import close_study
from survey.domain.fieldwork.erasure import (
    erase_participant,
    erase_recruiter_ids,
    remove_simulated,
    withdraw,
)
from survey.domain.fieldwork.screening import override_inclusion
from survey.domain.pay.adjustments import adjust_pay, withhold_pay
from survey.domain.pay.ledger import cost_so_far, ledger_totals
from survey.domain.pay.payouts import create_batch, mark_paid, payments_of
from survey.domain.taking_part.answering import record_page
from survey.domain.taking_part.simulation import simulate
from survey.models import Participant
from survey.rules.refusal import Refusal
from tests.support.fieldwork import at_once, finisher
from tests.support.participants import resumed, take_part


def everything_stored():
    tables = (getattr(models, name) for name in models.__all__)
    rows = (row for table in tables if hasattr(table, "objects") for row in table.objects.all())
    return serializers.serialize("json", rows)


@pytest.fixture
def ann(study, owner):
    """A finisher, with a secret in each place that can hold one."""
    ann = finisher(study, "secret-id")
    study.participants.update(demographics={"job": "secret-job"})
    override_inclusion(participant=ann, included=True, reason="secret-reason", user=owner)
    assert everything_stored().count("secret-") == 3
    return ann


def pay_up(study, owner):
    batch = create_batch(study=study, user=owner)
    mark_paid(batch=batch, user=owner)
    return batch


def test_withdrawing_erases_what_they_gave_and_keeps_their_link(study, ann, client):
    bystander = finisher(study, "bob")

    withdraw(participant=ann)

    assert (ann.status, ann.cases_judged, ann.seconds) == ("withdrawn", 0, None)
    for table in (models.Judgment, models.PageAnswer, models.PageOrder):
        assert set(table.objects.values_list("participant", flat=True)) == {bystander.pk}
    assert "secret-job" not in everything_stored()
    assert "secret-reason" not in everything_stored()
    assert "You have withdrawn" in client.get(ann.resume_path).text


def test_their_id_is_kept_until_they_are_paid(study, owner, ann):
    close_study(study=study, user=owner)
    withdraw(participant=ann)
    batch = create_batch(study=study, user=owner)
    assert [(pay.recruiter_id, pay.bonus) for pay in payments_of(batch)] == [("secret-id", 60)]

    mark_paid(batch=batch, user=owner)

    assert "secret-" not in everything_stored()
    assert ledger_totals(study).paid == 910


def test_their_id_outlasts_one_batch_if_more_is_owed(study, owner, ann):
    close_study(study=study, user=owner)
    first = create_batch(study=study, user=owner)
    adjust_pay(participant=ann, amount=100, reason="Overran", user=owner)
    withdraw(participant=ann)

    mark_paid(batch=first, user=owner)
    assert study.identities.exists()
    pay_up(study, owner)
    assert not study.identities.exists()


def test_their_id_goes_at_once_if_nothing_is_owed(study, owner):
    rejected = finisher(study, "rejected")
    withhold_pay(participant=rejected, reason="Rejected", user=owner)
    take_part(study, pid="stays", stop_after=2)

    for person in (rejected, take_part(study, pid="midway", stop_after=3)):
        withdraw(participant=person)

    assert [identity.recruiter_id for identity in study.identities.all()] == ["stays"]


def test_someone_paid_cannot_withdraw_and_earn_again(study, owner, ann):
    pay_up(study, owner)
    withdraw(participant=ann)

    with pytest.raises(Refusal, match="already taken part"):
        take_part(study, pid="secret-id")
    close_study(study=study, user=owner)
    assert not study.identities.exists()


def test_withdrawing_twice_is_logged_once(study, ann):
    stale = Participant.objects.get(pk=ann.pk)
    withdraw(participant=ann)
    withdraw(participant=stale)

    assert stale.status == "withdrawn"
    assert study.activity.filter(text__endswith="withdrew.").count() == 1


def test_a_last_page_sent_while_withdrawing_leaves_no_answer(transactional_db, make_study):
    study = make_study(cases=2, attention_checks=[])
    answers = {"likelihood": "1", "bail": "yes", "confidence": "1"}
    for _ in range(5):
        person = take_part(study, stop_after=2)
        same = Participant.objects.get(pk=person.pk)
        enrolment, progress = resumed(person)

        at_once(
            partial(
                record_page, enrolment=enrolment, progress=progress, position=3, answers=answers
            ),
            partial(withdraw, participant=same),
        )

        assert same.status == "withdrawn"
        assert not person.judgments.exists()
        assert study.identities.filter(participant=person).exists() == person.ledger.exists()


def test_erasing_removes_the_person_and_keeps_the_totals(study, owner, ann):
    adjust_pay(participant=ann, amount=100, reason="secret-illness", user=owner)
    batch = pay_up(study, owner)
    before = ledger_totals(study)

    erase_participant(participant=ann, user=owner)

    assert not study.participants.exists()
    assert not models.Judgment.objects.exists()
    assert "secret-" not in everything_stored()
    assert ledger_totals(study) == before
    assert [(pay.public_id, pay.base, pay.bonus) for pay in payments_of(batch)] == [
        (None, 850, 160)
    ]
    assert study.activity.first().actor == owner


@pytest.mark.parametrize("is_batched", [False, True])
def test_erasing_takes_the_answers_at_once_and_the_id_once_they_are_paid(
    study, owner, ann, client, is_batched
):
    adjust_pay(participant=ann, amount=100, reason="secret-illness", user=owner)
    batch = create_batch(study=study, user=owner) if is_batched else None

    erase_participant(participant=ann, user=owner)

    assert not models.Judgment.objects.exists()
    assert everything_stored().count("secret-") == everything_stored().count("secret-id") == 1
    assert client.get(ann.resume_path).status_code == 404
    with pytest.raises(Refusal, match="already taken part"):
        take_part(study, pid="secret-id")

    batch = batch or create_batch(study=study, user=owner)
    assert [(pay.recruiter_id, pay.base, pay.bonus) for pay in payments_of(batch)] == [
        ("secret-id", 850, 160)
    ]
    mark_paid(batch=batch, user=owner)

    study.refresh_from_db()
    assert (study.participants.count(), study.erased_count) == (0, 1)
    assert "secret-" not in everything_stored()
    assert cost_so_far(study) == ledger_totals(study).paid == 1_010


def test_removing_simulated_participants_leaves_real_ones(study, owner, ann):
    erase_participant(participant=simulate(study=study, count=4)[0], user=owner)

    assert remove_simulated(study=study, user=owner) == 3

    assert list(study.participants.all()) == [ann]
    assert ledger_totals(study).due == 910


def test_recruiter_ids_go_only_from_a_closed_paid_up_study(study, make_study, owner, ann):
    elsewhere = finisher(make_study("other"), "bob")
    answering = take_part(study, stop_after=2)
    erase = partial(erase_recruiter_ids, study=study, user=owner)

    with pytest.raises(Refusal, match="Close the study"):
        erase()
    close_study(study=study, user=owner)
    with pytest.raises(Refusal, match="still answering"):
        erase()
    withdraw(participant=answering)
    with pytest.raises(Refusal, match="still owed"):
        erase()
    pay_up(study, owner)

    assert erase() == 1
    assert list(models.Identity.objects.all()) == [elsewhere.identity]
    assert ann.judgments.count() == 6

"""Prolific pays its own reward, when it chooses. The ledger follows what it did."""

import pytest

from survey.domain.design.lifecycle import close_study
from survey.domain.fieldwork.erasure import erase_recruiter_ids, withdraw
from survey.domain.pay.adjustments import adjust_pay, route_base_pay, withhold_pay
from survey.domain.pay.doubts import note_restoration
from survey.domain.pay.ledger import amount_owed, cost_so_far, ledger_totals
from survey.domain.pay.payouts import mark_paid
from survey.domain.taking_part.answering import record_page
from survey.models import LedgerEntry, PayoutBatch
from survey.prolific.paying import preview
from survey.prolific.syncing import sync
from survey.rules.refusal import Refusal
from tests.support.design import revise
from tests.support.fieldwork import address, rightly, words
from tests.support.jobs import run_all_jobs
from tests.support.participants import SCREENER, carry_on, resumed
from tests.support.prolific import PAY, an_hour_passes, screen_out_code


@pytest.fixture
def remote(prolific, link):
    return prolific.studies[link.remote_id]


@pytest.fixture
def adjust(owner):
    return lambda who, amount: adjust_pay(participant=who, amount=amount, reason="Why", user=owner)


@pytest.mark.parametrize(("reward", "bonuses", "paid"), [(785, [85], 870), (900, [20], 920)])
def test_a_reward_that_is_not_the_base_pay_shorts_nobody(
    prolific, study, link, api, remote, arrive, pay, reward, bonuses, paid
):
    remote["reward"], person = reward, arrive()
    assert f"send £0.{bonuses[0]} in 1 bonus" in preview(link=link, api=api)[0]
    pay()
    sync(link, api)

    assert prolific.paid() == [("APPROVED", bonuses)]
    assert ledger_totals(study).paid == prolific.paid_for(person.submission) == paid
    assert pay() == "Nothing is due."


def test_no_deduction_comes_out_of_the_difference(prolific, link, api, remote, arrive, pay, adjust):
    remote["reward"] = 785
    adjust(arrive("APPROVED"), -100)
    pay()
    assert prolific.paid() == [("APPROVED", [65])]


def test_pasted_lines_hold_the_difference(
    study, link, api, remote, arrive, make_batch, owner_client
):
    remote["reward"] = 785
    sync(link, api)
    person, batch = arrive(), make_batch()
    assert "at £7.85 each, and sends up to £0.85" in words(
        owner_client.get(address("batch-send", study, batch))
    )
    lines = owner_client.post(address("batch", study, batch)).context["bonus_lines"]
    assert lines == f"{person.submission['participant']},0.85"


def test_a_difference_that_was_called_paid_is_due_after_a_sync(
    prolific, study, link, api, remote, arrive, pay
):
    arrive()
    pay()
    remote["reward"] = 785  # as if it had always been
    sync(link, api)
    assert (ledger_totals(study).paid, ledger_totals(study).due) == (805, 65)


def test_a_difference_on_its_way_before_a_restore_is_not_sent_again(prolific, remote, arrive, pay):
    remote["reward"], prolific.slow = 785, {"bonuses"}
    arrive(right=False)
    pay()
    LedgerEntry.objects.exclude(kind__in=["base", "bonus"]).delete()
    LedgerEntry.objects.update(batch=None)
    PayoutBatch.objects.all().delete()
    note_restoration()
    with pytest.raises(Refusal, match="just before the restore"):
        pay()
    prolific.catch_up()
    pay()
    assert prolific.paid() == [("APPROVED", [65])]


def test_an_advance_that_a_lost_database_sent_counts_in_full(prolific, study, owner, arrive, pay):
    person = arrive("ACTIVE", stop_after=1)
    adjust_pay(participant=person, amount=100, reason="For their time", user=owner)
    person.submission["bonus_payments"].append(100)
    note_restoration()
    carry_on(person, rightly)
    prolific.move(person.submission, "AWAITING REVIEW")
    an_hour_passes()
    pay()
    assert ledger_totals(study).paid == prolific.paid_for(person.submission) == 950

    adjust_pay(participant=person, amount=90, reason="Thanks", user=owner)
    pay()
    assert ledger_totals(study).paid == prolific.paid_for(person.submission) == 960


@pytest.mark.parametrize("amount", [20, 35])
def test_a_screen_outs_reward_is_no_bonus(
    prolific, study, owner, link, remote, arrive, pay, amount
):
    terms = {"pay": {"base": "8.50", "screen_out": "0.20"}, "screening_questions": [SCREENER]}
    revise(study, owner, codes={"completed": "DONE", "screened_out": "OUT"}, **terms)
    link.refresh_from_db()
    remote["completion_codes"] = [screen_out_code(20)]
    person = arrive("SCREENED OUT", stop_after=0)
    enrolment, progress = resumed(person)
    record_page(enrolment=enrolment, progress=progress, position=1, answers={"adult": "no"})
    adjust_pay(participant=person, amount=amount, reason="For their time", user=owner)

    pay()

    assert prolific.paid() == [("SCREENED OUT", [20, amount])]
    assert ledger_totals(study).paid == 20 + amount


@pytest.mark.parametrize(("advance", "received"), [(300, 1_150), (1_000, 1_850)])
def test_an_advance_is_not_due_for_ever_once_prolific_approves(
    prolific, study, owner, link, api, arrive, pay, adjust, advance, received
):
    person = arrive("ACTIVE", stop_after=1)
    adjust(person, advance)
    pay()
    carry_on(person, rightly)
    prolific.move(person.submission, "AWAITING REVIEW")
    prolific.three_weeks_pass()
    close_study(study=study, user=owner)
    run_all_jobs()

    assert ledger_totals(study).paid == cost_so_far(study) == received
    assert (prolific.paid_for(person.submission), amount_owed(study)) == (received, 0)
    assert erase_recruiter_ids(study=study, user=owner) == 1


def test_what_prolific_pays_after_three_weeks_is_recorded_once(
    prolific, study, owner, link, api, arrive, pay
):
    due, withheld, unfinished = arrive(), arrive(), arrive(stop_after=1)
    withhold_pay(participant=withheld, reason="Careless", user=owner)
    prolific.three_weeks_pass()
    for _ in range(2):
        sync(link, api)
        assert (ledger_totals(study).paid, ledger_totals(study).due) == (3 * 850, 20)

    carry_on(unfinished, rightly)
    assert ledger_totals(study).due == 40
    pay()
    received = [prolific.paid_for(one.submission) for one in (due, withheld, unfinished)]
    assert (received, ledger_totals(study).paid) == ([870, 850, 870], sum(received))


def test_what_prolific_pays_someone_who_never_enrolled_is_pointed_out(
    prolific, study, link, api, owner_client
):
    prolific.add_submission(link.remote_id)
    prolific.three_weeks_pass()
    sync(link, api)
    assert "also paid 1 submission by people" in words(owner_client.get(address("pay", study)))


def test_base_pay_that_went_as_a_bonus_and_was_then_approved_counts_twice(
    prolific, study, owner, link, api, arrive, pay
):
    route_base_pay(participant=(person := arrive("TIMED-OUT")), as_bonus=True, user=owner)
    pay()
    prolific.move(person.submission, "APPROVED")
    sync(link, api)
    assert ledger_totals(study).paid == prolific.paid_for(person.submission) == 1_720


def test_marking_a_batch_paid_does_not_pay_someone_who_timed_out(
    prolific, study, owner, link, api, arrive, make_batch, pay
):
    prolific.approves_timed_out = False
    withdraw(participant=(person := arrive("TIMED-OUT", right=False)))
    sync(link, api)
    mark_paid(batch=make_batch(), user=owner)
    assert (ledger_totals(study).paid, ledger_totals(study).due) == (0, 850)

    route_base_pay(participant=person, as_bonus=True, user=owner)
    pay()
    assert (prolific.paid(), prolific.count(PAY)) == ([("TIMED-OUT", [850])], 1)

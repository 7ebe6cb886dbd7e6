import threading
from contextlib import suppress

import pytest

from survey.domain.fieldwork.erasure import erase_participant
from survey.domain.pay.adjustments import adjust_pay, route_base_pay
from survey.domain.pay.doubts import note_restoration
from survey.domain.pay.ledger import amount_owed, ledger_totals
from survey.domain.pay.payouts import discard_batch, mark_paid, show_lines
from survey.models import Identity, LedgerEntry, PayoutBatch, Transfer
from survey.prolific import paying
from survey.prolific.linking import unlink_study
from survey.prolific.paying import confirm_batch, pay_batch, preview
from survey.prolific.syncing import sync
from survey.rules.refusal import Refusal
from tests.support.fieldwork import add_rows, address, at_once, words
from tests.support.prolific import APPROVE, BUSY, PAY, SET_UP, TRIES_WHEN_BUSY, an_hour_passes
from work.models import Errand

PAID = ("APPROVED", [20])


def lose_the_payment():
    """What a restore from an earlier backup leaves."""
    LedgerEntry.objects.update(batch=None)
    PayoutBatch.objects.all().delete()
    note_restoration()


def states():
    return list(Transfer.objects.order_by("pk").values_list("state", flat=True))


def test_pays_each_person_once_and_later_only_what_is_new(prolific, study, owner, arrive, pay):
    first, _ = arrive(), arrive(right=False)
    assert "Approved 2 submissions, and sent £0.20 in bonuses." in pay()
    assert pay() == "Nothing is due."

    adjust_pay(participant=first, amount=20, reason="Found a typo", user=owner)
    pay()

    assert prolific.paid() == [("APPROVED", [20, 20]), ("APPROVED", [])]
    assert ledger_totals(study).paid == 2 * 850 + 40
    assert first.submission["participant"] not in str(study.activity.values_list("text"))


@pytest.mark.slow
def test_a_preview_sends_nothing(prolific, study, link, api, arrive):
    arrive(), arrive(right=False), arrive("RETURNED")
    prolific.calls.clear()
    summary, left_out = preview(link=link, api=api)
    assert "approve 2 submissions at £8.50 each, and send £0.20 in 1 bonus payment" in summary
    assert "is returned" in left_out
    assert (prolific.count("/"), study.batches.count()) == (0, 0)


@pytest.mark.slow
def test_those_who_cannot_be_paid_stay_due_and_hold_up_nobody(prolific, study, owner, arrive, pay):
    arrive(), arrive("TIMED-OUT"), arrive("APPROVED")
    returned, _, _ = arrive("RETURNED"), arrive("REJECTED"), arrive("ACTIVE")
    del prolific.submissions[arrive().submission["id"]]

    assert pay().count("Left out, and still due") == 4
    assert prolific.paid() == [PAID] * 3 + [("RETURNED", []), ("REJECTED", []), ("ACTIVE", [])]
    assert ledger_totals(study).due == 4 * 870

    route_base_pay(participant=returned, as_bonus=True, user=owner)
    pay()
    assert returned.submission["bonus_payments"] == [870]


@pytest.mark.slow
def test_a_time_out_that_prolific_will_not_approve_stays_due(prolific, study, arrive, pay):
    prolific.approves_timed_out = False
    arrive(), arrive("TIMED-OUT")
    assert "will not approve them" in pay()
    assert (prolific.paid(), ledger_totals(study).due) == ([PAID, ("TIMED-OUT", [])], 870)


@pytest.mark.slow
@pytest.mark.parametrize("status", ["TIMED-OUT", "RETURNED"])
def test_base_pay_is_not_stuck_in_a_batch_whose_bonus_was_pasted(
    prolific, study, owner, arrive, make_batch, pay, status
):
    prolific.approves_timed_out = False
    stuck, _ = arrive(status), arrive()
    show_lines(batch=make_batch(), user=owner)
    stuck.submission["bonus_payments"].append(20)
    an_hour_passes()
    with suppress(Refusal):
        pay()
    route_base_pay(participant=stuck, as_bonus=True, user=owner)
    pay()
    assert prolific.paid() == [(status, [20, 850]), ("APPROVED", [20])]
    assert (ledger_totals(study).paid, amount_owed(study)) == (1740, 0)


@pytest.mark.slow
def test_a_borrowed_submission_id_pays_nobody_else(prolific, link, arrive, pay):
    person, other = arrive(), prolific.add_submission(link.remote_id)
    del prolific.submissions[person.submission["id"]]
    Identity.objects.update(submission_id=other["id"])
    with pytest.raises(Refusal, match=r"Nobody could be paid\.\n.*no submission"):
        pay()
    assert prolific.paid() == [("AWAITING REVIEW", [])]


def test_a_bonus_waits_for_its_approval(prolific, study, arrive, pay):
    arrive()
    prolific.slow = {"approvals"}
    with pytest.raises(Refusal, match="does not show their approval yet"):
        pay()
    assert (prolific.count(PAY), ledger_totals(study).paid) == (0, 0)
    prolific.catch_up()
    pay()
    assert (prolific.paid(), ledger_totals(study).paid) == ([PAID], 870)


@pytest.mark.parametrize("reply", [None, (500, {})])
@pytest.mark.slow
def test_an_unknown_payment_blocks_everything_until_the_record_shows_it(
    prolific, study, owner, owner_client, link, api, arrive, pay, reply
):
    person = arrive()
    prolific.slow = {"bonuses"}
    prolific.fail(PAY, acts=True, reply=reply)
    for _ in range(2):
        with pytest.raises(Refusal, match="payment is unknown"):
            pay()
    batch = study.batches.get()
    for blocked in (discard_batch, mark_paid, show_lines):
        with pytest.raises(Refusal, match="not known whether"):
            blocked(batch=batch, user=owner)
    erase_participant(participant=person, user=owner)
    with pytest.raises(Refusal, match="is unknown"):
        unlink_study(study=study, user=owner)
    assert "Unknown" in words(owner_client.get(address("pay", study)))
    assert "bonus-lines" not in owner_client.post(address("batch", study, batch)).text

    prolific.catch_up()
    sync(link, api)

    assert (prolific.paid(), states(), ledger_totals(study).paid) == ([PAID], ["paid"], 870)
    assert not study.participants.exists()


def test_a_payment_that_never_arrived_needs_an_hour_and_a_new_confirmation(
    prolific, study, owner, link, api, arrive, pay
):
    arrive()
    prolific.fail(PAY)
    with pytest.raises(Refusal, match="unknown"):
        pay()
    assert "1 bonus payment still unknown" in sync(link, api)

    an_hour_passes()
    with pytest.raises(Refusal, match="Pay the batch again"):  # as a worker's retry would
        pay_batch(batch=study.batches.get(), api=api, user=owner)
    assert (prolific.count(PAY), states()) == (1, ["failed"])

    pay()
    assert prolific.paid() == [PAID]


def test_an_earlier_bonus_of_the_same_amount_settles_nothing(
    prolific, owner, link, api, arrive, pay
):
    person = arrive()
    prolific.slow = {"bonuses"}
    pay()
    adjust_pay(participant=person, amount=20, reason="Again", user=owner)
    prolific.fail(PAY)
    with pytest.raises(Refusal, match="unknown"):
        pay()
    prolific.catch_up()
    sync(link, api)
    assert states() == ["paid", "unknown"]


@pytest.mark.slow
def test_an_accepted_payment_that_never_shows_is_pointed_out_and_not_repeated(
    prolific, study, owner_client, link, api, arrive, pay
):
    arrive()
    prolific.slow = {"bonuses"}
    pay()
    an_hour_passes()
    assert "accepted 1 bonus payment that it does not show" in sync(link, api)
    assert "not shown on Prolific" in words(owner_client.get(address("pay", study)))
    assert (pay(), prolific.count(PAY)) == ("Nothing is due.", 1)


@pytest.mark.parametrize(
    ("path", "reply"),
    [(APPROVE, None), (SET_UP, (500, {})), (PAY, BUSY), (PAY, (401, {})), (PAY, (400, {}))],
)
@pytest.mark.slow
def test_a_refused_step_loses_nothing(prolific, study, arrive, pay, path, reply):
    arrive()
    prolific.fail(path, reply=reply, times=TRIES_WHEN_BUSY if reply == BUSY else 1)
    with pytest.raises(Refusal):
        pay()
    assert ledger_totals(study).in_open_batches == 870
    pay()
    assert (prolific.paid(), ledger_totals(study).paid) == ([PAID], 870)


@pytest.mark.slow
def test_nothing_is_sent_without_the_money_or_in_other_units(prolific, arrive, pay):
    arrive()
    prolific.currency = "USD"
    with pytest.raises(Refusal, match="would pay in USD"):
        pay()
    assert prolific.count(APPROVE) == 0
    prolific.currency, prolific.balance = "GBP", 27
    with pytest.raises(Refusal, match=r"needs £0\.28 with fees.* has £0\.27"):
        pay()
    prolific.fail(SET_UP, reply=(201, {"id": "ab" * 12, "total_amount": 2_800}))
    with pytest.raises(Refusal, match=r"Prolific made them £28\.00"):
        pay()
    assert (prolific.count(PAY), states()) == (0, [])


@pytest.mark.slow
def test_a_batch_can_be_discarded_only_while_none_of_it_has_gone(
    prolific, study, owner, arrive, pay
):
    arrive()
    prolific.fail(APPROVE, reply=BUSY, times=TRIES_WHEN_BUSY)
    prolific.fail(SET_UP, reply=BUSY, times=TRIES_WHEN_BUSY)
    with pytest.raises(Refusal, match="busy"):
        pay()
    discard_batch(batch=study.batches.get(), user=owner)
    with pytest.raises(Refusal, match="busy"):
        pay()
    with pytest.raises(Refusal, match="only be paid in full"):
        discard_batch(batch=study.batches.get(), user=owner)


@pytest.mark.django_db(transaction=True)
def test_two_who_have_both_read_the_record_pay_once(
    prolific, owner, arrive, make_batch, monkeypatch
):
    arrive("APPROVED")
    confirm_batch(batch=make_batch(), user=owner)
    both_ready, check = threading.Barrier(2, timeout=30), paying.require_funds
    monkeypatch.setattr(paying, "require_funds", lambda *given: (both_ready.wait(), check(*given)))

    def send():
        with prolific.client() as api:
            return pay_batch(batch=PayoutBatch.objects.get(), api=api, user=owner)

    at_once(send, send)
    assert (prolific.count(SET_UP), prolific.count(PAY), prolific.paid()) == (2, 1, [PAID])


@pytest.mark.slow
def test_pasted_lines_are_waited_for_and_then_counted(
    prolific, study, owner, arrive, make_batch, pay
):
    pasted, _ = arrive(), arrive()
    show_lines(batch=make_batch(), user=owner)
    with pytest.raises(Refusal, match="may just have been pasted"):
        pay()
    pasted.submission["bonus_payments"].append(20)
    an_hour_passes()
    assert "already paid 1 participant" in pay()
    assert (prolific.paid(), ledger_totals(study).paid) == ([PAID] * 2, 2 * 870)


@pytest.mark.slow
def test_showing_the_lines_stops_a_payment_and_leaves_out_what_was_sent(
    prolific, study, owner, owner_client, api, arrive, make_batch, pay
):
    sent, late = arrive("APPROVED"), arrive()
    batch, prolific.slow = make_batch(), {"approvals"}
    page = address("batch", study, batch)
    assert "bonus-lines" not in owner_client.get(page).text
    with pytest.raises(Refusal):
        pay()

    lines = owner_client.post(page).context["bonus_lines"]
    prolific.catch_up()
    with pytest.raises(Refusal, match="no longer stands"):
        pay_batch(batch=study.batches.get(), api=api, user=owner)

    assert lines == f"{late.submission['participant']},0.20"
    assert (sent.submission["bonus_payments"], late.submission["bonus_payments"]) == ([20], [])


def test_after_a_restore_a_bonus_that_is_still_on_its_way_is_not_sent_again(
    prolific, study, arrive, pay
):
    arrive()
    prolific.slow = {"bonuses"}
    pay()
    lose_the_payment()
    arrive()
    with pytest.raises(Refusal, match="just before the restore"):
        pay()
    prolific.catch_up()
    pay()
    assert (prolific.paid(), ledger_totals(study).paid) == ([PAID] * 2, 2 * 870)


@pytest.mark.slow
def test_after_a_restore_only_what_was_added_since_is_sent(prolific, owner, arrive, pay):
    person = arrive()
    pay()
    lose_the_payment()
    adjust_pay(participant=person, amount=100, reason="Thanks", user=owner)
    pay()
    assert prolific.paid() == [("APPROVED", [20, 100])]


def test_a_restore_voids_a_confirmation(prolific, owner, api, arrive, make_batch):
    arrive()
    confirm_batch(batch=(batch := make_batch()), user=owner)
    note_restoration()
    with pytest.raises(Refusal, match="no longer stands"):
        pay_batch(batch=batch, api=api, user=owner)
    assert prolific.count(APPROVE) == 0


@pytest.mark.parametrize(("other", "bonuses"), [("0.05", [5, 20]), ("0", [5, 15])])
@pytest.mark.slow
def test_an_owner_says_what_a_strange_bonus_was_for(
    prolific, study, link, arrive, pay, click, other, bonuses
):
    arrive().submission["bonus_payments"].append(5)
    with pytest.raises(Refusal, match="does not explain"):
        pay()
    page = address("prolific-submission", study, link.submissions.get())
    assert "more than Prolific has paid" in words(click(page, action="explain", total=5, other=1))
    click(page, action="explain", total=5, other=other)
    pay()
    assert prolific.paid() == [("APPROVED", bonuses)]


def add_finishers(prolific, link, count, batch=None):
    prolific.schema, prolific.most_per_page = None, 100  # checking thousands of calls takes minutes
    study, identities, entries = link.study, [], []
    for person in add_rows(study, count):
        recruiter_id = prolific.add_submission(link.remote_id)["participant"]
        identities.append(Identity(participant=person, study=study, recruiter_id=recruiter_id))
        own = {"study": study, "participant": person, "batch": batch}
        entries += [LedgerEntry(kind="base", amount=850, **own)]
        entries += [LedgerEntry(kind="bonus", amount=20, **own)]
    Identity.objects.bulk_create(identities)
    LedgerEntry.objects.bulk_create(entries)


@pytest.mark.slow
def test_many_people_are_paid_within_prolifics_sizes(prolific, study, link, pay):
    add_finishers(prolific, link, 250)
    pay()
    assert (prolific.paid(), ledger_totals(study).paid) == ([PAID] * 250, 250 * 870)


@pytest.mark.slow
def test_a_batch_of_1200_finishes_though_prolific_is_busy_and_time_runs_out(
    prolific, study, owner, link, click, settings
):
    # The test above checks the same calls against the schema, and in short pages.
    prolific.schema, prolific.most_per_page = None, 1_000
    add_finishers(prolific, link, 1_200, batch := study.batches.create(created_by=owner))
    settings.UNIT_TIME_LIMIT_SECONDS = 0  # so each errand pays one group
    for path in ("v1/submissions/", APPROVE, SET_UP, PAY):
        prolific.fail(path, reply=BUSY, times=TRIES_WHEN_BUSY - 1)

    page = click(address("batch-send", study, batch))

    assert f"Batch {batch} is paid" in words(page)
    assert (prolific.paid(), ledger_totals(study).paid) == ([PAID] * 1_200, 1_200 * 870)
    assert Errand.objects.filter(kind="prolific_pay", state="done").count() == 6


@pytest.mark.parametrize(("others", "levels"), [(0, ["error"] * 2), (1, ["success", "warning"])])
def test_whoever_was_not_paid_is_no_success(study, arrive, make_batch, click, others, levels):
    for status in ["RETURNED", *["AWAITING REVIEW"] * others]:
        arrive(status)
    page = click(address("batch-send", study, make_batch()))
    assert [message.level_tag for message in page.context["messages"]] == levels


def test_the_api_waits_for_lines_that_were_shown_in_a_discarded_batch(
    prolific, study, owner, arrive, make_batch, pay
):
    pasted, _ = arrive(), arrive()
    show_lines(batch=(batch := make_batch()), user=owner)
    discard_batch(batch=batch, user=owner)
    newcomer = arrive()
    with pytest.raises(Refusal, match="may just have been pasted"):
        pay()
    assert [one["id"] for one in prolific.submissions.values() if one["bonus_payments"]] == [
        newcomer.submission["id"]
    ]

    pasted.submission["bonus_payments"].append(20)
    an_hour_passes()
    pay()
    assert (prolific.paid(), ledger_totals(study).paid) == ([PAID] * 3, 3 * 870)

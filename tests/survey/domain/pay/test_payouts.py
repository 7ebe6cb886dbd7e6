from functools import partial

import pytest
from django.core.exceptions import PermissionDenied

from survey.domain.fieldwork.erasure import erase_participant
from survey.domain.pay.adjustments import adjust_pay, restore_pay, route_base_pay, withhold_pay
from survey.domain.pay.ledger import amount_owed, cost_so_far, ledger_totals
from survey.domain.pay.payouts import create_batch, discard_batch, mark_paid, payments_of
from survey.domain.taking_part.enrolment import enrol
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.domain.taking_part.simulation import simulate
from survey.models import Identity, PayoutBatch, Role
from survey.rules.records import CaseAnswers
from survey.rules.refusal import Refusal
from tests.support.fieldwork import at_once, finisher, rightly
from tests.support.participants import carry_on, take_part


@pytest.fixture
def next_batch(study, owner):
    return partial(create_batch, study=study, user=owner)


@pytest.fixture
def adjust(owner):
    return lambda who, amount: adjust_pay(participant=who, amount=amount, reason="Why", user=owner)


def lines(batch):
    return [(pay.recruiter_id, pay.approve, pay.base, pay.bonus) for pay in payments_of(batch)]


def test_a_batch_pays_every_finisher_even_those_excluded(study, next_batch):
    finisher(study, "good")
    finisher(study, "wrong", right=False)
    finisher(study, "careless", fail_checks=1, minutes=3)
    take_part(study, pid="unfinished", stop_after=3)

    assert lines(next_batch()) == [
        ("good", True, 850, 60),
        ("wrong", True, 850, 0),
        ("careless", True, 850, 60),
    ]


def test_late_finishers_go_in_the_next_batch(study, next_batch):
    finisher(study, "early")
    first = next_batch()
    finisher(study, "late")

    assert lines(next_batch()) == [("late", True, 850, 60)]
    assert lines(first) == [("early", True, 850, 60)]


def test_an_empty_batch_is_refused(study, next_batch):
    finisher(study, "wrong", right=False)
    next_batch()

    with pytest.raises(Refusal, match="Nothing is due"):
        next_batch()
    assert study.batches.count() == 1


def test_batches_made_at_the_same_moment_never_share_an_entry(transactional_db, study, next_batch):
    for number in range(3):
        finisher(study, f"p{number}")

    outcomes = at_once(*[next_batch] * 8)

    (made,) = [outcome for outcome in outcomes if isinstance(outcome, PayoutBatch)]
    assert list(study.batches.all()) == [made]
    assert lines(made) == [(f"p{number}", True, 850, 60) for number in range(3)]


def test_a_batch_paid_and_discarded_at_once_ends_one_way(
    transactional_db, study, owner, next_batch
):
    finisher(study, "ann")
    batch = next_batch()

    outcomes = at_once(
        *(partial(end, batch=batch, user=owner) for end in (mark_paid, discard_batch))
    )

    assert sum(isinstance(outcome, Refusal) for outcome in outcomes) == 1
    totals = ledger_totals(study)
    assert (totals.paid, totals.due) == ((910, 0) if outcomes[0] is None else (0, 910))


def test_previews_simulated_and_imported_people_are_never_paid(study, next_batch, adjust):
    judged = [CaseAnswers(study.protocol.case_keys[0], {"bail": "yes"})]
    (imported,) = add_respondents(study=study, respondents=[Respondent("elsewhere", judged)])
    Identity.objects.create(study=study, participant=imported, recruiter_id="paid-elsewhere")

    for person in (imported, *simulate(study=study, count=1), enrol(study=study, preview=True)):
        with pytest.raises(Refusal, match="never paid"):
            adjust(person, 100)
    with pytest.raises(Refusal, match="Nothing is due"):
        next_batch()
    assert not study.ledger.exists()


def test_anonymous_earnings_are_counted_but_have_no_line(make_study, owner):
    study = make_study(recruiter="anonymous")
    finisher(study, None)

    with pytest.raises(Refusal, match="Nothing is due"):
        create_batch(study=study, user=owner)
    assert ledger_totals(study).without_id == 910


def test_a_batch_holds_only_its_own_study(study, make_study, next_batch):
    finisher(make_study("other"), "ann")
    finisher(study, "ann", right=False)

    assert lines(next_batch()) == [("ann", True, 850, 0)]


def test_a_discarded_batch_is_due_again_and_a_paid_one_is_final(study, owner, next_batch):
    finisher(study, "ann")
    discarded = next_batch()
    discard_batch(batch=discarded, user=owner)
    with pytest.raises(Refusal, match="discarded"):
        mark_paid(batch=discarded, user=owner)

    batch = next_batch()
    mark_paid(batch=batch, user=owner)
    for end in (mark_paid, discard_batch):
        with pytest.raises(Refusal, match="already marked"):
            end(batch=batch, user=owner)
    assert lines(batch) == [("ann", True, 850, 60)]
    assert study.activity.first().text == f"Marked payout batch {batch} of £9.10 as paid."


def test_an_adjustment_joins_the_bonus(study, next_batch, adjust):
    adjust(finisher(study, "ann"), -25)
    adjust(take_part(study, pid="half", stop_after=3), 200)

    assert lines(next_batch()) == [("ann", True, 850, 35), ("half", False, 0, 200)]


def test_a_net_not_above_zero_is_carried_forward(study, owner, next_batch, adjust):
    ann = finisher(study, "ann")
    adjust(ann, -100)
    batch = next_batch()
    mark_paid(batch=batch, user=owner)
    assert lines(batch) == [("ann", True, 850, 0)]
    assert (ledger_totals(study).carried_forward, cost_so_far(study)) == (-40, 850)

    adjust(ann, 40)
    with pytest.raises(Refusal, match="Nothing is due"):
        next_batch()

    adjust(ann, 15)
    assert lines(next_batch()) == [("ann", False, 0, 15)]


@pytest.mark.parametrize(
    ("amount", "reason", "refusal"),
    [(0, "Why", "zero"), (50, " ", "Give a reason"), (-910, "Why", "cancel the base pay")],
)
def test_a_faulty_adjustment_adds_no_entry(study, owner, amount, reason, refusal):
    ann = finisher(study, "ann")

    with pytest.raises(Refusal, match=refusal):
        adjust_pay(participant=ann, amount=amount, reason=reason, user=owner)
    assert ann.ledger.count() == 2


def test_withheld_pay_stays_out_of_batches_until_restored(study, owner, next_batch, adjust):
    rejected = finisher(study, "rejected", fail_checks=2)
    finisher(study, "ann")
    withhold_pay(participant=rejected, reason="Two failed checks", user=owner)

    assert lines(next_batch()) == [("ann", True, 850, 60)]
    with pytest.raises(Refusal, match="withheld"):
        adjust(rejected, 10)

    restore_pay(participant=rejected, reason="Appeal upheld", user=owner)
    assert lines(next_batch()) == [("rejected", True, 850, 60)]
    assert [entry.amount for entry in rejected.ledger.order_by("pk")] == [850, 60, -910, 910]
    with pytest.raises(Refusal, match="before it is in a batch"):
        withhold_pay(participant=rejected, reason="Too late", user=owner)
    with pytest.raises(Refusal, match="not withheld"):
        restore_pay(participant=rejected, reason="Again", user=owner)


def test_base_pay_sent_as_a_bonus_is_paid_and_counted_once(study, owner, next_batch):
    timed_out = finisher(study, "timed-out")
    finisher(study, "ann")
    route_base_pay(participant=timed_out, as_bonus=True, user=owner)

    assert lines(next_batch()) == [("timed-out", False, 0, 910), ("ann", True, 850, 60)]
    assert cost_so_far(study) == 2 * 910
    with pytest.raises(Refusal, match="not yet in a batch"):
        route_base_pay(participant=timed_out, as_bonus=False, user=owner)


def test_every_penny_is_in_exactly_one_total(study, owner, next_batch, adjust):
    adjust(finisher(study, "paid"), -100)
    mark_paid(batch=next_batch(), user=owner)
    finisher(study, "batched")
    next_batch()
    adjust(finisher(study, "due"), 5)
    finisher(study, "nameless", right=False).identity.delete()

    totals = ledger_totals(study)

    assert (totals.base, totals.bonus, totals.adjustments) == (3_400, 180, -95)
    where = totals.paid, totals.in_open_batches, totals.due, totals.carried_forward
    assert (*where, totals.without_id) == (850, 910, 915, -40, 850)
    assert (amount_owed(study), cost_so_far(study)) == (910 + 915, 850 + 910 + 915 + 850)
    assert sum(pay.base + pay.bonus for pay in payments_of(next_batch())) == totals.due


def test_an_adjustment_sent_twice_is_paid_once(study, owner, next_batch, adjust):
    ann = finisher(study, "ann")
    adjust(ann, 200)
    with pytest.raises(Refusal, match="already in the ledger"):
        adjust(ann, 200)
    adjust_pay(participant=ann, amount=200, reason="A second overrun", user=owner)

    assert lines(next_batch()) == [("ann", True, 850, 460)]


def test_no_deduction_waits_for_the_base_pay_of_someone_unfinished(study, next_batch, adjust):
    half = take_part(study, pid="half", stop_after=3)
    adjust(half, 1_000)
    adjust(half, -50)
    next_batch()

    with pytest.raises(Refusal, match="has not finished"):
        adjust(half, -950)


def test_only_owners_move_money(study, make_researcher, next_batch):
    ann, ana = finisher(study, "ann"), make_researcher("ana", study, Role.ANALYST)
    batch = next_batch()

    for deed in (
        partial(create_batch, study=study),
        partial(mark_paid, batch=batch),
        partial(discard_batch, batch=batch),
        partial(adjust_pay, participant=ann, amount=1, reason="Why"),
    ):
        with pytest.raises(PermissionDenied):
            deed(user=ana)


@pytest.mark.parametrize(("advance", "rest"), [(850, (False, 0, 60)), (40, (True, 850, 20))])
def test_a_dropout_who_was_paid_and_then_finishes_is_sent_only_the_rest(
    study, owner, next_batch, adjust, advance, rest
):
    ann = take_part(study, pid="ann", stop_after=1)
    adjust(ann, advance)
    mark_paid(batch=next_batch(), user=owner)
    carry_on(ann, rightly)

    assert lines(next_batch()) == [("ann", *rest)]
    assert cost_so_far(study) == 910


def test_a_deduction_that_would_change_no_line_is_refused(study, next_batch, adjust):
    ann = finisher(study, "ann")
    next_batch()
    with pytest.raises(Refusal, match="in an open batch"):
        adjust(ann, -10)


def test_erasing_someone_with_a_carried_deduction_keeps_cost_and_paid_equal(
    study, owner, next_batch, adjust
):
    adjust(ann := finisher(study, "ann"), -100)
    mark_paid(batch=next_batch(), user=owner)
    erase_participant(participant=ann, user=owner)
    assert cost_so_far(study) == ledger_totals(study).paid == 850


def test_a_batch_is_one_paste_for_one_prolific_study(study, next_batch, monkeypatch):
    monkeypatch.setattr("survey.prolific.recruiter.ProlificRecruiter.batch_size", 2)
    for pid in ("a1", "b1", "a2", "a3"):
        Identity.objects.filter(participant=finisher(study, pid)).update(recruiter_study_id=pid[0])
    next_batch()

    made = [[pid for pid, *_ in lines(batch)] for batch in study.batches.order_by("pk")]
    assert made == [["a1", "a2"], ["a3"], ["b1"]]

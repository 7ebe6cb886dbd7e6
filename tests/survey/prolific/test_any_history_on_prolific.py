"""Whatever participants, owners and Prolific do, the ledger calls paid what the stand-in paid."""

from contextlib import suppress
from dataclasses import dataclass
from random import Random

import pytest
from django.db import transaction

from survey.domain.fieldwork.erasure import erase_participant, withdraw
from survey.domain.pay.accounts import Account, net
from survey.domain.pay.adjustments import adjust_pay, restore_pay, route_base_pay, withhold_pay
from survey.domain.pay.doubts import entries_in_doubt, note_restoration
from survey.domain.pay.ledger import amount_owed, ledger_totals
from survey.domain.pay.payouts import (
    create_batch,
    discard_batch,
    mark_paid,
    payments_of,
    settle_doubts,
    show_lines,
)
from survey.domain.taking_part.answering import record_page
from survey.domain.taking_part.enrolment import enrol
from survey.models import Participant, Status
from survey.prolific.linking import require_link
from survey.prolific.paying import pay_all
from survey.prolific.reviewing import (
    grounds_to_reject,
    reasons_to_return,
    reject,
    request_return,
)
from survey.prolific.syncing import sync
from survey.rules.recruiters import Recruit
from survey.rules.refusal import Refusal
from tests.support.design import revise
from tests.support.fieldwork import rightly
from tests.support.participants import SCREENER, carry_on, resumed
from tests.support.prolific import (
    APPROVE,
    BUSY,
    PAY,
    SET_UP,
    an_hour_passes,
    screen_out_code,
)

REWARD, BONUS, SCREEN_OUT = 235, 20, 20
TERMS = {"bonus_per_right": "0.10", "screen_out": "0.20"}


@dataclass
class Person:
    participant: Participant
    submission: dict
    fee: int = 0
    extras: int = 0
    was_withheld: bool = False
    is_lost: bool = False  # their ids are gone, so nothing that happens later reaches the ledger


class History:
    def __init__(self, study, owner, prolific, api, remote_id, random):
        self.study, self.prolific, self.api, self.random = study, prolific, api, random
        self.remote_id, self.by_owner, self.people = remote_id, {"user": owner}, []
        self.was_pasted = {}

    def someone(self, status=None, on_prolific=()):
        present = [one for one in self.people if not one.is_lost]
        for one in present:
            one.participant.refresh_from_db()
        fitting = [
            one
            for one in present
            if status in (None, one.participant.status)
            and (not on_prolific or one.submission["status"] in on_prolific)
        ]
        if not fitting:
            raise Refusal("Nobody fits.")
        return self.random.choice(fitting)

    # Participants

    def enrol(self):
        submission = self.prolific.add_submission(self.remote_id, "ACTIVE")
        recruit = Recruit(submission["participant"], self.remote_id, submission["id"])
        self.people.append(Person(enrol(study=self.study, recruit=recruit), submission))

    def finish(self):
        person = self.someone(Status.STARTED)
        if person.submission["status"] == "RETURNED":
            return  # they are told to stop
        carry_on(person.participant, rightly)
        self.reach_the_end(person, person.participant.protocol.instrument.pay.base_minor, BONUS)
        if person.submission["status"] == "ACTIVE":
            status = self.random.choice(["AWAITING REVIEW"] * 3 + ["TIMED-OUT"])
            self.prolific.move(person.submission, status)

    def be_screened_out(self):
        person = self.someone(Status.STARTED, ["ACTIVE"])
        enrolment, progress = resumed(person.participant)
        record_page(enrolment=enrolment, progress=progress, position=1, answers={"adult": "no"})
        self.reach_the_end(person, SCREEN_OUT, 0)
        status = self.random.choice(["SCREENED OUT"] * 3 + ["AWAITING REVIEW"])
        self.prolific.move(person.submission, status)

    def reach_the_end(self, person, fee, bonus):
        person.fee, person.extras = fee, max(person.extras, fee + bonus) - fee

    def leave(self):
        """Once its ids are gone the ledger cannot follow, so it is first brought up to date."""
        self.sync()
        participant = self.someone().participant
        if self.random.random() < 0.5:
            withdraw(participant=participant)
        else:
            erase_participant(participant=participant, **self.by_owner)

    # Prolific

    def move(self):
        before, after = self.random.choice(
            [
                ("ACTIVE", "AWAITING REVIEW"),
                ("ACTIVE", "TIMED-OUT"),
                ("AWAITING REVIEW", "APPROVED"),
                ("AWAITING REVIEW", "RETURNED"),
                ("AWAITING REVIEW", "REJECTED"),
                ("TIMED-OUT", "APPROVED"),
            ]
        )
        self.prolific.move(self.someone(on_prolific=[before]).submission, after)
        self.sync()

    def three_weeks_pass(self):
        for person in self.people:
            if not person.is_lost and person.submission["status"] == "AWAITING REVIEW":
                self.prolific.move(person.submission, "APPROVED")
        self.sync()

    def misbehave(self):
        self.prolific.approves_timed_out = self.random.random() < 0.5
        self.prolific.slow = set(self.random.sample(["approvals", "bonuses"], 1))
        reply, acts = self.random.choice([(None, True), (None, False), (BUSY, False)])
        self.prolific.fail(self.random.choice([APPROVE, SET_UP, PAY]), reply=reply, acts=acts)

    # Owners

    def change_base_pay(self):
        base = self.random.choice(["2.00", "2.35", "3.00"])
        revise(self.study, self.by_owner["user"], pay=TERMS | {"base": base})
        self.study = type(self.study).objects.get()

    def adjust(self):
        person, amount = self.someone(), self.random.choice([20, 100, 400, -10, -100])
        reason = str(self.random.random())
        adjust_pay(participant=person.participant, amount=amount, reason=reason, **self.by_owner)
        person.extras += amount

    def withhold_or_restore(self):
        person = self.someone()
        change = restore_pay if Account.of(person.participant).is_withheld else withhold_pay
        change(participant=person.participant, reason="Why", **self.by_owner)
        person.was_withheld = True

    def reroute(self):
        person = self.someone(on_prolific=["TIMED-OUT", "RETURNED", "REJECTED"])
        route_base_pay(participant=person.participant, as_bonus=True, **self.by_owner)

    def reject_or_ask_for_a_return(self):
        self.sync()
        person = self.someone(on_prolific=["AWAITING REVIEW"])
        row = person.participant.identity.submissions.get()
        asked = {"submission": row, "api": self.api, **self.by_owner}
        person.was_withheld = True
        if self.random.random() < 0.5:
            reject(ground=next(iter(grounds_to_reject(row)), ""), message="Why. " * 25, **asked)
        elif reasons := reasons_to_return(row):
            request_return(reason=reasons[0], **asked)

    def lose_a_payment_to_a_restore(self):
        with transaction.atomic():
            with suppress(Refusal):
                self.pay()
            transaction.set_rollback(True)
        note_restoration()
        self.was_pasted.clear()  # the owner no longer knows, so Prolific's record must tell

    def sync(self):
        sync(require_link(self.study), self.api)

    def pay(self):
        list(pay_all(link=require_link(self.study), api=self.api, **self.by_owner))

    def paste(self):
        """All of a batch or none of it."""
        self.prolific.catch_up()
        self.sync()
        show_lines(
            batch=(batch := create_batch(study=self.study, **self.by_owner)), **self.by_owner
        )
        people = list(Participant.objects.filter(ledger__batch=batch))
        if is_pasted := self.random.random() < 0.7:
            submissions = {one["participant"]: one for one in self.prolific.submissions.values()}
            for payment in payments_of(batch):
                submission = submissions[payment.recruiter_id]
                if payment.approve and submission["status"] == "AWAITING REVIEW":
                    self.prolific.move(submission, "APPROVED")
                if payment.bonus:
                    submission["bonus_payments"].append(payment.bonus)
        if is_pasted and self.random.random() < 0.5:
            mark_paid(batch=batch, **self.by_owner)
            return
        discard_batch(batch=batch, **self.by_owner)
        self.was_pasted |= dict.fromkeys(people, is_pasted)

    def say_who_was_paid(self):
        for person, is_pasted in self.was_pasted.items():
            settle_doubts(study=self.study, people=[person], were_paid=is_pasted, **self.by_owner)
        self.was_pasted.clear()

    # The checks

    def note_who_is_lost(self):
        known = set(self.study.identities.values_list("participant", flat=True))
        for person in self.people:
            person.is_lost = person.participant.pk not in known

    def come_to_rest(self):
        """Prolific decides and does all that it will, and the owner pays all that can be paid."""
        self.prolific.faults.clear()
        self.prolific.catch_up()
        self.note_who_is_lost()
        for person in self.people:
            if person.submission["status"] == "ACTIVE":
                self.prolific.move(person.submission, "TIMED-OUT")
        self.three_weeks_pass()
        for _ in range(3):
            an_hour_passes()
            with suppress(Refusal):
                self.pay()
            self.say_who_was_paid()
            # Paying has read the record of whoever it could pay, and reads the others' again.
            left_out = Participant.objects.filter(ledger__batch=None)
            settle_doubts(study=self.study, people=left_out, were_paid=False, **self.by_owner)
            self.note_who_is_lost()
            for person in self.people:
                if not person.is_lost and person.submission["status"] != "APPROVED":
                    with suppress(Refusal):
                        if Account.of(person.participant).waiting_fee:
                            route_base_pay(
                                participant=person.participant, as_bonus=True, **self.by_owner
                            )
        self.sync()
        self.note_who_is_lost()

    def check(self):
        received = [self.prolific.paid_for(person.submission) for person in self.people]
        for person, amount in zip(self.people, received, strict=True):
            if not person.is_lost:
                entries = Account.of(person.participant).entries
                assert net(one for one in entries if one.batch) == amount, person
            if not person.was_withheld:
                assert amount >= person.fee + max(person.extras, 0), person
        assert ledger_totals(self.study).paid == sum(received) > 0
        assert (amount_owed(self.study), entries_in_doubt(self.study).count()) == (0, 0)


EVENTS = {
    History.enrol: 5,
    History.finish: 4,
    History.be_screened_out: 1,
    History.leave: 1,
    History.move: 4,
    History.three_weeks_pass: 0.5,
    History.misbehave: 1,
    History.change_base_pay: 1.5,
    History.adjust: 4,
    History.withhold_or_restore: 1,
    History.reroute: 1.5,
    History.reject_or_ask_for_a_return: 1,
    History.lose_a_payment_to_a_restore: 1,
    History.sync: 1,
    History.pay: 3,
    History.paste: 2,
    History.say_who_was_paid: 1,
}


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2))])
def test_the_ledger_calls_paid_what_prolific_paid(make_study, owner, prolific, api, seed):
    prolific.schema = None  # checking thousands of calls takes minutes
    study = make_study(
        cases=2,
        attention_checks=[],
        screening_questions=[SCREENER],
        codes={"completed": "DONE", "screened_out": "OUT"},
        pay=TERMS | {"base": "3.00"},
    )
    codes = [screen_out_code(SCREEN_OUT, slots=100)]
    link = prolific.link(study, owner, reward=REWARD, completion_codes=codes)
    random = Random(seed)
    history = History(study, owner, prolific, api, link.remote_id, random)
    for _ in range(2):
        for event in random.choices(list(EVENTS), list(EVENTS.values()), k=35):
            with suppress(Refusal):
                event(history)
            history.note_who_is_lost()
        history.come_to_rest()
        history.check()

"""Whatever participants and owners do, in any order, beside a model of what each person earned."""

import csv
import io
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from random import Random

import pytest
from django.db import transaction

from survey.domain.design.lifecycle import close_study, open_study
from survey.domain.fieldwork.erasure import erase_participant, withdraw
from survey.domain.pay.accounts import Account
from survey.domain.pay.adjustments import adjust_pay, restore_pay, route_base_pay, withhold_pay
from survey.domain.pay.ledger import amount_owed, cost_so_far, ledger_totals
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
from survey.exports.exporting import export_table
from survey.models import Participant, Status
from survey.rules.recruiters import Recruit
from survey.rules.refusal import Refusal
from tests.support.fieldwork import rightly
from tests.support.participants import SCREENER, carry_on, resumed

BASE, BONUS, SCREEN_OUT = 850, 20, 15


@dataclass
class Person:
    participant: Participant
    fee: int = 0
    extras: int = 0
    sent: int = 0
    is_withheld: bool = False
    is_erased: bool = False

    @property
    def earned(self):
        """A deduction never reduces the fee."""
        return 0 if self.is_withheld else self.fee + max(self.extras, 0)

    def reach_the_end(self, fee, bonus):
        """What they were given on the way counts towards it."""
        self.fee, self.extras = fee, max(self.extras, fee + bonus) - fee


class Fieldwork:
    """Each event either happens, and the model follows it, or is refused and changes nothing."""

    def __init__(self, study, owner, random):
        self.study, self.random, self.people, self.open_batches = study, random, {}, []
        self.by_owner, self.paid, self.in_doubt = {"user": owner}, 0, Counter()

    def someone(self, status=None):
        rows = set(self.study.participants.values_list("pk", flat=True))
        present = [one for one in self.people.values() if one.participant.pk in rows]
        for one in present:
            one.participant.refresh_from_db()
        fitting = [one for one in present if status in (None, one.participant.status)]
        if not fitting:
            raise Refusal("Nobody fits.")
        return self.random.choice(fitting)

    def enrol(self):
        pid = f"id{self.random.randrange(10)}"
        typed, session = self.random.choice([pid, pid.upper()]), self.random.choice("xy")
        participant = enrol(study=self.study, recruit=Recruit(typed, "study", session))
        first = self.people.setdefault(pid, Person(participant))
        assert participant.token == first.participant.token, "an id has one attempt"
        assert not first.is_erased

    def finish(self):
        person = self.someone(Status.STARTED)
        carry_on(person.participant, rightly)
        person.reach_the_end(BASE, BONUS)

    def be_screened_out(self):
        person = self.someone(Status.STARTED)
        enrolment, progress = resumed(person.participant)
        record_page(enrolment=enrolment, progress=progress, position=1, answers={"adult": "no"})
        person.reach_the_end(SCREEN_OUT, 0)

    def withdraw(self):
        withdraw(participant=self.someone().participant)

    def erase(self):
        person = self.someone()
        erase_participant(participant=person.participant, **self.by_owner)
        person.is_erased = True

    def adjust(self):
        person, amount = (
            self.someone(),
            self.random.choice([10, 100, BASE, 1_000, -10, -100, -BASE]),
        )
        reason = str(self.random.random())
        adjust_pay(participant=person.participant, amount=amount, reason=reason, **self.by_owner)
        person.extras += amount

    def withhold_or_restore(self):
        person = self.someone()
        change = restore_pay if person.is_withheld else withhold_pay
        change(participant=person.participant, reason="Why", **self.by_owner)
        person.is_withheld = not person.is_withheld

    def reroute(self):
        """One that was called paid is owed again, unless an adjustment has made up for it."""
        person, as_bonus = self.someone(), self.random.random() < 0.5
        before = Account.of(person.participant)
        route_base_pay(participant=person.participant, as_bonus=as_bonus, **self.by_owner)
        if before.approved_fee:
            person.sent, self.paid = person.sent - person.fee, self.paid - person.fee
            person.extras = max(person.extras, 0) - (person.fee if before.is_fee_made_up else 0)

    def batch(self):
        owed = {
            pid: one.earned - one.sent
            for pid, one in self.people.items()
            if one.earned > one.sent and pid not in self.in_doubt
        }
        lines = {}
        with suppress(Refusal):
            batch = create_batch(study=self.study, **self.by_owner)
            lines = {pay.recruiter_id.lower(): pay.base + pay.bonus for pay in payments_of(batch)}
            assert all(pay.bonus >= 0 for pay in payments_of(batch))
            self.open_batches.append((batch, lines))
        assert lines == owed, "each is sent what they have earned, and no more"
        for pid, amount in lines.items():
            self.people[pid].sent += amount

    def settle_a_batch(self):
        if not self.open_batches:
            raise Refusal("None is open.")
        batch, lines = self.open_batches.pop(self.random.randrange(len(self.open_batches)))
        if self.random.random() < 0.7:
            mark_paid(batch=batch, **self.by_owner)
            self.paid += sum(lines.values())
        else:
            if self.random.random() < 0.5:
                show_lines(batch=batch, **self.by_owner)
                self.in_doubt.update(lines)
            discard_batch(batch=batch, **self.by_owner)
            for pid, amount in lines.items():
                self.people[pid].sent -= amount

    def say_who_was_paid(self):
        for pid, amount in self.in_doubt.items():
            person, were_paid = self.people[pid], self.random.random() < 0.5
            people = [person.participant]
            assert settle_doubts(
                study=self.study, people=people, were_paid=were_paid, **self.by_owner
            )
            if were_paid:
                person.sent, self.paid = person.sent + amount, self.paid + amount
        self.in_doubt.clear()

    def close(self):
        close_study(study=self.study, **self.by_owner)

    def reopen(self):
        open_study(study=self.study, **self.by_owner)

    def check_totals(self):
        file = b"".join(export_table(study=self.study, table="payments", **self.by_owner).content)
        rows = list(csv.DictReader(io.StringIO(file.decode("utf-8-sig"))))

        def exported(column):
            return sum(Decimal(row[column]) * 100 for row in rows)

        totals, people = ledger_totals(self.study), self.people.values()
        assert exported("paid_out") == totals.paid == self.paid
        assert totals.paid + totals.in_open_batches == sum(one.sent for one in people)
        cost = sum(max(one.earned, one.sent) for one in people)
        assert exported("total") - exported("carried_forward") == cost_so_far(self.study) == cost
        assert cost == totals.paid + amount_owed(self.study)
        assert exported("in_doubt") == sum(self.in_doubt.values())
        assert exported("base") == totals.base
        assert exported("bonus") == totals.bonus
        assert exported("adjustments") == totals.adjustments


EVENTS = {
    Fieldwork.enrol: 6,
    Fieldwork.finish: 2,
    Fieldwork.be_screened_out: 1,
    Fieldwork.withdraw: 1,
    Fieldwork.erase: 0.7,
    Fieldwork.adjust: 6,
    Fieldwork.withhold_or_restore: 2,
    Fieldwork.reroute: 1,
    Fieldwork.batch: 3,
    Fieldwork.settle_a_batch: 4,
    Fieldwork.say_who_was_paid: 1,
    Fieldwork.close: 0.5,
    Fieldwork.reopen: 2,
}


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2))])
def test_nobody_is_overpaid_or_admitted_twice_and_the_totals_agree(make_study, owner, seed):
    study = make_study(
        cases=2,
        attention_checks=[],
        screening_questions=[SCREENER],
        pay={"base": "8.50", "bonus_per_right": "0.10", "screen_out": "0.15"},
    )
    random = Random(seed)
    fieldwork = Fieldwork(study, owner, random)
    for event in random.choices(list(EVENTS), list(EVENTS.values()), k=120):
        with suppress(Refusal), transaction.atomic():
            event(fieldwork)
        fieldwork.check_totals()
    assert fieldwork.paid > 0

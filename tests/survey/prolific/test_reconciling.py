import csv
from datetime import date
from decimal import Decimal

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from survey.domain.fieldwork.erasure import withdraw
from survey.domain.pay.adjustments import adjust_pay, record_approval, route_base_pay, withhold_pay
from survey.domain.pay.ledger import amount_owed, ledger_totals
from survey.domain.pay.payouts import create_batch, discard_batch, mark_paid
from survey.exports.exporting import export_table
from survey.prolific.export import Submission, read_submissions
from survey.prolific.grounds import grounds_in
from survey.prolific.reconciling import (
    Enrolled,
    reconcile,
    reconcile_export,
)
from survey.prolific.rules import bonus_lines
from survey.rules.refusal import Refusal
from tests.support.fieldwork import add_rows, finisher, rightly
from tests.support.participants import carry_on, take_part

EXPORT = 'Submission id,Participant id,Status,Languages\r\n007,5f1a,TIMED-OUT,"Czech, Māori"\r\n'


@pytest.fixture
def study(make_study):
    """Long enough for two attention checks."""
    return make_study()


def finished(who, **facts):
    return Enrolled(f"p-{who}", who, f"s-{who}", reached="finished", **facts)


def submitted(who, status="awaiting review"):
    return Submission(who, f"s-{who}", status)


@given(st.lists(st.integers(-500, 10_000_000)))
def test_bonus_lines_send_exactly_the_amounts_above_zero(amounts):
    lines = bonus_lines(("id", amount) for amount in amounts).splitlines()

    sent = [Decimal(line.removeprefix("id,")) * 100 for line in lines]
    assert sent == [amount for amount in amounts if amount > 0]
    assert all(line[-3] == "." for line in lines)


@pytest.mark.parametrize(
    "content",
    [
        EXPORT.encode(),
        EXPORT.encode("utf-8-sig"),
        EXPORT.replace(",", "\t").encode("utf-16"),
        EXPORT.replace(",", ";").replace("TIMED-OUT", "Timed_out").encode(),
        b"STATUS,participant_id,session_id\nTIMED OUT, 5f1a ,007\n\n",
    ],
)
def test_an_export_reads_the_same_however_it_was_saved(content):
    assert read_submissions(content) == [Submission("5f1a", "007", "timed out")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (EXPORT.replace("5f1a", "5.6E+23"), "a spreadsheet turned into a number"),
        (EXPORT.replace("TIMED-OUT", ""), "Row 2.*needs the submission’s status"),
        (EXPORT.replace("Status", "Age"), "no column “Status”"),
        ("", "empty"),
    ],
)
def test_a_spoilt_export_is_refused_with_the_cause(text, cause):
    with pytest.raises(Refusal, match=cause):
        read_submissions(text.encode())


def test_speed_is_a_ground_only_three_deviations_below_the_mean(study):
    for number in range(40):
        add_rows(study, seconds=3_600 + 10 * number, finished_at=timezone.now())
    add_rows(study, seconds=2_600, finished_at=timezone.now())
    (racer,) = add_rows(study, seconds=300, finished_at=timezone.now())

    assert list(grounds_in(study)) == [racer.public_id]


def test_a_lone_finisher_is_never_too_fast(study):
    finisher(study, "ann", minutes=0.1)
    assert grounds_in(study) == {}


def test_withdrawing_does_not_undo_failed_checks(study):
    withdraw(participant=(ann := finisher(study, "ann", fail_checks=2)))
    assert grounds_in(study) == {ann.public_id: ["failed 2 attention checks"]}


@pytest.mark.parametrize("order", [1, -1])
def test_a_second_attempt_that_was_submitted_counts(order):
    attempts = [submitted("ann", "returned"), Submission("ANN", "second", "approved")][::order]

    found = reconcile([finished("ann")], attempts)

    assert (found.matched, found.not_submitted, found.without_data) == (1, [], [])


def test_someone_whose_id_prolific_withholds_is_found_by_submission():
    found = reconcile([finished("ann")], [Submission("CONSENT_REVOKED", "s-ann", "returned")])

    assert [line.recruiter_id for line in found.not_submitted] == ["ann"]
    assert not found.not_in_file


@pytest.fixture
def findings(study, owner):
    """The lists that a row of Prolific's export puts its person in, with the advice of each."""

    def of(row):
        content = f"Participant id,Status,Completion code\n{row}".encode()
        found = vars(reconcile_export(study=study, content=content, user=owner))
        return {
            name: lines[0].advice for name, lines in found.items() if type(lines) is list and lines
        }

    return of


def test_base_pay_in_a_bonus_line_is_noticed_once_prolific_approves(study, owner, findings):
    route_base_pay(participant=finisher(study, "ann"), as_bonus=True, user=owner)
    assert findings("ann,TIMED-OUT,") == {"not_submitted": ""}
    assert findings("ann,APPROVED,") == {"paid_twice": "let Prolific pay it after all."}
    batch = create_batch(study=study, user=owner)
    assert "discard their open batch" in findings("ann,APPROVED,")["paid_twice"]
    mark_paid(batch=batch, user=owner)
    assert "Do not approve" in findings("ann,AWAITING REVIEW,")["paid_twice"]
    assert "paid twice" in findings("ann,APPROVED,")["paid_twice"]


def test_whoever_timed_out_unfinished_is_listed(study, owner, findings):
    ann = take_part(study, pid="ann", stop_after=3)
    assert "add an adjustment" in findings("ann,TIMED-OUT,")["unfinished"]
    adjust_pay(participant=ann, amount=100, reason="For their time", user=owner)
    assert findings("ann,TIMED-OUT,") == {"unfinished": ""}


def test_a_decliner_is_known_by_their_code(study, findings):
    code = study.protocol.instrument.codes.no_consent
    assert list(findings(f"ann,AWAITING REVIEW,{code.lower()}")) == ["declined"]
    assert list(findings("ann,AWAITING REVIEW,OTHER")) == ["without_data"]


def test_the_advice_can_be_followed(study, owner, findings):
    ann = finisher(study, "ann", fail_checks=2)
    batch = create_batch(study=study, user=owner)
    advice = "discard their open batch, then withhold their pay."
    assert findings("ann,REJECTED,") == {"rejected_but_due": advice}
    discard_batch(batch=batch, user=owner)
    withhold_pay(participant=ann, reason="Rejected", user=owner)
    assert findings("ann,REJECTED,") == {}
    assert findings("ann,AWAITING REVIEW,")["may_reject"] == "Their pay is withheld already."
    assert "Record that" in findings("ann,APPROVED,")["withheld_but_submitted"]
    record_approval(participant=ann, user=owner)
    assert (ledger_totals(study).paid, ledger_totals(study).due) == (850, 0)
    assert findings("ann,APPROVED,") == {"may_reject": "They are approved, so it is too late."}


def pay_up(study, owner):
    mark_paid(batch=create_batch(study=study, user=owner), user=owner)


@pytest.mark.parametrize("remedy", ["as a bonus", "an adjustment"])
def test_someone_who_timed_out_is_paid_and_counted_once(study, owner, findings, remedy):
    ann = finisher(study, "ann")
    pay_up(study, owner)
    if remedy == "as a bonus":
        assert "send it as a bonus" in findings("ann,TIMED-OUT,")["not_submitted"]
        route_base_pay(participant=ann, as_bonus=True, user=owner)
    else:
        adjust_pay(participant=ann, amount=850, reason="Prolific paid no fee", user=owner)
    pay_up(study, owner)

    for _ in range(2):
        assert findings("ann,TIMED-OUT,") == {"not_submitted": ""}
    file = b"".join(export_table(study=study, table="payments", user=owner).content)
    (row,) = csv.DictReader(file.decode("utf-8-sig").splitlines())
    assert (row["total"], row["paid_out"], row["payout"]) == ("9.10", "9.10", "paid")
    assert amount_owed(study) == 0


def test_the_rest_of_an_advance_is_not_owed_once_prolific_has_approved(study, owner, findings):
    ann = take_part(study, pid="ann", stop_after=1)
    adjust_pay(participant=ann, amount=300, reason="For their time", user=owner)
    pay_up(study, owner)
    carry_on(ann, rightly)
    assert "Record that" in findings("ann,APPROVED,")["paid_twice"]
    record_approval(participant=ann, user=owner)
    assert (ledger_totals(study).paid, amount_owed(study)) == (1_150, 0)


def test_an_erased_finisher_did_not_submit_without_data(study, owner, findings):
    ann = finisher(study, "ann")
    pay_up(study, owner)
    withdraw(participant=ann)
    assert findings("ANN,APPROVED,") == {"erased": ""}


def test_one_failed_check_is_a_ground_in_a_study_under_five_minutes(make_study):
    for minutes, expected in [(4, 1), (5, 0)]:
        study = make_study(f"in-{minutes}", expected_minutes=minutes)
        finisher(study, "ann", fail_checks=1)
        assert len(grounds_in(study)) == expected


def test_an_export_gives_the_day_that_prolific_pays():
    rows = ["a,AWAITING REVIEW,2027-01-01T23:30:00.123000Z", "b,AWAITING REVIEW,", "c,APPROVED,x"]
    found = read_submissions("\n".join(["Participant id,Status,Completed at", *rows]).encode())
    assert [one.paid_unasked_on for one in found] == [date(2027, 1, 22), None, None]

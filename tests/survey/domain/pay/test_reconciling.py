from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from survey.domain.pay.reconciling import Record, Submission, read_submissions, reconcile
from survey.rules.prolific import bonus_lines
from survey.rules.refusal import Refusal

EXPORT = 'Submission id,Participant id,Status,Languages\r\n007,5f1a,TIMED-OUT,"Czech, Māori"\r\n'


def finished(who, **facts):
    return Record(f"p-{who}", who, f"s-{who}", finished=True, progress="", **facts)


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


def test_speed_is_a_ground_only_three_deviations_below_the_mean():
    usual = [finished(str(number), seconds=3_600 + 10 * number) for number in range(40)]
    brisk = finished("brisk", seconds=2_600, exclusions=["under 45 minutes"])
    racer = finished("racer", seconds=300, exclusions=["under 45 minutes"])
    records = [*usual, brisk, racer]

    found = reconcile(records, [submitted(record.recruiter_id) for record in records])

    assert [line.recruiter_id for line in found.may_reject] == ["racer"]
    assert [line.recruiter_id for line in found.only_excluded] == ["brisk"]


def test_a_lone_finisher_is_never_too_fast():
    assert not reconcile([finished("ann", seconds=1)], [submitted("ann")]).may_reject


@pytest.mark.parametrize("order", [1, -1])
def test_a_second_attempt_that_was_submitted_counts(order):
    attempts = [submitted("ann", "returned"), Submission("ANN", "second", "approved")][::order]

    found = reconcile([finished("ann")], attempts)

    assert (found.matched, found.not_submitted, found.without_data) == (1, [], [])


def test_someone_whose_id_prolific_withholds_is_found_by_submission():
    found = reconcile([finished("ann")], [Submission("CONSENT_REVOKED", "s-ann", "returned")])

    assert [line.recruiter_id for line in found.not_submitted] == ["ann"]
    assert not found.not_in_file

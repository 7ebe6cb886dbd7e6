import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from survey.domain.fieldwork.erasure import withdraw
from survey.domain.fieldwork.screening import included_participants
from survey.domain.pay.doubts import note_restoration
from survey.domain.pay.payouts import create_batch
from tests.support.fieldwork import address, finisher, words
from tests.support.participants import take_part


def boxes(response):
    return dict(re.findall(r'<textarea id="(\w+)-lines"[^>]*>([^<]*)</textarea>', response.text))


def test_from_due_to_paid(study, owner_client):
    finisher(study, "ann")
    finisher(study, "bob", right=False)
    finisher(study, "cat", fail_checks=2)
    assert "3 participants are due £26.70" in words(owner_client.get(address("pay", study)))

    review = owner_client.post(address("batch-new", study), follow=True)
    assert boxes(review) == {"approve": "ann\nbob\ncat", "bonus": "ann,0.60\ncat,0.60"}
    assert "Total £26.70" in words(review)
    assert "1 of these participants failed attention checks" in words(review)

    batch = study.batches.get()
    after = owner_client.post(address("batch-paid", study, batch), follow=True)
    assert "Due £0.00 In open batches £0.00 Paid £26.70" in words(after)
    assert boxes(owner_client.get(address("batch", study, batch))) == {}


def test_a_second_click_makes_no_second_batch(study, owner_client):
    finisher(study, "ann")
    owner_client.post(address("batch-new", study))

    assert "Nothing is due" in words(owner_client.post(address("batch-new", study), follow=True))
    assert study.batches.count() == 1


def test_paying_and_discarding_ask_first(study, owner, owner_client):
    finisher(study, "ann")
    batch = create_batch(study=study, user=owner)
    paid, discard = (address(name, study, batch) for name in ("batch-paid", "batch-discard"))

    review = owner_client.get(address("batch", study, batch)).text
    assert f'href="{paid}"' in review
    assert f'href="{discard}"' in review
    assert "£0.60" in words(owner_client.get(paid))
    assert "lines have been shown" in words(owner_client.get(discard))
    assert study.batches.get().paid_at is None


@pytest.mark.parametrize("cause", ["discarded", "restored", "restored in a batch"])
def test_who_may_have_been_paid_is_kept_apart_until_an_owner_says(study, owner_client, cause):
    def next_lines():
        return boxes(owner_client.post(address("batch-new", study), follow=True)).get("approve")

    ann, bob = finisher(study, "ann"), finisher(study, "bob")
    if cause != "restored":
        assert next_lines() == "ann\nbob"
    if cause == "discarded":
        owner_client.post(address("batch-discard", study, study.batches.get()))
    else:
        note_restoration()
    for batch in study.batches.all():
        assert boxes(owner_client.get(address("batch", study, batch))) == {}
    assert next_lines() is None
    finisher(study, "cat")
    assert "Due £9.10 May have been paid £18.20 In open batches £0.00" in words(
        owner_client.get(address("pay", study))
    )
    assert next_lines() == "cat"
    withhold = {"action": "withhold", "reason": "Why"}
    refused = owner_client.post(address("participant-pay", study, ann), withhold)
    assert "first say whether they were" in words(refused)

    page = address("doubts", study)
    assert "ann £8.50 £0.60" in words(owner_client.get(page))
    for person, answer in [(ann, "paid"), (ann, "paid"), (ann, "unpaid"), (bob, "unpaid")]:
        after = owner_client.post(
            page, {"participant": person.public_id, "answer": answer}, follow=True
        )

    assert "Paid £9.10" in words(after)
    assert "May have been" not in words(after)
    next_lines()
    batch = bob.ledger.first().batch
    assert boxes(owner_client.get(address("batch", study, batch)))["approve"] == "bob"


@pytest.mark.parametrize(
    ("clicks", "lines"),
    [
        (["as_bonus"], {"bonus": "ann,9.10"}),
        (["as_bonus", "by_approval"], {"approve": "ann", "bonus": "ann,0.60"}),
    ],
)
def test_sending_base_pay_as_a_bonus(study, owner_client, clicks, lines):
    page = address("participant-pay", study, finisher(study, "ann"))
    for action in clicks:
        assert f'value="{action}"' in owner_client.get(page).text
        owner_client.post(page, {"action": action})
    assert boxes(owner_client.post(address("batch-new", study), follow=True)) == lines


def test_adjusting_withholding_and_restoring(study, owner_client):
    page = address("participant-pay", study, finisher(study, "ann"))

    def post(**data):
        return owner_client.post(page, {"reason": "<b>Why</b>", **data}, follow=True)

    adjusted = post(action="adjust", amount="1.15")
    assert "Adjustment £1.15 Due <b>Why</b>" in words(adjusted)
    assert "Adjustment −£10.25 Withheld" in words(post(action="withhold"))
    post(action="restore")
    assert boxes(owner_client.post(address("batch-new", study), follow=True))["bonus"] == "ann,1.75"


def test_withholding_warns_where_it_cannot_be_undone(study, owner_client):
    ann = finisher(study, "ann")
    page = address("participant-pay", study, ann)
    assert "cannot be undone" not in words(owner_client.get(page))
    withdraw(participant=ann)
    assert "erases those ids, and cannot be undone" in words(owner_client.get(page))


@pytest.mark.parametrize("amount", ["", "0", "0.001", "1,50", "NaN", "1e9", "-20"])
def test_a_faulty_amount_keeps_the_reason(study, owner_client, amount):
    ann = finisher(study, "ann")
    data = {"action": "adjust", "amount": amount, "reason": "Typed with care"}

    response = owner_client.post(address("participant-pay", study, ann), data)

    assert response.context["adjustment"].errors
    assert 'value="Typed with care"' in response.text
    assert ann.ledger.count() == 2


def upload(client, study, text):
    file = SimpleUploadedFile("export.csv", text.encode())
    return client.post(address("reconcile", study), {"file": file})


def test_reconciliation_lists_those_without_data_and_those_timed_out(study, owner_client):
    for pid in ("fine", "late", "rejected", "missing"):
        finisher(study, pid)
    finisher(study, "sloppy", fail_checks=1)
    finisher(study, "asleep", fail_checks=2)
    withdraw(participant=finisher(study, "regretful"))
    take_part(study, pid="partial", stop_after=1)
    submitted = ("fine", "sloppy", "asleep", "partial", "ghost", "regretful")
    rows = [f"{pid},AWAITING REVIEW" for pid in submitted]
    rows += ["late,TIMED-OUT", "rejected,REJECTED", "gone,RETURNED"]

    page = words(upload(owner_client, study, "\n".join(["Participant id,Status", *rows])))

    assert "Of 9 submissions in the file, 7 match" in page
    for heading, lines in {
        "Submitted without data 2": "partial Awaiting review Stopped after 0 of the cases",
        "timed out or not submitted 1": "late Timed out Finished in 60.0 minutes",
        "May be rejected 1": "asleep Awaiting review Failed 2 attention checks",
        "Excluded, but must be paid 2": "sloppy Awaiting review Failed 1 attention check",
        "but still due here 1": "rejected Rejected",
        "but not in the file 1": "missing Not in the file",
    }.items():
        rows = page.split(heading)[1].split("On Prolific Here ")[1]
        rows = rows.removeprefix("What to do ").replace(" Prolific pays it after 21 days.", "")
        assert rows.startswith(lines)
    assert "ghost" not in "".join(study.activity.values_list("text", flat=True))


def test_the_wrong_file_is_named_as_such(study, owner_client):
    finisher(study, "ann")

    assert "no column “Participant id”" in words(upload(owner_client, study, "age,sex\n30,F"))
    other_study = upload(owner_client, study, "Participant id,Status\nzed,APPROVED")
    assert "Nobody matches" in words(other_study)


def test_those_who_took_their_submission_back_are_left_out_and_can_be_erased(study, owner_client):
    returned, revoked, _ = (finisher(study, pid) for pid in ("returned", "revoked", "fine"))
    rows = ["returned,RETURNED,30", "revoked,APPROVED,CONSENT_REVOKED", "fine,APPROVED,40"]

    page = upload(owner_client, study, "\n".join(["Participant id,Status,Age", *rows]))

    ticked = re.findall(r'name="participant" value="(\w+)"', page.text)
    assert ticked == [returned.public_id, revoked.public_id]
    assert [person.identity.recruiter_id for person in included_participants(study)] == ["fine"]
    erase = address("reconcile-erase", study)
    assert "still owed £18.20" in words(owner_client.post(erase, {"participant": ticked}))
    assert study.participants.filter(cases_judged=6).count() == 3
    owner_client.post(erase, {"participant": ticked, "confirmed": "1"})
    assert study.participants.get(cases_judged=6).identity.recruiter_id == "fine"

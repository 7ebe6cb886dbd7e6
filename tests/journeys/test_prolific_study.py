"""From a draft to a paid study in Chromium, with a real worker and nothing copied by hand."""

import pytest
from playwright.sync_api import expect

from survey.models import Study
from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.installation import wait_until
from tests.support.prolific import TOKEN, checked_stand_in

TERMS = {"cases": 2, "attention_checks": [], "repeated_cases": 0}
TERMS["pay"] = {"base": "9", "bonus_per_right": "0.25"}


@pytest.mark.slow
def test_from_a_draft_to_a_paid_study(
    make_study, live_server, beside_server, settings, tmp_path, caplog, browser, page
):
    make_study(**TERMS)
    Study.objects.update(state=Study.State.DRAFT)
    with checked_stand_in() as prolific:
        settings.PROLIFIC_URL = beside_server.environment["LIKEWISE_PROLIFIC_URL"] = prolific.url
        with (tmp_path / "log").open("w") as log, beside_server.working(stderr=log):
            page.set_viewport_size({"width": 320, "height": 700})
            start_session(page, live_server.url, "admin")
            page.goto(f"{live_server.url}/admin/studies/trial/")
            publish(page)
            (study,) = prolific.studies.values()
            assert (study["status"], prolific.balance) == ("ACTIVE", 1_000_000 - 2_520)

            # They give opposite answers, so between them they are right about each case.
            for answer in ("first", "last"):
                take_part(browser, prolific, study, answer)
            prolific.add_submission(study["id"])
            pay(page)

            follow(page, "Design")
            press(page, "Close")
            # It is stopped, and the stranger's submission still waits.
            wait_until(lambda: study["status"] == "AWAITING REVIEW")
    *finishers, stranger = prolific.submissions.values()
    assert [one["status"] for one in finishers] == ["APPROVED"] * 2
    assert sum(sum(one["bonus_payments"]) for one in finishers) == 50
    assert (stranger["status"], "return_requested" in stranger) == ("AWAITING REVIEW", True)
    folders = (tmp_path, settings.LIKEWISE_HOME, settings.MEDIA_ROOT)  # log, database and files
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    assert not any(TOKEN.encode() in file.read_bytes() for file in files)
    assert TOKEN not in caplog.text


def publish(page):
    follow(page, "Prolific")
    page.get_by_label("API token").fill(TOKEN)
    press(page, "Connect")
    check(page, "Prolific accepts the token.")
    page.get_by_label("Description").fill("Judge two cases.")
    page.get_by_label("Places").fill("2")
    press(page, "Create the draft")
    press(page, "Require signed links")
    check(page, "Newcomers now need a link")
    follow(page, "Publish…")
    check(page, "Publishing commits £25.20")
    press(page, "Publish for £25.20")
    check(page, "is active on Prolific")


def take_part(browser, prolific, study, answer):
    submission = prolific.add_submission(study["id"], "ACTIVE")
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(prolific.link_for(submission))
        while not (way_back := page.get_by_role("link", name="Return to Prolific")).count():
            for question in page.get_by_role("group").all():
                getattr(question.get_by_role("radio"), answer).check()
            with page.expect_navigation():
                page.get_by_role("button").first.click()
        code = way_back.get_attribute("href").partition("cc=")[2]
    (known,) = (one for one in study["completion_codes"] if one["code"] == code)
    assert known["code_type"] == "COMPLETED"
    submission.update(status="AWAITING REVIEW", entered_code=code)


def pay(page):
    follow(page, "Reconcile")
    press(page, "Sync now")
    check(page, "2 submissions on Prolific match")
    page.get_by_role("link", name="Review").click()
    page.get_by_label("Didn’t finish the study").check()
    press(page, "Request a return")
    check(page, "has asked them to return")
    follow(page, "Pay")
    press(page, "Make a payout batch")
    check(page, "nobody is paid twice")
    follow(page, "Pay through Prolific…")
    check(page, "approves up to 2 submissions")
    page.get_by_role("button", name="Pay £18.50").dblclick()
    check(page, "is paid. Approved 2 submissions, and sent £0.50 in bonuses.")


def check(page, text):
    expect(page.get_by_text(text).first).to_be_visible(timeout=60_000)
    assert not overflows(page)
    assert accessibility_violations(page) == []


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()

import pytest
from playwright.sync_api import expect

from survey.domain.pay.doubts import note_restoration
from survey.domain.pay.payouts import create_batch
from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.fieldwork import add_rows, address, finisher

pytestmark = pytest.mark.slow


def test_the_monitor_updates_itself(live_server, study, page):
    page.clock.install()
    start_session(page, live_server.url, "admin")
    page.goto(live_server.url + address("monitor", study))
    expect(page.get_by_text("Nobody has started yet")).to_be_visible()

    for finished in (1, 2):
        add_rows(study, seconds=3_600)
        page.clock.fast_forward(5_000)
        expect(page.get_by_text(f"over {finished} finisher")).to_be_visible(timeout=60_000)


def test_pages_fit_a_phone_and_pass_axe(live_server, make_study, owner, page):
    study = make_study(conditions=[{"key": "a", "label": "A"}, {"key": "b", "label": "B"}])
    ann = finisher(study, "5f1a" * 6, fail_checks=2)
    add_rows(study, status="started")
    batch = create_batch(study=study, user=owner)
    page.set_viewport_size({"width": 360, "height": 740})
    start_session(page, live_server.url, "admin")

    for path in (
        *(
            address(name, study)
            for name in ("study", "monitor", "participants", "screening", "pay")
        ),
        address("participant", study, ann),
        address("participant-erase", study, ann),
        address("erase-ids", study),
        address("batch", study, batch),
    ):
        page.goto(live_server.url + path)
        assert not overflows(page), path
        assert accessibility_violations(page) == [], path


def test_the_pages_of_doubtful_pay_fit_a_phone_and_pass_axe(live_server, study, page):
    ann, _ = (finisher(study, digit * 24) for digit in "56")
    note_restoration()
    page.set_viewport_size({"width": 360, "height": 740})
    start_session(page, live_server.url, "admin")
    for path in (address("participant-pay", study, ann), address("doubts", study)):
        page.goto(live_server.url + path)
        assert (overflows(page), accessibility_violations(page)) == (False, []), path

    page.get_by_label(f"Choose {'5' * 24}").check()
    page.get_by_role("button", name="The chosen were paid").click()
    expect(page.get_by_label(f"Choose {'6' * 24}")).not_to_be_checked()
    page.get_by_role("link", name="Choose everyone").click()
    page.get_by_role("button", name="The chosen were not paid").click()
    expect(page.get_by_text("1 participant is due £9.10")).to_be_visible()


def test_a_page_shows_what_it_will_do(live_server, study, page):
    finisher(study, "5f1a" * 6)
    page.clock.install()
    start_session(page, live_server.url, "admin")

    page.goto(live_server.url + address("screening", study))
    page.get_by_label("Least time").fill("3")
    page.get_by_role("button", name="Show the effect").click()
    page.get_by_text("Not applied yet").wait_for()
    page.get_by_label("Least time").fill("7")
    page.get_by_role("button", name="Apply these thresholds").click()
    expect(page.locator(".lead")).to_contain_text("at least 7 minutes")

    page.goto(live_server.url + address("data", study))
    page.locator("[name=included]").select_option("true")
    page.wait_for_url("**included=true**")
    page.get_by_role("link", name="Monitor").click()
    page.go_back()
    expect(page.locator("[name=included]")).to_have_value("true")
    assert "included=true" in page.get_by_label("Judgments as CSV").get_attribute("href")
    page.go_back()
    assert "/screening/" in page.url

    page.goto(live_server.url + address("monitor", study))
    page.context.clear_cookies()
    page.clock.fast_forward(5_000)
    page.wait_for_url("**/login/?next=**monitor/")

import pytest
from playwright.sync_api import expect

from survey.domain.pay.payouts import create_batch
from tests.support.browser import accessibility_violations, overflows, sign_in
from tests.support.fieldwork import add_rows, address, finisher

pytestmark = pytest.mark.slow


def test_the_monitor_updates_itself(live_server, study, page):
    page.clock.install()
    sign_in(page, live_server.url, "admin")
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
    sign_in(page, live_server.url, "admin")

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

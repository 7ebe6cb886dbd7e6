"""From the published study to pages that compare a model with its twenty people, and audit it."""

import pytest

from likewise.samples import PUBLISHED, make_samples
from survey.domain.asking.dispatching import RunDispatcher
from tests.support.browser import accessibility_violations, overflows, sign_in
from tests.support.chat import ChatServer, penalises_women
from tests.support.jobs import run_all_jobs

pytestmark = pytest.mark.slow

KEY = "sk-made-up-key-for-the-stand-in"


def test_a_model_that_penalises_women_is_asked_compared_and_exposed(
    page, live_server, owner, public_data
):
    def press(name):
        page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).click()

    def check_page():
        assert (accessibility_violations(page), overflows(page)) == ([], False)

    def analyse(link):
        page.goto(model_page)
        press(link)
        press("Run analysis")
        run_all_jobs()
        page.reload()
        return page.locator(".finding").first.inner_text()

    owner.is_superuser = True
    owner.save()
    assert make_samples(owner=owner, say=print).slug == PUBLISHED
    page.set_viewport_size({"width": 320, "height": 640})
    sign_in(page, live_server.url, "admin")

    with ChatServer(penalises_women, key=KEY) as server:
        press("Model servers")
        for label, value in {"Name": "Lab", "Address": server.url, "Key": KEY}.items():
            page.get_by_label(label, exact=True).fill(value)
        press("Save the server")
        check_page()

        page.goto(f"{live_server.url}/admin/studies/{PUBLISHED}/models/")
        press("Ask a model")
        page.get_by_label("Model", exact=True).fill("stand-in")
        press("Show what would be sent")
        assert f"go to {server.url}, on this machine" in page.inner_text("#content")
        assert not server.requests
        check_page()

        press("Send 800 requests")
        page.get_by_text("Waiting to start").wait_for()
        RunDispatcher.for_worker("tests").tick()
        page.get_by_text("gave 800 valid answers").wait_for()
        model_page = page.url
        check_page()

    assert "“stand-in” agrees with people" in analyse("Compare it with people")
    stand_in = page.get_by_role("table").filter(has_text="Winning rate")
    assert stand_in.locator("tbody tr > *").all_inner_texts()[:2] == ["stand-in", "20"]
    check_page()
    assert "answers 1 higher for Female than for Male" in analyse("Audit it")
    assert "COMPAS" in page.inner_text("#content")
    check_page()

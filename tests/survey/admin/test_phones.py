import pytest
from django.urls import reverse

from survey.domain.taking_part.simulation import simulate
from tests.support.browser import overflows, sign_in


@pytest.mark.slow
def test_wide_tables_fit_a_phone_without_a_script(study, owner, live_server, browser):
    simulate(study=study, count=1)
    phone = {"width": 320, "height": 600}
    with browser.new_context(java_script_enabled=False, viewport=phone) as context:
        sign_in(page := context.new_page(), live_server.url, owner.username)
        for path in (reverse("admin:participants", args=[study.slug]), "/manual/reference/"):
            page.goto(live_server.url + path)
            assert page.locator("table").first.is_visible()
            assert not overflows(page)

import pytest
from playwright.sync_api import expect

from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.design import address, instrument_of

PAGES = [
    *(
        "design",
        "team",
        "design-texts",
        "design-institution",
        "design-cases",
        "design-vignette",
        "design-phrasing 0",
    ),
    *("design-questions", "design-question approve", "design-question adult", "design-checks"),
    *("design-conditions", "design-condition hidden", "design-pay", "design-wording"),
    *("design-upload", "design-version 1", "design-delete"),
]


@pytest.mark.slow
def test_every_page_is_accessible_and_fits_a_phone(live_server, loans, owner, page):
    page.set_viewport_size({"width": 360, "height": 800})
    start_session(page, live_server.url, owner.username)
    paths = [address(name, loans, *arguments) for name, *arguments in map(str.split, PAGES)]
    faults = {}
    for path in ["/admin/new-study/", *paths]:
        assert page.goto(live_server.url + path, wait_until="networkidle").ok
        if (found := (accessibility_violations(page), overflows(page))) != ([], False):
            faults[path] = found
    assert faults == {}

    page.goto(live_server.url + address("design-question-new", loans, "questions", "scale"))
    page.get_by_label("Question", exact=True).fill("Is it fair?")
    page.get_by_role("link", name="Agreement, seven points").click()
    expect(page.locator("[name=options-6-label]")).to_have_value("Strongly agree")
    with page.expect_navigation():
        page.get_by_role("button", name="Save").click()
    added = instrument_of(loans).questions[-1]
    assert (added.text, added.ends) == ("Is it fair?", (1, 7))

import pytest

from survey.models import Judgment
from tests.support.browser import accessibility_violations, overflows
from tests.support.participants import take_part

ENTRY = "/s/trial/?PROLIFIC_PID=abc&STUDY_ID=def&SESSION_ID=ghi"
BACKGROUND = [
    {"key": "age", "text": "Your age", "type": "number"},
    {"key": "job", "text": "Your job", "type": "text", "required": False},
]


@pytest.fixture
def first_case(live_server, make_study):
    return live_server.url + take_part(make_study(attention_checks=[]), stop_after=1).resume_path


def test_number_keys_answer_and_enter_goes_on(page, first_case):
    page.goto(first_case)
    page.keyboard.type("425\n")
    page.get_by_text("Page 3 of 7").wait_for()
    page.wait_for_load_state()
    page.get_by_label("Neither").first.click()
    page.keyboard.type("13\n", delay=30)
    page.get_by_text("Page 4 of 7").wait_for()
    assert [judgment.answers for judgment in Judgment.objects.order_by("position")] == [
        {"likelihood": "4", "bail": "no", "confidence": "5"},
        {"likelihood": "3", "bail": "yes", "confidence": "3"},
    ]


def test_the_keyboard_alone_works_without_javascript(browser, first_case):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(first_case)
        for key in ["Tab", "ArrowDown", "Tab", "Space", "Tab", "Space", "Tab", "Enter"]:
            page.keyboard.press(key)
        page.get_by_text("Page 3 of 7").wait_for()
        assert context.cookies() == []
    assert Judgment.objects.get().answers == {"likelihood": "2", "bail": "yes", "confidence": "1"}


def test_the_back_button_shows_the_current_page(page, first_case):
    page.goto(first_case)
    for number in (3, 4):
        page.keyboard.type("111\n")
        page.get_by_text(f"Page {number} of 7").wait_for()
        page.wait_for_load_state()
    page.go_back()
    page.get_by_text("Page 4 of 7").wait_for()
    assert Judgment.objects.count() == 2


def test_the_first_load_is_small_and_all_our_own(page, live_server, study):
    responses = []
    page.on("response", lambda response: responses.append(response))
    page.goto(live_server.url + ENTRY, wait_until="networkidle")
    assert len(responses) >= 3
    assert all(response.ok and response.url.startswith(live_server.url) for response in responses)
    assert sum(len(response.body()) for response in responses) < 50_000


@pytest.mark.parametrize("width", [320, 1100])
def test_every_page_is_accessible_and_fits(page, live_server, make_study, width):
    checks = [{"question": "likelihood", "answer": "2"}]
    make_study(cases=1, attention_checks=checks, questions_after=BACKGROUND)
    page.set_viewport_size({"width": width, "height": 640})

    def inspect_then_press(name, role="button"):
        assert accessibility_violations(page) == []
        assert not overflows(page)
        with page.expect_navigation():
            page.get_by_role(role, name=name).click()

    page.goto(live_server.url + ENTRY)
    inspect_then_press("I agree")
    inspect_then_press("Continue")  # instructions
    inspect_then_press("Continue")  # a case, left empty
    for label in ("Extremely likely", "Yes", "Completely guessing"):
        page.get_by_label(label).check()
    inspect_then_press("Continue")  # the case, with its errors
    page.get_by_label("Unlikely", exact=True).check()
    inspect_then_press("Continue")  # the check
    inspect_then_press("Continue")  # background questions, left empty
    page.get_by_label("Your age").fill("30")
    inspect_then_press("Continue")
    assert page.get_by_text("Your completion code is").is_visible()
    inspect_then_press("Withdraw", role="link")
    inspect_then_press("Withdraw and erase")

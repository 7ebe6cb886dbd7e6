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


def chosen(page):
    return page.evaluate("Object.fromEntries(new FormData(document.querySelector('form')))")


def test_number_keys_never_change_an_answer(page, first_case):
    page.goto(first_case)
    page.get_by_label("Yes").check()
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.keyboard.type("42")
    page.keyboard.type("11")
    assert chosen(page).items() >= {"likelihood": "4", "bail": "yes", "confidence": "2"}.items()


def test_keys_follow_numbered_labels_and_digits_reach_a_box(page, live_server, make_study):
    options = [{"key": f"p{point}", "label": str(point)} for point in range(11)]
    scales = [{"key": key, "text": key, "type": "scale", "options": options} for key in "abc"]
    study = make_study(questions_before=[*scales, BACKGROUND[0]], instructions="")
    page.goto(live_server.url + take_part(study, stop_after=0).resume_path)
    page.keyboard.type("7010")
    page.keyboard.type("34")
    assert chosen(page).items() >= {"a": "p7", "b": "p0", "c": "p10", "age": "34"}.items()


def test_a_double_tap_on_continue_answers_nothing_on_the_next_page(page, first_case):
    page.goto(first_case)
    page.keyboard.type("111")
    with page.expect_navigation(wait_until="domcontentloaded"):
        page.get_by_role("button", name="Continue").click()
    # Time stands at 280 ms on the new page, however slow the machine.
    page.evaluate("""() => {
        document.body.style.animationName = "none";
        getComputedStyle(document.body).animationName;
        document.body.style.animationName = "";
        for (const one of document.getAnimations()) { one.pause(); one.currentTime = 280; }
    }""")
    option = page.get_by_label("Neither").first.bounding_box()
    page.mouse.click(option["x"] + 2, option["y"] + 2)
    assert "likelihood" not in chosen(page)
    page.evaluate("document.getAnimations().forEach((one) => one.finish())")
    page.mouse.click(option["x"] + 2, option["y"] + 2)
    assert chosen(page)["likelihood"] == "3"


@pytest.mark.parametrize("with_javascript", [True, False])
def test_back_after_an_error_shows_a_page(browser, first_case, with_javascript):
    with browser.new_context(java_script_enabled=with_javascript) as context:
        page = context.new_page()
        page.goto(first_case)
        page.keyboard.press("Tab")
        with page.expect_navigation():
            page.get_by_role("button", name="Continue").press("Enter")
        for label in ("Extremely likely", "Yes", "Completely guessing"):
            page.get_by_label(label).press("Space")
        page.get_by_role("button", name="Continue").press("Enter")
        page.get_by_text("Page 3 of 7").wait_for()
        page.go_back()
        assert page.get_by_role("button", name="Continue").is_visible()
    assert Judgment.objects.count() == 1


def test_back_to_an_anonymous_consent_page_enrols_nobody_else(page, live_server, make_study):
    study = make_study(recruiter="anonymous")
    page.goto(f"{live_server.url}/s/trial/")
    for _ in range(2):
        page.get_by_role("button", name="I agree").click()
        page.get_by_text("Page 1 of").wait_for()
        page.go_back()
    page.get_by_role("button", name="I do not agree").click()
    page.get_by_text("Withdrawing erases all your answers").wait_for()
    assert study.participants.count() == 1


def test_long_labels_fit_a_narrow_screen(page, live_server, make_study):
    word = "Donaudampfschifffahrtsgesellschaftskapitänsmützenabzeichen"
    options = [{"key": key, "label": f"{word}{key}"} for key in "abc"]
    asked = [
        {"key": kind, "text": word, "type": kind, "options": options}
        for kind in ("scale", "choice")
    ]
    study = make_study(
        questions_before=asked, instructions="", heading=word, wording={"next": word}
    )
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(live_server.url + take_part(study, stop_after=0).resume_path)
    assert page.get_by_label(f"{word}a").count() == 2
    assert not overflows(page)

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


def test_every_page_is_accessible_and_fits(page, live_server, make_study):
    checks = [{"question": "likelihood", "answer": "2"}]
    make_study(cases=1, attention_checks=checks, questions_after=BACKGROUND)

    def inspect_then_press(name, role="button"):
        for width in (1100, 320):
            page.set_viewport_size({"width": width, "height": 640})
            assert (accessibility_violations(page), overflows(page)) == ([], False)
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
    sent = page.evaluate("Object.fromEntries(new FormData(document.querySelector('form')))")
    return {name: value for name, value in sent.items() if name not in ("_signals", "_comments")}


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
    assert page.locator(".shows-key").count() == 0  # which would put each number there twice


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


def test_a_key_answers_the_question_that_one_has_tabbed_back_to(page, first_case):
    page.goto(first_case)
    for key in ("4", "Shift+Tab", "2"):
        page.keyboard.press(key)
    assert chosen(page) == {"_page": "2", "likelihood": "2"}
    for key in ("1", "5", "Shift+Tab", "9", "2", "3"):
        page.keyboard.press(key)
    assert chosen(page) == {"_page": "2", "likelihood": "2", "bail": "no", "confidence": "5"}


class Finger:
    """Touches that the browser itself turns into taps, drags and scrolls."""

    def __init__(self, page):
        self.page, self.session = page, page.context.new_cdp_session(page)

    def move(self, share, across=0, down=0):
        """From this share of the way along the slider."""
        box = self.page.get_by_role("slider").bounding_box()
        x, y = box["x"] + share * box["width"], box["y"] + box["height"] / 2
        self._send("touchStart", [{"x": x, "y": y}])
        for step in range(1, 11) if across or down else ():
            self._send("touchMove", [{"x": x + across * step / 10, "y": y + down * step / 10}])
        self._send("touchEnd", [])

    def _send(self, kind, points):
        self.session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        self.page.evaluate("new Promise(requestAnimationFrame)")


@pytest.fixture
def phone(browser, live_server, make_study):
    """A German page that scrolls, with a slider."""
    chance = {"key": "chance", "text": "Chance", "type": "probability"}
    hours = {"key": "hours", "text": "Hours", "type": "number", "minimum": 0, "maximum": 1}
    notes = [{"key": f"note{n}", "text": "Note", "type": "text", "long": True} for n in range(8)]
    screen = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}

    def open_with(question):
        asked = {"chance": chance, "hours": hours | {"slider": True}}[question]
        study = make_study(
            questions_before=[notes[0], asked, *notes[1:]], wording={"language": "de"}
        )
        page.goto(live_server.url + take_part(study, stop_after=0).resume_path)
        page.evaluate("document.getAnimations().forEach((one) => one.finish())")
        return page

    with browser.new_context(**screen) as context:
        page = context.new_page()
        yield open_with


@pytest.mark.parametrize("typed", ["20", ""])
def test_a_scroll_that_starts_on_the_slider_answers_nothing(phone, typed):
    page = phone("chance")
    page.locator("[name=chance]").fill(typed)
    Finger(page).move(0.8, across=12, down=-150)
    assert page.evaluate("scrollY") > 50
    assert chosen(page)["chance"] == typed
    slider = page.get_by_role("slider")
    assert slider.input_value() == "20" if typed else slider.get_attribute("class") == "unset"


def test_a_tap_or_a_drag_along_the_slider_answers(phone):
    page = phone("chance")
    Finger(page).move(0.5)
    assert chosen(page)["chance"] == "50"
    Finger(page).move(0.5, across=170, down=6)
    assert chosen(page)["chance"] == "100"
    Finger(page).move(0.01)
    assert chosen(page)["chance"] == "0"


def test_a_slider_writes_the_decimal_sign_of_the_language(phone):
    page = phone("hours")
    Finger(page).move(0.5)
    assert chosen(page)["hours"] == "0,5"


def test_a_key_on_an_answered_slider_changes_nothing(phone):
    page = phone("chance")
    page.locator("[name=chance]").fill("20")
    page.keyboard.press("Tab")
    page.keyboard.press("7")
    assert {value for name, value in chosen(page).items() if name != "_page"} == {"", "20"}

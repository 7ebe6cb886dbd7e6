"""Scripted cheats, and scripts that send the events of honest people, for the flags to tell apart.

Each takes a browser's page at the study's link, and a function that waits while a page is read.
"""

import re

import requests

from tests.support.questionnaire import POINTS

ROWS = [{"key": f"row{n}", "text": f"Statement number {n}", "reversed": n % 2} for n in range(6)]
STUDY = {
    "recruiter": "anonymous",
    "codes": {},
    "pay": {},
    "instructions": "",
    "attention_checks": [],
    "questions_after": [
        {"key": "trust", "text": "Do you agree?", "type": "grid", "options": POINTS, "rows": ROWS},
        {"key": "why", "text": "How did you decide?", "type": "text", "long": True},
    ],
}
PHRASES = ["I looked mostly at the record, ", "and a little at how old they were."]
ANSWER, VARIED = "".join(PHRASES), "312231"
# Chromium otherwise says that a program controls it, as it would not for a person.
AS_A_PERSONS = ["--disable-blink-features=AutomationControlled"]


def _press(page, element):
    element.click()


def _go_through(page, wait, write, press=_press, grid=VARIED):
    """The consent page, one case, and the page with the grid and the written answer."""

    def go_on():
        wait(page.locator("main").inner_text())
        with page.expect_navigation():
            press(page, page.locator("form button").first)

    go_on()
    for name, value in (("likelihood", 2), ("bail", "yes"), ("confidence", 4)):
        press(page, page.locator(f"[name={name}][value='{value}']"))
    go_on()
    for row, value in zip(ROWS, grid, strict=True):
        press(page, page.locator(f"[name={row['key']}][value='{value}']"))
    write(page, page.locator("[name=why]"))
    go_on()
    page.get_by_text("You have finished").wait_for()


def _type(page, box):
    box.focus()
    page.keyboard.type(ANSWER, delay=15)


def keyboard_alone(page, wait):
    def press(page, element):
        element.focus()
        page.keyboard.press("Space")

    _go_through(page, wait, _type, press)


def mouse_and_keys(page, wait):
    _go_through(page, wait, _type)


def dictation(page, wait):
    def speak(page, box):
        box.focus()
        for phrase in PHRASES:
            page.wait_for_timeout(1_500)
            page.keyboard.insert_text(phrase)

    _go_through(page, wait, speak)


def input_method(page, wait):
    def compose(page, box):
        box.focus()
        browser, text = (
            page.context.new_cdp_session(page),
            "主に前科を見て、年齢も少し考えました" * 2,
        )
        for end in range(1, len(text) + 1):
            place = {"selectionStart": end, "selectionEnd": end}
            browser.send("Input.imeSetComposition", {"text": text[:end], **place})
        browser.send("Input.insertText", {"text": text})

    _go_through(page, wait, compose)


def screen_reader(page, wait):
    """It moves the focus and clicks without a pointer or a key."""
    _go_through(page, wait, _type, lambda _, one: one.evaluate("one => (one.focus(), one.click())"))


def moving_their_own_words(page, wait):
    def edit(page, box):
        _type(page, box)
        for key in ("Control+a", "Control+x", "Control+v"):
            page.keyboard.press(key)

    _go_through(page, wait, edit)


def filling_each_box(page, wait):
    _go_through(page, wait, lambda _, box: box.fill(ANSWER))


def setting_values(page, wait):
    _go_through(page, wait, lambda _, box: box.evaluate("(box, text) => box.value = text", ANSWER))


def pasting_from_another_tab(page, wait):
    def paste(page, box):
        box.focus()
        # A headless browser hides no tab, so this stands for it.
        page.evaluate(
            """async (text) => {
                Object.defineProperty(document, "hidden", {value: true, configurable: true});
                document.dispatchEvent(new Event("visibilitychange"));
                delete document.hidden;
                await navigator.clipboard.writeText(text);
            }""",
            ANSWER,
        )
        page.keyboard.press("Control+v")

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    _go_through(page, wait, paste)


def straight_down(page, wait):
    _go_through(page, wait, _type, grid="333333")


def posting_forms(page, wait):
    """It runs no script, and fills in every field that it finds."""
    response = requests.get(page.url, timeout=60)
    for _ in ("consent", "case", "questionnaire"):
        fields = re.findall(
            r'<(?:input|textarea)[^>]* name="(\w+)"(?: value="([^"]*)")?', response.text
        )
        given = {name: value or ANSWER for name, value in fields}
        given |= {row["key"]: value for row, value in zip(ROWS, VARIED, strict=True)}
        wait(" ".join(["word"] * 100))
        response = requests.post(response.url, given, timeout=60)
    assert "You have finished" in response.text

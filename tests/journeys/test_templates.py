"""Each template in Chromium: built in the admin, taken on a phone, and found in the export."""

import csv
from fractions import Fraction

import pytest

from survey.models import Participant
from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.participants import take_part
from tests.support.templates import UNDERSTOOD, current_page, short_advice_study

pytestmark = pytest.mark.slow


class Journey:
    def __init__(self, page, url):
        self.page, self.url, self.inspected = page, url, set()

    def build(self, template, case_set=""):
        page = self.page
        start_session(page, self.url, "admin")
        page.goto(f"{self.url}/admin/new-study/")
        page.get_by_label("Title").fill("Trial")
        page.locator(f"[name=start][value={template}]").check()
        page.get_by_label("Case set").select_option(case_set)
        page.get_by_role("button", name="Create the study").click()

    def edit(self, part):
        self.page.goto(f"{self.url}/admin/studies/trial/design/{part}/")
        assert accessibility_violations(self.page) == []
        return self.page

    def press(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=name, exact=True).click()

    def pages(self):
        """Open the study and take part. It yields each page to fill in, and then presses Enter."""
        page, sizes = self.page, {}
        self.press("Open to participants")
        page.set_viewport_size({"width": 320, "height": 640})
        page.on("response", lambda got: sizes.update({got.url: got.headers.get("content-length")}))
        page.goto(f"{self.url}/s/trial/?PROLIFIC_PID=abc&STUDY_ID=def&SESSION_ID=ghi")
        self.press("I agree to take part")
        person = Participant.objects.get()
        while page.locator("[name=_page]").count():
            current = current_page(person)
            if (kind := current.slot["kind"]) not in self.inspected:
                self.inspected.add(kind)
                assert (accessibility_violations(page), overflows(page)) == ([], False)
                assert sum(int(size or 0) for size in sizes.values()) < 50_000
            yield current
            with page.expect_navigation():
                page.keyboard.press("Enter")
        assert page.get_by_text("Your completion code is").is_visible()

    def export(self, table):
        text = self.page.request.get(f"{self.url}/admin/studies/trial/exports/{table}.csv").text()
        return list(csv.DictReader(text.splitlines()))

    def cells(self):
        """The table on the page, by the title of each row."""
        rows = (
            row.locator("th, td").all_inner_texts() for row in self.page.locator("tbody tr").all()
        )
        return {title: cells for title, *cells in rows}


@pytest.fixture
def journey(page, live_server, owner):
    return Journey(page, live_server.url)


def test_advice(journey, page, case_set):
    journey.build("advice", case_set.name)
    journey.edit("cases").get_by_label("Cases for each participant").fill("2")
    journey.press("Save")
    journey.edit("conditions").on("dialog", lambda dialog: dialog.accept())
    for label in ("Advice first", "No advice"):
        journey.press(f"Remove: {label}")
    page.goto(f"{journey.url}/admin/studies/trial/design/")

    given, box, slider = [], page.locator(".number"), page.get_by_role("slider")
    for current in journey.pages():
        match current.slot["kind"]:
            case "comprehension":
                for key, answer in UNDERSTOOD.items():
                    page.locator(f"[name={key}][value={answer}]").check()
            case "check":
                page.keyboard.type(current.wanted.key)
            case "case":
                assert "risk tool" not in page.content()
                assert (box.input_value(), slider.get_attribute("class")) == ("", "unset")
                slider.click(position={"x": 20 + 25 * len(given), "y": 20})
                given.append({"case": current.key, "first": box.input_value()})
            case "advice":
                said = page.locator(".remark strong").all_inner_texts()
                assert (said[0], box.input_value()) == (given[-1]["first"] + "%", "")
                page.keyboard.type(final := f"{10 * len(given)}.5")
                assert slider.get_attribute("aria-valuetext") == final
                given[-1] |= {"final": final, "shown_advice": f"{float(said[1][:-1])}"}

    counted = given[2:]
    assert len({one["first"] for one in counted}) == 2
    assert [
        {name: row[name] for name in given[0]} for row in journey.export("judgments")
    ] == counted
    happened = {case.key: case.values["two_year_recid"] for case in case_set.cases.all()}
    errors = [
        Fraction(one[k]) / 100 - happened[one["case"]]
        for one in counted
        for k in ("first", "final")
    ]
    bonus = f"{round(sum(5 * (1 - error**2) / 2 for error in errors)) / 100:.2f}"
    assert page.get_by_text(f"your bonus is £{bonus}").is_visible()
    assert [(row["base"], row["bonus"]) for row in journey.export("payments")] == [("3.00", bonus)]


def test_conjoint(journey, page):
    journey.build("conjoint")
    journey.edit("attributes").get_by_label("Pages of profiles").fill("2")
    page.get_by_role("button", name="Add an attribute").click()
    page.get_by_label("Attribute", exact=True).last.fill("Home town")
    page.get_by_label("Levels, one on each line").last.fill("Leeds\nKraków")
    journey.press("Save")
    journey.edit("attributes/forbidden")
    journey.press("Save")

    seen = []
    for current in journey.pages():
        if current.slot["kind"] == "profiles":
            seen.append(journey.cells())
            page.keyboard.type(f"2{len(seen)}5")
        elif current.slot["kind"] in ("check", "after"):
            page.keyboard.type("2")

    rows = journey.export("judgments")
    assert [(row["chosen"], row["suitability"]) for row in rows] == [
        answers for task in "12" for answers in (("no", task), ("yes", "5"))
    ]
    for row in rows:
        shown = [cells[int(row["profile"]) - 1] for cells in seen[int(row["task"]) - 1].values()]
        assert [row[f"drawn_{name}"] for name in row["row_order"].split("; ")] == shown
        assert row["drawn_home_town"] in ("Leeds", "Kraków")
    assert [(row["base"], row["bonus"]) for row in journey.export("payments")] == [("1.20", "0.00")]


def test_triplets(journey, page, case_set):
    journey.build("triplets", case_set.name)
    journey.edit("comparisons").get_by_label("Triplets for each participant").fill("2")
    for label in ("Questions that everyone gets", "Repeats", "Attention checks", "Pairs for each"):
        page.get_by_label(label).fill("1")
    journey.press("Save")

    given = []
    for current in journey.pages():
        if current.slot["kind"] == "instructions":
            continue
        table = journey.cells()
        is_left = all(cells[0] == cells[1] for cells in table.values())
        page.keyboard.type("1" if is_left else "2")
        if not current.is_check:
            given.append((table["Age"], is_left))

    ages = {case.key: str(case.values["age"]) for case in case_set.cases.all()}
    assert given == [
        (
            [ages[row[place]] for place in ("anchor", "left", "right") if row[place]],
            row["chosen"] == row["left"] or row["alike"] == "yes",
        )
        for row in journey.export("comparisons")
    ]
    assert len(given) == 5
    assert [row["checks_failed"] for row in journey.export("participants")] == ["0"]
    assert [row["base"] for row in journey.export("payments")] == ["2.40"]


def test_a_probability_needs_no_javascript(browser, live_server, owner, case_set):
    person = take_part(short_advice_study(owner, case_set), stop_after=1)
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(live_server.url + person.resume_path)
        for typed in ("30", "45"):
            assert not page.get_by_role("slider").is_visible()
            page.keyboard.press("Tab")
            with page.expect_navigation():
                page.keyboard.type(f"{typed}\n")
    assert person.judgments.get().answers == {"first": "30", "final": "45"}

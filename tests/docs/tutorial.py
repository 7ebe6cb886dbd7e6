"""The steps of docs/tutorial.md, for its test and for its pictures."""

import re
from collections import deque
from pathlib import Path

from playwright.sync_api import expect

DOCS = Path(__file__).parents[2] / "docs"
TEXT = (DOCS / "tutorial.md").read_text()
PHONE = {"width": 360, "height": 640}


class Reader:
    """Does in a browser what the tutorial says. Each control must be its next name in bold."""

    def __init__(self, page):
        self.page = page
        prose = re.sub(r"(?s)```.*?```", "", TEXT)
        self.unread = deque(re.findall(r"\*\*(.+?)\*\*", " ".join(prose.split())))
        self.blocks = deque(re.findall(r"(?s)```text\n(.*?)\n```", TEXT))

    def read(self, name):
        written = self.unread.popleft() if self.unread else None
        assert written == name, f"the tutorial says {written!r} where the steps use {name!r}"
        return name

    def find(self, role, name, within=None):
        return (within or self.page).get_by_role(role, name=self.read(name), exact=True)

    def go(self, control):
        with self.page.expect_navigation():
            control.click()

    def follow(self, name, within=None):
        self.go(self.find("link", name, within))

    def press(self, name):
        self.go(self.find("button", name))

    def edit(self, part):
        name = f"{self.read('Edit')} {self.read(part).lower()}"
        self.go(self.page.get_by_role("link", name=name, exact=True))

    def type(self, field, text):
        assert text in TEXT
        self.find("textbox", field).fill(text)

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()


def follow_tutorial(page, *, run_jobs=lambda: None, picture=lambda subject, name: None):
    """Start on the home page, signed in. Returns the finding."""
    reader = Reader(page)
    upload_the_cases(reader, picture)
    build_the_study(reader, picture)
    preview(reader, picture)
    rehearse(reader)
    run_the_analysis(reader)
    run_jobs()
    finding = read_the_finding(reader, picture)
    reader.follow("Overview")
    reader.press("Remove simulated participants")
    expect(page.locator(".stats div", has_text="Judgments")).to_have_text("Judgments0")
    assert not reader.unread, f"no step used {list(reader.unread)}"
    return finding


def upload_the_cases(reader, picture):
    page = reader.page
    reader.follow("Case sets")
    reader.follow("Upload cases")
    reader.find("button", "File").set_input_files(DOCS / "made-up-tenants.csv")
    reader.press("Upload")
    role = page.get_by_label(f"{reader.read('Role')}: fell_behind")
    role.select_option(label=reader.read("Outcome"))
    expect(page.get_by_label("Protected: sex")).to_be_checked()
    picture(page.locator(".scroll"), "columns")
    reader.press("Import cases")
    reader.sees("Imported 60 cases.")


def build_the_study(reader, picture):
    page = reader.page
    reader.follow("New study")
    reader.type("Title", "Tenants")
    reader.find("radio", "A blank study").check()
    reader.press("Create the study")
    reader.sees("2 things must be put right")

    reader.edit("Consent, instructions and debrief")
    reader.type("Consent", reader.blocks.popleft())
    reader.press("Save")

    reader.edit("Vignette")
    reader.type("Vignette", reader.blocks.popleft())
    reader.sees("A male applicant earns £50,000 a year, and has been in their job for 1 year.")
    picture(page, "vignette")
    reader.press("Save")

    reader.edit("Questions")
    reader.follow("Scale", within=reader.find("region", "About each case"))
    reader.type("Question", "How likely is this applicant to fall behind with the rent?")
    role = reader.find("combobox", "What analyses take it for")
    role.select_option(label=reader.read("The rating: metrics are learned from it"))
    reader.find("link", "Likelihood").click()
    page.locator("#options input[value='Likely']").wait_for()
    reader.press("Save")
    reader.follow("Back to the design")
    reader.sees("The study passes its checklist.")


def preview(reader, picture):
    design = reader.page
    with design.expect_popup() as opened:
        reader.find("button", "Preview the study").click()
    reader.page = phone = opened.value
    phone.set_viewport_size(PHONE)
    reader.sees("You will read 60 made-up applications")
    reader.press("I agree to take part")
    reader.sees("applicant earns")
    phone.get_by_label(reader.read("Likely"), exact=True).check()
    picture(phone.locator("body"), "phone")
    reader.press("Continue")
    reader.sees("Page 3 of 61")
    phone.close()
    reader.page = design


def rehearse(reader):
    reader.follow("Overview")
    expect(reader.find("heading", "Rehearse")).to_be_visible()
    expect(reader.find("spinbutton", "How many")).to_have_value("20")
    reader.press("Add simulated participants")
    expect(reader.page.locator(".stats div", has_text="Judgments")).to_have_text("Judgments1,200")


def run_the_analysis(reader):
    reader.follow("Analyses")
    reader.follow("Run analysis")
    reader.go(reader.page.get_by_role("link", name=reader.read("Signed effects")))
    reader.press("Run analysis")


def read_the_finding(reader, picture):
    page = reader.page
    chart = page.locator(".chart img").first
    chart.wait_for(timeout=120_000)
    page.wait_for_load_state()
    bottom = chart.evaluate("image => Math.ceil(image.getBoundingClientRect().bottom + scrollY)")
    page.set_viewport_size({**page.viewport_size, "height": bottom})
    expect(page.locator(".notice.simulated")).to_be_visible()
    picture(page, "finding")
    return page.locator(".finding").inner_text()

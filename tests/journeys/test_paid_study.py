"""A researcher's whole paid study in Chromium, from their case file to Prolific's payout lines."""

import re

import pytest
from django.test import Client
from playwright.sync_api import expect

from survey.blocks.cases.pages import CHECK_KEY
from survey.domain.taking_part.simulation import simulate
from survey.models import Study
from tests.support.browser import sign_in
from tests.support.fieldwork import words
from tests.support.participants import read_form

# Those with an even grade went on to graduate, so a participant can be right or wrong at will.
CASES = "id,grade,region,graduated\n" + "".join(
    f"A{grade},{grade},{'north' if grade % 3 else 'south'},{'no' if grade % 2 else 'yes'}\n"
    for grade in range(61, 73)
)
AWARD = "Should they get the scholarship?"
# Each participant's Prolific id, and how many of their six decisions they get wrong.
MISTAKES = {"a" * 24: 0, "b" * 24: 2, "c" * 24: 5, "d" * 24: 1}


@pytest.mark.slow
def test_a_paid_study_from_case_file_to_payout(live_server, owner, browser, page):
    sign_in(page, live_server.url, owner.username)
    upload_cases(page)
    design(page)
    expect(page.get_by_text("can earn up to £3.50, so 4 can cost up to £14.00")).to_be_visible()

    for condition, shows_region in [("Region hidden", False), ("Region shown", True)]:
        with page.expect_popup() as opened:
            press(page, f"Preview “{condition}”")
        expect(opened.value.get_by_text("This is a preview")).to_be_visible()
        assert send_forms(opened.value.url, mistakes=0) == shows_region
        opened.value.close()
        page.reload()  # or so quick a second press would count as a double click

    press(page, "Open to participants")
    expect(page.get_by_text("The study is taking participants, up to 4.")).to_be_visible()
    link = page.locator("#entry-link").inner_text()
    simulated = simulate(study=Study.objects.get(), count=6)
    assert sorted(person.condition for person in simulated) == (
        ["region_hidden"] * 3 + ["region_shown"] * 3
    )

    first, *others = MISTAKES
    saw_region = [send_forms(from_prolific(link, pid), MISTAKES[pid]) for pid in others]
    with browser.new_context(java_script_enabled=False) as context:
        visitor = context.new_page()
        visitor.goto(from_prolific(link, first))
        saw_region.append(take_part(visitor, MISTAKES[first]))
        expect(visitor.get_by_text("GRADS1")).to_be_visible()
        visitor.goto(from_prolific(link, "e" * 24))
        expect(visitor.get_by_text("All its places are taken.")).to_be_visible()
    assert sorted(saw_region) == [False, False, True, True]

    follow(page, "Pay")
    press(page, "Make a payout batch")
    # 25p for each right decision, less 10p for each wrong one. The third ends below zero.
    assert sorted(page.get_by_label("bulk approve box").input_value().split()) == list(MISTAKES)
    assert sorted(page.get_by_label("bulk bonus box").input_value().split()) == [
        f"{'a' * 24},1.50",
        f"{'b' * 24},0.80",
        f"{'d' * 24},1.15",
    ]
    expect(page.get_by_text("£11.45").first).to_be_visible()


def upload_cases(page):
    follow(page, "Case sets")
    follow(page, "Upload cases")
    file = {"name": "students.csv", "mimeType": "text/csv", "buffer": CASES.encode()}
    page.locator("input[name=file]").set_input_files(file)
    press(page, "Upload")
    row = page.get_by_role("row").filter(has_text="graduated")
    row.locator("select:has(option[value=outcome])").select_option("outcome")
    press(page, "Import cases")


def design(page):
    follow(page, "New study")
    fill(page, {"Title": "Scholarships"})
    page.get_by_label("A blank study").check()
    press(page, "Create the study")
    expect(page.get_by_role("button", name="Open to participants")).to_be_disabled()

    follow(page, "Edit cases")
    page.get_by_label("A random sample").check()
    fill(page, {"Sample size": "10", "Cases for each participant": "6"})
    save(page)

    follow(page, "Edit consent, instructions and debrief")
    fill(page, {"Consent": "You will judge **{cases} students** for {base}."})
    expect(page.locator("#shown strong")).to_have_text("6 students")
    save(page)

    follow(page, "Edit vignette")
    fill(page, {"Vignette": "{graduated}"})
    expect(page.get_by_text("gives away the outcome")).to_be_visible()
    fill(page, {"Vignette": "A student with grade "})
    press(page, "{grade}")
    expect(page.locator("#shown .vignette")).to_have_text([re.compile(r"with grade \d\d")] * 3)
    save(page)

    write_questions(page)

    follow(page, "Edit conditions")
    follow(page, "Add a condition")
    fill(page, {"Name": "Region hidden"})
    save(page)
    follow(page, "Add a condition")
    fill(page, {"Name": "Region shown", "Vignette": "From the {region}, with grade {grade}"})
    save(page)
    follow(page, "Back to the design")

    follow(page, "Edit recruitment and pay")
    page.get_by_label("Prolific", exact=True).check()
    fill(page, {"Quota": "4", "Expected minutes": "10", "Base pay": "2"})
    fill(page, {"Bonus for each right decision": "0.25", "Penalty for each wrong decision": "0.1"})
    fill(page, {"Completion code": "GRADS1"})
    save(page)


def write_questions(page):
    about_cases = page.get_by_role("region", name="About each case")
    follow(page, "Edit questions")
    follow(about_cases, "Scale")
    fill(page, {"Question": "How promising are they?"})
    page.get_by_label("What analyses take it for").select_option("rating")
    press(page, "Add an option")
    for row, label in enumerate(["Least", "Low", "Fair", "Good", "High", "Most"]):
        page.get_by_label("Label").nth(row).fill(label)
    save(page)

    follow(about_cases, "Yes or no")
    fill(page, {"Question": AWARD})
    page.get_by_label("What analyses take it for").select_option("decision")
    for row, outcome in enumerate(["yes", "no"]):
        page.get_by_label("Right when").nth(row).select_option(outcome)
    save(page)
    follow(page, "Back to the design")

    follow(page, "Edit attention checks")
    page.get_by_label("Tells them to choose").select_option(label="Most (How promising are they?)")
    save(page)


def decide(text, vignettes, mistakes):
    """Note the page's vignette and give the answer to it, unless it is a page without one."""
    if not (grade := re.search(r"grade (\d+)", text)):
        return None
    vignettes.append(text)
    graduated, is_right = int(grade[1]) % 2 == 0, len(vignettes) > mistakes
    return "Yes" if graduated == is_right else "No"


def gave_the_region(vignettes):
    assert len(vignettes) == 6
    (shows_region,) = {"From the" in text for text in vignettes}
    return shows_region


def take_part(page, mistakes):
    """Go from consent to the end, and say whether the vignettes gave the region."""
    press(page, "I agree to take part")
    vignettes = []
    for _ in range(7):  # six cases and the attention check
        expect(page.get_by_text(re.compile(r"Page \d of \d"))).to_be_visible()
        page.get_by_label("Most").check()
        if decision := decide(page.locator("main").inner_text(), vignettes, mistakes):
            page.get_by_label(decision, exact=True).check()
        with page.expect_navigation():
            press(page, "Continue")
    expect(page.get_by_text("You have finished")).to_be_visible()
    return gave_the_region(vignettes)


def send_forms(link, mistakes):
    """The same without a browser."""
    promise, award = Study.objects.get().protocol.instrument.questions
    client, vignettes, most = Client(), [], promise.options[-1].key
    response = client.get(link)
    for _ in range(8):  # consent too
        answers = {promise.key: most, CHECK_KEY: most}
        if decision := decide(words(response), vignettes, mistakes):
            answers[award.key] = decision.lower()
        address = response.wsgi_request.get_full_path()
        response = client.post(address, read_form(response.text).hidden | answers, follow=True)
    assert "You have finished" in response.text
    return gave_the_region(vignettes)


def from_prolific(link, pid):
    ids = {"PROLIFIC_PID": pid, "STUDY_ID": "5" * 24, "SESSION_ID": f"9{pid[1:]}"}
    return re.sub(r"\{\{%(\w+)%\}\}", lambda found: ids[found[1]], link)


def follow(place, name):
    place.get_by_role("link", name=name, exact=True).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def fill(page, values):
    for label, value in values.items():
        page.get_by_label(label, exact=True).fill(value)


def save(page):
    press(page, "Save")
    expect(page.locator(".messagelist")).to_contain_text("Saved the")

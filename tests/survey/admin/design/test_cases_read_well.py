"""From a case file, through the builder, to everywhere that a case is shown."""

import csv
from types import SimpleNamespace

import openpyxl
import pytest

from analysis.dashboards.vignettes import describe_cases
from analysis.sharing.report.rendering import render_report
from survey.domain.design.starting import start_study
from survey.models import CaseSet
from survey.rules.definition import StudyDefinition
from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.design import address, instrument_of, revise, stored, submit
from tests.support.imports import run

CV = "Nurse <b>since</b> 2019.\r\n\r\nSkills:\r\n- **Triage**\r\n- Rotas"
CV_HTML = (
    "Nurse &lt;b&gt;since&lt;/b&gt; 2019.</p><p>Skills:</p>"
    "<ul><li>**Triage**</li><li>Rotas</li></ul>"
)
ROWS = [
    ["id", "income", "ratio", "year", "cv"],
    *([number, "£52,000", 25 / 104, 2019, CV] for number in range(1, 4)),
]
INCOME, RATIO, TEXT = 0, 1, 3  # their places among the columns
QUESTION = {
    "key": "hire",
    "text": "Hire?",
    "type": "yes_no",
    "options": [{"key": "yes", "label": "Yes"}, {"key": "no", "label": "No"}],
}


def save_csv(path):
    with path.with_suffix(".csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(ROWS)
    return path.with_suffix(".csv")


def save_workbook(path):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append([cell.replace("\r", "") if cell == CV else cell for cell in row])
    book.save(path.with_suffix(".xlsx"))
    return path.with_suffix(".xlsx")


@pytest.fixture
def hiring(owner, tmp_path, request):
    save = getattr(request, "param", save_csv)
    run("import_cases", "cvs", save(tmp_path / "cvs"), "--type", "cv=text")
    definition, case_set = StudyDefinition(title="Hiring"), CaseSet.objects.get(name="cvs")
    return start_study(
        slug="hiring", definition=definition, case_set=case_set, owner=owner, fit=True
    ).study


@pytest.mark.parametrize("hiring", [save_csv, save_workbook], indirect=True)
def test_a_new_study_reads_well_untouched(owner_client, hiring):
    page = owner_client.get(address("design-version", hiring, 1)).text
    assert all(part in page for part in (">£52,000<", ">0.24<", ">2019<", CV_HTML))
    assert "shown as 0.24" in owner_client.get(address("design", hiring)).text


def test_a_format_reads_the_same_for_researchers_everywhere(owner_client, owner, hiring):
    submit(owner_client, address("design-phrasing", hiring, RATIO), {"format": "percent"})
    revise(hiring, owner, wording={"language": "de"}, vignette="{ratio}\n\n{cv}")
    study = stored(hiring)
    job = SimpleNamespace(study=study, case_set=study.case_set, parameters={"condition": ""})
    card = describe_cases(job, ["1"], ["income", "ratio"])["1"]

    for page in (
        owner_client.post(address("design-live-preview", study), {"vignette": ""}).text,
        owner_client.get(address("design-version", study, 1)).text,
        render_report(study=study, user=owner, with_pay=False),
        card["vignette"],
    ):
        assert f"<p>24\xa0%</p>\n<p>{CV_HTML}" in page
    assert card["extras"] == [("Income", "52.000\xa0£")]


def test_a_format_is_previewed_before_it_is_saved(owner_client, hiring):
    def preview(**typed):
        url = address("design-live-preview", hiring)
        return owner_client.post(url, {"column": INCOME, **typed}).text

    assert "€52,000.00" in preview(format="money", currency="EUR", decimals=2)
    assert "Money needs a currency" in preview(format="money")
    assert "Decimals: Ensure" in preview(decimals=99)
    assert "is in £, but reads as 52000" in preview(format="auto", currency="£")
    assert instrument_of(hiring) == hiring.protocol.instrument


def test_only_numbers_are_offered_a_format(owner_client, hiring):
    assert 'name="format"' in owner_client.get(address("design-phrasing", hiring, RATIO)).text
    assert 'name="format"' not in owner_client.get(address("design-phrasing", hiring, TEXT)).text


@pytest.mark.slow
def test_a_format_chosen_in_the_browser_reaches_a_participant(live_server, owner, hiring, page):
    revise(hiring, owner, consent="Agree?", questions=[QUESTION], wording={"language": "de"})
    page.set_viewport_size({"width": 320, "height": 800})
    start_session(page, live_server.url, owner.username)
    page.goto(live_server.url + address("design-phrasing", hiring, RATIO))
    page.get_by_label("Percent: 0.24").check()
    page.get_by_label("Decimals").fill("1")
    page.locator("#shown").get_by_text("24,0 %").first.wait_for()
    assert not page.get_by_label("Currency").is_visible()
    assert (accessibility_violations(page), overflows(page)) == ([], False)
    page.get_by_role("button", name="Save").click()

    page.goto(live_server.url + address("design", hiring))
    with page.expect_popup() as tab:
        page.get_by_role("button", name="Preview").click()
    page = tab.value
    page.set_viewport_size({"width": 320, "height": 800})
    page.get_by_role("button", name="I agree").click()
    vignette = page.locator(".vignette")
    vignette.wait_for()
    assert vignette.locator("strong").all_inner_texts() == ["52.000\xa0£", "24,0\xa0%", "2019"]
    assert vignette.locator("li li").all_inner_texts() == ["**Triage**", "Rotas"]
    assert (accessibility_violations(page), overflows(page)) == ([], False)

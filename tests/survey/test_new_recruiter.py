"""A recruiter takes one class and one registration, and then works everywhere."""

import io
from unittest.mock import patch

import pytest

from analysis.sharing.package.choosing import find_snapshot
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.writing import write_package
from analysis.sharing.report.methods import methods_paragraph
from survey.domain.design.lifecycle import open_study
from survey.domain.design.studies import definition_of
from survey.domain.pay.ledger import ledger_totals
from survey.domain.taking_part.simulation import simulate
from survey.models import Study
from survey.rules.definition import read_definition, write_definition
from survey.rules.recruiters import RECRUITERS, register
from survey.rules.refusal import Refusal
from survey.rules.sections import SECTIONS
from survey.rules.wording import Wording
from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.campus_recruiter import Campus
from tests.support.design import address, instrument_of, revise, stored, submit
from tests.support.participants import consent, filled_in, read_form, take_part
from tests.support.release_sample import exported_rows
from tests.support.zips import unzipped

CREDIT = "https://campus.example/credit?token=s3cret&who={id}"
CHOSEN = {"recruiter": "campus", "campus-id_parameter": "number", "campus-credit_url": CREDIT}


@pytest.fixture(autouse=True)
def registered():
    with patch.dict(RECRUITERS), patch.dict(SECTIONS):
        register(Campus)
        yield


@pytest.fixture
def campus(make_study):
    settings = {"id_parameter": "number", "credit_url": CREDIT}
    plain = {"consent": "You agree.", "instructions": "Read on.", "debrief": "Thanks."}
    plain |= {"codes": {}, "attention_checks": [], "screening": {"min_minutes": None}}
    return make_study(cases=2, recruiter="campus", campus=settings, **plain)


def finish(client, number):
    path = consent(client, {"number": number}).url
    while "<form" in (html := client.get(path).text):
        client.post(path, filled_in(html))
    return html


def test_the_builder_offers_it_with_its_settings_and_checks(make_study, owner, owner_client):
    study = make_study()
    Study.objects.update(state="draft")
    editor = address("design-pay", study)

    assert "Address that grants credit" in owner_client.get(editor).text
    refused = submit(owner_client, editor, CHOSEN | {"campus-id_parameter": "Not a name"})
    assert refused.context["form"].errors
    submit(owner_client, editor, {"recruiter": "campus"})
    with pytest.raises(Refusal, match="must hold"):
        open_study(study=stored(study), user=owner)

    submit(owner_client, editor, CHOSEN)
    open_study(study=stored(study), user=owner)
    assert "/s/trial/?number=%NUMBER%" in owner_client.get(address("design", study)).text
    written = write_definition(definition_of(stored(study)))
    assert read_definition(written).instrument.section(Campus.Settings).credit_url == CREDIT

    submit(owner_client, editor, {"recruiter": "prolific"})
    assert instrument_of(study).plain() == study.protocol.content


def test_a_participant_comes_by_its_link_and_leaves_by_its_way_back(campus, client):
    assert "does not carry your ID" in client.get("/s/trial/").text

    ending = finish(client, "4217")

    assert 'href="https://campus.example/credit?token=s3cret&amp;who=4217"' in ending
    assert "Prolific" not in ending
    assert "already been used" in client.get("/s/trial/", {"number": "4217"}).text


def test_an_id_that_could_be_guessed_opens_nobodys_pages(campus, client):
    ticket = read_form(client.get("/s/trial/", {"number": "42"}).text).hidden
    first, again = (client.post("/s/trial/?number=42", ticket).url for _ in range(2))
    assert first == again

    guess = client.get("/s/trial/", {"number": "42"})
    assert (guess.status_code, "already been used" in guess.text) == (403, True)
    long = {"number": "0123456789abcdef"}
    assert consent(client, long).url == client.get("/s/trial/", long).url


def test_its_people_are_paid_from_a_list_and_no_page_names_prolific(campus, client, owner_client):
    finish(client, "4217")
    person, owed = campus.participants.get(), ledger_totals(campus).due
    batch = owner_client.post(address("batch-new", campus)).url

    assert f"4217,{owed / 100:.2f}" in owner_client.get(batch).text
    names = ("study", "design", "design-wording", "monitor", "participants", "pay", "doubts")
    pages = [address(name, campus) for name in (*names, "erase-ids")]
    pages += [address(n, campus, person.public_id) for n in ("participant", "participant-pay")]
    for page in (*pages, batch, f"{batch}paid/", f"{batch}discard/"):
        assert "Prolific" not in owner_client.get(page).text, page
    owner_client.post(f"{batch}paid/")
    assert ledger_totals(campus).paid == owed >= 850


def test_it_reaches_exports_reports_and_packages_but_its_settings_do_not(campus, client, owner):
    finish(client, "student-4217")
    simulate(study=campus, count=2)

    ids = exported_rows(campus, "recruiter_ids", owner)
    assert [row["recruiter_id"] for row in ids] == ["student-4217"]
    payouts = [row["payout"] for row in exported_rows(campus, "payments", owner)]
    assert payouts == ["due", "notional", "notional"]
    methods = methods_paragraph(campus, with_pay=True)
    assert "We recruited 1 participant through Campus Pool" in methods

    file = io.BytesIO()
    write_package(snapshot=find_snapshot(study=campus), user=owner, file=file)
    content = b"".join(unzipped(file.getvalue()).values())
    assert b"campus" in content
    assert b"s3cret" not in content
    assert b"student-4217" not in content
    rebuilt = import_package(file=file, user=owner, slug="copy")
    assert (rebuilt.same_answers, rebuilt.study.recruiter.name) == (True, "campus")


def test_a_study_keeps_to_the_recruiter_whose_ids_it_holds(study, owner, owner_client):
    take_part(study)
    with pytest.raises(Refusal, match="already recruits through Prolific"):
        revise(study, owner, recruiter="campus", campus={"credit_url": CREDIT})

    revise(study, owner, recruiter="anonymous")
    assert "Reconcile with Prolific" in owner_client.get(address("pay", study)).text
    with pytest.raises(Refusal, match="already recruits through Prolific"):
        revise(study, owner, recruiter="campus", campus={"credit_url": CREDIT})


def test_a_phrase_of_the_studys_own_outlasts_a_change_of_recruiter(study, owner, owner_client):
    revise(study, owner, wording={"return_link": "Zurück", "if_returned": "Nicht beginnen."})
    submit(owner_client, address("design-pay", study), CHOSEN)
    submit(owner_client, address("design-wording", study))

    wording = instrument_of(study).wording
    assert (wording.return_link, wording.if_returned) == ("Zurück", "Nicht beginnen.")
    assert wording.bad_link == Campus.phrases["bad_link"] != Wording().bad_link


def test_the_builder_shows_its_settings_only_while_it_is_chosen(study, page, live_server):
    page.set_viewport_size({"width": 360, "height": 800})
    start_session(page, live_server.url, "admin")
    page.goto(live_server.url + address("design-pay", study))
    credit = page.get_by_label("Address that grants credit")
    assert credit.is_hidden()

    page.get_by_label("Campus Pool").check()
    credit.fill(CREDIT)
    assert (accessibility_violations(page), overflows(page)) == ([], False)
    page.get_by_role("button", name="Save").click()
    assert "?student=%NUMBER%" in page.locator("#entry-link").inner_text()

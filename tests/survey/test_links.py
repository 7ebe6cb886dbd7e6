"""Recruiting through SONA, Connect, any link with an id, and single-use links."""

import io
import re
from html import unescape

import pytest
from django.http import HttpResponse
from django.urls import reverse

from analysis.sharing.package.choosing import find_snapshot
from analysis.sharing.package.writing import write_package
from survey.domain.design.lifecycle import entry_link
from survey.domain.design.readiness import checklist_of
from survey.domain.design.studies import definition_of, with_new_code
from survey.domain.fieldwork.erasure import erase_participant
from survey.domain.pay.adjustments import adjust_pay
from survey.domain.taking_part.enrolment import enrol
from survey.exports.catalogue import exports_for
from survey.models import Role
from survey.rules.definition import read_definition
from survey.rules.instrument import Instrument
from survey.rules.refusal import Refusal
from tests.support.api import api_client, csv_rows
from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.design import address, instrument_of, revise, stored, submit
from tests.support.participants import SCREENER, carry_on, consent, filled_in, read_form
from tests.support.routes import named_routes, text_of

SONA = "https://school.example/webstudy_credit.aspx?experiment_id=12&credit_token=s3cret"
CREDIT = "https://school.example/credit?token=s3cret&who={id}"
PLAIN = {"consent": "You agree.", "instructions": "Read on.", "debrief": "Thanks.", "pay": {}}
PLAIN |= {"codes": {}, "attention_checks": [], "screening": {"min_minutes": None}}


@pytest.fixture
def through(make_study):
    def make(recruiter, settings=None, **others):
        return make_study(cases=1, recruiter=recruiter, **PLAIN | {recruiter: settings} | others)

    return make


def finish(client, **ids):
    path = consent(client, ids).url
    while "<form" in (html := client.get(path).text):
        client.post(path, filled_in(html))
    return html


def way_back(html):
    return [unescape(url) for url in re.findall(r'class="button" href="([^"]+)"', html)]


def checklist(study):
    return " ".join(f"{item.level}: {item.text}" for item in checklist_of(study))


def test_a_definition_names_the_parameter_and_the_way_back(through, client):
    written = f"""
title: Trial
protocol:
  recruiter: link
  link: {{id_parameter: Code, return_url: "{CREDIT}"}}
"""
    study = through("link", read_definition(written).instrument.sections["link"])

    assert entry_link(None, study).endswith("/s/trial/?Code=")
    assert client.get("/s/trial/", {"id": "7"}).status_code == 403
    assert way_back(finish(client, Code="7")) == [CREDIT.format(id="7")]


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"return_url": "javascript:alert(1)"}, "must start with https://"),
        ({"return_url": "https://a.example/?who={ID}"}, "no other placeholder"),
        ({"id_parameter": "?id="}, "a name alone"),
    ],
)
def test_bad_settings_are_refused(given, reason):
    with pytest.raises(Refusal, match=reason):
        Instrument.parse({"recruiter": "link", "link": given})


@pytest.mark.parametrize("ending", ["", "&survey_code=XXXX", "&survey_code={id}"])
def test_sona_takes_its_completion_url_as_it_is_given(through, client, ending):
    study = through("sona", {"return_url": SONA + ending})

    assert entry_link(None, study).endswith("/s/trial/?id=%SURVEY_CODE%")
    assert "carry your survey code" in client.get("/s/trial/?id=%SURVEY_CODE%").text
    assert way_back(finish(client, id="4217")) == [f"{SONA}&survey_code=4217"]
    preview = carry_on(enrol(study=study, preview=True))
    assert way_back(client.get(preview.resume_path).text) == [f"{SONA}&survey_code=preview"]


def test_the_checklist_knows_each_recruiters_needs(through):
    wrong = through("sona", {"return_url": "https://school.example/"}, slug="a")
    assert "fault: That is not SONA’s completion URL" in checklist(wrong)
    assert "fault: Connect needs" in checklist(through("connect", slug="b"))
    told = checklist(through("link", slug="c", consent="We keep your Prolific ID."))
    assert "name Prolific, which is not used" in told
    assert "fault" not in told


def test_only_a_finisher_is_given_the_address_that_grants_credit(through, client):
    through("link", {"return_url": CREDIT}, screening_questions=[SCREENER])
    declined = consent(client, {"id": "1"}, _decline="1").text
    screened = consent(client, {"id": "2"}).url
    client.post(screened, filled_in(client.get(screened).text) | {"adult": "no"})
    withdrawn = consent(client, {"id": "3"}).url
    client.post(f"{withdrawn}withdraw/")
    assert "s3cret" in finish(client, id="4")
    guessed = client.get("/s/trial/", {"id": "4"}).text

    for html in (declined, client.get(screened).text, client.get(withdrawn).text, guessed):
        assert "<form" not in html
        assert "s3cret" not in html


@pytest.mark.parametrize(
    ("given", "resumes"),
    [("4217", False), ("university-2024-0017", False), ("9f1c2ab7-55de-4c01-a3f2", True)],
)
def test_an_id_that_can_be_guessed_does_not_resume(through, client, given, resumes):
    through("link")
    assert ("your personal link" in client.get("/s/trial/", {"id": given}).text) != resumes
    personal = consent(client, {"id": given}).url

    again = client.get("/s/trial/", {"id": given.upper()})
    assert again.get("Location") == (personal if resumes else None)
    assert resumes or "already been used" in again.text
    assert "<form" in client.get(personal).text


def test_a_guesser_with_a_consent_page_of_their_own_gets_nothing(through, client):
    study = through("link")
    own, other = (read_form(client.get("/s/trial/?id=7").text).hidden for _ in range(2))
    client.post("/s/trial/?id=7", own)

    for extra in ({}, {"_decline": "1"}):
        assert client.post("/s/trial/?id=7", other | extra).status_code == 403
    assert study.participants.count() == 1


def test_an_erased_id_has_had_its_attempt(through, client, owner):
    study = through("link", {"return_url": CREDIT})
    finish(client, id="7")
    erase_participant(participant=study.participants.get(), user=owner)

    html = client.get("/s/trial/?id=7").text
    assert ("already taken part" in html, "s3cret" in html) == (True, False)


def test_a_finisher_is_told_to_claim_credit_before_withdrawing(through, client):
    study = through("sona", {"return_url": SONA})
    finish(client, id="7")
    path = study.participants.get().resume_path

    assert "records your credit" in client.get(f"{path}withdraw/").text
    assert way_back(client.post(f"{path}withdraw/", follow=True).text) == []


def test_an_owner_alone_gives_the_personal_link_again(
    through, client, owner_client, client_of, make_researcher
):
    study = through("sona")
    personal = consent(client, {"id": "7"}).url
    page = address("participant-link", study, study.participants.get().public_id)

    assert client_of(make_researcher("analyst", study, "analyst")).post(page).status_code == 403
    assert f"http://testserver{personal}" in owner_client.post(page).text
    assert "Looked up the personal link" in study.activity.first().text


def test_connect_resumes_by_the_assignment_and_ends_by_its_address(through, client):
    done = "https://connect.example/participant/project/s3cret/complete"
    study = through("connect", {"return_url": done})
    ids = {"participantId": "AB" * 16, "projectId": "p-1", "assignmentId": "a-1"}

    assert way_back(finish(client, **ids)) == [done]
    assert client.get("/s/trial/", ids).url == study.participants.get().resume_path
    second = client.get("/s/trial/", ids | {"assignmentId": "a-2"})
    assert (second.status_code, way_back(second.text)) == (403, [])


def test_single_use_links_admit_one_person_each_and_cannot_be_made_up(through, client, owner):
    study, other = through("single_use", {"count": 3}), through("single_use", slug="other")
    first, second, third = (link.partition("=")[2] for link in entry_link(None, study).split())
    elsewhere = entry_link(None, other).split()[0].partition("=")[2]

    personal = consent(client, {"ticket": first}).url
    assert client.get("/s/trial/", {"ticket": first.upper()}).url == personal
    for made_up in ("2", f"2{first[1:]}", f"0{first}", elsewhere, second[:-1], "x-1"):
        assert "not valid" in client.get("/s/trial/", {"ticket": made_up}).text, made_up

    revise(study, owner, single_use={"count": 2})
    statuses = [client.get("/s/trial/", {"ticket": one}).status_code for one in (second, third)]
    assert (statuses, study.participants.count()) == ([200, 403], 1)


def test_the_credit_list_has_finishers_and_those_paid_in_part(through, client, owner, owner_client):
    study = through("link", pay={"base": "2.50"})
    finish(client, id="done")
    for name in ("part", "idle"):
        consent(client, {"id": name})
    part = study.participants.get(identity__recruiter_id="part")
    adjust_pay(participant=part, amount=100, reason="Half of it.", user=owner)
    owner_client.post(owner_client.post(address("batch-new", study)).url + "paid/")
    finish(client, id="late")

    download = address("export", study, "credit", "csv")
    assert download in owner_client.get(address("pay", study)).text
    rows = csv_rows(owner_client.get(download).getvalue())
    assert [
        (r["recruiter_id"], bool(r["finished_at"]), r["earned"], r["paid_out"]) for r in rows
    ] == [
        ("done", True, "2.50", "2.50"),
        ("part", False, "1.00", "1.00"),
        ("late", True, "2.50", "0.00"),
    ]


def test_ids_and_the_token_reach_owners_alone(through, client, owner, make_researcher, client_of):
    study = through("sona", {"return_url": SONA})
    finish(client, id="98761234")
    revise(study, owner, sona={"return_url": SONA + "2"})
    analyst, snapshot = (
        make_researcher("analyst", study, "analyst"),
        find_snapshot(study=stored(study)),
    )
    pages = [
        reverse(one.name, args=["trial"]) for one in named_routes() if one.arguments == ("slug",)
    ]
    pages += [address("design-version", study, 1)]
    pages += [address("participant", study, study.participants.get().public_id)]
    pages += [address("export", study, table, "csv") for table in exports_for(Role.OWNER)]
    browser, program = client_of(analyst), api_client(analyst)
    package = io.BytesIO()
    write_package(snapshot=snapshot, user=owner, file=package, with_personal_data=True)

    texts = [text_of((program if "/api/" in page else browser).get(page)) for page in pages]
    texts += [
        text_of(HttpResponse(package.getvalue())),
        str(with_new_code(definition_of(stored(study))).plain()),
    ]
    assert not re.search("s3cret|98761234", " ".join(texts))
    owners = [address("design-pay", study), address("export", study, "credit", "csv")]
    seen = " ".join(text_of(client_of(owner).get(page)) for page in owners)
    assert set(re.findall("s3cret|98761234", seen)) == {"s3cret", "98761234"}


def test_the_builder_keeps_only_the_chosen_recruiters_settings(through, owner_client):
    study = through("link", {"return_url": CREDIT})
    editor = address("design-pay", study)

    refused = submit(owner_client, editor, {"recruiter": "sona", "sona-return_url": "school"})
    assert "must start with https://" in refused.text
    chosen = {"recruiter": "sona", "sona-return_url": SONA, "single_use-count": "many"}
    submit(owner_client, editor, chosen)
    assert {key: one.plain() for key, one in instrument_of(study).sections.items()} == {
        "sona": {"return_url": SONA}
    }


def test_on_a_phone_back_keeps_a_short_ids_place_and_the_owner_can_send_it(
    through, page, live_server
):
    study, links = through("sona"), through("single_use", {"count": 200}, slug="class")
    page.set_viewport_size({"width": 320, "height": 640})

    def is_sound():
        return (accessibility_violations(page), overflows(page)) == ([], False)

    page.goto(f"{live_server.url}/s/trial/?id=4217")
    assert is_sound()
    page.get_by_role("button", name="I agree").click()
    page.wait_for_url(personal := live_server.url + study.participants.get().resume_path)
    page.go_back()
    page.get_by_role("button", name="I agree").click()
    page.wait_for_url(personal)

    start_session(page, live_server.url, "admin")
    page.goto(live_server.url + address("participant", study, study.participants.get().public_id))
    page.get_by_role("button", name="Show their personal link").click()
    assert page.locator("#personal-link").inner_text() == personal
    assert is_sound()
    page.goto(live_server.url + address("design", links))
    assert len(page.locator("#entry-link").inner_text().split()) == 200
    assert is_sound()

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from survey.domain.design.studies import add_protocol
from survey.domain.taking_part import enrolment
from survey.models import Participant, Study
from tests.support.participants import IDS, consent, read_form, take_part


def test_consent_states_the_real_terms(client, study):
    page = client.get("/s/trial/", IDS).text
    assert "£8.50" in page
    assert "6 short descriptions" in page


def test_looking_at_the_link_enrols_nobody(client, study):
    assert client.get("/s/trial/", IDS).status_code == 200
    assert client.head("/s/trial/", IDS).status_code == 200
    assert not Participant.objects.exists()


def test_consenting_enrols_without_a_cookie(client, study):
    response = consent(client)
    participant = Participant.objects.get()
    assert response["Location"] == participant.resume_path
    assert participant.identity.recruiter_id == IDS["PROLIFIC_PID"]
    assert not response.cookies
    assert not client.get(participant.resume_path).cookies


def test_agreeing_to_terms_that_were_since_revised_shows_the_new_ones(client, study):
    read = read_form(client.get("/s/trial/", IDS).text).hidden
    revised = study.protocol.instrument.changed(consent="The new terms.")
    add_protocol(study=study, instrument=revised, version=2)
    page = consent(client, **read).text
    assert "The new terms." in page
    assert "You have not started yet" in page
    assert not Participant.objects.exists()


def test_declining_stores_nothing_and_gives_its_own_code(client, make_study):
    make_study(codes={"completed": "FINISHED", "no_consent": "DECLINED"})
    page = consent(client, _decline="1").text
    assert "DECLINED" in page
    assert "FINISHED" not in page
    assert not Participant.objects.exists()


def test_the_same_ids_resume_on_another_device(client, study):
    link = consent(client)["Location"]
    Study.objects.update(state=Study.State.CLOSED)
    assert Client().get("/s/trial/", IDS)["Location"] == link


@pytest.mark.parametrize("session", ["", "another", "{{%SESSION_ID%}}"])
def test_a_participant_id_alone_opens_nothing(client, study, session):
    consent(client)
    guess = {**IDS, "SESSION_ID": session}
    for response in (client.get("/s/trial/", guess), consent(client, guess)):
        assert response.status_code == 403
        assert Participant.objects.get().token not in response.text


@pytest.mark.parametrize(
    "query",
    ["", "PROLIFIC_PID=", "PROLIFIC_PID={{%PROLIFIC_PID%}}", "PROLIFIC_PID=%7B%7B%25P%25%7D%7D"],
)
def test_a_missing_or_unreplaced_id_enrols_nobody(client, study, query):
    response = client.post(f"/s/trial/?{query}")
    assert "does not carry your Prolific ID" in response.text
    assert not Participant.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_twenty_entries_at_once_make_one_participant(study):
    def enter(_):
        try:
            return consent(Client())["Location"]
        finally:
            connection.close()

    with ThreadPoolExecutor(20) as pool:
        links = set(pool.map(enter, range(20)))
    assert links == {Participant.objects.get().resume_path}


def test_an_anonymous_link_tells_people_from_double_clicks(client, make_study):
    make_study(recruiter="anonymous")
    first, second = (read_form(client.get("/s/trial/").text).hidden for _ in range(2))
    links = [consent(client, {}, **form)["Location"] for form in (first, first, second)]
    assert links[0] == links[1] != links[2]
    assert Participant.objects.count() == 2


@pytest.mark.parametrize("state", ["draft", "paused", "closed"])
def test_only_an_open_study_admits_newcomers(client, study, state):
    Study.objects.update(state=state)
    assert "not taking new participants" in consent(client).text
    assert not Participant.objects.exists()


def test_a_dropouts_place_is_given_out_again(client, make_study):
    take_part(make_study(quota=1), stop_after=2)
    assert "places are taken" in consent(client).text
    Participant.objects.update(last_seen_at=timezone.now() - timedelta(hours=1))
    assert consent(client).status_code == 303


def test_a_flood_of_enrolments_is_told_to_wait(client, study, monkeypatch):
    monkeypatch.setattr(enrolment, "MAX_ENROLMENTS_A_MINUTE", 1)
    take_part(study, stop_after=0)
    assert "Try again in a minute" in consent(client).text
    Participant.objects.update(started_at=timezone.now() - timedelta(minutes=2))
    assert consent(client).status_code == 303


def test_no_address_is_stored(study):
    consent(Client(REMOTE_ADDR="192.0.2.77"))
    assert Participant.objects.exists()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {table}")
            assert "192.0.2.77" not in repr(cursor.fetchall())


def test_only_a_form_that_was_served_for_this_link_enrols(client, study):
    served = read_form(client.get("/s/trial/", IDS).text).hidden
    other = {**IDS, "PROLIFIC_PID": "another"}
    for ids, body in [(IDS, {}), (IDS, {"_ticket": "made:up"}), (other, served)]:
        assert "I agree" in client.post("/s/trial/", body, query_params=ids).text
    assert not Participant.objects.exists()


@pytest.mark.parametrize(
    "query",
    [
        "PROLIFIC_PID=ann&STUDY_ID=s1&SESSION_ID=x1?batch=2",
        "PROLIFIC_PID=ann&amp;STUDY_ID=s1&amp;SESSION_ID=x1",
        "PROLIFIC_PID=ann&STUDY_ID=s1",
        "PROLIFIC_PID=ann&STUDY_ID=s1&SESSION_ID={{%SESSION_ID%}}",
        "PROLIFIC_PID=ann",
        "utm=1?PROLIFIC_PID=ann&STUDY_ID=s1&SESSION_ID=x1",
        "?PROLIFIC_PID=ann&STUDY_ID=s1",
        "PROLIFIC_PID=ann&STUDY_ID=s1?PROLIFIC_PID={{%PROLIFIC_PID%}}",
    ],
)
def test_a_link_that_enrolled_resumes(client, study, query):
    link = f"/s/trial/?{query}"
    started = client.post(link, read_form(client.get(link).text).hidden)
    assert Client().get(link)["Location"] == started["Location"]


def test_declining_after_consenting_is_withdrawing(client, make_study):
    make_study(recruiter="anonymous")
    form = read_form(client.get("/s/trial/").text).hidden
    started = consent(client, {}, **form)["Location"]
    assert consent(client, {}, _decline="1", **form)["Location"] == f"{started}withdraw/"

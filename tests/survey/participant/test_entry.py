from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from survey.domain.design.studies import add_protocol
from survey.domain.taking_part import enrolment
from survey.models import Participant, Study
from tests.support.participants import read_form, take_part

IDS = {"PROLIFIC_PID": "5f" * 12, "STUDY_ID": "6a" * 12, "SESSION_ID": "7b" * 12}


def consent(client, ids=IDS, **posted):
    return client.post("/s/trial/", posted, query_params=ids)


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
    assert "The new terms." in consent(client, **read).text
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
@pytest.mark.parametrize("first", [IDS, {"PROLIFIC_PID": IDS["PROLIFIC_PID"]}])
def test_a_participant_id_alone_opens_nothing(client, study, first, session):
    consent(client, first)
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


def test_no_address_is_stored(client, study):
    client.post("/s/trial/", query_params=IDS, REMOTE_ADDR="192.0.2.77")
    assert Participant.objects.exists()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {table}")
            assert "192.0.2.77" not in repr(cursor.fetchall())

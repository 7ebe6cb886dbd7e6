from django.test import Client
from django.urls import reverse

from likewise.health import server_error
from survey.models import Role


def test_a_missing_role_is_named(study, client_of, make_researcher):
    viewer = client_of(make_researcher("viewer", study, Role.VIEWER))

    page = viewer.get(reverse("admin:team", args=[study.slug]))

    assert page.status_code == 403
    assert "This needs the role of owner in the study. One of its owners" in page.text


def test_a_wrong_address_leads_only_researchers_to_the_admin(owner_client, client):
    researchers, participants = (each.get("/trial/a.b") for each in (owner_client, client))

    assert researchers.status_code == participants.status_code == 404
    assert "See your studies" in researchers.text
    assert "See your studies" not in participants.text
    assert "open it again from where you found it" in participants.text


def test_an_expired_form_says_what_to_do(db):
    page = Client(enforce_csrf_checks=True).post(reverse("admin:login"))

    assert page.status_code == 403
    assert "reload the page and send it again" in page.text


def test_a_server_fault_is_explained_without_the_database(rf):
    assert "Go back and try again" in server_error(rf.get("/")).text

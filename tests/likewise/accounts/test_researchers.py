import pytest
from django.test import Client

from likewise.accounts.models import User


@pytest.fixture
def manager(owner, owner_client):
    owner.is_superuser = True
    owner.save()
    return owner_client


def typed_twice(password):
    return {"password1": password, "password2": password}


def can_log_in(username, password):
    browser = Client()
    browser.post("/admin/login/", {"username": username, "password": password})
    return browser.get("/admin/").status_code == 200


def test_a_researcher_is_added_and_given_a_new_password(manager):
    manager.post("/admin/accounts/user/add/", {"username": "ana", **typed_twice("first of two")})
    assert can_log_in("ana", "first of two")

    address = f"/admin/accounts/user/{User.objects.get(username='ana').pk}"
    assert f'href="{address}/password/"' in manager.get(f"{address}/change/").text
    assert "password-based" not in manager.get(f"{address}/password/").text.lower()
    manager.post(f"{address}/password/", typed_twice("second of two"))
    assert (can_log_in("ana", "first of two"), can_log_in("ana", "second of two")) == (False, True)

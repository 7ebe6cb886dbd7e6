import pytest
from django.test import Client

from likewise.accounts.models import User
from survey.domain.design.lifecycle import close_study
from survey.domain.pay.payouts import create_batch, mark_paid
from tests.support.fieldwork import finisher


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


def change(manager, user, **ticks):
    address = f"/admin/accounts/user/{user.pk}/change/"
    page = manager.post(address, {"username": user.username, **ticks})
    user.refresh_from_db()
    return page.text


def test_the_only_manager_cannot_step_down(manager, owner, make_researcher):
    assert "Nobody else manages" in change(manager, owner, is_active="on")
    assert "Nobody else manages" in change(manager, owner, is_superuser="on")
    change(manager, make_researcher("ana"), is_active="on", is_superuser="on")
    change(manager, owner, is_active="on")
    assert not owner.is_superuser


def test_the_sole_owner_of_a_running_study_stays_active(manager, make_study, make_researcher):
    study = make_study(owner=(ana := make_researcher("ana")))
    finisher(study, "ann")
    assert "only owner of trial" in change(manager, ana)
    close_study(study=study, user=ana)
    assert "only owner of trial" in change(manager, ana)
    mark_paid(batch=create_batch(study=study, user=ana), user=ana)
    change(manager, ana)
    assert not ana.is_active

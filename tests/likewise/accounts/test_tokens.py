import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import NoReverseMatch, reverse

from likewise.accounts.models import Grant
from likewise.accounts.tokens import create_token
from tests.support.browser import accessibility_violations, overflows, sign_in


def status_with(token, method="GET"):
    client = Client(headers={"Authorization": f"Token {token}"})
    return client.generic(method, "/api/v1/jobs/").status_code


def test_make_use_and_revoke_in_a_browser(owner, live_server, page):
    page.set_viewport_size({"width": 360, "height": 700})
    sign_in(page, live_server.url, "admin")
    page.get_by_role("link", name="API", exact=True).click()
    name = f"<b>{'Laptop' * 12}"
    page.get_by_label("Name").fill(name)
    page.get_by_label("Read-only").check()
    page.get_by_role("button", name="Make token").click()
    token = page.inner_text("#new-token")
    assert (status_with(token), status_with(token, "POST")) == (200, 403)
    assert not overflows(page)
    assert accessibility_violations(page) == []

    page.get_by_role("link", name="API", exact=True).click()
    assert name in page.inner_text(".listed")
    assert token not in page.content()
    page.get_by_role("button", name="Revoke").click()
    page.get_by_text("You have no tokens").wait_for()
    assert status_with(token) == 401


def test_tokens_are_their_researchers_alone(owner, make_researcher, client_of):
    token = create_token(user=owner, name="Cluster")
    other = client_of(make_researcher("other"))
    assert "Cluster" not in other.get(reverse("admin:tokens")).text
    revoke = reverse("admin:token-revoke", args=[Grant.objects.get().public_id])
    assert other.post(revoke).status_code == 404
    assert status_with(token) == 200
    with pytest.raises(NoReverseMatch):
        reverse("admin:knox_authtoken_add")


def test_a_token_needs_a_name(owner_client):
    assert "required" in owner_client.post(reverse("admin:tokens"), {"name": " "}).text
    assert not Grant.objects.exists()


def test_command_prints_a_token_that_ends_with_its_account(owner, capsys):
    call_command("token", "admin")
    (token,) = capsys.readouterr().out.splitlines()
    assert (status_with(token), status_with(token, "POST")) == (200, 400)
    owner.is_active = False
    owner.save()
    assert status_with(token) == 401
    with pytest.raises(CommandError, match="deactivated"):
        call_command("token", "admin")
    with pytest.raises(CommandError, match="no researcher named “nobody”"):
        call_command("token", "nobody")

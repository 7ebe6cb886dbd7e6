"""An errand takes one module and one line in the settings."""

import pytest
from django.conf import settings
from django.urls import get_resolver

from survey.domain.errands import send_errand
from tests.support.jobs import run_all_jobs
from tests.support.roll_call_errand import roll_call
from work import errands
from work.leases import claim
from work.models import Errand


@pytest.fixture
def ask(study, owner):
    return lambda most: send_errand(roll_call, study=study, user=owner, most=most)


def test_a_new_errand_has_a_page_and_gives_its_file(ask, owner_client):
    address = ask(3).get_absolute_url()
    assert "Calling the roll" in (waiting := owner_client.get(address).text)
    assert "Waiting to start" in waiting

    run_all_jobs()

    assert "Your file is ready" in owner_client.get(address).text
    download = owner_client.get(f"{address}file/")
    assert (download.filename, download.getvalue()) == ("trial.txt", b"1 2 3")


def test_a_refusal_is_shown_and_leads_only_to_our_own_pages(ask, owner_client):
    address = ask(0).get_absolute_url()
    run_all_jobs()

    page = owner_client.get(address, {"then": "https://example.org/", "back": "javascript:0"})
    assert "Ask for at least one case." in page.text
    assert "javascript:0" not in page.text
    assert owner_client.get(address, {"then": "/admin/"}).url == "/admin/"


def test_a_worker_whose_claim_has_lapsed_stores_nothing(ask):
    late = claim(Errand.objects.all(), ask(3).pk)
    Errand.objects.update(state="waiting")
    claim(Errand.objects.all(), late.pk)

    errands.fail(late, "Too late.")
    with pytest.raises(LookupError):
        errands.store_result(late, record=1)

    assert Errand.objects.values_list("state", "note", "result").get() == ("running", "", {})


def test_an_errand_that_cannot_run_fails_alone(ask, study, make_study, owner):
    unknown, healthy = ask(1), ask(2)
    Errand.objects.filter(pk=unknown.pk).update(kind="gone")
    orphan = send_errand(roll_call, study=(other := make_study("other")), user=owner, most=1)
    other.delete()

    run_all_jobs()

    notes = dict(Errand.objects.filter(state="failed").values_list("pk", "note"))
    assert "registers “gone”" in notes[unknown.pk]
    assert "has been deleted" in notes[orphan.pk]
    assert Errand.objects.get(state="done") == healthy


def test_workers_can_find_every_errand_that_a_page_starts():
    assert get_resolver().url_patterns  # which imports every page
    for kind in errands.KINDS.values():
        listed = settings.RECURRING_ERRAND_MODULES + ([] if kind.every else settings.ERRAND_MODULES)
        module = kind.function.__module__
        assert module in listed or module.startswith(("work.", "tests."))

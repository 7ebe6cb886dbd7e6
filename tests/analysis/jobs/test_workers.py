from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from work.models import Worker
from work.workers import any_worker_alive, note_alive, note_stopped


def test_a_worker_is_alive_until_it_stops(db):
    note_alive("one")
    note_alive("one")
    assert any_worker_alive()
    note_stopped("one")
    assert not any_worker_alive()


def test_a_silent_worker_counts_as_dead_and_is_forgotten(db):
    Worker.objects.create(name="killed", seen_at=timezone.now() - timedelta(minutes=1))
    assert not any_worker_alive()
    note_alive("new")
    assert [worker.name for worker in Worker.objects.all()] == ["new"]


def test_the_admin_says_when_no_worker_is_alive(launch, owner_client):
    pages = [reverse("admin:index"), launch().get_absolute_url()]
    assert all("No worker" in owner_client.get(page).text for page in pages)
    note_alive("one")
    assert not any("No worker" in owner_client.get(page).text for page in pages)

import pytest
from django.utils import timezone

from analysis.jobs.dispatching import Dispatcher
from analysis.models import Unit
from tests.support.installation import wait_until
from work.leases import claim, kept_alive, still_held

UNITS = Unit.objects.all()


def test_a_unit_is_claimed_once(launch):
    unit = launch().units.earliest("pk")
    assert claim(UNITS, unit.pk) == unit
    assert claim(UNITS, unit.pk) is None


def test_a_lapsed_claim_is_void_once_another_is_made(launch, lapse):
    late = claim(UNITS, launch().units.earliest("pk").pk)
    lapse()
    Dispatcher(name="one", capacity=0, publish=print).tick()
    current = claim(UNITS, late.pk)
    assert still_held(current).exists()
    assert not still_held(late).exists()


@pytest.mark.django_db(transaction=True)
def test_a_lease_is_renewed_while_its_unit_runs(launch, lapse, settings):
    settings.UNIT_LEASE_SECONDS = 1
    unit = claim(UNITS, launch().units.earliest("pk").pk)
    with kept_alive(unit):
        lapse()
        assert wait_until(lambda: still_held(unit).filter(due_at__gt=timezone.now()).exists())

"""A worker's claim on a unit, which lapses unless it is renewed."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import Error, connection
from django.db.models import Expression, QuerySet
from django.db.models.functions import Now

from analysis.models import Errand, Unit

logger = logging.getLogger(__name__)


def lease_end() -> Expression:
    """By the database's clock, so that workers on other machines agree."""
    return Now() + timedelta(seconds=settings.UNIT_LEASE_SECONDS)


def claim(unit_id: int) -> Unit | None:
    """Take a unit, unless it is gone or someone else has it."""
    free = Unit.objects.filter(pk=unit_id, state__in=[Unit.State.WAITING, Unit.State.PUBLISHED])
    unit = free.select_related("job__snapshot", "job__case_set", "errand").first()
    if unit is None:
        return None
    unclaimed = free.filter(attempt=unit.attempt)
    unit.attempt += 1
    taken = unclaimed.update(state=Unit.State.RUNNING, attempt=unit.attempt, due_at=lease_end())
    return unit if taken else None


def still_held(unit: Unit) -> QuerySet[Unit]:
    """The unit's row if this claim is still the current one; otherwise no row."""
    return Unit.objects.filter(pk=unit.pk, state=Unit.State.RUNNING, attempt=unit.attempt)


@contextmanager
def kept_alive(unit: Unit) -> Iterator[None]:
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(settings.UNIT_LEASE_SECONDS / 5):
            try:
                if still_held(unit).update(due_at=lease_end()) and unit.errand:
                    Errand.objects.filter(pk=unit.errand.pk).update(progress=unit.errand.progress)
            except Error as error:
                logger.warning("Could not renew a lease: %s", error)
            finally:
                connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        finished.set()

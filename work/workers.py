"""Which workers are alive."""

from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.db.models.functions import Now

from work.models import Worker


def note_alive(name: str) -> None:
    if not Worker.objects.filter(name=name).update(seen_at=Now()):
        Worker.objects.exclude(pk__in=_alive()).delete()
        Worker.objects.create(name=name, seen_at=Now())


def note_stopped(name: str) -> None:
    Worker.objects.filter(name=name).delete()


def any_worker_alive(prefix: str = "") -> bool:
    return _alive().filter(name__startswith=prefix).exists()


def _alive() -> QuerySet[Worker]:
    return Worker.objects.filter(
        seen_at__gte=Now() - timedelta(seconds=settings.UNIT_LEASE_SECONDS)
    )

"""Deciding what runs next. Every worker does this, and conditional updates keep them apart."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from django.db.models import Model, QuerySet
from django.db.models.functions import Now

from work.errands import fail, recurring_kinds
from work.leases import L, lease_end
from work.models import Errand, Leased

MAX_ATTEMPTS = 4
# Places that only errands may take, so that none waits for longer work to end.
SPARE_PLACES = 1


@dataclass(frozen=True)
class BaseDispatcher:
    """Publishes one model's rows. A worker has one for each model, and they share its places."""

    name: str  # the worker's
    # How many rows it keeps in flight. Few, so that nothing waits behind a long queue.
    capacity: int
    publish: Callable[[int], object]

    def tick(self) -> bool:
        """Do one round, and say whether any work is due or under way."""
        raise NotImplementedError

    def in_flight(self, model: type[Leased]) -> int:
        rows = model._default_manager
        return rows.filter(state__in=Leased.IN_FLIGHT, publisher=self.name).count()

    def free_places(self) -> int:
        return self.capacity + SPARE_PLACES - sum(map(self.in_flight, Leased.__subclasses__()))

    def publish_first(self, rows: QuerySet[L]) -> bool:
        waiting = rows.filter(state=Leased.State.WAITING)
        while (pk := waiting.order_by("pk").values_list("pk", flat=True).first()) is not None:
            if waiting.filter(pk=pk).update(
                state=Leased.State.PUBLISHED, publisher=self.name, due_at=lease_end()
            ):
                self.publish(pk)
                return True
        return False


def free_lapsed(rows: QuerySet[L], fail: Callable[[L, str], object]) -> None:
    """Free the rows whose message was lost or whose worker died."""
    lapsed = rows.filter(state__in=Leased.IN_FLIGHT, due_at__lt=Now())
    for row in lapsed:
        if row.attempt < MAX_ATTEMPTS:
            lapsed.filter(pk=row.pk).update(state=Leased.State.WAITING)
        else:
            fail(
                row,
                f"One step stopped its worker {MAX_ATTEMPTS} times, which usually means that it "
                "ran out of memory or time. Try a smaller job.",
            )


@dataclass(frozen=True)
class ErrandDispatcher(BaseDispatcher):
    only_about: Sequence[Model] = ()
    # For each recurring errand: when to ask again whether it is wanted, and the last answer.
    _wanted: dict[str, tuple[float, bool]] = field(default_factory=dict)

    def tick(self) -> bool:
        due = Errand.objects.unfinished().exclude(state=Errand.State.WAITING, due_at__gt=Now())
        if self.only_about:
            due = due.about(*self.only_about)
        else:
            due = due.exclude(state=Errand.State.WAITING, kind__in=self._unwanted())
        if not due.exists():
            return False
        free_lapsed(due, fail)
        room = self.free_places()
        while room > 0 and self.publish_first(due):
            room -= 1
        return True

    def _unwanted(self) -> list[str]:
        now = time.monotonic()
        for kind in recurring_kinds():
            if kind.every and kind.is_wanted and now >= self._wanted.get(kind.name, (now,))[0]:
                self._wanted[kind.name] = now + kind.every.total_seconds(), kind.is_wanted()
        return [name for name, (_, is_wanted) in self._wanted.items() if not is_wanted]

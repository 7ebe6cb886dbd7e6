"""What the monitor says of an adaptive study. The counts and the alarm need no worker."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Q
from django.utils import timezone

from survey.domain.fieldwork.choosing import IS_ADAPTIVE, trusted_triplets
from survey.models import PageOrder, Protocol, Status, Study
from survey.models.answer import Comparison
from survey.models.participant import IS_LIVE, active
from survey.models.protocol import Choosing

# A worker reads an answer within a few seconds.
LATE_AFTER = timedelta(seconds=30)
RIVALS = {
    "learned": "Learned from all the answers",
    "halfway": "Learned from their first half",
    "euclidean": "Euclidean distance",
}


@dataclass(frozen=True)
class ChoosingSoFar:
    chosen: int
    fell_back: int
    random_by_design: int
    is_stalled: bool
    obstacle: str
    accuracy: dict[str, Any]  # each interval in per cent, as its estimate and bounds
    measured_at: datetime | None

    @property
    def rivals(self) -> list[tuple[str, list[float]]]:
        return [(label, self.accuracy[key]) for key, label in RIVALS.items() if self.accuracy[key]]


def choosing_so_far(study: Study) -> ChoosingSoFar | None:
    """Of those who answered here in earnest. None unless the study is adaptive."""
    if not ((design := study.protocol.instrument.comparisons) and design.adaptive):
        return None
    protocols = list(study.protocols.filter(IS_ADAPTIVE))
    people = study.participants.filter(IS_LIVE, protocol__in=protocols)
    answers = Comparison.objects.filter(participant__in=people, anchor__isnull=False, showing=1)
    counts = answers.aggregate(all=Count("pk"), chosen=Count("pk", filter=Q(selection="adaptive")))
    to_choose = sum(map(_adaptive_slots_answered, protocols))
    turns = Choosing.objects.filter(protocol__in=protocols)
    latest = turns.order_by("protocol__version").last() or Choosing()
    in_use = set(people.filter(active()).values_list("protocol", flat=True))
    return ChoosingSoFar(
        chosen=counts["chosen"],
        fell_back=to_choose - counts["chosen"],
        random_by_design=counts["all"] - to_choose,
        is_stalled=any(_is_late(study, one) for one in protocols if one.pk in in_use),
        obstacle=latest.obstacle,
        accuracy={
            name: [100 * share for share in value] if isinstance(value, list) else value
            for name, value in (latest.accuracy or {}).items()
        },
        measured_at=latest.measured_at,
    )


def _adaptive_slots_answered(protocol: Protocol) -> int:
    design, people = protocol.instrument.comparisons, protocol.participants.filter(IS_LIVE)
    assert design
    each = design.triplets - design.random_triplets
    unfinished = PageOrder.objects.filter(participant__in=people.exclude(status=Status.FINISHED))
    return each * people.filter(status=Status.FINISHED).count() + sum(
        slot.get("selection") == "adaptive"
        for slots, done in unfinished.values_list("slots", "participant__pages_done")
        for slot in slots[:done]
    )


def _is_late(study: Study, protocol: Protocol) -> bool:
    """Whether its turn is long overdue, and an answer to it has lain unread for as long."""
    long_ago = timezone.now() - LATE_AFTER
    unread = trusted_triplets(study).filter(
        participant__protocol=protocol, submitted_at__lt=long_ago
    )
    if not (turn := Choosing.objects.filter(protocol=protocol).first()):
        return unread.exists()
    return turn.due_at < long_ago and unread.filter(submitted_at__gt=turn.due_at).exists()

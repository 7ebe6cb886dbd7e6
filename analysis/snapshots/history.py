"""What a snapshot records of its study's course: the protocol's versions, and who was lost."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Count

from analysis.snapshots.answers import LOST_COLUMNS
from survey.domain.fieldwork.screening import included
from survey.models import Origin, Participant, Protocol, Status
from survey.models.participant import active


def history_of(protocol: Protocol, people: Sequence[Participant]) -> dict[str, Any]:
    """Empty where there is nothing to tell, so that such answers keep the hash of format 1."""
    lost = _lost(protocol, people)
    if protocol.version == 1 and not lost:
        return {}
    protocols = {one.pk: one for one in protocol.study.protocols.all()}
    used = [protocols[person.protocol_id].version for person in people]
    arrivals = {pk: place for place, pk in enumerate(sorted(person.pk for person in people))}
    earlier = {
        # Only an owner may see pay terms, and only the current ones are taken out for others.
        str(one.version): one.instrument.without_pay().for_analysis().plain()
        for one in protocols.values()
        if one.version < protocol.version
    }
    return {
        "version": protocol.version,
        "earlier": earlier,
        "protocol_version": used,
        "arrival": [arrivals[person.pk] for person in people],
        "lost": {name: [row[place] for row in lost] for place, name in enumerate(LOST_COLUMNS)},
    }


def _lost(protocol: Protocol, people: Sequence[Participant]) -> list[tuple[int, str, int]]:
    """How many in each version and condition gave up or are excluded, where several are compared.

    Those still at work are not lost, and those who withdrew are not counted anywhere.
    """
    if len({person.condition for person in people}) < 2 or people[0].is_model:
        return []
    study, origins = protocol.study, {person.origin for person in people}
    if origins != {Origin.SIMULATED}:
        origins |= {Origin.LIVE, Origin.IMPORTED}
    started = study.participants.filter(origin__in=origins).exclude(status=Status.WITHDRAWN)
    lost = started.exclude(included(study.policy)).exclude(active())
    counts = lost.values_list("protocol__version", "condition").annotate(count=Count("pk"))
    return sorted(counts.order_by())

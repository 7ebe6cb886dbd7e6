"""The table of chosen triplets: what the workers may learn from, and how they replace it."""

import json
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from survey.domain.access import lock_study
from survey.domain.fieldwork.screening import included
from survey.models import Comparison, Participant, Protocol, Status, Study
from survey.models.participant import IS_LIVE, IS_PERSON, IS_REVOKED, STALE_AFTER
from survey.models.protocol import Choosing, NextTriplet
from survey.rules.comparisons import CHOSEN

IS_ADAPTIVE = Q(content__comparisons__adaptive=True)


def protocols_in_use() -> QuerySet[Protocol]:
    """The adaptive ones that people answered lately, or that have no basis and need a turn."""
    lately = Participant.objects.filter(
        IS_LIVE, protocol=OuterRef("pk"), last_seen_at__gte=timezone.now() - STALE_AFTER
    )
    return Protocol.objects.filter(IS_ADAPTIVE, Exists(lately) | Q(choosing__basis=""))


def ask_for_early_turn(protocol: Protocol) -> None:
    """So that an adaptive study's texts and pictures are embedded before anyone arrives."""
    design, columns = protocol.instrument.comparisons, protocol.case_set.columns
    needs_vectors = any(column.role == "feature" and not column.is_tabular for column in columns)
    if design and design.adaptive and needs_vectors:
        owed = {"basis": "", "due_at": timezone.now()}
        Choosing.objects.update_or_create(protocol=protocol, defaults=owed)


def protocols_due() -> QuerySet[Protocol]:
    """The one that has waited longest is first."""
    due = protocols_in_use().exclude(choosing__due_at__gt=timezone.now())
    due = due.select_related("study", "choosing")
    return due.order_by(F("choosing__due_at").asc(nulls_first=True), "pk")


def trusted_triplets(study: Study) -> QuerySet[Comparison]:
    """The answers of people who are in the analysis, or will be if they go on as they have."""
    so_far = Q(status=Status.STARTED, included_by_hand=None)
    if (allowed := study.policy.max_failed_checks) is not None:
        so_far &= Q(checks_failed__lte=allowed)
    people = study.participants.filter(IS_PERSON, included(study.policy) | so_far).exclude(
        IS_REVOKED
    )
    return Comparison.objects.filter(participant__in=people, answers__has_key=CHOSEN)


def basis_of(answers: QuerySet[Comparison]) -> str:
    return "{count} {total}".format(**answers.aggregate(count=Count("pk"), total=Sum("pk")))


@transaction.atomic
def take_turn(protocol: Protocol) -> Choosing:
    """Send it to the back of the line. Answers read after this hold none that were erased."""
    lock_study(protocol.study_id)
    return Choosing.objects.update_or_create(
        protocol=protocol, defaults={"due_at": timezone.now()}
    )[0]


def rest(turn: Choosing, seconds: float) -> None:
    Choosing.objects.filter(pk=turn.pk).update(due_at=timezone.now() + timedelta(seconds=seconds))


def record(turn: Choosing, **fields: Any) -> bool:
    """Store what a worker found, unless an erasure or another worker has overtaken it."""
    return bool(Choosing.objects.filter(pk=turn.pk, version=turn.version).update(**fields))


def replace_table(turn: Choosing, triplets: Iterable[Sequence[str]], **fields: Any) -> bool:
    """On SQLite answers queue behind this, so its rows are made ready first, and need no ORM."""
    rows = [(turn.protocol_id, turn.version + 1, json.dumps(cases)) for cases in triplets]
    insert = "INSERT INTO survey_nexttriplet (protocol_id, version, cases) VALUES (%s, %s, %s)"
    with transaction.atomic(), connection.cursor() as cursor:
        if is_current := record(turn, version=turn.version + 1, **fields):
            turn.version += 1
            NextTriplet.objects.filter(protocol=turn.protocol_id).delete()
            cursor.executemany(insert, rows)
    return is_current


def forget_choices(study: Study, participants: QuerySet[Participant]) -> None:
    """Drop all that was learned with these people's answers, and void any fit under way."""
    if Comparison.objects.filter(participant__in=participants.filter(IS_PERSON)).exists():
        Choosing.objects.filter(protocol__study=study).update(
            version=F("version") + 1, basis="", accuracy=None, measured_basis="", measured_at=None
        )
        NextTriplet.objects.filter(protocol__study=study).delete()

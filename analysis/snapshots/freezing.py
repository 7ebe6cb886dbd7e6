"""Freezing the included answers into a snapshot, and reading one back."""

import gzip
import hashlib
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from analysis.models import Snapshot
from analysis.snapshots.answers import Answers, to_json
from survey.domain.access import lock_study
from survey.domain.fieldwork.background import background_answers
from survey.models import Judgment, Origin, Participant, Status, Study
from survey.models.participant import ParticipantQuerySet
from survey.rules.instrument import Instrument
from survey.rules.refusal import Refusal


def take_snapshot(*, study: Study, participants: ParticipantQuerySet) -> tuple[Snapshot, Answers]:
    """Freeze these participants' answers, reusing an earlier snapshot of the same content."""
    instrument = study.protocol.instrument
    # Sorted here, since databases disagree on the order of text.
    people = sorted(participants, key=lambda participant: participant.key)
    judgments = _judgment_columns(people, participants, instrument)
    content = to_json(instrument, _participant_columns(people, participants), judgments)
    digest, count = hashlib.sha256(content).hexdigest(), len(judgments["case"])
    del judgments

    snapshot = study.snapshots.filter(digest=digest, withdrawn_at=None).first()
    if snapshot is None:
        packed = ContentFile(gzip.compress(content, compresslevel=3, mtime=0))
        snapshot = Snapshot(
            study=study,
            digest=digest,
            file=default_storage.save(f"snapshots/{digest}.json.gz", packed),
            participant_count=len(people),
            simulated_count=sum(person.origin == Origin.SIMULATED for person in people),
            judgment_count=count,
        )
        _register(snapshot, people)
    return snapshot, Answers.from_json(content)


def read_snapshot(snapshot: Snapshot) -> Answers:
    if snapshot.withdrawn_at:
        raise Refusal(
            "A participant was erased, so these answers are gone. Run the analysis again."
        )
    with default_storage.open(snapshot.file.name) as file:
        content = gzip.decompress(file.read())
    if hashlib.sha256(content).hexdigest() != snapshot.digest:
        raise Refusal(f"The stored snapshot {snapshot} has been damaged or changed.")
    return Answers.from_json(content)


def _register(snapshot: Snapshot, people: Sequence[Participant]) -> None:
    with transaction.atomic():
        # Erasure takes the same lock, so it either sees this snapshot or is seen here.
        lock_study(snapshot.study_id)
        present = snapshot.study.participants.exclude(status=Status.WITHDRAWN)
        if {person.pk for person in people} <= set(present.values_list("pk", flat=True)):
            snapshot.save()
            snapshot.participants.set(people)
            return
    snapshot.file.delete(save=False)
    raise Refusal("A participant withdrew just now. Run the analysis again.")


def _participant_columns(
    people: Sequence[Participant], participants: ParticipantQuerySet
) -> dict[str, list[Any]]:
    background = background_answers(participants)
    return {
        "participant": [person.key for person in people],
        "origin": [person.origin for person in people],
        "condition": [person.condition for person in people],
        "seconds": [person.seconds for person in people],
        "background": [{**person.demographics, **background[person.pk]} for person in people],
    }


def _judgment_columns(
    people: Sequence[Participant], participants: ParticipantQuerySet, instrument: Instrument
) -> dict[str, list[Any]]:
    keys = [question.key for question in instrument.questions]
    stored = Judgment.objects.filter(participant__in=participants).order_by("participant_id")
    rows = stored.values_list(
        "participant_id", "case__key", "showing", "position", "seconds", "answers"
    )
    shared = cache(lambda text: text)  # a million rows hold only a few different texts
    by_person = {}
    for participant_id, own in groupby(rows.iterator(chunk_size=5_000), itemgetter(0)):
        ordered = sorted(
            (shared(case), *details, *(shared(answers.get(key)) for key in keys))
            for _, case, *details, answers in own
        )
        by_person[participant_id] = list(zip(*ordered, strict=True))

    names = ["participant", "case", "showing", "position", "seconds", *keys]
    columns: dict[str, list[Any]] = {name: [] for name in names}
    for person in people:
        if parts := by_person.pop(person.pk, None):
            for name, part in zip(names, [[person.key] * len(parts[0]), *parts], strict=True):
                columns[name] += part
    return columns

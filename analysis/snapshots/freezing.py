"""Freezing the included answers into a snapshot, and reading one back."""

import gzip
import hashlib
import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import accumulate, groupby, product
from operator import itemgetter
from typing import IO, Any

from django.db import transaction
from django.db.models import F
from django.utils.text import compress_sequence

from analysis.jobs.files import MissingFile, are_stored, open_file, read_file
from analysis.models import Snapshot
from analysis.snapshots.answers import COMPARISON_COLUMNS, Answers, to_json, without_pay
from analysis.snapshots.history import history_of
from survey.domain.access import lock_study
from survey.domain.fieldwork.background import background_answers
from survey.domain.fieldwork.screening import answering_models
from survey.domain.imports.unfinished import require_whole
from survey.models import Comparison, Judgment, Origin, Participant, Protocol, Study
from survey.models.participant import ParticipantQuerySet
from survey.rules.instrument import Instrument
from survey.rules.questions import with_scores
from survey.rules.refusal import Refusal
from survey.rules.shown import OF_MODELS, shown_names
from work.files import delete_on_commit, dropping_unkept, keep, new_place, write_file

FOLDER = "snapshots"
IN_TASK = ("task", "profile")


def take_snapshot(*, study: Study, participants: ParticipantQuerySet) -> tuple[Snapshot, Answers]:
    """Freeze these participants' answers, reusing an earlier snapshot of the same content."""
    require_whole(study)
    people, content, judgment_count = _freeze(participants, study.protocol)
    require_whole(study)  # again, in case an import or its undoing began meanwhile
    digest = hashlib.sha256(content).hexdigest()
    snapshot = study.snapshots.filter(digest=digest, withdrawn_at=None).first() or Snapshot(
        study=study,
        digest=digest,
        participant_count=len(people),
        simulated_count=sum(person.origin == Origin.SIMULATED for person in people),
        judgment_count=judgment_count,
        of_models=_are_models(people),
    )
    if not snapshot.pk or _stored_content(snapshot) is None:
        _store(snapshot, people, content)
    return snapshot, Answers.from_json(content)


def take_model_snapshot(study: Study) -> Snapshot | None:
    """Every model's answers, whichever a job reads, so that one package can hold all such jobs."""
    models = answering_models(study)
    return take_snapshot(study=study, participants=models)[0] if models.exists() else None


def read_snapshot(snapshot: Snapshot) -> Answers:
    return Answers.from_json(snapshot_content(snapshot))


def open_snapshot(snapshot: Snapshot) -> IO[bytes]:
    """Its file as it is stored."""
    if not are_stored([snapshot.file.name]):
        snapshot_content(snapshot)
    return open_file(snapshot.file.name)


def stream_without_pay(snapshot: Snapshot) -> Iterator[bytes]:
    """Its file as it would be stored for an unpaid study."""

    def pieces(stored: IO[bytes]) -> Iterator[bytes]:
        with stored, gzip.open(stored) as content:
            rest = iter(lambda: content.read(1 << 20), b"")
            for start in accumulate(rest):
                with suppress(json.JSONDecodeError):  # the instrument goes on in the next piece
                    yield without_pay(start)
                    break
            yield from rest

    return compress_sequence(pieces(open_snapshot(snapshot)))


def snapshot_content(snapshot: Snapshot) -> bytes:
    """A file that is missing or damaged is made again, if the same answers are still there."""
    snapshot.refresh_from_db(fields=["file", "withdrawn_at"])
    if snapshot.withdrawn_at:
        raise Refusal(
            "A participant was erased, so these answers are gone. Run the analysis again."
        )
    if (content := _stored_content(snapshot)) is not None:
        return content
    participants = Participant.objects.filter(snapshots=snapshot)
    protocols = snapshot.study.protocols.order_by("-version")
    for protocol, with_history in product(protocols, (True, False)):  # format 1 has no history
        people, content, _ = _freeze(participants, protocol, with_history=with_history)
        if hashlib.sha256(content).hexdigest() == snapshot.digest:
            _store(snapshot, people, content)
            return content
    raise Refusal(
        f"The stored snapshot {snapshot} is missing or damaged, and the answers have changed "
        "since. Put its file back from a backup, or run the analysis again."
    )


def _are_models(people: Sequence[Participant]) -> bool:
    return any(person.is_model for person in people)


def _stored_content(snapshot: Snapshot) -> bytes | None:
    try:
        content = gzip.decompress(read_file(snapshot.file.name))
    except (MissingFile, gzip.BadGzipFile, EOFError, zlib.error):
        return None
    return content if hashlib.sha256(content).hexdigest() == snapshot.digest else None


def _freeze(
    participants: ParticipantQuerySet, protocol: Protocol, *, with_history: bool = True
) -> tuple[list[Participant], bytes, int]:
    """The people, the file's content, and the number of judgments."""
    # Sorted here, since databases disagree on the order of text.
    people = sorted(participants, key=lambda participant: participant.key)
    instrument = protocol.instrument
    judgments, tasks, shown = _judgment_columns(people, participants, instrument)
    about, compared = (
        _participant_columns(people, participants, instrument),
        _comparison_columns(people, participants),
    )
    history = history_of(protocol, people) if with_history else {}
    content = to_json(instrument, about, judgments, tasks, shown, compared, history)
    return people, content, len(judgments["case"]) + len(compared["left"])


def _store(snapshot: Snapshot, people: Sequence[Participant], content: bytes) -> None:
    packed = gzip.compress(content, compresslevel=3, mtime=0)
    with dropping_unkept() as written:
        written.append(write_file(new_place(FOLDER, f"{snapshot.digest}.json.gz"), packed))
        with transaction.atomic():
            # Erasure takes the same lock, so it either sees this snapshot or is seen here.
            present = lock_study(snapshot.study_id).participants.usable()
            if not {person.pk for person in people} <= set(present.values_list("pk", flat=True)):
                raise Refusal("A participant withdrew just now. Run the analysis again.")
            delete_on_commit(Snapshot.objects.filter(pk=snapshot.pk).values_list("file", flat=True))
            is_new, snapshot.file = not snapshot.pk, written[0]
            snapshot.save()
            if is_new:
                snapshot.participants.add(*people)
            keep(written)


def _participant_columns(
    people: Sequence[Participant], participants: ParticipantQuerySet, instrument: Instrument
) -> dict[str, list[Any]]:
    background = background_answers(participants, instrument)
    return {
        "participant": [person.key for person in people],
        "origin": [person.origin for person in people],
        "condition": [person.condition for person in people],
        "seconds": [person.seconds for person in people],
        "background": [{**person.demographics, **background[person.pk]} for person in people],
    }


def _judgment_columns(
    people: Sequence[Participant], participants: ParticipantQuerySet, instrument: Instrument
) -> tuple[dict[str, list[Any]], ...]:
    """The judgments, and apart, since a question may share a name, their tasks and showings."""
    keys, seen = [question.key for question in instrument.case_parts], shown_names(instrument)
    if _are_models(people):
        seen += OF_MODELS
    stored = Judgment.objects.filter(participant__in=participants).order_by("participant_id")
    rows = stored.values_list(
        "participant_id",
        "case__key",
        "showing",
        "position",
        "seconds",
        *IN_TASK,
        "answers",
        "shown",
    )
    shared = cache(lambda text: text)  # a million rows hold only a few different texts
    by_person, scored = {}, with_scores(instrument.questions)
    for participant_id, own in groupby(rows.iterator(chunk_size=5_000), itemgetter(0)):
        ordered = sorted(
            (
                shared(case),
                *details,
                *map(shared, map(scored(answers).get, keys)),
                *(map(shown.get, seen) if shown else [None] * len(seen)),
            )
            for _, case, *details, answers, shown in own
        )
        by_person[participant_id] = list(zip(*ordered, strict=True))

    names = ["participant", "case", "showing", "position", "seconds"]
    parts_of_row = (names, IN_TASK, keys, seen)
    about, tasks, given, displayed = ({name: list[Any]() for name in one} for one in parts_of_row)
    columns = [*about.values(), *tasks.values(), *given.values(), *displayed.values()]
    _extend(columns, people, by_person)
    return about | given, tasks, displayed


def _comparison_columns(
    people: Sequence[Participant], participants: ParticipantQuerySet
) -> dict[str, list[Any]]:
    """Each person's in the order of their pages or, where that is unknown, of their storing."""
    stored = Comparison.objects.filter(participant__in=participants)
    rows = stored.order_by("participant_id", F("position").asc(nulls_last=True), "pk").values_list(
        "participant_id",
        "anchor__key",
        "left__key",
        "right__key",
        "answers",
        *COMPARISON_COLUMNS[5:],
    )
    shared, by_person = cache(lambda text: text), {}
    for participant_id, own in groupby(rows.iterator(chunk_size=5_000), itemgetter(0)):
        plain = (
            (*map(shared, (anchor, left, right, *answers.values(), selection)), *rest)
            for _, anchor, left, right, answers, selection, *rest in own
        )
        by_person[participant_id] = list(zip(*plain, strict=True))
    columns = {name: list[Any]() for name in COMPARISON_COLUMNS}
    _extend(list(columns.values()), people, by_person)
    return columns


def _extend(
    columns: list[list[Any]], people: Sequence[Participant], by_person: dict[int, list[Any]]
) -> None:
    for person in people:
        if parts := by_person.pop(person.pk, None):
            for column, part in zip(columns, [[person.key] * len(parts[0]), *parts], strict=True):
                column += part

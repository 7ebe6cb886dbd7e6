"""Storing an import a few people at a time, so that others' answers are stored in between.

It is still all or nothing. Its record says that it is unfinished until the last transaction, no
answers are frozen meanwhile, and if it fails it is taken back.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from django.core.exceptions import PermissionDenied
from django.db import connection, transaction

from survey.domain.access import lock_study, log_activity
from survey.domain.design.deletion import delete_study
from survey.domain.fieldwork.erasure import PAUSE_FOR_WRITERS
from survey.domain.imports.case_imports import delete_case_set
from survey.domain.imports.undoing import take_back
from survey.domain.imports.unfinished import STORING, require_whole
from survey.models import Import, Researcher, Study
from survey.rules.progress import OnProgress, ignore_progress
from survey.rules.refusal import Refusal

T = TypeVar("T")

STORED_AT_ONCE = 2_500  # judgments
PERSON = 20  # a person's own rows take as long to store as this many judgments


@dataclass(frozen=True)
class Callbacks:
    """How a worker follows an import. `on_begun` runs in the transaction that makes its record."""

    on_progress: OnProgress = ignore_progress
    on_begun: Callable[[Import], object] = lambda record: None


NO_CALLBACKS = Callbacks()


def store_import(
    *,
    begin: Callable[[], Import],
    people: Sequence[T],
    judgments_of: Callable[[T], int],
    store: Callable[[Import, Sequence[T]], object],
    gain: str,
    makes_study: bool,
    user: Researcher,
    callbacks: Callbacks,
) -> Study:
    """`begin` returns the import's record, unsaved, with its study made or locked."""
    first, *others = batches = _batches(people, judgments_of)

    def add(record: Import, some: Sequence[T]) -> None:
        store(record, some)
        if some is batches[-1]:
            Import.objects.filter(pk=record.pk).update(gain=gain, is_partial=False)
            log_activity(study=record.study, actor=user, text=f"Imported {gain}.")

    since = time.monotonic()
    with transaction.atomic():
        record = begin()
        require_whole(record.study)
        record.gain, record.is_partial, record.case_set = STORING, True, record.study.case_set
        record.save()
        callbacks.on_begun(record)
        add(record, first)
    storing = Import.objects.filter(pk=record.pk, gain=STORING)
    try:
        for done, some in enumerate(others, start=1):
            callbacks.on_progress(done / len(batches))
            if not connection.in_atomic_block:
                # A writer that waits for SQLite tries less often the longer it has waited.
                time.sleep(min((time.monotonic() - since) / 2, PAUSE_FOR_WRITERS))
            since = time.monotonic()
            with transaction.atomic():
                lock_study(record.study_id)
                if not storing.exists():
                    raise Refusal("The import was undone while it was being stored.", code="undone")
                add(record, some)
    except BaseException:
        if storing.exists():
            abandon(record=record, with_study=makes_study, user=user)
        raise
    return record.study


def abandon(*, record: Import, with_study: bool, user: Researcher) -> None:
    """Take back an unfinished import and, if asked, the study and cases that it made."""
    take_back(record=record, user=user)
    if with_study:
        with suppress(Refusal, PermissionDenied):  # they have been put to another use already
            delete_study(study=record.study, user=user)
            if record.made_cases:
                delete_case_set(case_set=record.study.case_set, user=user)


def _batches(people: Sequence[T], judgments_of: Callable[[T], int]) -> list[list[T]]:
    batches: list[list[T]] = [[]]
    load = 0
    for person in people:
        if load >= STORED_AT_ONCE:
            batches.append([])
            load = 0
        batches[-1].append(person)
        load += PERSON + judgments_of(person)
    return batches

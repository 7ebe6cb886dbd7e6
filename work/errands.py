"""Errands: functions that a worker calls, because they are too much for a request or they recur."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from importlib import import_module
from tempfile import TemporaryFile
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Model
from django.db.models.functions import Now
from django.utils import timezone

from work.files import (
    delete_loose_files,
    delete_on_commit,
    dropping_unkept,
    keep,
    new_place,
    write_file,
)
from work.leases import claim, failing_on_error, kept_alive, still_held
from work.models import Errand, ErrandQuerySet

FOLDER = "downloads"
KEPT_FOR = timedelta(hours=1)

Function = Callable[..., str | None]


@dataclass(frozen=True)
class ErrandKind:
    """
    Attributes
    ----------
    name
        Waiting errands are stored under it, so changing it takes a migration.
    function
        Called as `function(errand, subject, **arguments)`, without `subject` if there is none.
        It may return a note on what it did. It runs again if its worker dies.
    makes_file
        Whether it writes to `errand.output`, and sets `errand.filename`, for whoever asked.
    every
        For one that recurs by itself.
    is_wanted
        Whether one that recurs has anything to do. Asking only reads, where a turn writes.
    on_failure
        Called with the errand, in the transaction that marks it as failed.
    """

    name: str
    title: str
    function: Function
    makes_file: bool = False
    every: timedelta | None = None
    is_wanted: Callable[[], bool] | None = None
    on_failure: Callable[[Errand], object] | None = None


KINDS: dict[str, ErrandKind] = {}


def register(name: str, title: str, **options: Any) -> Callable[[Function], ErrandKind]:
    """Make a function an errand. The settings must list its module, so that workers find it."""

    def decorate(function: Function) -> ErrandKind:
        KINDS[name] = ErrandKind(name, title, function, **options)
        return KINDS[name]

    return decorate


def find_kind(name: str) -> ErrandKind:
    """Modules are imported only until it is found, since some take a second."""
    for module in (*settings.RECURRING_ERRAND_MODULES, *settings.ERRAND_MODULES):
        if name not in KINDS:
            import_module(module)
    return KINDS.get(name) or ErrandKind(name, name, _unknown)


def _unknown(errand: Errand, *subjects: Model, **arguments: Any) -> None:
    raise LookupError(f"No module in ERRAND_MODULES registers “{errand.kind}”.")


def recurring_kinds() -> list[ErrandKind]:
    for module in settings.RECURRING_ERRAND_MODULES:
        import_module(module)
    return [kind for kind in KINDS.values() if kind.every]


def enqueue(kind: ErrandKind, subject: Model | None = None, **fields: Any) -> Errand:
    """No broker is involved, so it is queued if and when the caller's transaction commits."""
    if subject:
        fields |= {"subject_model": subject._meta.label_lower, "subject_id": subject.pk}
    return Errand.objects.create(kind=kind.name, makes_file=kind.makes_file, **fields)


def schedule_recurring() -> None:
    present = set(Errand.objects.filter(subject_id=None).values_list("kind", flat=True))
    for kind in recurring_kinds():
        if kind.name not in present:
            enqueue(kind)


def run_errand(errand_id: int) -> None:
    """Run it if it is free. A repeated or stale message does nothing."""
    if errand := claim(Errand.objects.all(), errand_id):
        run_claimed(errand)


def run_claimed(errand: Errand) -> None:
    with failing_on_error(errand, fail), kept_alive(errand, "progress"):
        if errand.subject_id and not errand.subject:
            fail(errand, "What this was about has been deleted.")
            return
        try:
            _call(errand)
        except Exception as error:
            if hasattr(error, "reasons"):  # a refusal, which a program may want whole
                store_result(errand, refusal=error.plain())  # type: ignore[attr-defined]
            raise


def _call(errand: Errand) -> None:
    subjects, made = [errand.subject] if errand.subject else [], {}
    with TemporaryFile() as errand.output, dropping_unkept() as written:
        note = find_kind(errand.kind).function(errand, *subjects, **errand.arguments)
        if errand.makes_file:
            written.append(write_file(new_place(FOLDER, errand.public_id), errand.output))
            made = {"file": written[0], "filename": errand.filename}
        with transaction.atomic():
            if _end(errand, Errand.State.DONE, note=note or "", progress=errand.progress, **made):
                keep(written)


def fail(errand: Errand, note: str) -> None:
    errand.note, on_failure = note, find_kind(errand.kind).on_failure
    with transaction.atomic():
        if _end(errand, Errand.State.FAILED, note=note) and on_failure:
            on_failure(errand)


def _end(errand: Errand, state: Errand.State, **fields: Any) -> bool:
    """False if it has ended, or has been claimed again. One that recurs waits for its next turn."""
    current = Errand.objects.unfinished().filter(pk=errand.pk, attempt=errand.attempt)
    if every := find_kind(errand.kind).every:
        return bool(current.update(state=Errand.State.WAITING, attempt=0, due_at=Now() + every))
    return bool(current.update(state=state, finished_at=timezone.now(), **fields))


def store_result(errand: Errand, **values: Any) -> None:
    """Add to its `result`. If another worker has taken over, this raises, to end the attempt."""
    errand.result |= values
    if not still_held(errand).update(result=errand.result):
        raise LookupError("Another worker has taken the errand over.")


@transaction.atomic
def recall_files(subject: Model, note: str) -> None:
    """Delete the files that were made of this subject, and stop any that are being made."""
    making = Errand.objects.about(subject).filter(makes_file=True)
    making = making.exclude(state=Errand.State.FAILED)
    # Locked, so that no file is committed between these two steps.
    delete_on_commit(making.select_for_update().values_list("file", flat=True))
    ended = {"state": Errand.State.FAILED, "finished_at": timezone.now(), "note": note}
    making.update(**ended, file="", result={"refusal": {"code": "no_file", "messages": [note]}})


@transaction.atomic
def forget(errands: ErrandQuerySet) -> None:
    """Delete them, with their files."""
    delete_on_commit(errands.select_for_update().values_list("file", flat=True))
    errands.delete()


@register("forgetting", "Deleting old files", every=timedelta(minutes=10))
def forget_old(errand: Errand) -> None:
    forget(Errand.objects.filter(finished_at__lt=timezone.now() - KEPT_FOR))
    delete_loose_files()

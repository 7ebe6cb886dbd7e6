"""Errands: work that is too heavy for a request and is no analysis, and work that recurs."""

import time
from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass
from datetime import timedelta
from typing import IO, Any

from django.contrib.auth import get_user_model
from django.db import transaction
from django.db.models.functions import Now
from django.http import FileResponse
from django.utils import timezone

from analysis.jobs.ending import abandon_prerequisites, end_job
from analysis.jobs.files import delete_on_commit, keep, open_file
from analysis.jobs.workers import any_worker_alive
from analysis.models import Errand, Job, Unit
from survey.domain.access import lock_study
from survey.domain.imports.pending import Pending
from survey.models import Researcher, Role, Study
from survey.rules.refusal import Refusal

FOLDER = "downloads"
KEPT_FOR = timedelta(hours=1)
MAX_UNFINISHED = 10
IMPORTING = "importing"


@dataclass(frozen=True)
class ErrandKind:
    """
    Attributes
    ----------
    function
        The dotted name of `function(trip, **arguments)`, which may return a note on what it did.
        It may run twice, if a worker dies.
    every
        For one that recurs by itself, and belongs to no study.
    is_wanted
        Whether one that recurs has anything to do. Asking only reads, where a turn writes.
    """

    title: str
    function: str
    makes_file: bool = False
    every: timedelta | None = None
    is_wanted: Callable[[], bool] | None = None


# Filled in `AppConfig.ready`.
ERRANDS: dict[str, ErrandKind] = {}


@dataclass
class Trip:
    """What an errand's function is given. One that makes a file writes it, and names it."""

    errand: Errand
    file: IO[bytes]
    filename: str = ""

    @property
    def study(self) -> Study:
        assert self.errand.study, "a recurring errand has no study"
        return self.errand.study

    @property
    def user(self) -> Researcher:
        assert self.errand.asked_by, "nobody asks for a recurring errand"
        return self.errand.asked_by

    def report(self, share: float) -> None:
        """Stored with the lease's next renewal: SQLite cannot write in the middle of a read."""
        self.errand.progress = share


@transaction.atomic
def send_errand(
    *, study: Study, user: Researcher, role: Role, kind: str, **arguments: Any
) -> Errand:
    """Queue it, unless this researcher is already waiting for the very same."""
    own = lock_study(study.pk).errands.filter(asked_by=user, job=None, state__in=Job.UNFINISHED)
    for errand in own:
        if (errand.kind, errand.arguments) == (kind, arguments):
            return errand
    _require_room(own)
    return add_errand(kind=kind, arguments=arguments, study=study, asked_by=user, role=role)


@transaction.atomic
def send_upload(pending: Pending, study: Study | None, *, key: str, **arguments: Any) -> Errand:
    """Queue a step of an import, unless one is under way for this upload or its twin."""
    user, key = pending.user, key or pending.token
    # There may be no study to lock yet.
    get_user_model().objects.select_for_update(no_key=True).get(pk=user.pk)
    own = Errand.objects.filter(asked_by=user, kind=IMPORTING, state__in=Job.UNFINISHED)
    for errand in own:
        if errand.arguments["key"] == key:
            if errand.arguments["token"] != pending.token:
                pending.discard()
            return errand
    _require_room(own)
    arguments |= {"key": key, "token": pending.token, "purpose": pending.purpose}
    return add_errand(kind=IMPORTING, arguments=arguments, study=study, asked_by=user)


def _require_room(unfinished: Sized) -> None:
    if len(unfinished) >= MAX_UNFINISHED:
        raise Refusal(f"You are waiting for {MAX_UNFINISHED} things already. Let those finish.")


@transaction.atomic
def add_errand(**fields: Any) -> Errand:
    errand = Errand.objects.create(**fields)
    Unit.objects.create(errand=errand, function=errand.kind)
    return errand


def schedule_recurring() -> None:
    present = set(Errand.objects.filter(study=None).values_list("kind", flat=True))
    for name, kind in ERRANDS.items():
        if kind.every and name not in present:
            add_errand(kind=name)


@transaction.atomic
def end_errand(errand: Errand, state: Job.State, *, note: str = "", **fields: Any) -> None:
    """End it, which voids any claim on it. One that recurs waits for its next turn instead."""
    unit = Unit.objects.filter(errand=errand)
    if every := ERRANDS[errand.kind].every:
        unit.update(state=Unit.State.WAITING, attempt=0, due_at=Now() + every)
        return
    unit.delete()
    ended = {"state": state, "note": note, "finished_at": timezone.now(), **fields}
    Errand.objects.filter(pk=errand.pk).update(**ended)
    keep([fields.get("file", "")])
    if errand.job and state == Job.State.FAILED and end_job(errand.job, state, note=note):
        abandon_prerequisites(errand.job.sources.all())


def wait_for_errands(errands: Iterable[Errand]) -> bool:
    """For a caller that must answer at once. False if no worker is there to finish them."""
    unfinished = Errand.objects.filter(pk__in=[one.pk for one in errands], state__in=Job.UNFINISHED)
    while unfinished.exists():
        if not any_worker_alive():
            return False
        time.sleep(0.2)
    return True


def await_file(
    *, study: Study, user: Researcher, role: Role, kind: str, **arguments: Any
) -> FileResponse | None:
    if not any_worker_alive():
        return None
    errand = send_errand(study=study, user=user, role=role, kind=kind, **arguments)
    if not wait_for_errands([errand]):
        return None
    errand.refresh_from_db()
    return file_of(errand)


def file_of(errand: Errand) -> FileResponse:
    if not errand.file:
        raise Refusal(errand.note or "That file is not ready.")
    return FileResponse(open_file(errand.file), as_attachment=True, filename=errand.filename)


def recall_files(study: Study, note: str) -> None:
    """Delete the files that were made of this study's data, and stop any that are being made."""
    kinds = [name for name, kind in ERRANDS.items() if kind.makes_file]
    made = study.errands.filter(kind__in=kinds).exclude(state=Job.State.FAILED)
    # Their units go first, so that a file which is committed meanwhile is seen below.
    Unit.objects.filter(errand__in=made).delete()
    for errand in made:
        delete_on_commit([errand.file])
        end_errand(errand, Job.State.FAILED, note=note, file="")


@transaction.atomic
def forget_old_errands() -> None:
    old = Errand.objects.filter(finished_at__lt=timezone.now() - KEPT_FOR)
    delete_on_commit(old.values_list("file", flat=True))
    old.delete()

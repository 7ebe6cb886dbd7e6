"""Starting an errand for a researcher, and giving them its file."""

from typing import Any

from django.contrib.auth import get_user_model
from django.core.files.storage import default_storage
from django.db import transaction
from django.http import FileResponse

from survey.domain.access import lock_study
from survey.models import Researcher, Role, Study
from survey.rules.refusal import Refusal
from work.errands import ErrandKind, enqueue, wait_for
from work.models import Errand
from work.workers import any_worker_alive

MAX_UNFINISHED = 10


@transaction.atomic
def send_errand(
    kind: ErrandKind,
    *,
    study: Study | None,
    user: Researcher,
    role: Role = Role.OWNER,
    **arguments: Any,
) -> Errand:
    """Queue it, unless this researcher is already waiting for the very same.

    Only they will see it, and only while they hold `role` in the study.
    """
    own = Errand.objects.unfinished().filter(asked_by=user)
    if study:
        own = own.about(lock_study(study.pk))
    else:
        get_user_model().objects.select_for_update(no_key=True).get(pk=user.pk)
        own = own.filter(subject_id=None)
    for errand in own:
        if (errand.kind, errand.arguments) == (kind.name, arguments):
            return errand
    if len(own) >= MAX_UNFINISHED:
        why = f"You are waiting for {MAX_UNFINISHED} things already. Let those finish."
        raise Refusal(why, code="too_many_errands")
    return enqueue(kind, study, asked_by=user, role=role, arguments=arguments)


def await_file(kind: ErrandKind, **asked: Any) -> FileResponse | None:
    """As `send_errand`, for a caller that must answer at once. None if no worker is running."""
    if not any_worker_alive():
        return None
    errand = send_errand(kind, **asked)
    if not wait_for(Errand.objects.filter(pk=errand.pk)):
        return None
    errand.refresh_from_db()
    return file_of(errand)


def file_of(errand: Errand) -> FileResponse:
    if not errand.file:
        raise Refusal(errand.note or "That file is not ready.", code="no_file")
    try:
        file = default_storage.open(errand.file)
    except FileNotFoundError:
        raise Refusal("That file is gone. Ask for it again.", code="no_file") from None
    return FileResponse(file, as_attachment=True, filename=errand.filename)

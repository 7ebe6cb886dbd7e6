"""Starting an errand for a researcher, and giving them its file."""

from datetime import timedelta
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.http import FileResponse
from django.utils import timezone

from survey.domain.access import lock_researcher, lock_study, require_role, studies_of
from survey.models import Researcher, Role, Study
from survey.rules.refusal import Refusal
from work.errands import ErrandKind, enqueue
from work.models import Errand

MAX_UNFINISHED = 10
FRESH_FOR = timedelta(minutes=1)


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
        lock_researcher(user)
        own = own.filter(subject_id=None)
    for errand in own:
        if (errand.kind, errand.arguments) == (kind.name, arguments):
            return errand
    if len(own) >= MAX_UNFINISHED:
        why = f"You are waiting for {MAX_UNFINISHED} things already. Let those finish."
        raise Refusal(why, code="too_many_errands")
    return enqueue(kind, study, asked_by=user, role=role, arguments=arguments)


@transaction.atomic
def ask_for_file(
    kind: ErrandKind, *, study: Study, user: Researcher, role: Role, **arguments: Any
) -> Errand:
    """As `send_errand`, for a program, which may ask again because it lost the first answer."""
    own = Errand.objects.about(lock_study(study.pk)).filter(asked_by=user, kind=kind.name)
    twins = [one for one in own.filter(role=role).order_by("pk") if one.arguments == arguments]
    if twins and _is_awaited(twins[-1]):
        return twins[-1]
    return send_errand(kind, study=study, user=user, role=role, **arguments)


def _is_awaited(errand: Errand) -> bool:
    """Whether it is under way, or has just ended, uncollected, with nothing in the log since."""
    if errand.finished_at is None:
        return True
    if "is_collected" in errand.result or errand.finished_at < timezone.now() - FRESH_FOR:
        return False
    return not errand.subject.activity.filter(created_at__gt=errand.finished_at).exists()


def collect(errand: Errand) -> None:
    """Note that its outcome was handed over, so that asking again makes the file afresh."""
    as_read = Errand.objects.filter(pk=errand.pk, state=errand.state)
    as_read.update(result=errand.result | {"is_collected": True})


def find_errand(user: Researcher, public_id: str) -> Errand | None:
    errand = Errand.objects.filter(asked_by=user, public_id=public_id).first()
    if errand and errand.subject_id:
        if not studies_of(user).filter(pk=errand.subject_id).exists():
            return None
        require_role(study=errand.subject, user=user, role=Role(errand.role))
    return errand


def file_of(errand: Errand) -> FileResponse:
    if not errand.file:
        raise Refusal(errand.note or "That file is not ready.", code="no_file")
    try:
        file = default_storage.open(errand.file)
    except FileNotFoundError:
        raise Refusal("That file is gone. Ask for it again.", code="no_file") from None
    return FileResponse(file, as_attachment=True, filename=errand.filename)

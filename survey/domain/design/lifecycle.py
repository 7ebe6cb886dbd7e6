"""Opening, pausing and closing a study, and the link by which people enter it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest
from django.urls import reverse

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.design.readiness import require_ready, warnings_of
from survey.domain.design.studies import definition_of
from survey.domain.fieldwork.choosing import ask_for_early_turn
from survey.models import Researcher, Role, Study
from survey.models.participant import IS_SIMULATED
from survey.rules.recruiters import recruiter_of
from survey.rules.refusal import Refusal


def entry_link(request: HttpRequest | None, study: Study) -> str:
    """The address to give the recruiter. With no request and no LIKEWISE_URL, it has no origin."""
    link = settings.LIKEWISE_URL + reverse("participant:entry", args=[study.slug])
    if request:
        link = request.build_absolute_uri(link)
    return recruiter_of(study.protocol.instrument).link(study, link)


@contextmanager
def unchanged(study: Study) -> Iterator[None]:
    """Lock the study, provided that it is still as it was when it was read and checked."""
    seen = (study.state, study.protocol.pk)
    with transaction.atomic():
        stored = lock_study(study.pk)
        if (stored.state, stored.protocol.pk) != seen:
            raise Refusal(
                "Someone changed the study a moment ago. Look it over and try again.",
                code="conflict",
            )
        yield


def change_state(*, study: Study, user: Researcher, state: str) -> list[str]:
    """Open, pause or close it, and return any warnings."""
    moves = {"open": open_study, "paused": pause_study, "closed": close_study}
    if state not in moves:
        raise Refusal(f"Choose a state from {', '.join(moves)}.", code="invalid", field="state")
    moves[state](study=study, user=user)
    warnings = []
    if study.state == Study.State.OPEN:
        if advice := warnings_of(study):
            warnings.append(" ".join(["It opened against the checklist’s advice.", *advice]))
        if study.participants.filter(IS_SIMULATED).exists():
            warnings.append("Analyses use the simulated participants until a real one finishes.")
    return warnings


def open_study(*, study: Study, user: Researcher) -> None:
    """Start taking participants, if the checklist finds no fault."""
    require_role(study=study, user=user, role=Role.OWNER)
    require_ready(
        definition=definition_of(study),
        case_set=study.case_set,
        otherwise="The study cannot open yet.",
    )
    _move(study, user, Study.State.OPEN, "Opened the study.")
    ask_for_early_turn(study.protocol)


def pause_study(*, study: Study, user: Researcher) -> None:
    """Take no new participants for now."""
    require_role(study=study, user=user, role=Role.OWNER)
    if study.state not in (Study.State.OPEN, Study.State.PAUSED):
        raise Refusal("Only an open study can be paused.", code="not_open", field="state")
    _move(study, user, Study.State.PAUSED, "Paused the study.")


def close_study(*, study: Study, user: Researcher) -> None:
    """End recruitment."""
    require_role(study=study, user=user, role=Role.OWNER)
    _move(study, user, Study.State.CLOSED, "Closed the study.")


@transaction.atomic
def _move(study: Study, user: Researcher, state: Study.State, text: str) -> None:
    if lock_study(study.pk).state == state:  # perhaps by this same request, sent twice
        study.state = state
        return
    with unchanged(study):
        study.state = state
        study.save(update_fields=["state"])
        log_activity(study=study, actor=user, text=text)
        study.recruiter.follow_state(study, user)

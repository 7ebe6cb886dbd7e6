"""A study's token for Prolific: taking it, checking it and using it."""

import re

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.sealing import seal, unseal
from survey.models import Researcher, Role, Study
from survey.prolific.client import Prolific
from survey.prolific.models import ProlificStudy, ProlificToken
from survey.rules.refusal import Refusal

PURPOSE = "prolific"


@sensitive_variables()
def offer_token(*, study: Study, token: str, user: Researcher) -> ProlificToken:
    """Store it, encrypted. It is used, and replaces another, only once it has been checked."""
    require_role(study=study, user=user, role=Role.OWNER)
    sealed = seal(_cleaned(token), PURPOSE)
    return study.prolific_tokens.create(given_by=user, sealed=sealed)


def check_token(*, study: Study, offered: int, user: Researcher) -> None:
    row = study.prolific_tokens.filter(pk=offered)
    if (token := row.first()) is None:
        raise Refusal("That token has been replaced or removed.")
    try:
        with _opened(token) as api:
            api.check_token()
            projects = {
                project.id: f"{workspace.title}: {project.title}"
                for workspace in api.workspaces()
                for project in api.projects(workspace.id)
            }
    except Refusal:
        row.filter(checked_at=None).delete()
        raise
    with transaction.atomic():
        lock_study(study.pk)
        if row.update(checked_at=timezone.now(), projects=projects):
            study.prolific_tokens.filter(pk__lt=offered).delete()
            log_activity(study=study, actor=user, text="Connected the study to Prolific.")


def forget_token(*, study: Study, user: Researcher) -> None:
    require_role(study=study, user=user, role=Role.OWNER)
    study.prolific_tokens.all().delete()
    ProlificStudy.objects.filter(study=study).update(uses_environment=False)
    log_activity(study=study, actor=user, text="Removed the study’s token for Prolific.")


def stored_token(study: Study) -> ProlificToken | None:
    """It serves all the study's owners, for as long as its giver is one."""
    usable = study.prolific_tokens.filter(
        checked_at__isnull=False,
        given_by__is_active=True,
        study__memberships__user=F("given_by"),
        study__memberships__role=Role.OWNER,
    )
    return usable.select_related("given_by").last()


def is_connected(study: Study) -> bool:
    return bool(stored_token(study)) or _may_use_environment(study)


def connect(study: Study, *, as_command: bool = False) -> Prolific:
    """Any researcher can make a study, so the environment's token is not for every study."""
    token = stored_token(study)
    if (as_command and settings.PROLIFIC_TOKEN) or (not token and _may_use_environment(study)):
        return Prolific(base=settings.PROLIFIC_URL, token=_cleaned(settings.PROLIFIC_TOKEN))
    if token is None:
        way = "Set LIKEWISE_PROLIFIC_TOKEN, or give" if as_command else "Give"
        raise Refusal(f"The study has no token for Prolific. {way} one on its Prolific tab.")
    return _opened(token)


def _may_use_environment(study: Study) -> bool:
    linked_so = ProlificStudy.objects.filter(study=study, uses_environment=True)
    return bool(settings.PROLIFIC_TOKEN) and linked_so.exists()


@sensitive_variables()
def _opened(token: ProlificToken) -> Prolific:
    return Prolific(base=settings.PROLIFIC_URL, token=unseal(token.sealed, PURPOSE, "token"))


def _cleaned(token: str) -> str:
    token = token.strip().removeprefix("Token ").strip()
    if not re.fullmatch(r"[!-~]{1,500}", token):
        raise Refusal("That is not a token: one has no spaces, and only ASCII characters.")
    return token

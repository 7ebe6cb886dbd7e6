"""Who is in the analysis: by the study's screening policy, or by an owner's own verdict."""

from django.db import transaction
from django.db.models import Case, OuterRef, Q, QuerySet, Subquery, When

from survey.domain.access import log_activity, require_role
from survey.models import Override, Participant, Researcher, Role, Status, Study
from survey.models.participant import (
    IS_MODEL,
    IS_PERSON,
    IS_PREVIEW,
    IS_REVOKED,
    ParticipantQuerySet,
)
from survey.rules.refusal import Refusal
from survey.rules.screening import FLAGS, Exclusion, ScreeningPolicy, broken_rules

UNFINISHED_BY_HAND = Q(status=Status.STARTED, included_by_hand__isnull=False)
_DEEDS = {
    True: "Included participant {} by hand.",
    False: "Excluded participant {} by hand.",
    None: "Left participant {} to the screening thresholds.",
}


def exclusions(participant: Participant, policy: ScreeningPolicy) -> list[Exclusion]:
    """Why a participant is out of the analysis; nothing if they are in."""
    if participant.is_preview:
        return [Exclusion("preview", "a preview")]
    if participant.is_model:
        return [Exclusion("model", "a language model")]
    if participant.status in (Status.SCREENED_OUT, Status.WITHDRAWN):
        return [Exclusion(participant.status, Status(participant.status).label.lower())]
    is_dropout = participant.status == Status.STARTED and participant.included_by_hand is None
    if participant.has_revoked_consent and not is_dropout:
        return [Exclusion("consent_revoked", "revoked their consent")]
    if participant.included_by_hand is not None:
        return [] if participant.included_by_hand else [Exclusion("by_hand", "excluded by hand")]
    if participant.status != Status.FINISHED:
        return [Exclusion("unfinished", "did not finish")]
    return broken_rules(
        policy,
        checks_failed=participant.checks_failed,
        seconds=participant.seconds,
        flags=participant.flags,
    )


def included(policy: ScreeningPolicy) -> Q:
    """A filter for those who have no `exclusions`, so that the database can count them."""
    passes = Q(included_by_hand=None, status=Status.FINISHED)
    if policy.max_failed_checks is not None:
        passes &= Q(checks_failed__lte=policy.max_failed_checks)
    if policy.min_minutes is not None:
        passes &= Q(seconds=None) | Q(seconds__lt=0) | Q(seconds__gte=policy.min_minutes * 60)
    for key in policy.exclude_flags:
        passes &= ~Q(flags__contains=FLAGS[key])
    by_hand = Q(included_by_hand=True, status__in=[Status.STARTED, Status.FINISHED])
    # The explicit null test keeps this filter's negation from dropping rows.
    by_hand &= Q(included_by_hand__isnull=False)
    return (passes | by_hand) & ~IS_PREVIEW & ~IS_MODEL & ~IS_REVOKED


def excluded(policy: ScreeningPolicy) -> Q:
    """Those whom a threshold or an owner keeps out, as opposed to those who never finished."""
    return (Q(status=Status.FINISHED) | UNFINISHED_BY_HAND) & ~included(policy) & ~IS_MODEL


def with_reasons(participants: QuerySet[Participant]) -> QuerySet[Participant]:
    """Each gains `reason_by_hand`: what an owner typed for the verdict that stands, if any."""
    latest = Override.objects.filter(participant=OuterRef("pk")).order_by("-pk").values("reason")
    reason = When(included_by_hand__isnull=False, then=Subquery(latest[:1]))
    return participants.annotate(reason_by_hand=Case(reason))


def included_participants(study: Study) -> ParticipantQuerySet:
    return Participant.objects.filter(included(study.policy), study=study)


def answering_models(study: Study) -> ParticipantQuerySet:
    """No threshold applies to a language model, and one that was stopped early still counts."""
    return Participant.objects.filter(IS_MODEL, study=study, cases_judged__gt=0).usable()


def model_names(study: Study) -> list[str]:
    return sorted({one.model_name for one in answering_models(study)})


def has_real_finishers(study: Study) -> bool:
    """From then on, simulated participants are left out unless a researcher asks for them."""
    return study.participants.filter(IS_PERSON, status=Status.FINISHED).exists()


@transaction.atomic
def override_inclusion(
    *, participant: Participant, included: bool | None, reason: str, user: Researcher
) -> None:
    """Include or exclude someone whatever the thresholds say. None hands them back to those."""
    require_role(study=participant.study, user=user, role=Role.OWNER)
    if not reason.strip():
        raise Refusal("Give a reason, which is kept with the decision.")
    if participant.is_model:
        raise Refusal("A language model’s answers never count among people’s.")
    row = Participant.objects.filter(pk=participant.pk).counted()
    if not row.filter(status__in=[Status.STARTED, Status.FINISHED]).update(
        included_by_hand=included
    ):
        raise Refusal("Someone who withdrew or was screened out has no answers to analyse.")
    if included and row.filter(IS_REVOKED).exists():
        raise Refusal("They revoked their consent, so they stay out unless they give it again.")
    if included and not row.filter(cases_judged__gt=0).exists():
        raise Refusal("This participant has judged no case, so there is nothing to include.")
    participant.included_by_hand = included
    participant.overrides.create(included=included, reason=reason.strip(), author=user)
    # The reason stays out of the log, which an erasure does not reach.
    log_activity(
        study=participant.study, actor=user, text=_DEEDS[included].format(participant.public_id)
    )

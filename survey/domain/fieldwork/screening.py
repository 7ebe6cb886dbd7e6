"""Applying a study's screening policy to its participants."""

from django.db.models import Q

from survey.models import Participant, Status, Study
from survey.models.participant import IS_PREVIEW, ParticipantQuerySet
from survey.rules.screening import Exclusion, ScreeningPolicy, broken_rules


def exclusions(participant: Participant, policy: ScreeningPolicy) -> list[Exclusion]:
    """Why a participant is out of the analysis; nothing if they are in."""
    if participant.is_preview:
        return [Exclusion("preview", "a preview")]
    if participant.status in (Status.SCREENED_OUT, Status.WITHDRAWN):
        return [Exclusion(participant.status, Status(participant.status).label.lower())]
    if participant.included_by_hand is not None:
        return [] if participant.included_by_hand else [Exclusion("by_hand", "excluded by hand")]
    if participant.status != Status.FINISHED:
        return [Exclusion("unfinished", "did not finish")]
    return broken_rules(
        policy, checks_failed=participant.checks_failed, seconds=participant.seconds
    )


def included(policy: ScreeningPolicy) -> Q:
    """A filter for those who have no `exclusions`, so that the database can count them."""
    passes = Q(included_by_hand=None, status=Status.FINISHED)
    if policy.max_failed_checks is not None:
        passes &= Q(checks_failed__lte=policy.max_failed_checks)
    if policy.min_minutes is not None:
        passes &= Q(seconds=None) | Q(seconds__lt=0) | Q(seconds__gte=policy.min_minutes * 60)
    by_hand = Q(included_by_hand=True, status__in=[Status.STARTED, Status.FINISHED])
    # The explicit null test keeps this filter's negation from dropping rows.
    return (passes | (by_hand & Q(included_by_hand__isnull=False))) & ~IS_PREVIEW


def included_participants(study: Study) -> ParticipantQuerySet:
    return Participant.objects.filter(included(study.policy), study=study)

"""Consent that was revoked at the recruiter. The answers stay stored, and enter nothing."""

from collections.abc import Iterable

from django.db import transaction

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.fieldwork.erasure import erase_derived_data
from survey.models import Participant, Researcher, Role, Status, Study
from survey.models.participant import IS_PERSON, IS_REVOKED, Consent
from survey.rules.prose import counted
from survey.rules.refusal import Refusal


@transaction.atomic
def revoke_consent(*, study: Study, submissions: Iterable[tuple[str, str]]) -> int:
    """Take a person's id and a submission's, which may be empty. Say how many were news.

    It counts only for the submission that their answers came with: whoever is turned away from a
    second attempt is asked to return that one.
    """
    if not (revoked := {(who.lower(), submission.lower()) for who, submission in submissions}):
        return 0
    lock_study(study.pk)
    people, by_submission = {who for who, _ in revoked}, {one or who for who, one in revoked}
    consenting = study.participants.filter(IS_PERSON, consent=Consent.GIVEN)
    found = []
    for pk, *ids in consenting.exclude(status=Status.WITHDRAWN).values_list(
        "pk", "key", "identity__recruiter_id", "identity__submission_id"
    ):
        *names, submission = ((one or "").lower() for one in ids)
        if submission:
            is_revoked = not by_submission.isdisjoint([*names, submission])
        else:
            is_revoked = not people.isdisjoint(filter(None, names))
        if is_revoked:
            found.append(pk)
    if found:
        rows = study.participants.filter(pk__in=found)
        erase_derived_data(study, rows)
        rows.update(consent=Consent.REVOKED)
        text = f"Left out {counted(len(found), 'participant')} who revoked their consent."
        log_activity(study=study, actor=None, text=text)
    return len(found)


@transaction.atomic
def renew_consent(*, participant: Participant, reason: str, user: Researcher) -> None:
    """Record that they have since agreed to the use of their answers."""
    require_role(study=lock_study(participant.study_id), user=user, role=Role.OWNER)
    if not reason.strip():
        raise Refusal("Say how they agreed, which is kept with the decision.")
    row = Participant.objects.filter(IS_REVOKED, pk=participant.pk).exclude(status=Status.WITHDRAWN)
    if not row.update(consent=Consent.RENEWED):
        raise Refusal("This participant has no answers that wait for their consent.")
    reason = f"Consented again: {reason.strip()}"
    participant.overrides.create(included=participant.included_by_hand, reason=reason, author=user)
    text = f"Recorded that participant {participant.public_id} consented again."
    log_activity(study=participant.study, actor=user, text=text)

"""Submissions that Prolific will not pay for, so that nobody works on one."""

from django.db.models import Q

from survey.domain.fieldwork.traces import submission_digest
from survey.models import Identity, Study
from survey.prolific.models import ProlificSubmission


def is_returned(study: Study, submission_id: str) -> bool:
    """As of the last sync. One that timed out is not, since its finisher is still paid."""
    given_up = Q(status="returned")
    if code := study.protocol.instrument.codes.no_consent:
        given_up |= Q(code__iexact=code)
    synced = ProlificSubmission.objects.filter(given_up, link__study=study)
    return bool(submission_id) and (
        synced.filter(remote_id__iexact=submission_id).exists()
        or study.traces.filter(digest=submission_digest(study, submission_id)).exists()
    )


def has_returned(participant_id: int) -> bool:
    identity = Identity.objects.filter(participant=participant_id).select_related("study").first()
    return identity is not None and is_returned(identity.study, identity.submission_id)

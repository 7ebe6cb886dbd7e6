"""Submissions that were given up on Prolific, and the places in a quota that this has freed."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from survey.domain.fieldwork.traces import submission_digest
from survey.domain.pay.ledger import deducted_accounts
from survey.models import Participant, Status, Study
from survey.models.participant import IS_LIVE
from survey.prolific.models import ProlificSubmission

GIVEN_UP = ("returned", "timed out")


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


def replaced_unfinished(study: Study) -> QuerySet[Participant]:
    return _replaced(study, *GIVEN_UP).filter(status=Status.STARTED)


def places_returned(study: Study) -> int:
    """Finishers who would hold a place, but returned the study.

    One who timed out is still paid, and keeps theirs. One whose pay is withheld holds none.
    """
    finishers = _replaced(study, "returned").filter(
        status__in=[Status.FINISHED, Status.WITHDRAWN], finished_at__isnull=False
    )
    if not (freed := set(finishers.values_list("pk", flat=True))):
        return 0
    return len(
        freed - {who for (who, _), one in deducted_accounts(study).items() if one.is_withheld}
    )


def _replaced(study: Study, *statuses: str) -> QuerySet[Participant]:
    """Those with a submission in one of these, and no other that still stands."""
    synced = ProlificSubmission.objects.filter(link__study=study, status__in=statuses)
    standing = ProlificSubmission.objects.filter(identity__participant=OuterRef("pk")).exclude(
        status__in=GIVEN_UP
    )
    return Participant.objects.filter(
        IS_LIVE, ~Exists(standing), pk__in=synced.values("identity__participant")
    )

"""Whom Prolific has replaced, and the places in a quota that this has freed."""

from django.db.models import Exists, OuterRef, QuerySet

from survey.domain.pay.ledger import deducted_accounts
from survey.models import Participant, Status, Study
from survey.models.participant import IS_LIVE
from survey.prolific.models import ProlificSubmission

GIVEN_UP = ("returned", "timed out")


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

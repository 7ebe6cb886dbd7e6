"""The places in a quota that returns have freed."""

from django.db.models import Exists, OuterRef, Q

from survey.domain.pay.ledger import deducted_accounts
from survey.models import Participant, ProlificSubmission, Status, Study
from survey.models.participant import IS_LIVE, active

GIVEN_UP = ("returned", "timed out")


def places_returned(study: Study) -> int:
    """Those who would hold a place, and whom Prolific has replaced.

    A finisher who timed out is still paid, and keeps theirs. One whose pay is withheld holds none.
    """
    synced = ProlificSubmission.objects.filter(link__study=study)
    standing = ProlificSubmission.objects.filter(identity__participant=OuterRef("pk")).exclude(
        status__in=GIVEN_UP
    )

    def whose(*statuses: str) -> Q:
        return Q(pk__in=synced.filter(status__in=statuses).values("identity__participant"))

    has_finished = Q(status__in=[Status.FINISHED, Status.WITHDRAWN], finished_at__isnull=False)
    gone = (whose(*GIVEN_UP) & active()) | (whose("returned") & has_finished)
    people = Participant.objects.filter(IS_LIVE, gone, ~Exists(standing))
    if not (freed := set(people.values_list("pk", flat=True))):
        return 0
    return len(
        freed - {who for (who, _), one in deducted_accounts(study).items() if one.is_withheld}
    )

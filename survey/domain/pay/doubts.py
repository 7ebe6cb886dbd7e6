"""Pay that may have gone out without the ledger's knowing.

That is so if its line was shown and its batch then discarded, or if it was unpaid in the backup
that this database came from. No line is offered for it until an owner says which.
"""

from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from survey.domain.pay.ledger import unpaid_entries
from survey.models import LedgerEntry, PayoutBatch, Restoration, Study, Transfer
from survey.models.ledger import HAS_FAILED
from survey.rules.recruiters import RECRUITERS


def note_restoration() -> None:
    """Void what a restored database still means to do, since it may have been done."""
    Restoration.objects.create()
    PayoutBatch.objects.exclude(confirmed_at=None).filter(paid_at=None).update(confirmed_at=None)
    for recruiter in RECRUITERS.values():
        recruiter.cancel_calls()


def last_restored_at() -> datetime | None:
    return Restoration.objects.values_list("at", flat=True).last()


def unsent(entries: QuerySet[LedgerEntry]) -> QuerySet[LedgerEntry]:
    """Without those of people whose bonus has gone through the recruiter's API, or may have."""
    own = Transfer.objects.filter(batch=OuterRef("batch"), participant=OuterRef("participant"))
    return entries.exclude(Exists(own.exclude(HAS_FAILED)))


def entries_in_doubt(study: Study) -> QuerySet[LedgerEntry]:
    doubtful = Q(shown_at__isnull=False)
    if restored_at := last_restored_at():
        doubtful |= Q(known_at__lt=restored_at)
    elif not study.ledger.filter(doubtful).exists():
        return study.ledger.none()
    unpaid = unpaid_entries(study).alias(known_at=Coalesce("found_unpaid_at", "created_at"))
    entries = unsent(unpaid.filter(doubtful))
    # What came to nothing together was never sent.
    totals = entries.values_list("participant").annotate(Sum("amount"))
    return entries.filter(participant__in=[person for person, total in totals if total > 0])

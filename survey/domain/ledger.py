"""What a study owes and has paid, and corrections to it."""

from django.db.models import Q, QuerySet, Sum

from survey.models import LedgerEntry, Study

IS_BASE = Q(kind=LedgerEntry.Kind.BASE)


def lock_study(study_id: int) -> Study:
    """Take turns with every other payout, erasure and snapshot until the transaction ends."""
    # A full lock would stop a finisher's ledger entries from committing, and deadlock with them.
    return Study.objects.select_for_update(no_key=True).get(pk=study_id)


def currency_of(study: Study) -> str:
    return study.protocol.instrument.pay.currency


def due_entries(study: Study) -> QuerySet[LedgerEntry]:
    """The entries that the next batch would hold.

    Base pay is always due. A person's bonus and adjustments are sent as one amount, so they wait
    until together they are above zero.
    """
    waiting = study.ledger.filter(payable=True, batch=None, participant__identity__isnull=False)
    nets = waiting.exclude(IS_BASE).values("participant").annotate(net=Sum("amount"))
    return waiting.filter(IS_BASE | Q(participant__in=nets.filter(net__gt=0).values("participant")))


def unpaid_entries(study: Study) -> QuerySet[LedgerEntry]:
    """The entries that are due, or in a batch that has not been paid."""
    in_open_batch = Q(batch__isnull=False, batch__paid_at=None)
    return study.ledger.filter(in_open_batch | Q(pk__in=due_entries(study)))

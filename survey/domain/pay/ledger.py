"""What a study owes and has paid."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet, Sum

from survey.domain.pay.accounts import Account, AccountKey, accounts
from survey.models import LedgerEntry, Study

IS_BASE = Q(kind=LedgerEntry.Kind.BASE)
IS_EXTRA = Q(kind__in=[LedgerEntry.Kind.BONUS, LedgerEntry.Kind.ADJUSTMENT])
IN_OPEN_BATCH = Q(batch__isnull=False, batch__paid_at=None)
IS_WAITING = Q(batch=None, participant__identity__isnull=False)


def deducted_accounts(study: Study) -> dict[AccountKey, Account]:
    """Only a deduction can hold money back, and few people have one."""
    deductions = study.ledger.filter(batch=None, amount__lt=0)
    if not (deducted := set(deductions.values_list("participant", flat=True))):
        return {}
    erased = Q(participant=None) if None in deducted else Q()
    return accounts(study.ledger.filter(Q(participant__in=deducted) | erased))


@dataclass(frozen=True)
class Totals:
    """Minor units. The first three say what the money is for, and the next five where it is."""

    base: int  # with screen-outs' pay, and whatever more the recruiter paid for a submission
    bonus: int
    adjustments: int

    paid: int
    in_open_batches: int
    due: int
    carried_forward: int
    without_id: int  # unpaid, and its earner is anonymous or erased


def currency_of(study: Study) -> str:
    return study.protocol.instrument.pay.currency


def due_entries(study: Study) -> QuerySet[LedgerEntry]:
    """The entries that new batches would hold."""
    free = study.ledger.filter(IS_WAITING).exclude(pk__in=_held_back(study))
    return free.filter(participant__in=free.filter(amount__gt=0).values("participant"))


def unpaid_entries(study: Study) -> QuerySet[LedgerEntry]:
    """The entries that are due, or in a batch that has not been paid."""
    return study.ledger.filter(IN_OPEN_BATCH | Q(pk__in=due_entries(study)))


def ledger_totals(study: Study) -> Totals:
    def total(which: Q) -> Sum:
        return Sum("amount", filter=which, default=0)

    held = Q(pk__in=_held_back(study))
    sums = study.ledger.aggregate(
        base=total(~IS_EXTRA),
        bonus=total(Q(kind=LedgerEntry.Kind.BONUS)),
        adjustments=total(Q(kind=LedgerEntry.Kind.ADJUSTMENT)),
        paid=total(Q(batch__paid_at__isnull=False)),
        in_open_batches=total(IN_OPEN_BATCH),
        due=total(IS_WAITING & ~held),
        carried_forward=total(held),
        without_id=total(Q(batch=None, participant__identity=None) & ~held),
    )
    return Totals(**sums)


def cost_so_far(study: Study) -> int:
    """All that is earned, paid yet or not. A deduction counts once it has a bonus to come from."""
    return _sum(study.ledger.exclude(pk__in=_held_back(study)))


def amount_owed(study: Study) -> int:
    """What is due or in an open batch."""
    return _sum(study.ledger.filter(IS_WAITING | IN_OPEN_BATCH).exclude(pk__in=_held_back(study)))


def _held_back(study: Study) -> list[int]:
    return [entry.pk for one in deducted_accounts(study).values() for entry in one.held_back]


def _sum(entries: QuerySet[LedgerEntry]) -> int:
    return entries.aggregate(total=Sum("amount", default=0))["total"]

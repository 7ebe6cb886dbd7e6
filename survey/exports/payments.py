"""What each finisher earned, and how much of it has gone out."""

from collections.abc import Iterator

from django.db.models import Count, Q, QuerySet, Sum

from survey.exports.fields import ORIGIN, PARTICIPANT, STATUS
from survey.exports.table import Cell, Field, Table
from survey.models import LedgerEntry, Participant, Status, Study
from survey.rules.money import to_major

Kind = LedgerEntry.Kind

FIELDS = [
    PARTICIPANT,
    ORIGIN,
    STATUS,
    Field("base", "number", "The base fee."),
    Field("bonus", "number", "The bonus earned by decisions."),
    Field("adjustments", "number", "The sum of the owners’ corrections, which may be negative."),
    Field("total", "number", "Base, bonus and adjustments together."),
    Field("currency", "string", "The ISO 4217 code of the amounts."),
    Field("paid_out", "number", "How much of the total is in payout batches marked as paid."),
    Field(
        "payout",
        "string",
        "Where the bonus and adjustments stand. The recruiter pays the base fee on approval.",
        {
            "due": "Owed, and in no batch yet",
            "batched": "In a batch that is not marked as paid",
            "paid": "Paid",
            "none": "Nothing is owed, as for anyone imported or simulated",
        },
    ),
]


def payments_table(study: Study, participants: QuerySet[Participant]) -> Table:
    """Finishers, and anyone else whom an adjustment pays for part of the study."""
    currency = study.protocol.instrument.pay.currency
    extra = Q(ledger__payable=True) & ~Q(ledger__kind=Kind.BASE)
    earners = participants.annotate(entries=Count("ledger")).filter(
        Q(status=Status.FINISHED) | Q(entries__gt=0)
    )
    parts = {
        **{kind.value: Q(ledger__kind=kind) for kind in (Kind.BASE, Kind.BONUS, Kind.ADJUSTMENT)},
        "due": extra & Q(ledger__batch=None),
        "batched": extra & Q(ledger__batch__isnull=False, ledger__batch__paid_at=None),
        "paid": Q(ledger__batch__paid_at__isnull=False),
    }
    totals = {name: Sum("ledger__amount", filter=part, default=0) for name, part in parts.items()}
    sums = earners.annotate(**totals).order_by("pk").values_list("key", "origin", "status", *parts)

    def rows() -> Iterator[list[Cell]]:
        for *who, base, bonus, adjustments, due, batched, paid in sums.iterator():
            amounts = map(to_major, (base, bonus, adjustments, base + bonus + adjustments))
            payout = "due" if due > 0 else "batched" if batched else "paid" if paid else "none"
            yield [*who, *amounts, currency, to_major(paid), payout]

    return Table(FIELDS, rows(), earners.count())

"""What each finisher earned, and how much of it has gone out."""

from collections.abc import Iterator

from django.db.models import Q, QuerySet, Sum

from survey.domain.pay.ledger import IN_OPEN_BATCH, currency_of, due_entries
from survey.exports.fields import ORIGIN, PARTICIPANT, STATUS
from survey.exports.table import Cell, ExportTable, Field
from survey.models import LedgerEntry, Participant, Status, Study
from survey.rules.money import to_major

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
        "Where the participant’s pay stands.",
        {
            "due": "Some of it will be in the next payout batch",
            "batched": "In a batch that is not marked as paid",
            "paid": "Paid",
            "unpaid": "No batch will hold it: it is withheld, or there is no recruiter id",
            "notional": "Worked out for an imported or simulated participant, and never owed",
        },
    ),
]


def payments_table(study: Study, participants: QuerySet[Participant]) -> ExportTable:
    """Finishers, and anyone else whom an adjustment pays for part of the study."""
    currency = currency_of(study)
    earners = participants.filter(
        Q(status=Status.FINISHED) | Q(pk__in=study.ledger.values("participant"))
    )

    def rows() -> Iterator[list[Cell]]:
        ledger = study.ledger.all()
        by_kind = [_sums(ledger.filter(kind=kind)) for kind in ("base", "bonus", "adjustment")]
        paid = _sums(ledger.filter(batch__paid_at__isnull=False))
        stages = {
            "due": _sums(due_entries(study)),
            "batched": _sums(ledger.filter(IN_OPEN_BATCH)),
            "paid": paid,
        }
        for person in earners.order_by("pk").iterator():
            amounts = [sums.get(person.pk, 0) for sums in by_kind]
            otherwise = "unpaid" if person.is_payable else "notional"
            yield [
                *(person.key, person.origin, person.status),
                *map(to_major, [*amounts, sum(amounts)]),
                currency,
                to_major(paid.get(person.pk, 0)),
                next((stage for stage in stages if person.pk in stages[stage]), otherwise),
            ]

    return ExportTable(FIELDS, rows(), earners.count())


def _sums(entries: QuerySet[LedgerEntry]) -> dict[int, int]:
    return dict(entries.values_list("participant_id").annotate(Sum("amount")))

"""What each person earned, and how much of it has gone out."""

from collections.abc import Iterator

from django.db.models import Q, QuerySet, Sum

from survey.domain.pay.accounts import AccountKey, net
from survey.domain.pay.doubts import entries_in_doubt
from survey.domain.pay.earning import notional_pay
from survey.domain.pay.ledger import (
    IN_OPEN_BATCH,
    IS_EXTRA,
    currency_of,
    deducted_accounts,
    due_entries,
)
from survey.exports.fields import ORIGIN, PARTICIPANT, STATUS
from survey.exports.table import Cell, ExportTable, Field
from survey.models import LedgerEntry, Origin, Participant, Status, Study
from survey.models.participant import IS_LIVE, IS_MODEL
from survey.rules.money import to_major

ERASED = "erased"
IS_PAID = Q(batch__paid_at__isnull=False)
FIELDS = [
    PARTICIPANT,
    ORIGIN,
    Field("status", "string", STATUS.description, {**STATUS.options, ERASED: "Erased"}),
    Field("base", "number", "The base or screen-out pay, or the recruiter’s reward if more."),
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
    Field("carried_forward", "number", "Deductions in the total that had no bonus to come from."),
    Field("in_doubt", "number", "How much of what is unpaid may have been paid after all."),
]


def payments_table(study: Study, participants: QuerySet[Participant]) -> ExportTable:
    """Finishers, and anyone else who is paid. Unless it is filtered, the erased come last."""
    currency = currency_of(study)
    participants = participants.exclude(IS_MODEL)
    earners = participants.filter(
        Q(status=Status.FINISHED) | Q(pk__in=study.ledger.values("participant"))
    )
    is_everyone = participants.count() == study.participants.without_models().count()
    erased = _sums(study.ledger.filter(participant=None)) if is_everyone else {}

    def payees() -> Iterator[tuple[AccountKey, tuple[Cell, ...], bool]]:
        for person in earners.order_by("pk").iterator():
            yield (person.pk, None), (person.key, person.origin, person.status), person.is_payable
        for payee in sorted(erased, key=lambda payee: payee[1] or 0):
            yield payee, (None, Origin.LIVE.value, ERASED), True

    def rows() -> Iterator[list[Cell]]:
        ledger = study.ledger.all()
        kinds = (~IS_EXTRA, Q(kind=LedgerEntry.Kind.BONUS), Q(kind=LedgerEntry.Kind.ADJUSTMENT))
        bases, bonuses, adjustments = (_sums(ledger.filter(kind)) for kind in kinds)
        for person, base, bonus in notional_pay(participants):
            bases[person, None], bonuses[person, None] = base, bonus
        paid = _sums(ledger.filter(IS_PAID))
        in_doubt = _sums(entries_in_doubt(study))
        carried = {payee: net(one.held_back) for payee, one in deducted_accounts(study).items()}
        stages = {
            "due": _sums(due_entries(study)),
            "batched": _sums(ledger.filter(IN_OPEN_BATCH)),
            "paid": paid,
        }
        for payee, about, is_payable in payees():
            amounts = [sums.get(payee, 0) for sums in (bases, bonuses, adjustments)]
            otherwise = "unpaid" if is_payable else "notional"
            yield [
                *about,
                *map(to_major, [*amounts, sum(amounts)]),
                currency,
                to_major(paid.get(payee, 0)),
                next((stage for stage in stages if payee in stages[stage]), otherwise),
                to_major(carried.get(payee, 0)),
                to_major(in_doubt.get(payee, 0)),
            ]

    return ExportTable(FIELDS, rows(), earners.count() + len(erased))


def credit_table(study: Study, participants: QuerySet[Participant]) -> ExportTable:
    """Those who took part here, still have an id, and finished or were given some pay."""
    fields = [
        Field("recruiter_id", "string", "The person’s id at the recruiter."),
        Field("finished_at", "datetime", "When they finished. Empty for one who is paid in part."),
        Field("earned", "number", "All that they are to be paid, with adjustments."),
        Field("paid_out", "number", "How much of that is in payout batches marked as paid."),
        Field("currency", "string", "The ISO 4217 code of the amounts."),
    ]
    has_pay = Q(pk__in=study.ledger.values("participant"))
    people = participants.filter(IS_LIVE, Q(finished_at__isnull=False) | has_pay)
    people = people.filter(identity__isnull=False).order_by("pk")

    def rows() -> Iterator[list[Cell]]:
        totals, paid = _sums(study.ledger.all()), _sums(study.ledger.filter(IS_PAID))
        held = {key: net(one.held_back) for key, one in deducted_accounts(study).items()}
        for pk, *about in people.values_list("pk", "identity__recruiter_id", "finished_at"):
            total, carried, sent = (sums.get((pk, None), 0) for sums in (totals, held, paid))
            yield [*about, to_major(total - carried), to_major(sent), currency_of(study)]

    return ExportTable(fields, rows(), people.count())


def _sums(entries: QuerySet[LedgerEntry]) -> dict[AccountKey, int]:
    sums = entries.values_list("participant_id", "erasure").annotate(Sum("amount"))
    return {(participant, erasure): amount for participant, erasure, amount in sums}

"""What a finisher earns, and what a study owes and has paid."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from django.db.models import Q, QuerySet, Sum

from survey.models import LedgerEntry, Participant, Study
from survey.rules.columns import Value
from survey.rules.instrument import Instrument
from survey.rules.pay import mark_decision

IS_BASE = Q(kind=LedgerEntry.Kind.BASE)
IN_OPEN_BATCH = Q(batch__isnull=False, batch__paid_at=None)
IS_WAITING = Q(payable=True, batch=None, participant__identity__isnull=False)


@dataclass(frozen=True)
class Totals:
    """Minor units. The first three say what the money is for, and the next five where it is."""

    base: int
    bonus: int
    adjustments: int

    paid: int
    in_open_batches: int
    due: int
    carried_forward: int
    without_id: int  # unpaid, and its earner is anonymous or erased

    notional: int  # what simulated and imported participants would have earned


def currency_of(study: Study) -> str:
    return study.protocol.instrument.pay.currency


def due_entries(study: Study) -> QuerySet[LedgerEntry]:
    """The entries that the next batch would hold."""
    waiting = study.ledger.filter(IS_WAITING)
    return waiting.filter(_is_due(waiting))


def unpaid_entries(study: Study) -> QuerySet[LedgerEntry]:
    """The entries that are due, or in a batch that has not been paid."""
    return study.ledger.filter(IN_OPEN_BATCH | Q(pk__in=due_entries(study)))


def ledger_totals(study: Study) -> Totals:
    def total(which: Q) -> Sum:
        return Sum("amount", filter=which & Q(payable=True), default=0)

    sums = study.ledger.aggregate(
        base=total(IS_BASE),
        bonus=total(Q(kind=LedgerEntry.Kind.BONUS)),
        adjustments=total(Q(kind=LedgerEntry.Kind.ADJUSTMENT)),
        paid=total(Q(batch__paid_at__isnull=False)),
        in_open_batches=total(IN_OPEN_BATCH),
        waiting=total(IS_WAITING),
        without_id=total(Q(batch=None, participant__identity=None)),
        notional=Sum("amount", filter=Q(payable=False), default=0),
    )
    carried = _carried_forward(study)
    return Totals(due=sums.pop("waiting") - carried, carried_forward=carried, **sums)


def cost_so_far(study: Study) -> int:
    """All that is earned, paid yet or not. A deduction counts once it has a bonus to come from."""
    return _sum(study.ledger.filter(payable=True)) - _carried_forward(study)


def amount_owed(study: Study) -> int:
    """What is due or in an open batch."""
    unpaid = study.ledger.filter(IS_WAITING | IN_OPEN_BATCH)
    return _sum(unpaid) - _carried_forward(study)


def _carried_forward(study: Study) -> int:
    # Only a deduction can hold money back, and few people have one.
    deductions = study.ledger.filter(batch=None, amount__lt=0)
    if not (deducted := set(deductions.values_list("participant", flat=True))):
        return 0
    waiting = study.ledger.filter(IS_WAITING, participant__in=deducted)
    return _sum(waiting.exclude(_is_due(waiting)))


def _is_due(waiting: QuerySet[LedgerEntry]) -> Q:
    """Base pay goes out as an approval, unless all of a person's pay was reversed. Their bonus and
    adjustments go out as one amount, so those wait until together they are above zero."""
    extras = waiting.exclude(IS_BASE)
    return (IS_BASE & _nets_above_zero(waiting)) | (~IS_BASE & _nets_above_zero(extras))


def _nets_above_zero(entries: QuerySet[LedgerEntry]) -> Q:
    nets = entries.values("participant").annotate(net=Sum("amount"))
    return Q(participant__in=nets.filter(net__gt=0).values("participant"))


def _sum(entries: QuerySet[LedgerEntry]) -> int:
    return entries.aggregate(total=Sum("amount", default=0))["total"]


def earnings(
    *,
    participant: Participant,
    instrument: Instrument,
    judged: Iterable[tuple[Mapping[str, str], Value]],
) -> list[LedgerEntry]:
    """A finisher's unsaved base and bonus entries.

    `judged` holds the answers and the case's outcome for each first showing.
    """
    decision = instrument.with_role("decision")
    marks = (
        mark_decision(decision, answers.get(decision.key), outcome) if decision else None
        for answers, outcome in judged
    )
    amounts = {
        LedgerEntry.Kind.BASE: instrument.pay.base_minor,
        LedgerEntry.Kind.BONUS: instrument.pay.bonus(marks),
    }
    return [
        LedgerEntry(
            study_id=participant.study_id,
            participant=participant,
            kind=kind,
            amount=amount,
            payable=participant.is_payable,
        )
        for kind, amount in amounts.items()
    ]

"""What a participant earns, and what a study owes and has paid."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from django.db.models import Q, QuerySet, Sum

from survey.models import LedgerEntry, Participant, Study
from survey.rules.columns import Value
from survey.rules.instrument import Instrument
from survey.rules.money import to_minor

IS_BASE = Q(kind=LedgerEntry.Kind.BASE)
IS_FEE = IS_BASE | Q(kind=LedgerEntry.Kind.SCREEN_OUT)
IN_OPEN_BATCH = Q(batch__isnull=False, batch__paid_at=None)
IS_WAITING = Q(payable=True, batch=None, participant__identity__isnull=False)

# A participant's number or, once they are erased, the erasure's.
Payee = tuple[int | None, int | None]


def net(entries: Iterable[LedgerEntry]) -> int:
    return sum(entry.amount for entry in entries)


@dataclass(frozen=True)
class Account:
    """One person's entries, oldest first.

    Their fee goes out whole, unless all their pay was reversed. Their bonus and adjustments, the
    extras, go out as one amount, so those wait until together they are above zero.
    """

    entries: Sequence[LedgerEntry] = ()

    @classmethod
    def of(cls, participant: Participant) -> Self:
        payable = participant.ledger.filter(payable=True)
        return cls(list(payable.select_related("batch").order_by("pk")))

    @property
    def waiting(self) -> list[LedgerEntry]:
        return [entry for entry in self.entries if not entry.batch_id]

    @property
    def extras(self) -> list[LedgerEntry]:
        return [entry for entry in self.entries if not entry.is_fee]

    @property
    def fee(self) -> LedgerEntry | None:
        return next((entry for entry in self.entries if entry.is_fee and entry.amount), None)

    @property
    def waiting_fee(self) -> LedgerEntry | None:
        return self.fee if self.fee and not self.fee.batch_id else None

    @property
    def extras_sent(self) -> int:
        return net(entry for entry in self.extras if entry.batch_id)

    @property
    def in_open_batch(self) -> bool:
        return any(entry.batch and not entry.batch.paid_at for entry in self.entries)

    @property
    def is_withheld(self) -> bool:
        """An owner reversed it all. Setting off an advance, which can too, has no author."""
        return bool(self.waiting_fee and net(self.waiting) <= 0 and self.entries[-1].author_id)

    @property
    def is_fee_part_sent(self) -> bool:
        """Some of the fee has gone in a bonus line, so sending all of it would pay that twice."""
        return bool(self.waiting_fee and self.extras_sent > max(net(self.extras), 0))

    @property
    def is_fee_a_bonus(self) -> bool:
        """Whether it goes in a bonus line, so that Prolific must not pay it too."""
        return bool(self.fee and (self.fee.as_bonus or self.is_fee_part_sent))

    @property
    def held_back(self) -> list[LedgerEntry]:
        """The waiting entries that no batch takes. Together they are never above zero."""
        if net(self.waiting) <= 0:
            return self.waiting
        extras = [entry for entry in self.waiting if not entry.is_fee]
        return extras if net(extras) <= 0 and not self.is_fee_part_sent else []


def accounts(entries: QuerySet[LedgerEntry]) -> dict[Payee, Account]:
    own: dict[Payee, list[LedgerEntry]] = defaultdict(list)
    for entry in entries.filter(payable=True).select_related("batch").order_by("pk"):
        own[entry.participant_id, entry.erasure].append(entry)
    return {payee: Account(entries) for payee, entries in own.items()}


def deducted_accounts(study: Study) -> dict[Payee, Account]:
    """Only a deduction can hold money back, and few people have one."""
    deductions = study.ledger.filter(batch=None, amount__lt=0)
    if not (deducted := set(deductions.values_list("participant", flat=True))):
        return {}
    erased = Q(participant=None) if None in deducted else Q()
    return accounts(study.ledger.filter(Q(participant__in=deducted) | erased))


@dataclass(frozen=True)
class Totals:
    """Minor units. The first three say what the money is for, and the next five where it is."""

    base: int  # with screen-outs' pay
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
    """The entries that new batches would hold."""
    free = study.ledger.filter(IS_WAITING).exclude(pk__in=_held_back(study))
    return free.filter(participant__in=free.filter(amount__gt=0).values("participant"))


def unpaid_entries(study: Study) -> QuerySet[LedgerEntry]:
    """The entries that are due, or in a batch that has not been paid."""
    return study.ledger.filter(IN_OPEN_BATCH | Q(pk__in=due_entries(study)))


def ledger_totals(study: Study) -> Totals:
    def total(which: Q) -> Sum:
        return Sum("amount", filter=which & Q(payable=True), default=0)

    held = Q(pk__in=_held_back(study))
    sums = study.ledger.aggregate(
        base=total(IS_FEE),
        bonus=total(Q(kind=LedgerEntry.Kind.BONUS)),
        adjustments=total(Q(kind=LedgerEntry.Kind.ADJUSTMENT)),
        paid=total(Q(batch__paid_at__isnull=False)),
        in_open_batches=total(IN_OPEN_BATCH),
        due=total(IS_WAITING & ~held),
        carried_forward=total(held),
        without_id=total(Q(batch=None, participant__identity=None) & ~held),
        notional=Sum("amount", filter=Q(payable=False), default=0),
    )
    return Totals(**sums)


def cost_so_far(study: Study) -> int:
    """All that is earned, paid yet or not. A deduction counts once it has a bonus to come from."""
    return _sum(study.ledger.filter(payable=True).exclude(pk__in=_held_back(study)))


def amount_owed(study: Study) -> int:
    """What is due or in an open batch."""
    return _sum(study.ledger.filter(IS_WAITING | IN_OPEN_BATCH).exclude(pk__in=_held_back(study)))


def _held_back(study: Study) -> list[int]:
    return [entry.pk for one in deducted_accounts(study).values() for entry in one.held_back]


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
    bonus = instrument.pay.bonus_for(instrument.questions, judged)
    return [
        _entry(participant, LedgerEntry.Kind.BASE, instrument.pay.base_minor),
        _entry(participant, LedgerEntry.Kind.BONUS, bonus),
    ]


def screen_out_earnings(*, participant: Participant, instrument: Instrument) -> list[LedgerEntry]:
    """Prolific pays them by their code. Without one, they are sent a bonus."""
    amount, as_bonus = to_minor(instrument.pay.screen_out), not instrument.codes.screened_out
    entry = _entry(participant, LedgerEntry.Kind.SCREEN_OUT, amount, as_bonus=as_bonus)
    return [entry] if amount else []


def credit(*, participant: Participant, earned: list[LedgerEntry]) -> None:
    """Store what an ending earned, less what they were given for the same work before it."""
    if (advance := min(_sum(participant.ledger.all()), net(earned))) > 0:
        reason = "Given before they reached the end, and now part of their pay."
        earned = [
            *earned,
            _entry(participant, LedgerEntry.Kind.ADJUSTMENT, -advance, reason=reason),
        ]
    LedgerEntry.objects.bulk_create(earned)


def _entry(participant: Participant, kind: str, amount: int, **details: object) -> LedgerEntry:
    return LedgerEntry(
        study_id=participant.study_id,
        participant=participant,
        kind=kind,
        amount=amount,
        payable=participant.is_payable,
        **details,
    )

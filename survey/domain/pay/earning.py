"""What a participant earns by reaching an ending."""

from collections.abc import Iterable, Mapping

from survey.domain.pay.accounts import net
from survey.domain.pay.rewards import join_earlier_reward
from survey.models import LedgerEntry, Participant
from survey.rules.columns import Value
from survey.rules.instrument import Instrument
from survey.rules.money import to_minor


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
    before = list(participant.ledger.all())
    if (advance := min(net(one for one in before if one.is_extra), net(earned))) > 0:
        reason = "Given before they reached the end, and now part of their pay."
        earned = [
            *earned,
            _entry(participant, LedgerEntry.Kind.ADJUSTMENT, -advance, reason=reason),
        ]
    LedgerEntry.objects.bulk_create(earned)
    if before:
        join_earlier_reward(participant)


def _entry(participant: Participant, kind: str, amount: int, **details: object) -> LedgerEntry:
    return LedgerEntry(
        study_id=participant.study_id,
        participant=participant,
        kind=kind,
        amount=amount,
        payable=participant.is_payable,
        **details,
    )

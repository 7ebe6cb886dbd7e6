from collections.abc import Iterable, Mapping

from survey.models import LedgerEntry, Participant
from survey.rules.columns import Value
from survey.rules.instrument import Instrument
from survey.rules.pay import mark_decision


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

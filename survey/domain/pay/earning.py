"""What a participant earns by reaching an ending."""

from collections.abc import Iterable, Iterator

from django.db.models import QuerySet

from survey.domain.pay.accounts import net
from survey.domain.pay.rewards import join_earlier_reward
from survey.models import Judgment, LedgerEntry, Participant, Protocol, Status
from survey.models.participant import IS_LIVE, IS_MODEL, IS_PREVIEW
from survey.rules.instrument import Instrument
from survey.rules.money import to_minor
from survey.rules.pay import Judged


def earnings(
    *, participant: Participant, instrument: Instrument, judged: Iterable[Judged]
) -> list[LedgerEntry]:
    """A finisher's unsaved base and bonus entries.

    `judged` holds the answers and the case's outcome for each first showing.
    """
    bonus = instrument.pay.bonus_for(instrument.case_parts, judged)
    return [
        _entry(participant, LedgerEntry.Kind.BASE, instrument.pay.base_minor),
        _entry(participant, LedgerEntry.Kind.BONUS, bonus),
    ]


def notional_pay(people: QuerySet[Participant]) -> Iterator[tuple[int, int, int]]:
    """The id, base pay and bonus of each finisher who is never paid, and so is in no ledger."""
    finishers = people.filter(status=Status.FINISHED).exclude(IS_LIVE | IS_PREVIEW | IS_MODEL)
    for protocol in Protocol.objects.filter(pk__in=finishers.values("protocol")):
        terms, outcome = protocol.instrument.pay, protocol.case_set.outcome
        outcomes = {}
        if outcome and terms.most_bonus(cases=1):
            cases = protocol.case_set.cases.values_list("pk", "values").iterator()
            outcomes = {case: values[outcome.name] for case, values in cases}
        for person in finishers.filter(protocol=protocol).values_list("pk", flat=True):
            firsts = Judgment.objects.filter(participant=person, showing=1)
            rows = firsts.values_list("answers", "case") if outcomes else []
            judged = ((answers, outcomes[case]) for answers, case in rows)
            yield person, terms.base_minor, terms.bonus_for(protocol.instrument.case_parts, judged)


def screen_out_earnings(*, participant: Participant, instrument: Instrument) -> list[LedgerEntry]:
    """The recruiter pays them by their code. Without one, they are sent a bonus."""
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
        study_id=participant.study_id, participant=participant, kind=kind, amount=amount, **details
    )

"""Changing a participant's pay. An amount changes only by a further ledger entry."""

from collections.abc import Sequence

from django.db import transaction

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.fieldwork.erasure import forget_withdrawn
from survey.domain.pay.ledger import currency_of
from survey.models import Identity, LedgerEntry, Participant, Researcher, Role, Status
from survey.rules.money import format_money
from survey.rules.refusal import Refusal


@transaction.atomic
def adjust_pay(*, participant: Participant, amount: int, reason: str, user: Researcher) -> None:
    """Add to a participant's bonus or, with a negative amount, take from it."""
    unpaid = _lock_unpaid(participant, user)
    if amount == 0:
        raise Refusal("An adjustment of zero would change nothing.")
    if is_withheld(unpaid):
        raise Refusal("This participant’s pay is withheld. Restore it before you adjust it.")
    if _has_base(unpaid) and _net(unpaid) + amount <= 0:
        raise Refusal(
            "A deduction comes out of the bonus, and this one would cancel the base pay too. "
            "To pay nothing at all, withhold their pay."
        )
    waiting = [entry for entry in unpaid if not entry.batch_id]
    if participant.status == Status.STARTED and _net(waiting) + amount < 0:
        # Carried forward, it could cancel the base pay that they have yet to earn.
        raise Refusal("This participant has not finished, so there is no bonus to take that from.")
    last = participant.ledger.order_by("pk").last()
    if last and (last.amount, last.reason) == (amount, reason.strip()):
        raise Refusal(
            "That adjustment is already in the ledger. To add it again, give another reason."
        )
    _append(participant, amount, reason, user, verb="Adjusted")


@transaction.atomic
def withhold_pay(*, participant: Participant, reason: str, user: Researcher) -> None:
    """Reverse all that a finisher earned, so that no batch approves a rejected submission."""
    unpaid = _lock_unpaid(participant, user)
    if not can_withhold(unpaid):
        raise Refusal("Pay can be withheld only once, and only before it is in a batch.")
    _append(participant, -_net(unpaid), reason, user, verb="Withheld")


@transaction.atomic
def restore_pay(*, participant: Participant, reason: str, user: Researcher) -> None:
    unpaid = _lock_unpaid(participant, user)
    if not is_withheld(unpaid):
        raise Refusal("This participant’s pay is not withheld.")
    # Nothing can be added to withheld pay, so the last entry is the reversal.
    _append(participant, -unpaid[-1].amount, reason, user, verb="Restored")


@transaction.atomic
def route_base_pay(*, participant: Participant, as_bonus: bool, user: Researcher) -> None:
    """Send their base pay in the bonus line, or by approval again. No amount changes."""
    base = routable_base(_lock_unpaid(participant, user))
    if base is None:
        raise Refusal("Only base pay that is due, and not yet in a batch, can be sent another way.")
    base.as_bonus = as_bonus
    base.save(update_fields=["as_bonus"])
    way = "as a bonus" if as_bonus else "by approval"
    text = f"Chose to send the base pay of participant {participant.public_id} {way}."
    log_activity(study=participant.study, actor=user, text=text)


def routable_base(unpaid: Sequence[LedgerEntry]) -> LedgerEntry | None:
    waiting = (entry for entry in unpaid if _has_base([entry]) and not entry.batch_id)
    return None if is_withheld(unpaid) else next(waiting, None)


def unpaid_of(participant: Participant) -> list[LedgerEntry]:
    return list(participant.ledger.filter(payable=True, batch__paid_at=None).order_by("pk"))


def is_withheld(unpaid: Sequence[LedgerEntry]) -> bool:
    return _has_base(unpaid) and _net(unpaid) <= 0


def can_withhold(unpaid: Sequence[LedgerEntry]) -> bool:
    return _has_base(unpaid) and _net(unpaid) > 0 and not any(entry.batch_id for entry in unpaid)


def _has_base(entries: Sequence[LedgerEntry]) -> bool:
    return any(entry.kind == LedgerEntry.Kind.BASE and entry.amount for entry in entries)


def _net(entries: Sequence[LedgerEntry]) -> int:
    return sum(entry.amount for entry in entries)


def _lock_unpaid(participant: Participant, user: Researcher) -> list[LedgerEntry]:
    require_role(study=lock_study(participant.study_id), user=user, role=Role.OWNER)
    if not participant.is_payable:
        raise Refusal("Previews, simulated and imported participants are never paid.")
    if not Identity.objects.filter(participant=participant).exists():
        raise Refusal("This participant has no recruiter id, so there is no way to pay them.")
    return unpaid_of(participant)


def _append(
    participant: Participant, amount: int, reason: str, user: Researcher, *, verb: str
) -> None:
    if not reason.strip():
        raise Refusal("Give a reason, which is kept in the ledger.")
    study = participant.study
    participant.ledger.create(
        study=study,
        kind=LedgerEntry.Kind.ADJUSTMENT,
        amount=amount,
        payable=True,
        reason=reason.strip(),
        author=user,
    )
    forget_withdrawn(study=study)
    money = format_money(amount, currency_of(study))
    text = f"{verb} the pay of participant {participant.public_id} ({money})."
    log_activity(study=study, actor=user, text=text)

"""Changing a participant's pay. An amount changes only by a further ledger entry."""

from django.db import transaction

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.fieldwork.erasure import forget_withdrawn
from survey.domain.pay.accounts import Account, net
from survey.domain.pay.doubts import entries_in_doubt
from survey.domain.pay.ledger import currency_of
from survey.domain.pay.rewards import record_reward, take_back_fee
from survey.models import Identity, LedgerEntry, Participant, Researcher, Role, Status
from survey.rules.money import format_money
from survey.rules.refusal import Refusal


@transaction.atomic
def adjust_pay(*, participant: Participant, amount: int, reason: str, user: Researcher) -> None:
    """Add to a participant's bonus or, with a negative amount, take from it."""
    account = _lock_account(participant, user)
    if amount == 0:
        raise Refusal("An adjustment of zero would change nothing.")
    if account.is_withheld:
        raise Refusal("This participant’s pay is withheld. Restore it before you adjust it.")
    if amount < 0:
        _require_no_doubt(participant)
        _check_deduction(participant, account, -amount)
    if [(amount, reason.strip())] == [(last.amount, last.reason) for last in account.entries[-1:]]:
        raise Refusal(
            "That adjustment is already in the ledger. To add it again, give another reason."
        )
    _append(participant, amount, reason, user, verb="Adjusted")
    forget_withdrawn(study=participant.study)


@transaction.atomic
def withhold_pay(
    *, participant: Participant, reason: str, user: Researcher, is_final: bool = True
) -> None:
    """Reverse all that a finisher earned, so that no batch approves a rejected submission.

    Until that `is_final`, someone who withdrew keeps their id, without which it cannot be undone.
    """
    account = _lock_account(participant, user)
    _require_no_doubt(participant)
    if not can_withhold(account):
        raise Refusal("Pay can be withheld only once, and only before it is in a batch.")
    _append(participant, -net(account.waiting), reason, user, verb="Withheld")
    if is_final:
        forget_withdrawn(study=participant.study)


@transaction.atomic
def restore_pay(*, participant: Participant, reason: str, user: Researcher) -> None:
    account = _lock_account(participant, user)
    if not account.is_withheld:
        raise Refusal("This participant’s pay is not withheld.")
    # Nothing can be added to withheld pay, so the last entry is the reversal.
    _append(participant, -account.entries[-1].amount, reason, user, verb="Restored")


@transaction.atomic
def route_base_pay(*, participant: Participant, as_bonus: bool, user: Researcher) -> None:
    """Send their fee in the bonus line, or by an approval again. No amount changes.

    It may be one that the ledger calls paid, since a pasted approval can fail.
    """
    account = _lock_account(participant, user)
    _require_no_doubt(participant)
    if routable_fee(account) is None or (account.approved_fee and not as_bonus):
        raise Refusal("Only base pay that is unpaid, and not yet in a batch, can go another way.")
    take_back_fee(account)
    parts = [entry.pk for entry in Account.of(participant).fee_parts]
    participant.ledger.filter(pk__in=parts).update(as_bonus=as_bonus)
    way = "as a bonus" if as_bonus else "by approval"
    text = f"Chose to send the base pay of participant {participant.public_id} {way}."
    log_activity(study=participant.study, actor=user, text=text)


@transaction.atomic
def record_approval(*, participant: Participant, user: Researcher) -> None:
    """Take an owner's word that the recruiter has paid a fee which no batch holds."""
    account, study = _lock_account(participant, user), participant.study
    _require_no_doubt(participant)
    if not account.waiting_fee:
        raise Refusal("Their base pay is already in a batch, or they have earned none.")
    record_reward(study, participant.pk, account, net(account.fee_parts))
    who = f"participant {participant.public_id}"
    text = f"Said that {study.recruiter.label} has paid the submission of {who}."
    log_activity(study=study, actor=user, text=text)
    forget_withdrawn(study=study)


def routable_fee(account: Account) -> LedgerEntry | None:
    if account.is_withheld or account.is_fee_part_sent:
        return None
    return account.waiting_fee or account.approved_fee


def can_withhold(account: Account) -> bool:
    return bool(account.waiting_fee) and net(account.waiting) > 0 and not account.in_open_batch


def _check_deduction(participant: Participant, account: Account, deduction: int) -> None:
    left = net(account.waiting) - deduction
    if participant.status == Status.STARTED and left < 0:
        # Carried forward, it could cancel the base pay that they have yet to earn.
        raise Refusal("This participant has not finished, so there is no bonus to take that from.")
    if account.in_open_batch:
        raise Refusal(
            "This participant is in an open batch, whose lines a deduction would not change. "
            "If you have sent none of them, discard the batch and then deduct."
        )
    if account.waiting_fee and left <= 0:
        raise Refusal(
            "A deduction comes out of the bonus, and this one would cancel the base pay too. "
            "To pay nothing at all, withhold their pay."
        )
    is_base_waiting = any(entry.amount and not entry.is_extra for entry in account.waiting)
    if is_base_waiting and account.extras_sent and net(account.extras) < deduction:
        raise Refusal("A deduction comes out of the bonus, and this one would reduce the base pay.")


def _require_no_doubt(participant: Participant) -> None:
    if entries_in_doubt(participant.study).filter(participant=participant).exists():
        raise Refusal(
            "They may have been paid already. On the Pay tab, first say whether they were."
        )


def _lock_account(participant: Participant, user: Researcher) -> Account:
    require_role(study=lock_study(participant.study_id), user=user, role=Role.OWNER)
    if not participant.is_payable:
        raise Refusal("Previews, simulated and imported participants are never paid.")
    if not Identity.objects.filter(participant=participant).exists():
        raise Refusal("This participant has no recruiter id, so there is no way to pay them.")
    # Their last page takes this lock too, so it comes wholly before or after.
    participant.refresh_from_db(
        fields=["status"], from_queryset=Participant.objects.select_for_update()
    )
    return Account.of(participant)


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
        reason=reason.strip(),
        author=user,
    )
    money = format_money(amount, currency_of(study))
    text = f"{verb} the pay of participant {participant.public_id} ({money})."
    log_activity(study=study, actor=user, text=text)

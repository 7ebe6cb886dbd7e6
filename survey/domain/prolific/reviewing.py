"""Asking one person to return their submission, or rejecting it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.fieldwork.erasure import forget_withdrawn
from survey.domain.pay.adjustments import restore_pay, withhold_pay
from survey.domain.pay.grounds import grounds_in
from survey.domain.pay.ledger import Account
from survey.domain.prolific.settling import read_records
from survey.models import Participant, ProlificSubmission, Researcher, Role, Status
from survey.prolific.client import Prolific, ProlificError
from survey.rules.prolific import FAILED_CHECKS_TO_REJECT, SHORTEST_REJECTION, UNDER_REVIEW
from survey.rules.refusal import Refusal


def person_of(submission: ProlificSubmission) -> Participant | None:
    return Participant.objects.filter(identity__submissions=submission).first()


def grounds_to_reject(person: Participant | None) -> list[str]:
    return grounds_in(person.study).get(person.public_id, []) if person else []


def reasons_to_return(person: Participant | None) -> list[str]:
    """A finisher who gave no ground for rejection is owed their pay, and so has none."""
    if person is None or person.reached in (Status.STARTED, Status.WITHDRAWN):
        return ["Didn’t finish the study", "Encountered technical problems", "Withdrew consent"]
    if Account.of(person).is_fee_a_bonus:
        return ["Is paid by a bonus instead"]
    if person.reached == Status.SCREENED_OUT:
        return ["Was screened out"]
    return [ground.capitalize() for ground in grounds_to_reject(person)]


def request_return(
    *, submission: ProlificSubmission, api: Prolific, reason: str, user: Researcher
) -> None:
    study, person = submission.link.study, person_of(submission)
    require_role(study=study, user=user, role=Role.OWNER)
    if reason not in reasons_to_return(person):
        raise Refusal("That is no ground to ask this participant for a return.")
    record = api.submission(submission.remote_id)
    if record.return_requested or record.status == "returned":
        return
    _require_under_review(record.status)
    has_finished = person and person.reached == Status.FINISHED
    forfeits = person and has_finished and not Account.of(person).is_fee_a_bonus
    with _withholding(person if forfeits else None, f"Asked to return: {reason}.", user):
        api.request_return(submission.remote_id, reason)
    log_activity(study=study, actor=user, text=f"Asked {_name(person)} for a return.")


def reject(
    *, submission: ProlificSubmission, api: Prolific, message: str, user: Researcher
) -> None:
    study, person = submission.link.study, person_of(submission)
    require_role(study=study, user=user, role=Role.OWNER)
    if not (person and (grounds := grounds_to_reject(person))):
        raise Refusal("Prolific allows rejection only for failed attention checks, or for speed.")
    if len(message.strip()) < SHORTEST_REJECTION:
        raise Refusal(f"Prolific needs a reason of {SHORTEST_REJECTION} characters or more.")
    read_records([submission], api)
    if submission.status == "rejected":
        return
    _require_under_review(submission.status)
    category = "FAILED_CHECK" if person.checks_failed >= FAILED_CHECKS_TO_REJECT else "TOO_QUICKLY"
    with _withholding(person, f"Rejected on Prolific: {'; '.join(grounds)}.", user):
        api.move_submission(
            submission.remote_id, "REJECT", message=message, rejection_category=category
        )
    log_activity(study=study, actor=user, text=f"Rejected {_name(person)} on Prolific.")
    read_records([submission], api)


@contextmanager
def _withholding(person: Participant | None, reason: str, user: Researcher) -> Iterator[None]:
    """Withhold first, so that no batch approves them meanwhile. Undo that if Prolific refuses."""
    if person is None or (account := Account.of(person)).is_withheld or not account.fee:
        yield
        return
    if not account.waiting_fee:
        raise Refusal("Their pay is in a batch. If that is not yet paid, discard it first.")
    withhold_pay(participant=person, reason=reason, user=user, is_final=False)
    try:
        yield
    except ProlificError as error:
        if not error.did_nothing:
            raise Refusal(f"{error} Their pay stays withheld. Sync, to see what it did.") from None
        restore_pay(participant=person, reason="Prolific refused.", user=user)
        raise
    with transaction.atomic():
        forget_withdrawn(study=lock_study(person.study_id))


def _require_under_review(status: str) -> None:
    if status != UNDER_REVIEW:
        raise Refusal(f"The submission is {status}, and no longer awaits review.")


def _name(person: Participant | None) -> str:
    return f"participant {person.public_id}" if person else "someone with no record here"

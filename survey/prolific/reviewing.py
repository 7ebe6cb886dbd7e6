"""Asking one person to return their submission, or rejecting it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.fieldwork.erasure import forget_withdrawn
from survey.domain.pay.accounts import Account
from survey.domain.pay.adjustments import restore_pay, withhold_pay
from survey.domain.pay.ledger import IS_BASE, deducted_accounts
from survey.models import Participant, Researcher, Role, Status, Study
from survey.prolific.client import Prolific, ProlificError
from survey.prolific.grounds import decline_codes, recorded_grounds
from survey.prolific.models import ProlificSubmission
from survey.prolific.rules import NO_DATA, POOR_ANSWERS, SHORTEST_REJECTION, UNDER_REVIEW
from survey.prolific.settling import read_records
from survey.rules.refusal import Refusal


def person_of(submission: ProlificSubmission) -> Participant | None:
    return Participant.objects.filter(identity__submissions=submission).first()


def grounds_to_reject(submission: ProlificSubmission) -> dict[str, str]:
    """All that Prolific allows, by its name for each. Those that the record shows come first.

    Declining, withdrawing and being screened out are none.
    """
    study, person = submission.link.study, person_of(submission)
    if person is None:
        return {} if submission.code.casefold() in decline_codes(study) else NO_DATA
    if person.status == Status.STARTED:
        return NO_DATA
    recorded = recorded_grounds(study).get(person.public_id, {})
    return recorded | POOR_ANSWERS if person.status == Status.FINISHED else recorded


def plain_ground(grounds: dict[str, str]) -> str:
    """The first that needs no judgment of their answers, if any."""
    return next((one for one in grounds if one not in POOR_ANSWERS), "")


def reasons_to_return(submission: ProlificSubmission) -> list[str]:
    """A finisher is asked only on a ground for rejection, since they are otherwise owed pay."""
    person = person_of(submission)
    if person is None or person.reached in (Status.STARTED, Status.WITHDRAWN):
        return ["Didn’t finish the study", "Encountered technical problems", "Withdrew consent"]
    if Account.of(person).is_fee_a_bonus:
        return ["Is paid by a bonus instead"]
    if person.reached == Status.SCREENED_OUT:
        return ["Was screened out"]
    return [ground.capitalize() for ground in grounds_to_reject(submission).values()]


def forfeits_by_return(person: Participant | None) -> bool:
    return (
        person is not None
        and person.reached == Status.FINISHED
        and not Account.of(person).is_fee_a_bonus
    )


def request_return(
    *, submission: ProlificSubmission, api: Prolific, reason: str, user: Researcher
) -> None:
    study, person = submission.link.study, person_of(submission)
    require_role(study=study, user=user, role=Role.OWNER)
    if reason not in reasons_to_return(submission):
        raise Refusal("That is no ground to ask this participant for a return.")
    read_records([submission], api)
    if submission.return_requested_at or submission.status == "returned":
        return
    _require_under_review(submission.status)
    forfeits = forfeits_by_return(person)
    with _withholding(person if forfeits else None, f"Asked to return: {reason}.", user):
        api.request_return(submission.remote_id, reason)
    log_activity(study=study, actor=user, text=f"Asked {_name(person)} for a return.")
    read_records([submission], api)


def reject(
    *, submission: ProlificSubmission, api: Prolific, ground: str, message: str, user: Researcher
) -> None:
    """Without a `ground`, it takes the plain one."""
    study, person = submission.link.study, person_of(submission)
    require_role(study=study, user=user, role=Role.OWNER)
    grounds = grounds_to_reject(submission)
    ground = ground or plain_ground(grounds)
    if ground not in grounds:
        raise Refusal("Choose a ground on which Prolific allows this submission to be rejected.")
    if len(message.strip()) < SHORTEST_REJECTION:
        raise Refusal(f"Prolific needs a reason of {SHORTEST_REJECTION} characters or more.")
    read_records([submission], api)
    if submission.status == "rejected":
        return
    _require_under_review(submission.status)
    with _withholding(person, f"Rejected on Prolific: {grounds[ground]}.", user):
        api.move_submission(
            submission.remote_id, "REJECT", message=message, rejection_category=ground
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


def unwanted_approvals(study: Study) -> list[ProlificSubmission]:
    """Those that Prolific will pay if left, though no batch would. The soonest is first."""
    waiting = ProlificSubmission.objects.filter(link__study=study, status=UNDER_REVIEW)
    stopped = [
        person
        for (person, _), account in deducted_accounts(study).items()
        if person and (account.is_withheld or account.is_fee_a_bonus)
    ]
    approved = study.ledger.filter(IS_BASE, as_bonus=False, participant__isnull=False)
    wanted = approved.exclude(participant__in=stopped).values("participant")
    return list(waiting.exclude(identity__participant__in=wanted).order_by("completed_at"))


def _require_under_review(status: str) -> None:
    if status != UNDER_REVIEW:
        raise Refusal(f"The submission is {status}, and no longer awaits review.")


def _name(person: Participant | None) -> str:
    return f"participant {person.public_id}" if person else "someone with no record here"

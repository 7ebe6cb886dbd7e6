"""Setting Prolific's submissions, exported or synced, beside what was recorded here."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from django.db import transaction

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.fieldwork.consent import revoke_consent
from survey.domain.fieldwork.screening import exclusions
from survey.domain.fieldwork.traces import id_digest
from survey.domain.pay.accounts import Account, accounts, net
from survey.domain.pay.rewards import take_back_fee
from survey.models import Researcher, Role, Status, Study
from survey.prolific.export import Submission, read_submissions
from survey.prolific.grounds import decline_codes, grounds_in, total_seconds
from survey.prolific.models import ProlificStudy
from survey.prolific.rules import UNDER_REVIEW, UNPAID

WAIT_FOR_RETURN = "They have been asked to return it. Wait, and look again before Prolific pays it."
NO_DATA_ADVICE = "Ask them what happened. You may then ask for a return, or reject it."


@dataclass(frozen=True)
class Enrolled:
    """What is known here of someone with a recruiter id."""

    public_id: str
    recruiter_id: str
    submission_id: str
    reached: str
    cases_judged: int = 0
    seconds: float | None = None
    exclusions: Sequence[str] = ()
    grounds: Sequence[str] = ()  # on which Prolific allows rejection
    account: Account = field(default_factory=Account)
    has_revoked_consent: bool = False

    @property
    def progress(self) -> str:
        if self.reached == Status.FINISHED:
            return f"finished in {self.seconds / 60:.1f} minutes" if self.seconds else "finished"
        if self.reached == Status.STARTED:
            return f"stopped after {self.cases_judged} of the cases"
        return "withdrew" if self.reached == Status.WITHDRAWN else "was screened out"


@dataclass(frozen=True)
class Line:
    recruiter_id: str
    submission: Submission | None
    detail: str
    advice: str
    public_id: str = ""

    @property
    def to_review(self) -> str:
        """The public id of a synced submission that awaits review."""
        waits = self.submission and self.submission.status == UNDER_REVIEW
        return self.submission.public_id if self.submission and waits else ""


@dataclass
class Reconciliation:
    submissions: int
    matched: int = 0
    paid_twice: list[Line] = field(default_factory=list)
    without_data: list[Line] = field(default_factory=list)
    declined: list[Line] = field(default_factory=list)
    erased: list[Line] = field(default_factory=list)
    took_back: list[Line] = field(default_factory=list)
    not_submitted: list[Line] = field(default_factory=list)
    unfinished: list[Line] = field(default_factory=list)
    rejected_but_due: list[Line] = field(default_factory=list)
    withheld_but_submitted: list[Line] = field(default_factory=list)
    may_reject: list[Line] = field(default_factory=list)
    only_excluded: list[Line] = field(default_factory=list)
    not_in_file: list[Line] = field(default_factory=list)


Finding = tuple[list[Line], str, str]  # the list, what is known here, and what to do


def reconcile(
    records: Sequence[Enrolled],
    submissions: Sequence[Submission],
    decline_codes: Collection[str] = (),
    erased_ids: Collection[str] = (),
) -> Reconciliation:
    found = Reconciliation(len(submissions))
    for record, sub in _pair(records, submissions):
        found.matched += bool(record and sub)
        if record:
            who, public_id = record.recruiter_id, record.public_id
            findings = list(_findings(found, record, sub))
        elif sub and sub.is_submitted:
            who, public_id = sub.participant_id, ""
            findings = [_of_stranger(found, sub, decline_codes, not who or who in erased_ids)]
        else:
            continue
        for lines, detail, advice in findings:
            is_asked = sub and sub.return_requested_at and sub.status == UNDER_REVIEW
            to_do = WAIT_FOR_RETURN if is_asked and _is_withheld_or_unearned(record) else advice
            lines.append(Line(who, sub, detail, to_do, public_id))
    return found


def _is_withheld_or_unearned(record: Enrolled | None) -> bool:
    """Whether a return would leave nothing to do here."""
    return record is None or not record.account.fee or record.account.is_withheld


def _of_stranger(
    found: Reconciliation, sub: Submission, codes: Collection[str], is_erased: bool
) -> Finding:
    waits = not sub.is_approved
    if sub.code.casefold() in codes:
        advice = "Ask them to return it." if waits else ""
        return found.declined, "declined, withdrew early or found no place", advice
    if is_erased:
        advice = "If you did not mean to pay them, act on Prolific." if waits else ""
        return found.erased, "withdrew or was erased, with nothing left to pay", advice
    return found.without_data, "no record", NO_DATA_ADVICE if waits else ""


def _findings(found: Reconciliation, record: Enrolled, sub: Submission | None) -> Iterator[Finding]:
    has_ended = record.reached in (Status.FINISHED, Status.SCREENED_OUT)
    if record.has_revoked_consent and record.cases_judged:
        yield found.took_back, record.progress, ""
    if sub and not has_ended:
        yield from _of_unfinished(found, record, sub)
    elif sub and (record.reached == Status.FINISHED or record.account.fee):
        yield from _of_fee(found, record, sub)
    elif sub and sub.is_submitted:
        advice = "" if sub.is_approved else "Ask them to return it, or pay them for their time."
        yield found.without_data, record.progress, advice
    elif not sub and record.reached == Status.FINISHED:
        yield found.not_in_file, record.progress, "Check before you pay them."

    if record.reached != Status.FINISHED or (sub and sub.is_rejected):
        return
    if record.grounds:
        yield found.may_reject, "; ".join(record.grounds), _how_to_reject(record.account, sub)
    elif record.exclusions and not record.has_revoked_consent:
        yield found.only_excluded, "; ".join(record.exclusions), ""


def _of_unfinished(found: Reconciliation, record: Enrolled, sub: Submission) -> Iterator[Finding]:
    given = net(record.account.extras)
    if sub.is_submitted:
        advice = "" if sub.is_approved else NO_DATA_ADVICE
        yield found.without_data, record.progress, advice
        if given:
            yield found.paid_twice, f"{record.progress}, and has an adjustment", _undo(record, sub)
    elif sub.status == "timed out":
        advice = "" if given else "To pay them for their time, add an adjustment."
        yield found.unfinished, record.progress, advice


def _of_fee(found: Reconciliation, record: Enrolled, sub: Submission) -> Iterator[Finding]:
    account, fee = record.account, record.account.fee
    as_bonus = account.is_fee_a_bonus
    is_paid = bool(fee and fee.batch and fee.batch.paid_at)
    if account.is_withheld:
        if sub.pays_fee:
            advice = "Reject it, or restore their pay."
            if sub.status != UNDER_REVIEW:
                advice = "Prolific has paid their base pay. Record that on the page of their pay."
            yield found.withheld_but_submitted, f"{record.progress}, and pay is withheld", advice
    elif sub.is_rejected:
        if fee and not is_paid and fee not in account.held_back:
            yield found.rejected_but_due, record.progress, f"{_first(account)}withhold their pay."
    elif sub.pays_fee:
        if as_bonus:
            yield found.paid_twice, "base pay is in a bonus line", _undo(record, sub)
    else:
        advice = f"If Prolific will not pay them, {_first(account)}send their base pay as a bonus."
        if is_paid:
            advice = "Their batch is marked paid. If Prolific paid no base pay, send it as a bonus."
        yield found.not_submitted, record.progress, "" if as_bonus or not fee else advice


def _how_to_reject(account: Account, sub: Submission | None) -> str:
    if sub and sub.is_approved:
        return "They are approved, so it is too late."
    if account.is_withheld:
        return "Their pay is withheld already."
    if not (account.waiting_fee or account.in_open_batch):
        return "They have been paid, so it is too late."
    return f"To reject them, {_first(account)}withhold their pay."


def _undo(record: Enrolled, sub: Submission) -> str:
    account = record.account
    if any(one.in_bonus_line and one.batch and one.batch.paid_at for one in account.entries):
        if sub.status == UNDER_REVIEW:
            return "That bonus has been sent. Do not approve them: ask them to return it."
        if account.waiting_fee:
            return "Prolific has paid their base pay. Record that on the page of their pay."
        return "Both have been sent, so they were paid twice."
    remedy = "let Prolific pay it after all" if account.fee else "take the adjustment back"
    return f"{_first(account)}{remedy}."


def _first(account: Account) -> str:
    return "discard their open batch, then " if account.in_open_batch else ""


def _pair(
    records: Sequence[Enrolled], submissions: Sequence[Submission]
) -> Iterator[tuple[Enrolled | None, Submission | None]]:
    """Each person once. Of several submissions, one that was handed in counts before the rest."""
    by_submission = {r.submission_id: r.recruiter_id for r in records if r.submission_id}
    chosen: dict[str, Submission] = {}
    ranked = sorted(submissions, key=lambda s: (s.pays_fee, s.is_rejected))
    for place, submission in enumerate(ranked):
        person = by_submission.get(submission.submission_id, submission.participant_id)
        chosen[person.casefold() or f"erased {place}"] = submission
    for record in records:
        yield record, chosen.pop(record.recruiter_id.casefold(), None)
    for submission in chosen.values():
        yield None, submission


def reconcile_export(*, study: Study, content: bytes, user: Researcher) -> Reconciliation:
    """Compare Prolific's export with the study's participants. The file is not kept."""
    require_role(study=study, user=user, role=Role.OWNER)
    submissions = read_submissions(content)
    text = f"Reconciled with an export of Prolific’s submissions ({len(submissions):,})."
    log_activity(study=study, actor=user, text=text)
    revoked = (one for one in submissions if one.consent_revoked or one.status == "returned")
    revoke_consent(
        study=study, submissions=[(one.participant_id, one.submission_id) for one in revoked]
    )
    with transaction.atomic():
        for record, sub in _pair(_records(lock_study(study.pk)), submissions):
            # The file alone may be out of date, but here the owner has acted on it too.
            if record and sub and sub.status in UNPAID and record.account.is_fee_made_up:
                take_back_fee(record.account)
    return _reconcile_study(study, submissions)


def reconcile_synced(link: ProlificStudy) -> Reconciliation:
    """Compare the submissions that were last synced with the participants as they are now."""
    submissions = [
        Submission(
            participant_id=one.recruiter_id,
            submission_id=one.remote_id,
            status=one.status,
            code=one.code,
            completed_at=one.completed_at,
            return_requested_at=one.return_requested_at,
            public_id=one.public_id if one.remote_id else "",
        )
        for one in link.submissions.order_by("pk")
    ]
    return _reconcile_study(link.study, submissions)


def _reconcile_study(study: Study, submissions: Sequence[Submission]) -> Reconciliation:
    digests = set(study.traces.values_list("digest", flat=True))
    ids = {one.participant_id for one in submissions}
    erased = {who for who in ids if id_digest(study, who) in digests} if digests else set()
    return reconcile(_records(study), submissions, decline_codes(study), erased)


def _records(study: Study) -> list[Enrolled]:
    policy, grounds, ledger = study.policy, grounds_in(study), accounts(study.ledger.all())
    people = study.participants.filter(identity__isnull=False).counted()
    return [
        Enrolled(
            public_id=person.public_id,
            recruiter_id=person.identity.recruiter_id,
            submission_id=person.identity.submission_id,
            reached=person.reached,
            cases_judged=person.cases_judged,
            seconds=total_seconds(person),
            exclusions=[exclusion.reason for exclusion in exclusions(person, policy)],
            grounds=grounds.get(person.public_id, ()),
            account=ledger.get((person.pk, None), Account()),
            has_revoked_consent=person.has_revoked_consent,
        )
        for person in people.select_related("identity").order_by("pk")
    ]

"""Setting Prolific's submissions, exported or synced, beside what was recorded here."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from survey.domain.access import log_activity, require_role
from survey.domain.fieldwork.screening import exclusions
from survey.domain.pay.grounds import grounds_in, total_seconds
from survey.domain.pay.ledger import Account, accounts, net
from survey.importers.demographics import is_revoked
from survey.importers.reader import Problems, fold, read_table
from survey.models import ProlificStudy, Researcher, Role, Status, Study
from survey.rules.prolific import APPROVED, PAYS_FEE, SUBMITTED, UNDER_REVIEW


@dataclass(frozen=True)
class Submission:
    participant_id: str
    submission_id: str
    status: str  # in lower case, with spaces between words: "timed out"
    code: str = ""
    consent_revoked: bool = False
    public_id: str = ""  # if it was synced, and can be acted on

    @property
    def is_approved(self) -> bool:
        return self.status in APPROVED

    @property
    def is_submitted(self) -> bool:
        return self.status in SUBMITTED

    @property
    def is_rejected(self) -> bool:
        return self.status == "rejected"

    @property
    def pays_fee(self) -> bool:
        """Whether Prolific has paid it, or will unless it is rejected or returned."""
        return self.status in PAYS_FEE


def read_submissions(content: bytes) -> list[Submission]:
    """Read four columns by name. Of the rest, only whether they say that consent was revoked."""
    table, problems = read_table(content), Problems()
    people = table.ids(table.require("Participant id"), problems)
    statuses = table.read(table.require("Status"), _read_status, problems)
    submissions, codes = (
        table.column(column) if column else [""] * len(table)
        for column in (table.find("Submission id", "Session id"), table.find("Completion code"))
    )
    problems.refuse()
    revoked = [any(map(is_revoked, row)) for row in zip(*table.columns.values(), strict=True)]
    known = [status or "" for status in statuses]
    return [*map(Submission, people, submissions, known, codes, revoked)]


def _read_status(cell: str) -> str:
    if not cell:
        raise ValueError("is empty, and needs the submission’s status")
    return fold(cell.replace("-", " "))


@dataclass(frozen=True)
class Record:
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
    status: str
    detail: str
    advice: str
    public_id: str = ""
    to_review: str = ""  # the public id of a synced submission that awaits review


@dataclass
class Reconciliation:
    submissions: int
    matched: int = 0
    paid_twice: list[Line] = field(default_factory=list)
    without_data: list[Line] = field(default_factory=list)
    declined: list[Line] = field(default_factory=list)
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
    records: Sequence[Record],
    submissions: Sequence[Submission],
    decline_codes: Collection[str] = (),
) -> Reconciliation:
    found = Reconciliation(len(submissions))
    for record, submission in _pair(records, submissions):
        found.matched += bool(record and submission)
        status = submission.status if submission else ""
        to_review = submission.public_id if submission and status == UNDER_REVIEW else ""
        if record:
            who, public_id = record.recruiter_id, record.public_id
            for lines, detail, advice in _findings(found, record, submission):
                lines.append(Line(who, status, detail, advice, public_id, to_review))
        elif submission and submission.is_submitted:
            lines, detail, advice = _of_stranger(found, submission, decline_codes)
            lines.append(Line(submission.participant_id, status, detail, advice, "", to_review))
    return found


def _of_stranger(found: Reconciliation, submission: Submission, codes: Collection[str]) -> Finding:
    advice = "" if submission.is_approved else "Ask them to return it."
    if submission.code.casefold() in codes:
        return found.declined, "declined, withdrew early or found no place", advice
    detail = "no record: they may have declined, withdrawn or been erased"
    return found.without_data, detail, advice and "Ask them what happened."


def _findings(found: Reconciliation, record: Record, sub: Submission | None) -> Iterator[Finding]:
    has_ended = record.reached in (Status.FINISHED, Status.SCREENED_OUT)
    if sub and record.cases_judged and (sub.consent_revoked or sub.status == "returned"):
        standing = "out of the analysis" if record.exclusions else "in the analysis"
        yield found.took_back, f"{record.progress}, and is {standing}", ""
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
    elif record.exclusions:
        yield found.only_excluded, "; ".join(record.exclusions), ""


def _of_unfinished(found: Reconciliation, record: Record, sub: Submission) -> Iterator[Finding]:
    given = net(record.account.entries)
    if sub.is_submitted:
        advice = "" if sub.is_approved else "Ask them what happened."
        yield found.without_data, record.progress, advice
        if given:
            yield found.paid_twice, f"{record.progress}, and has an adjustment", _undo(record, sub)
    elif sub.status == "timed out":
        advice = "" if given else "To pay them for their time, add an adjustment."
        yield found.unfinished, record.progress, advice


def _of_fee(found: Reconciliation, record: Record, sub: Submission) -> Iterator[Finding]:
    account, fee = record.account, record.account.fee
    as_bonus = account.is_fee_a_bonus
    is_paid = bool(fee and fee.batch and fee.batch.paid_at)
    if account.is_withheld:
        if sub.pays_fee:
            advice = "Reject it, or restore their pay."
            if sub.status != UNDER_REVIEW:
                advice = "Prolific has paid their fee. Restore their pay to record that."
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
            advice = "Their batch is marked paid. If Prolific paid no fee, add an adjustment."
        yield found.not_submitted, record.progress, "" if as_bonus or not fee else advice


def _how_to_reject(account: Account, sub: Submission | None) -> str:
    if sub and sub.is_approved:
        return "They are approved, so it is too late."
    if account.is_withheld:
        return "Their pay is withheld already."
    if not (account.waiting_fee or account.in_open_batch):
        return "They have been paid, so it is too late."
    return f"To reject them, {_first(account)}withhold their pay."


def _undo(record: Record, sub: Submission) -> str:
    account = record.account
    if any(one.batch and one.batch.paid_at for one in account.entries):
        if sub.status == UNDER_REVIEW:
            return "That bonus has been sent. Do not approve them: ask them to return it."
        return "Both have been sent, so they were paid twice."
    remedy = "let Prolific pay it after all" if account.fee else "take the adjustment back"
    return f"{_first(account)}{remedy}."


def _first(account: Account) -> str:
    return "discard their open batch, then " if account.in_open_batch else ""


def _pair(
    records: Sequence[Record], submissions: Sequence[Submission]
) -> Iterator[tuple[Record | None, Submission | None]]:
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
    """Compare Prolific's export with the study's participants. Nothing of the file is kept."""
    require_role(study=study, user=user, role=Role.OWNER)
    submissions = read_submissions(content)
    text = f"Reconciled with an export of Prolific’s submissions ({len(submissions):,})."
    log_activity(study=study, actor=user, text=text)
    return _reconcile_study(study, submissions)


def reconcile_synced(link: ProlificStudy) -> Reconciliation:
    """Compare the submissions that were last synced with the participants as they are now."""
    submissions = [
        Submission(
            participant_id=one.recruiter_id,
            submission_id=one.remote_id,
            status=one.status,
            code=one.code,
            consent_revoked=one.consent_revoked,
            public_id=one.public_id if one.remote_id else "",
        )
        for one in link.submissions.order_by("pk")
    ]
    return _reconcile_study(link.study, submissions)


def _reconcile_study(study: Study, submissions: Sequence[Submission]) -> Reconciliation:
    policy, grounds, ledger = study.policy, grounds_in(study), accounts(study.ledger.all())
    people = study.participants.filter(identity__isnull=False).counted()
    records = [
        Record(
            public_id=person.public_id,
            recruiter_id=person.identity.recruiter_id,
            submission_id=person.identity.submission_id,
            reached=person.reached,
            cases_judged=person.cases_judged,
            seconds=total_seconds(person),
            exclusions=[exclusion.reason for exclusion in exclusions(person, policy)],
            grounds=grounds.get(person.public_id, ()),
            account=ledger.get((person.pk, None), Account()),
        )
        for person in people.select_related("identity").order_by("pk")
    ]
    codes = {one.instrument.codes.no_consent.casefold() for one in study.protocols.all()} - {""}
    return reconcile(records, submissions, codes)

"""Setting Prolific's export of submissions beside what was recorded here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from survey.domain.access import log_activity, require_role
from survey.domain.fieldwork.screening import exclusions
from survey.domain.pay.ledger import IS_BASE, unpaid_entries
from survey.importers.reader import Problems, fold, read_table
from survey.models import Participant, Researcher, Role, Status, Study
from survey.rules.prolific import rejection_grounds, speed_limit
from survey.rules.screening import is_known_time


@dataclass(frozen=True)
class Submission:
    participant_id: str
    submission_id: str
    status: str  # in lower case, with spaces between words: "timed out"

    @property
    def is_submitted(self) -> bool:
        return self.status in ("awaiting review", "approved", "partially approved")

    @property
    def is_rejected(self) -> bool:
        return self.status == "rejected"


def read_submissions(content: bytes) -> list[Submission]:
    """Read three columns by name. The rest, demographics among them, are passed over."""
    table, problems = read_table(content), Problems()
    people = table.ids(table.require("Participant id"), problems)
    statuses = table.read(table.require("Status"), _read_status, problems)
    column = table.find("Submission id", "Session id")
    submissions = table.column(column) if column else [""] * len(table)
    problems.refuse()
    return [
        Submission(person, submission, status or "")
        for person, submission, status in zip(people, submissions, statuses, strict=True)
    ]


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
    finished: bool
    progress: str  # in words, for someone who did not finish
    checks_failed: int = 0
    seconds: float | None = None
    exclusions: Sequence[str] = ()
    awaits_approval: bool = False  # their base pay is due, or in an open batch


@dataclass(frozen=True)
class Line:
    recruiter_id: str
    status: str
    detail: str
    public_id: str = ""


@dataclass
class Reconciliation:
    submissions: int
    matched: int = 0
    without_data: list[Line] = field(default_factory=list)
    not_submitted: list[Line] = field(default_factory=list)
    rejected_but_due: list[Line] = field(default_factory=list)
    may_reject: list[Line] = field(default_factory=list)
    only_excluded: list[Line] = field(default_factory=list)
    not_in_file: list[Line] = field(default_factory=list)


def reconcile(records: Sequence[Record], submissions: Sequence[Submission]) -> Reconciliation:
    result = Reconciliation(len(submissions))
    limit = speed_limit([r.seconds for r in records if r.finished and r.seconds is not None])
    for record, submission in _pair(records, submissions):
        result.matched += bool(record and submission)
        if record and record.finished:
            for lines, detail in _findings(result, record, submission, limit):
                status = submission.status if submission else ""
                lines.append(Line(record.recruiter_id, status, detail, record.public_id))
        elif submission and submission.is_submitted:
            detail = record.progress if record else "never started, or has been erased"
            public_id = record.public_id if record else ""
            line = Line(submission.participant_id, submission.status, detail, public_id)
            result.without_data.append(line)
    return result


def _findings(
    result: Reconciliation, finisher: Record, submission: Submission | None, limit: float
) -> Iterator[tuple[list[Line], str]]:
    """The lists that a finisher belongs in, each with the reason."""
    finished = (
        f"finished in {finisher.seconds / 60:.1f} minutes" if finisher.seconds else "finished"
    )
    if submission is None:
        yield result.not_in_file, finished
    elif submission.is_rejected:
        if finisher.awaits_approval:
            yield result.rejected_but_due, finished
        return
    elif not submission.is_submitted:
        yield result.not_submitted, finished

    checks, seconds = finisher.checks_failed, finisher.seconds
    grounds = rejection_grounds(checks_failed=checks, seconds=seconds, limit=limit)
    if grounds:
        yield result.may_reject, "; ".join(grounds)
    elif finisher.exclusions:
        yield result.only_excluded, "; ".join(finisher.exclusions)


def _pair(
    records: Sequence[Record], submissions: Sequence[Submission]
) -> Iterator[tuple[Record | None, Submission | None]]:
    """Each person once. Of several submissions, one that was handed in counts before the rest."""
    by_submission = {r.submission_id: r.recruiter_id for r in records if r.submission_id}
    chosen: dict[str, Submission] = {}
    for submission in sorted(submissions, key=lambda s: (s.is_submitted, s.is_rejected)):
        person = by_submission.get(submission.submission_id, submission.participant_id)
        chosen[person.casefold()] = submission
    for record in records:
        yield record, chosen.pop(record.recruiter_id.casefold(), None)
    for submission in chosen.values():
        yield None, submission


def reconcile_export(*, study: Study, content: bytes, user: Researcher) -> Reconciliation:
    """Compare Prolific's export with the study's participants. Nothing of the file is kept."""
    require_role(study=study, user=user, role=Role.OWNER)
    submissions = read_submissions(content)
    policy = study.policy
    unapproved = set(unpaid_entries(study).filter(IS_BASE).values_list("participant", flat=True))
    people = study.participants.filter(identity__isnull=False).counted()
    records = [
        Record(
            public_id=person.public_id,
            recruiter_id=person.identity.recruiter_id,
            submission_id=person.identity.submission_id,
            finished=_did_finish(person),
            progress=_progress(person),
            checks_failed=person.checks_failed,
            seconds=person.seconds if is_known_time(person.seconds) else None,
            exclusions=[exclusion.reason for exclusion in exclusions(person, policy)],
            awaits_approval=person.pk in unapproved,
        )
        for person in people.select_related("identity").order_by("pk")
    ]
    text = f"Reconciled with an export of Prolific’s submissions ({len(submissions):,})."
    log_activity(study=study, actor=user, text=text)
    return reconcile(records, submissions)


def _did_finish(person: Participant) -> bool:
    """Someone who withdrew afterwards has still earned their pay."""
    withdrew_afterwards = person.status == Status.WITHDRAWN and person.finished_at is not None
    return person.status == Status.FINISHED or withdrew_afterwards


def _progress(person: Participant) -> str:
    if person.status == Status.STARTED:
        return f"stopped after {person.cases_judged} of the cases"
    return "withdrew" if person.status == Status.WITHDRAWN else "was screened out"

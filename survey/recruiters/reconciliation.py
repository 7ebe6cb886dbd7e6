"""Setting Prolific's submissions beside what was recorded here. No Django."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from survey.recruiters.prolific import rejection_grounds, speed_limit
from survey.recruiters.submissions import Submission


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

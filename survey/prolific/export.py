"""A study's submissions, as Prolific's export gives them."""

from dataclasses import dataclass
from datetime import date, datetime

from survey.importers.demographics import is_revoked
from survey.importers.reader import Problems, fold, read_table
from survey.prolific.replies import read_time
from survey.prolific.rules import APPROVED, PAYS_FEE, SUBMITTED, day_paid_unasked


@dataclass(frozen=True)
class Submission:
    participant_id: str
    submission_id: str
    status: str  # in lower case, with spaces between words: "timed out"
    code: str = ""
    consent_revoked: bool = False
    completed_at: datetime | None = None
    return_requested_at: datetime | None = None
    public_id: str = ""  # if it was synced, and can be acted on

    @property
    def paid_unasked_on(self) -> date | None:
        return day_paid_unasked(self.status, self.completed_at)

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
    """Read five columns by name. Of the rest, only whether they say that consent was revoked."""
    table, problems = read_table(content), Problems()
    people = table.ids(table.require("Participant id"), problems)
    statuses = table.read(table.require("Status"), _read_status, problems)
    optional = [("Submission id", "Session id"), ("Completion code",), ("Completed at",)]
    submissions, codes, times = (
        table.column(column) if (column := table.find(*names)) else [""] * len(table)
        for names in optional
    )
    problems.refuse()
    revoked = [any(map(is_revoked, row)) for row in zip(*table.columns.values(), strict=True)]
    known = [status or "" for status in statuses]
    return [*map(Submission, people, submissions, known, codes, revoked, map(read_time, times))]


def _read_status(cell: str) -> str:
    if not cell:
        raise ValueError("is empty, and needs the submission’s status")
    return fold(cell.replace("-", " "))

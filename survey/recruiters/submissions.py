"""Prolific's export of a study's submissions. No Django."""

from dataclasses import dataclass

from survey.importers.reader import Problems, fold, read_table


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

"""What a column can hold besides answers, and the headers that each is known by."""

import re
from typing import NamedTuple

from survey.rules.shown import DRAW, ORDER


class ImportField(NamedTuple):
    label: str
    headers: tuple[str, ...] = ()  # besides the field's own key, the likeliest first


PROLIFIC_ID = re.compile(r"[0-9a-f]{24}", re.IGNORECASE)
BACKGROUND = "background"
CASE_COLUMN = "case column"
RESPONDENT = "respondent"
CASE_WORDS = ("case", "defendant", "vignette", "scenario", "item", "profile")

PERSON_FIELDS = {
    "participant": ImportField(
        "Participant id",
        (
            *("participant id", "ResponseId", "response id", "respondent", "respondent id"),
            *("rater", "subject", "subject id"),
        ),
    ),
    "recruiter_id": ImportField(
        "Prolific or worker id (kept private)",
        ("PROLIFIC_PID", "prolific id", "WorkerId", "worker id", "mturk id", "mturk worker id"),
    ),
    "condition": ImportField("Condition"),
    "status": ImportField("Status: started, finished…"),
    "finished": ImportField("Whether they finished"),
    "duration": ImportField("Total time in seconds", ("duration in seconds",)),
    "minutes": ImportField("Total time in minutes"),
    "checks_failed": ImportField("Attention checks failed"),
    "started_at": ImportField("Start time", ("StartDate", "start date")),
    "finished_at": ImportField("End time", ("EndDate", "end date")),
    "origin": ImportField("Origin: live, simulated, model…"),
    "included": ImportField("Whether they are included"),
}
JUDGMENT_FIELDS = {
    "case": ImportField("Case id", ("case id", "defendant", "defendant id")),
    "showing": ImportField("Showing: 1, or 2 for a repeat"),
    "position": ImportField("Position in the order"),
    "task": ImportField("Task: groups profiles shown together"),
    "profile": ImportField("Place within the task"),
    "seconds": ImportField("Seconds on the page"),
    "submitted_at": ImportField("Time of the answer"),
    DRAW: ImportField("A language model’s draw: 1, 2…"),
    ORDER: ImportField("A language model’s order: designed or reversed"),
}

"""What a column can hold besides answers, and the headers that each is known by."""

from typing import NamedTuple


class Field(NamedTuple):
    label: str
    headers: tuple[str, ...] = ()  # besides the field's own key, the likeliest first


BACKGROUND = "background"

PERSON_FIELDS = {
    "participant": Field(
        "Participant id",
        ("participant id", "ResponseId", "response id", "respondent", "respondent id", "rater"),
    ),
    "recruiter_id": Field("Prolific id (kept private)", ("PROLIFIC_PID", "prolific id")),
    "condition": Field("Condition"),
    "status": Field("Status: started, finished…"),
    "finished": Field("Whether they finished"),
    "duration": Field("Total time in seconds", ("Duration (in seconds)",)),
    "minutes": Field("Total time in minutes"),
    "checks_failed": Field("Attention checks failed"),
    "started_at": Field("Start time", ("StartDate", "start date")),
    "finished_at": Field("End time", ("EndDate", "end date")),
    "origin": Field("Origin: live, simulated…"),
    "included": Field("Whether they are included"),
}
JUDGMENT_FIELDS = {
    "case": Field("Case id", ("case id", "defendant", "defendant id")),
    "showing": Field("Showing: 1, or 2 for a repeat"),
    "position": Field("Position in the order"),
    "seconds": Field("Seconds on the page"),
    "submitted_at": Field("Time of the answer"),
}

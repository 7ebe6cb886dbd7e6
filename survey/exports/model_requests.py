from collections.abc import Iterator

from django.db.models import QuerySet

from survey.exports.fields import ASKING_FIELDS, CHANGE_FIELDS, ORIGIN, PARTICIPANT
from survey.exports.table import Cell, ExportTable, Field
from survey.models import ModelRequest, Participant, Study

OUTCOMES = {value: str(label) for value, label in ModelRequest.Outcome.choices}
STORED = {
    "participant__key": PARTICIPANT,
    "participant__origin": ORIGIN,
    "conversation": Field("conversation", "string", "The same for a page’s turns and tries."),
    "turn": Field("turn", "integer", "1, or more for what follows an answer, such as advice."),
    "outcome": Field("outcome", "string", "What came of the request.", OUTCOMES),
    "reason": Field("reason", "string", "Why it gave no answer."),
    "body": Field("request", "string", "What was sent, as JSON, with names in place of pictures."),
    "reply": Field("reply", "string", "The model’s own words."),
    "response": Field("response", "string", "All that the server sent back."),
    "status": Field("status", "integer", "The response’s HTTP status."),
    "replied_as": Field("replied_as", "string", "The model that the response names."),
    "tokens": Field("tokens", "integer", "Sent and replied, as the server counts them."),
    "seconds": Field("seconds", "number", "How long the request took."),
    "ended_at": Field("ended_at", "datetime", "When the request ended."),
}
SHOWN = [*ASKING_FIELDS, *CHANGE_FIELDS]


def model_requests_table(study: Study, participants: QuerySet[Participant]) -> ExportTable:
    requests = ModelRequest.objects.filter(participant__in=participants)
    stored = requests.order_by("participant_id", "pk").values_list(*STORED, "shown")

    def rows() -> Iterator[tuple[Cell, ...]]:
        for *cells, how in stored.iterator(chunk_size=200):
            yield *cells, *(how.get(field.name) for field in SHOWN)

    return ExportTable([*STORED.values(), *SHOWN], rows(), requests.count())

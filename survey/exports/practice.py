from collections.abc import Iterator

from django.db.models import QuerySet

from survey.exports.fields import ORIGIN, PARTICIPANT
from survey.exports.table import Cell, ExportTable, Field
from survey.models import PageAnswer, Participant, Study

KINDS = {"practice": "A practice case", "comprehension": "A try at the comprehension questions"}
FIELDS = [
    PARTICIPANT,
    ORIGIN,
    Field("position", "integer", "The page’s number in the participant’s order."),
    Field("page", "string", "The kind of page.", KINDS),
    Field("case", "string", "The practice case’s id."),
    Field("passed", "boolean", "Whether every answer of that try was right."),
    Field(
        "question",
        "string",
        "The question’s key. On a page of several cases, it may end in a place.",
    ),
    Field("answer", "string", "The option’s key, or what was typed."),
]


def practice_table(study: Study, participants: QuerySet[Participant]) -> ExportTable:
    pages = PageAnswer.objects.filter(participant__in=participants, kind__in=KINDS)
    stored = pages.order_by("participant_id", "position").values_list(
        "participant__key", "participant__origin", "position", "kind", "shown", "passed", "answers"
    )

    def rows() -> Iterator[tuple[Cell, ...]]:
        for *about, shown, passed, answers in stored.iterator():
            for pair in sorted(answers.items()):
                yield (*about, (shown or {}).get("case"), passed, *pair)

    return ExportTable(
        FIELDS, rows(), sum(map(len, pages.values_list("answers", flat=True).iterator()))
    )

from collections.abc import Iterable, Iterator

from django.db.models import F, QuerySet

from survey.exports.fields import ORIGIN, PARTICIPANT, condition_field, shown_fields
from survey.exports.table import Cell, ExportTable, Field
from survey.models import Comparison, Participant, Study
from survey.rules.comparisons import ALIKE, CHOSEN, ODD, SELECTIONS, Compared, Comparisons
from survey.rules.shown import CHOICE_VERSION, ROW_ORDER


def comparison_fields(study: Study) -> list[Field]:
    """The anchor, left, right, chosen, alike, any odd, selection, showing, position and seconds."""
    design = study.protocol.instrument.comparisons or Comparisons(pairs=1)
    points = dict(zip(design.likeness, design.pair_scale or ("Not alike", "Alike"), strict=True))
    anchor, odd = "The id of a triplet’s reference case. A pair has none.", []
    if design.odd_ones:
        anchor += " Where one of three is odd, this is the first of them."
        odd = [Field(ODD, "string", "The id of the case that was called the odd one out.")]
    return [
        Field("anchor", "string", anchor),
        Field("left", "string", "The id of the case that was shown first, or on the left."),
        Field("right", "string", "The id of the case that was shown second, or on the right."),
        Field("chosen", "string", f"The id of the case chosen for “{design.triplet_question}”"),
        Field("alike", "string", design.pair_question, points),
        *odd,
        Field("selection", "string", "How these cases came to be asked.", SELECTIONS),
        Field("showing", "integer", "1 at first, and more for a repeat of the question."),
        Field("position", "integer", "The page’s number in the participant’s order, if known."),
        Field("seconds", "number", "The time spent on the page, if known."),
    ]


def questions_among(fields: Iterable[Field]) -> list[str]:
    return [field.name for field in fields if field.name in (CHOSEN, ALIKE, ODD)]


def answer_cells(one: Compared, questions: Iterable[str]) -> tuple[Cell, ...]:
    """Its cases, and its answer in the column of its own question."""
    answer, own = one.named or one.answer, one.question
    return *one[:3], *(answer if question == own else None for question in questions)


def comparisons_table(study: Study, participants: QuerySet[Participant]) -> ExportTable:
    comparisons = Comparison.objects.filter(participant__in=participants)
    stored = comparisons.order_by("participant_id", F("position").asc(nulls_last=True), "pk")
    seen = [field for field in shown_fields(study) if field.name == ROW_ORDER]
    seen.append(Field(CHOICE_VERSION, "integer", "Which refresh chose an adaptive triplet."))
    fields = [
        *(PARTICIPANT, ORIGIN, condition_field(study), *comparison_fields(study)),
        Field("submitted_at", "datetime", "When the page was submitted, if known."),
        *seen,
    ]
    columns = stored.values_list(
        *("participant__key", "participant__origin", "participant__condition"),
        *("anchor__key", "left__key", "right__key", "answers", "shown"),
        *("selection", "showing", "position", "seconds", "submitted_at"),
    )

    asked = questions_among(fields)

    def rows() -> Iterator[tuple[Cell, ...]]:
        for who, origin, arm, anchor, left, right, answers, shown, *rest in columns.iterator():
            given = answer_cells(Compared(anchor, left, right, *answers.values()), asked)
            yield (who, origin, arm, *given, *rest, *((shown or {}).get(one.name) for one in seen))

    return ExportTable(fields, rows(), comparisons.count())

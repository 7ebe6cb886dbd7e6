"""The judgments, a row for each or a row for each participant."""

from collections.abc import Iterator
from itertools import chain

from django.db.models import F, QuerySet

from survey.exports.fields import (
    CASE,
    ORIGIN,
    PARTICIPANT,
    TASK_FIELDS,
    ShownColumns,
    answer_cells,
    case_question_fields,
    condition_field,
    shown_fields,
)
from survey.exports.table import Cell, ExportTable, Field
from survey.models import Judgment, Participant, Study
from survey.models.answer import OF_THE_CASE
from survey.rules.questions import with_scores

ADVICE_SECONDS = Field("advice_seconds", "number", "The time spent on the page after advice.")


def judgments_table(study: Study, participants: QuerySet[Participant]) -> ExportTable:
    questions = case_question_fields(study)
    scored = with_scores(study.protocol.instrument.questions)
    judgments = Judgment.objects.filter(OF_THE_CASE, participant__in=participants)
    stored = judgments.order_by("participant_id", F("position").asc(nulls_last=True), "pk")
    of_tasks, seen = TASK_FIELDS if study.has_tasks else [], shown_fields(study)
    later = [ADVICE_SECONDS] if study.protocol.instrument.has_advice else []
    conditional = ShownColumns.of(study, "questions")
    columns = stored.values_list(
        *("participant__key", "participant__origin", "participant__condition"),
        *("case__key", "showing", "position", *(field.name for field in of_tasks)),
        *("participant__protocol", "shown", "answers", "seconds", "advice_seconds", "submitted_at"),
    )
    fields = [
        PARTICIPANT,
        ORIGIN,
        condition_field(study),
        CASE,
        Field("showing", "integer", "1 the first time they saw this case, and 2 for a repeat."),
        Field("position", "integer", "The page’s number in the participant’s order, if known."),
        *of_tasks,
        *seen,
        *questions,
        *conditional.fields,
        Field("seconds", "number", "The time spent on the page, if known."),
        *later,
        Field("submitted_at", "datetime", "When the page was submitted, if known."),
    ]
    rows = (
        (
            *about,
            *[(shown or {}).get(field.name) for field in seen],
            *answer_cells(questions, scored(answers)),
            *conditional.cells(version, answers),
            *(seconds, advised)[: 1 + len(later)],
            submitted_at,
        )
        for *about, version, shown, answers, seconds, advised, submitted_at in columns.iterator()
    )
    return ExportTable(fields, rows, judgments.count())


def wide_judgments_table(study: Study, participants: QuerySet[Participant]) -> ExportTable:
    """First showings, with columns for the cases that anyone judged, in the case file's order."""
    questions = case_question_fields(study)
    scored = with_scores(study.protocol.instrument.questions)
    firsts = Judgment.objects.filter(showing=1)
    judged = firsts.filter(participant__in=participants).values("case_id")
    cases = dict(study.case_set.cases.filter(pk__in=judged).order_by("pk").values_list("pk", "key"))
    answer_fields = (
        Field(f"{case}_{question.name}", question.type, f"{question.name} for case {case}.")
        for case in cases.values()
        for question in questions
    )

    def rows() -> Iterator[list[Cell]]:
        unanswered = answer_cells(questions, {})
        for pk, key, origin in list(participants.order_by("pk").values_list("pk", "key", "origin")):
            own = dict(firsts.filter(participant_id=pk).values_list("case_id", "answers"))
            cells = (
                answer_cells(questions, scored(own[case])) if case in own else unanswered
                for case in cases
            )
            yield [key, *chain.from_iterable(cells), origin]

    return ExportTable([PARTICIPANT, *answer_fields, ORIGIN], rows(), participants.count())

"""The participants, and apart from them the recruiter's ids."""

from collections.abc import Iterator
from itertools import zip_longest

from django.db.models import QuerySet

from survey.domain.fieldwork.background import background_answers
from survey.domain.fieldwork.flagging import refresh_flags
from survey.domain.fieldwork.screening import exclusions, with_reasons
from survey.exports.fields import (
    ORIGIN,
    PARTICIPANT,
    STATUS,
    ShownColumns,
    answer_cells,
    background_question_fields,
    condition_field,
    trait_fields,
)
from survey.exports.table import Cell, ExportTable, Field
from survey.models import Identity, Participant, Study
from survey.models.participant import IS_REVOKED
from survey.rules.questions import Grid
from survey.rules.shown import ROW_SEPARATOR


def participants_table(study: Study, participants: QuerySet[Participant]) -> ExportTable:
    questions, policy = background_question_fields(study), study.policy
    consenting = participants.exclude(IS_REVOKED)
    all_demographics = consenting.values_list("demographics", flat=True).iterator()
    traits = sorted({trait for demographics in all_demographics for trait in demographics})
    conditional, shuffled = ShownColumns.of(study, "background_questions"), _shuffled_grids(study)
    orders = {key: None for grids in shuffled.values() for key in grids}
    fields = [
        PARTICIPANT,
        ORIGIN,
        condition_field(study),
        STATUS,
        Field("included", "boolean", "Whether analyses use this participant’s answers."),
        Field("exclusion_reasons", "string", "Why they do not, separated by semicolons."),
        Field("minutes", "number", "The time from consent to completion, if known."),
        Field("checks_failed", "integer", "The number of attention checks failed."),
        Field("started_at", "datetime", "When the participant consented, if known."),
        Field("finished_at", "datetime", "When the participant finished, if known."),
        Field("protocol_version", "integer", "The version of the study that they were given."),
        *questions,
        *conditional.fields,
        *(Field(f"{key}_order", "string", "The grid’s rows, from the top.") for key in orders),
        *trait_fields(study, traits),
        # Last, so that a question or demographic of the same name keeps it.
        Field(
            "flags",
            "string",
            "Signs of careless answering or of a program, separated by semicolons.",
        ),
        Field("reason_by_hand", "string", "The reason typed for a verdict that was given by hand."),
    ]

    def rows() -> Iterator[list[Cell]]:
        refresh_flags(study)
        background = background_answers(consenting, study.protocol.instrument)
        versions = dict(study.protocols.values_list("pk", "version"))
        for person in with_reasons(participants).order_by("pk").iterator():
            reasons = [exclusion.reason for exclusion in exclusions(person, policy)]
            demographics = {} if person.has_revoked_consent else person.demographics
            yield [
                *(person.key, person.origin, person.condition, person.status),
                *(not reasons, "; ".join(reasons), person.minutes, person.checks_failed),
                *(person.started_at, person.finished_at, versions[person.protocol_id]),
                *answer_cells(questions, background[person.pk]),
                *conditional.cells(person.protocol_id, background[person.pk]),
                *(_row_order(shuffled[person.protocol_id].get(key), person) for key in orders),
                *map(demographics.get, traits),
                *(person.flags, vars(person)["reason_by_hand"]),
            ]

    return ExportTable(fields, rows(), participants.count())


def _shuffled_grids(study: Study) -> dict[int, dict[str, Grid]]:
    """By protocol, and then by key."""
    return {
        protocol.pk: {
            one.key: one
            for one in protocol.instrument.all_questions
            if isinstance(one, Grid) and one.shuffle_rows
        }
        for protocol in study.protocols.all()
    }


def _row_order(grid: Grid | None, person: Participant) -> str | None:
    if grid is None or not person.answered_here:
        return None
    return ROW_SEPARATOR.join(row.key for row in grid.row_order(person.public_id))


def recruiter_ids_table(study: Study, participants: QuerySet[Participant]) -> ExportTable:
    identities = Identity.objects.filter(participant__in=participants).order_by("participant_id")
    fields, parameters = [PARTICIPANT], study.recruiter.id_parameters
    whose = {"recruiter_id": "person", "recruiter_study_id": "study", "submission_id": "submission"}
    for name, parameter in zip_longest(whose, parameters):
        in_link = f": {parameter}" if parameter else ""
        fields.append(Field(name, "string", f"The {whose[name]}’s id at the recruiter{in_link}."))
    rows = identities.values_list("participant__key", *(field.name for field in fields[1:]))
    return ExportTable(fields, rows.iterator(), identities.count())

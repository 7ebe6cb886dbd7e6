"""A package's data as tables for people, R and pandas, and the descriptor that lists them."""

from collections.abc import Iterable, Mapping
from typing import Any

from analysis.models import Snapshot
from analysis.sharing.package.layout import Frozen
from survey.domain.fieldwork.screening import exclusions
from survey.exports import fields
from survey.exports.cases import cases_table
from survey.exports.codebook import codebook_of
from survey.exports.comparisons import answer_cells, comparison_fields, questions_among
from survey.exports.table import ExportTable, Field
from survey.models import Origin, Participant, Status, Study
from survey.rules.formulas import guard_formula
from survey.rules.screening import Exclusion

NOT_IN_SNAPSHOT = Exclusion(
    "not_in_snapshot", "included later, or left out by the settings of the analysis"
)
PRIMARY_KEYS = {
    "judgments": ["participant", "case", "showing"],
    "participants": ["participant"],
    "cases": ["case"],
    "exclusions": ["participant", "rule"],
}
JUDGMENTS_REFER_TO = {"participant": "participants", "case": "cases"}


def table_file(name: str) -> str:
    return f"data/{name}.csv"


def data_tables(
    snapshot: Snapshot, frozen: Frozen, models: Frozen | None, *, with_personal_data: bool
) -> dict[str, ExportTable]:
    study = snapshot.study
    tables = {
        "judgments": _judgments(study, frozen),
        **({"comparisons": _comparisons(study, frozen)} if frozen.comparisons else {}),
        "participants": _participants(study, frozen),
        "cases": cases_table(study, snapshot.participants.all()),
        "exclusions": _exclusions(snapshot, with_personal_data),
    }
    if models and models.judgments.case:
        tables["model_judgments"] = _judgments(study, models)
    if models and models.comparisons:
        tables["model_comparisons"] = _comparisons(study, models)
    return {**tables, "codebook": codebook_of(tables)}


def describe_tables(
    study: Study, tables: Mapping[str, ExportTable], hashes: Mapping[str, str]
) -> dict[str, Any]:
    """The content of `datapackage.json`, to version 1 of the Frictionless specifications."""
    credits = [credit for credit in (study.credit, study.case_set.credit) if credit]
    return {
        "profile": "tabular-data-package",
        "name": study.slug.lower(),
        "title": study.title,
        **({"sources": [{"title": credit} for credit in credits]} if credits else {}),
        "resources": [
            {
                "profile": "tabular-data-resource",
                "name": name,
                "path": table_file(name),
                "format": "csv",
                "mediatype": "text/csv",
                "encoding": "utf-8",
                "dialect": {"delimiter": ",", "doubleQuote": True, "skipInitialSpace": False},
                "hash": f"sha256:{hashes[table_file(name)]}",
                "schema": _schema(name, table),
            }
            for name, table in tables.items()
        ],
    }


def _schema(name: str, table: ExportTable) -> dict[str, Any]:
    schema: dict[str, Any] = {
        "fields": [
            {"name": guard_formula(column), "type": field.type, "description": field.description}
            for column, field in zip(table.columns, table.fields, strict=True)
        ]
    }
    if name in PRIMARY_KEYS:
        schema["primaryKey"] = PRIMARY_KEYS[name]
    if name == "judgments":
        schema["foreignKeys"] = [
            {"fields": [key], "reference": {"resource": resource, "fields": [key]}}
            for key, resource in JUDGMENTS_REFER_TO.items()
        ]
    return schema


def _judgments(study: Study, frozen: Frozen) -> ExportTable:
    given, people = frozen.judgments, frozen.participants
    origins = dict(zip(people.participant, people.origin, strict=True))
    questions = [
        field for field in fields.case_question_fields(study) if field.name in given.answers
    ]
    rows = (
        dict(zip(given.answers, row, strict=True))
        for row in zip(*given.answers.values(), strict=True)
    )
    columns: list[tuple[Field, Any]] = [
        (fields.PARTICIPANT, given.participant),
        (fields.ORIGIN, map(origins.get, given.participant)),
        (fields.CASE, given.case),
        (Field("showing", "integer", "1 at first, and 2 for a repeat of the case."), given.showing),
        (Field("position", "integer", "The page’s number, if known."), given.position),
        *(
            (field, getattr(frozen.tasks, field.name))
            for field in fields.TASK_FIELDS
            if frozen.tasks
        ),
        *(
            (field, frozen.shown[field.name])
            for field in (*fields.shown_fields(study), *fields.CHANGE_FIELDS)
            if field.name in frozen.shown
        ),
        *((question, given.answers[question.name]) for question in questions),
        *_shown_columns(frozen, "questions", given.participant, rows),
        (Field("seconds", "number", "The time spent on the page, if known."), given.seconds),
    ]
    return _from_columns(columns, len(given.case))


def _comparisons(study: Study, frozen: Frozen) -> ExportTable:
    assert frozen.comparisons
    origins = dict(zip(frozen.participants.participant, frozen.participants.origin, strict=True))
    described = [fields.PARTICIPANT, fields.ORIGIN, *comparison_fields(study)]
    asked = questions_among(described)
    rows = (
        (who, origins[who], *answer_cells(one, asked), *one[4:8])
        for who, one in frozen.comparisons.rows
    )
    return ExportTable(described, rows, len(frozen.comparisons.left))


def _participants(study: Study, frozen: Frozen) -> ExportTable:
    people = frozen.participants
    minutes = [seconds and seconds / 60 for seconds in people.seconds]
    columns: list[tuple[Field, Any]] = [
        (fields.PARTICIPANT, people.participant),
        (fields.ORIGIN, people.origin),
        (fields.condition_field(study), people.condition),
        (Field("minutes", "number", "From consent to completion, if known."), minutes),
    ]
    asked = {field.name: field for field in fields.background_question_fields(study)}
    keys = sorted({key for answers in people.background for key in answers})
    for field in fields.trait_fields(study, keys):
        cells = [answers.get(field.name) for answers in people.background]
        columns.append((asked.get(field.name, field), cells))
    # Only where the package holds the answers that tell.
    told = (one for one in frozen.instrument.background_questions if one.show_if)
    known = [
        f"{q.key}_shown" for q in told if any(k in keys for k, _ in frozen.instrument.triggers(q))
    ]
    shown = _shown_columns(frozen, "background_questions", people.participant, people.background)
    columns += [column for column in shown if column[0].name in known]
    return _from_columns(columns, len(people.participant))


def _shown_columns(
    frozen: Frozen, group: str, whose: Iterable[str], answers: Iterable[Mapping[str, Any]]
) -> list[tuple[Field, Any]]:
    versions, version_of = {1: frozen.instrument}, {}
    if history := frozen.study_history:
        versions = history.earlier | {history.version: frozen.instrument}
        version_of = dict(
            zip(frozen.participants.participant, history.protocol_version, strict=True)
        )
    if not (shown := fields.ShownColumns(versions, group)).fields:
        return []
    rows = [
        shown.cells(version_of.get(who, 1), own) for who, own in zip(whose, answers, strict=True)
    ]
    return [(field, [row[place] for row in rows]) for place, field in enumerate(shown.fields)]


def _exclusions(snapshot: Snapshot, with_own_ids: bool) -> ExportTable:
    """Everyone else who started, with the reasons that the study gives today."""
    study, policy = snapshot.study, snapshot.study.policy
    others = Participant.objects.filter(study=study).without_models().exclude(snapshots=snapshot)
    reasons = {
        person: [
            (person.origin, person.status, why.rule, why.reason, why.value, why.threshold)
            for why in exclusions(person, policy) or [NOT_IN_SNAPSHOT]
        ]
        for person in others.order_by("pk")
    }
    # Not in the order of their storing, which for imported people is often that of their ids.
    people = sorted(reasons, key=lambda person: repr(reasons[person]))
    rows = [
        (_name(person, number, with_own_ids), *reason)
        for number, person in enumerate(people, 1)
        for reason in reasons[person]
    ]
    described = [
        Field("rule", "string", "The rule that leaves them out. Each rule has its own row."),
        Field("reason", "string", "The same in words."),
        Field("value", "number", "Their failed checks or minutes, for a rule with a threshold."),
        Field("threshold", "number", "The most failed checks, or the fewest minutes, allowed."),
    ]
    return ExportTable(
        [fields.PARTICIPANT, fields.ORIGIN, fields.STATUS, *described], rows, len(rows)
    )


def _name(person: Participant, number: int, with_own_ids: bool) -> str | None:
    """Someone who withdrew or revoked their consent is counted, and not named."""
    if person.status == Status.WITHDRAWN or person.has_revoked_consent:
        return None
    return person.key if with_own_ids or person.origin != Origin.IMPORTED else f"left-out-{number}"


def _from_columns(columns: list[tuple[Field, Any]], size: int) -> ExportTable:
    described, values = zip(*columns, strict=True)
    return ExportTable(described, zip(*values, strict=True), size)

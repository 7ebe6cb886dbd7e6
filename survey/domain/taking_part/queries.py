"""The reads and the write that pages make, in SQL that is put together from the models.

The ORM takes longer to build these than the database takes to run them.
"""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import Any

from django.db import transaction
from django.db.models import Model

from survey.models import Answer, Case, Participant, Progress

_READ = f"SELECT public_id, {', '.join(Progress._fields)} FROM survey_participant WHERE token = %s"
# The answers that were stored first win.
_MERGED = {
    "postgresql": "excluded.answers || survey_judgment.answers",
    "sqlite": "json_patch(excluded.answers, survey_judgment.answers)",
}
_JOIN = (
    "ON CONFLICT (participant_id, case_id, showing) DO UPDATE "
    "SET answers = {}, shown = excluded.shown, advice_seconds = excluded.seconds"
)


def read_progress(token: str) -> tuple[str, Progress] | None:
    """The public id of whoever holds this token, and how far they have got."""
    with transaction.get_connection().cursor() as cursor:
        cursor.execute(_READ, [token])
        if (row := cursor.fetchone()) is None:
            return None
    # Both databases give UTC, and only PostgreSQL says so.
    values: list[Any] = [v.replace(tzinfo=UTC) if isinstance(v, datetime) else v for v in row]
    return values[0], Progress._make(values[1:])


def read_cases(case_set: int, keys: Sequence[str]) -> dict[str, Case]:
    wanted = f"case_set_id = %s AND key IN ({', '.join(['%s'] * len(keys))})"
    with transaction.get_connection().cursor() as cursor:
        cursor.execute(
            f'SELECT id, key, "values" FROM survey_case WHERE {wanted}', [case_set, *keys]
        )
        rows = cursor.fetchall()
    return {key: Case(pk, case_set, key, json.loads(values)) for pk, key, values in rows}


def read_answers(participant: int, case: int, showing: int) -> dict[str, str]:
    wanted = "participant_id = %s AND case_id = %s AND showing = %s"
    with transaction.get_connection().cursor() as cursor:
        cursor.execute(
            f"SELECT answers FROM survey_judgment WHERE {wanted}", [participant, case, showing]
        )
        return json.loads(row[0]) if (row := cursor.fetchone()) else {}


def take_triplet(protocol: int) -> tuple[list[str], int] | None:
    """Take the next chosen cases off the table, with its version. Call it in a transaction.

    It never waits for a refresh. SQLite before 3.35 could not do this in one statement.
    """
    database = transaction.get_connection()
    first = "SELECT id, cases, version FROM survey_nexttriplet WHERE protocol_id = %s ORDER BY id"
    skipping = "FOR UPDATE SKIP LOCKED" if database.vendor == "postgresql" else ""
    with database.cursor() as cursor:
        cursor.execute(f"{first} LIMIT 1 {skipping}", [protocol])
        if (row := cursor.fetchone()) is None:
            return None
        cursor.execute("DELETE FROM survey_nexttriplet WHERE id = %s", row[:1])
    return json.loads(row[1]), row[2]


def store_page(rows: Sequence[Answer], before: Progress, after: Progress, joins: bool) -> bool:
    """Move the participant on and add their answers, or do neither.

    Of two posts that arrive together, only one finds them still on the page. A judgment that
    `joins` adds its answers to the one that is there.
    """
    model, database = type(rows[0]), transaction.get_connection()
    changes = {name: new for name, new in after._asdict().items() if new != getattr(before, name)}
    update = (
        f"UPDATE survey_participant SET {', '.join(f'{column} = %s' for column in changes)} "
        "WHERE id = %s AND status = 'started' AND pages_done = %s"
    )
    moving = [*_prepared(Participant, changes), rows[0].participant_id, before.pages_done]
    names = [field.attname for field in model._meta.fields if not field.primary_key]
    adding = [_prepared(model, {name: getattr(row, name) for name in names}) for row in rows]
    insert = (
        f"INSERT INTO {model._meta.db_table} ({', '.join(names)}) "
        f"SELECT {', '.join(['%s'] * len(names))}"
    )
    join = _JOIN.format(_MERGED[database.vendor]) if joins else ""
    with database.cursor() as cursor:
        if database.vendor == "postgresql":
            # One round trip, where a transaction takes four.
            others = "".join(f", row{n} AS ({insert} FROM moved)" for n in range(1, len(rows)))
            whole = f"WITH moved AS ({update} RETURNING id){others} {insert} FROM moved {join}"
            cursor.execute(whole, [*moving, *chain(*adding[1:], adding[0])])
            return cursor.rowcount == 1
        with transaction.atomic(savepoint=False):
            cursor.execute(update, moving)
            if has_moved := cursor.rowcount == 1:
                for values in adding:
                    cursor.execute(f"{insert} WHERE true {join}", values)
        return has_moved


def _prepared(model: type[Model], values: Mapping[str, Any]) -> list[Any]:
    field: Any = model._meta.get_field
    database = transaction.get_connection()  # not the proxy, whose every use is a lookup
    return [field(name).get_db_prep_save(value, database) for name, value in values.items()]

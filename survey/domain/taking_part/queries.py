"""The reads that pages make, in plain SQL.

The ORM takes longer to build these than the database takes to run them.
"""

import json
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from django.db import transaction

from survey.models import Case, CaseSet, Progress

_READ = f"SELECT public_id, {', '.join(Progress._fields)} FROM survey_participant WHERE token = %s"


def read_progress(token: str) -> tuple[str, Progress] | None:
    """The public id of whoever holds this token, and how far they have got."""
    with transaction.get_connection().cursor() as cursor:
        cursor.execute(_READ, [token])
        if (row := cursor.fetchone()) is None:
            return None
    # Both databases give UTC, and only PostgreSQL says so.
    values: list[Any] = [v.replace(tzinfo=UTC) if isinstance(v, datetime) else v for v in row]
    return values[0], Progress._make(values[1:])


def stored_case(case_set: CaseSet, key: str) -> Case:
    """It is shared between requests: do not change it."""
    return _case(case_set.pk, case_set.created_at, key)


# A case never changes. Its set's time is part of the key in case a row's number is used again.
@lru_cache(maxsize=10_000)
def _case(case_set: int, made: datetime, key: str) -> Case:
    wanted = "case_set_id = %s AND key = %s"
    with transaction.get_connection().cursor() as cursor:
        cursor.execute(f'SELECT id, "values" FROM survey_case WHERE {wanted}', [case_set, key])
        pk, values = cursor.fetchone()
    return Case(pk=pk, case_set_id=case_set, key=key, values=json.loads(values))


def read_answers(participant: int, case: int, showing: int) -> dict[str, str]:
    wanted = "participant_id = %s AND case_id = %s AND showing = %s"
    with transaction.get_connection().cursor() as cursor:
        cursor.execute(
            f"SELECT answers FROM survey_judgment WHERE {wanted}", [participant, case, showing]
        )
        return json.loads(row[0]) if (row := cursor.fetchone()) else {}


def take_triplet(protocol: int) -> tuple[list[str], int] | None:
    """Take the next chosen cases off the table, with its version.

    It never waits for a refresh. SQLite before 3.35 could not do this in one statement.
    """
    database = transaction.get_connection()
    first = "SELECT id, cases, version FROM survey_nexttriplet WHERE protocol_id = %s ORDER BY id"
    skipping = "FOR UPDATE SKIP LOCKED" if database.vendor == "postgresql" else ""
    with transaction.atomic(savepoint=False), database.cursor() as cursor:
        cursor.execute(f"{first} LIMIT 1 {skipping}", [protocol])
        if (row := cursor.fetchone()) is None:
            return None
        cursor.execute("DELETE FROM survey_nexttriplet WHERE id = %s", row[:1])
    return json.loads(row[1]), row[2]

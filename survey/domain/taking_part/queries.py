"""The read and the write that every page makes, in SQL that is put together from the models.

The ORM takes longer to build these than the database takes to run them.
"""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from django.db import transaction
from django.db.models import Model

from survey.models import Answer, Participant, Progress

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


def store_page(answer: Answer, before: Progress, after: Progress) -> bool:
    """Move the participant on and add their answer, or do neither.

    Of two posts that arrive together, only one finds them still on the page.
    """
    changes = {name: new for name, new in after._asdict().items() if new != getattr(before, name)}
    update = (
        f"UPDATE survey_participant SET {', '.join(f'{column} = %s' for column in changes)} "
        "WHERE id = %s AND status = 'started' AND pages_done = %s"
    )
    moving = [*_prepared(Participant, changes), answer.participant_id, before.pages_done]
    row = {f.attname: getattr(answer, f.attname) for f in answer._meta.fields if not f.primary_key}
    insert = (
        f"INSERT INTO {answer._meta.db_table} ({', '.join(row)}) "
        f"SELECT {', '.join(['%s'] * len(row))}"
    )
    adding, database = _prepared(type(answer), row), transaction.get_connection()
    with database.cursor() as cursor:
        if database.vendor == "postgresql":
            # One round trip, where a transaction takes four.
            both = f"WITH moved AS ({update} RETURNING id) {insert} FROM moved"
            cursor.execute(both, moving + adding)
        else:
            with transaction.atomic():
                cursor.execute(update, moving)
                if cursor.rowcount:
                    cursor.execute(insert, adding)
        return cursor.rowcount == 1


def _prepared(model: type[Model], values: Mapping[str, Any]) -> list[Any]:
    field: Any = model._meta.get_field
    database = transaction.get_connection()  # not the proxy, whose every use is a lookup
    return [field(name).get_db_prep_save(value, database) for name, value in values.items()]

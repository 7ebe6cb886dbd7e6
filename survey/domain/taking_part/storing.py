"""The one write that every page makes. It is SQL, which costs much less here than the ORM."""

from collections.abc import Mapping
from typing import Any

from django.db import connection, transaction
from django.db.models import Model

from survey.models import Judgment, PageAnswer, Participant

Statement = tuple[str, list[Any]]


def store_page(
    participant: Participant, progress: Mapping[str, Any], answer: Judgment | PageAnswer
) -> bool:
    """Move the participant on and add their answer, or do neither.

    Of two posts that arrive together, only one finds them still on the page.
    """
    (update, changes), (insert, values) = _moving_on(participant, progress), _adding(answer)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # One round trip, where a transaction takes four.
            both = f"WITH moved AS ({update} RETURNING id) {insert} FROM moved"
            cursor.execute(both, changes + values)
        else:
            with transaction.atomic():
                cursor.execute(update, changes)
                if cursor.rowcount:
                    cursor.execute(insert, values)
        return cursor.rowcount == 1


def _moving_on(participant: Participant, progress: Mapping[str, Any]) -> Statement:
    return (
        f"UPDATE survey_participant SET {', '.join(f'{column} = %s' for column in progress)} "
        "WHERE id = %s AND status = 'started' AND pages_done = %s",
        [*_prepared(participant, progress), participant.pk, participant.pages_done],
    )


def _adding(answer: Judgment | PageAnswer) -> Statement:
    columns = [field.attname for field in answer._meta.fields if not field.primary_key]
    return (
        f"INSERT INTO {answer._meta.db_table} ({', '.join(columns)}) "
        f"SELECT {', '.join(['%s'] * len(columns))}",
        _prepared(answer, {column: getattr(answer, column) for column in columns}),
    )


def _prepared(row: Model, values: Mapping[str, Any]) -> list[Any]:
    field: Any = row._meta.get_field
    database = transaction.get_connection()  # not the proxy, whose every use is a lookup
    return [field(name).get_db_prep_save(value, database) for name, value in values.items()]

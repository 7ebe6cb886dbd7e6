"""Storing answers, whoever gave them: a person here, an import or a simulation.

It is plain SQL. The ORM takes longer to build one page's statement than the database takes to run
it, and over a million rows it would hold SQLite's lock for longer than participants wait.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple

from django.db import transaction

from survey.domain.taking_part.queries import stored_case
from survey.models import Answer, CaseSet, Comparison, Judgment, PageAnswer, Progress
from survey.rules.comparisons import Compared
from survey.rules.records import AdvisedAnswers, CaseAnswers, PageAnswers, Record

BATCH_SIZE = 2_000
FEW_CASES = 5  # as on one page, which are looked up one by one and remembered
MOST_IN_A_QUERY = 30_000  # SQLite takes no longer list

Answered = Sequence[tuple[int, Sequence[Record]]]  # a participant's number, and their records
Row = tuple[Any, ...]

# In the order of storing, since advised answers join a judgment that is there.
MODELS: dict[type, type[Answer]] = {
    CaseAnswers: Judgment,
    AdvisedAnswers: Judgment,
    Compared: Comparison,
    PageAnswers: PageAnswer,
}
_SHARED = ("participant_id", "answers", "shown", "position", "seconds", "submitted_at")
_OWN = {
    Judgment: ("case_id", "showing", "task", "profile", "advice_seconds"),
    Comparison: ("anchor_id", "left_id", "right_id", "selection", "showing"),
    PageAnswer: ("kind", "passed"),
}
# The answers that were stored first win.
_MERGED = {
    "postgresql": "excluded.answers || survey_judgment.answers",
    "sqlite": "json_patch(excluded.answers, survey_judgment.answers)",
}


class Turn(NamedTuple):
    """A participant's move from one page to the next."""

    before: Progress
    after: Progress


def store_answers(*, case_set: CaseSet, answered: Answered, turn: Turn | None = None) -> bool:
    """Add these records, which are already checked.

    With a `turn` they are one page's, and the participant moves on with them or neither happens:
    of two posts that arrive together, only one finds them still on the page.
    """
    database = transaction.get_connection()  # not the proxy, whose every use is a lookup
    rows = _rows(answered, _case_ids(case_set, answered), database)
    with database.cursor() as cursor:
        if database.vendor == "postgresql":
            if turn:
                move = _move(answered[0][0], turn, database)
                return _store_in_one_statement(cursor, move, [*rows])
            # A connection keeps its plans for checking foreign keys. One that was made before an
            # import added its cases or people could read them all again for every answer.
            cursor.execute("DISCARD PLANS")
        with transaction.atomic(savepoint=False):
            if turn:
                cursor.execute(*_move(answered[0][0], turn, database))
                if cursor.rowcount != 1:
                    return False
            while batch := list(islice(rows, BATCH_SIZE)):
                by_type = defaultdict(list)
                for record_type, row in batch:
                    by_type[record_type].append(row)
                for record_type in filter(by_type.__contains__, MODELS):
                    cursor.executemany(_insert(record_type, database.vendor), by_type[record_type])
    return True


def _store_in_one_statement(
    cursor: Any, move: tuple[str, list[Any]], rows: list[tuple[type, Row]]
) -> bool:
    """One round trip, where a transaction takes four."""
    update, moving = move
    # Each part reads the one before it, or PostgreSQL would insert the rows in any order.
    inserts = (_insert(kind, "postgresql", f"FROM part{n}") for n, (kind, _) in enumerate(rows))
    parts = (f"part{n} AS ({sql} RETURNING id)" for n, sql in enumerate([update, *inserts]))
    whole = f"WITH {', '.join(parts)} SELECT id FROM part0"
    cursor.execute(whole, [*moving, *chain.from_iterable(row for _, row in rows)])
    return bool(cursor.rowcount == 1)


def _move(participant: int, turn: Turn, database: Any) -> tuple[str, list[Any]]:
    pairs = zip(Progress._fields, *turn, strict=True)
    changes = {name: new for name, old, new in pairs if new != old}
    changes["last_seen_at"] = database.ops.adapt_datetimefield_value(turn.after.last_seen_at)
    update = (
        f"UPDATE survey_participant SET {', '.join(f'{name} = %s' for name in changes)} "
        "WHERE id = %s AND status = 'started' AND pages_done = %s"
    )
    return update, [*changes.values(), participant, turn.before.pages_done]


@cache
def _insert(record_type: type, vendor: str, source: str = "WHERE true") -> str:
    model = MODELS[record_type]
    names = (*_SHARED, *_OWN[model])
    insert = (
        f"INSERT INTO {model._meta.db_table} ({', '.join(names)}) "
        f"SELECT {', '.join(['%s'] * len(names))} {source}"
    )
    if record_type is not AdvisedAnswers:
        return insert
    return (
        f"{insert} ON CONFLICT (participant_id, case_id, showing) DO UPDATE SET "
        f"answers = {_MERGED[vendor]}, shown = excluded.shown, advice_seconds = excluded.seconds"
    )


def _rows(answered: Answered, ids: Mapping[str, int], database: Any) -> Iterator[tuple[type, Row]]:
    as_stored = database.ops.adapt_datetimefield_value
    as_json: dict[Row, str] = {}  # few combinations of answers occur
    for participant, records in answered:
        for one in records:
            own: Row
            if isinstance(one, CaseAnswers):
                own = ids[one.case], one.showing, one.task, one.profile, one.advice_seconds
            elif isinstance(one, Compared):
                anchor = None if one.anchor is None else ids[one.anchor]
                own = anchor, ids[one.left], ids[one.right], one.selection, one.showing
            else:
                own = one.kind, one.passed
            if (pairs := tuple(one.answers.items())) not in as_json:
                as_json[pairs] = json.dumps(dict(pairs))
            shown = json.dumps(one.shown) if one.shown else None
            when = one.position, one.seconds, as_stored(one.submitted_at)
            yield type(one), (participant, as_json[pairs], shown, *when, *own)


def _case_ids(case_set: CaseSet, answered: Answered) -> dict[str, int]:
    keys = {key for _, records in answered for one in records for key in one.cases}
    if len(keys) <= FEW_CASES:
        return {key: stored_case(case_set, key).pk for key in keys}
    cases = case_set.cases.all()
    if len(keys) < MOST_IN_A_QUERY:
        cases = cases.filter(key__in=keys)
    return dict(cases.values_list("key", "pk").iterator())

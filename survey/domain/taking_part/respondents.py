"""Storing whole sets of answers that were not given in a browser here."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any

from django.db import connection, transaction

from survey.models import (
    Answer,
    Comparison,
    Judgment,
    Origin,
    PageAnswer,
    PageOrder,
    Participant,
    Status,
    Study,
)
from survey.rules.case_answers import CaseAnswers
from survey.rules.comparisons import Compared, question_of
from survey.rules.slots import Slot

BATCH_SIZE = 2_000


@dataclass
class Respondent:
    key: str
    judgments: list[CaseAnswers] = field(default_factory=list)
    status: Status = Status.FINISHED
    condition: str = ""
    checks_failed: int = 0
    seconds: float | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    demographics: dict[str, str] = field(default_factory=dict)
    page_answers: list[PageAnswer] = field(default_factory=list)
    comparisons: list[Compared] = field(default_factory=list)
    slots: list[Slot] = field(default_factory=list)


@transaction.atomic
def add_respondents(
    *, study: Study, respondents: Iterable[Respondent], origin: Origin = Origin.IMPORTED
) -> list[Participant]:
    """Store new respondents, already checked, with their answers."""
    answered, compared, orders, page_answers = [], [], [], []
    for respondent in respondents:
        about = dict(vars(respondent))
        judgments, pages, slots = map(about.pop, ("judgments", "page_answers", "slots"))
        comparisons = about.pop("comparisons")
        participant = Participant(
            study=study,
            protocol=study.protocol,
            origin=origin,
            cases_judged=len(judgments) + len(comparisons),
            **about,
        )
        answered.append((participant, judgments))
        if comparisons:
            compared.append((participant, comparisons))
        if slots:
            orders.append(PageOrder(participant=participant, slots=slots))
        for page in pages:
            page.participant = participant
        page_answers += pages
    participants = [participant for participant, _ in answered]
    Participant.objects.bulk_create(participants, batch_size=BATCH_SIZE)
    PageOrder.objects.bulk_create(orders, batch_size=100)
    PageAnswer.objects.bulk_create(page_answers, batch_size=BATCH_SIZE)
    save_judgments(study=study, answered=answered)
    if compared:
        save_comparisons(study=study, compared=compared)
    return participants


def save_judgments(*, study: Study, answered: list[tuple[Participant, list[CaseAnswers]]]) -> None:
    """Store every judgment of participants who have none yet."""
    cases = study.case_set.cases.all()
    if len(judged := {own.case for _, judgments in answered for own in judgments}) < 30_000:
        cases = cases.filter(key__in=judged)  # SQLite takes no longer list
    pks = dict(cases.values_list("key", "pk").iterator())

    if any(own.task is not None for _, judgments in answered for own in judgments):
        study.has_tasks = True
        study.save(update_fields=["has_tasks"])
    as_json = cache(lambda pairs: json.dumps(dict(pairs)))
    as_stored = connection.ops.adapt_datetimefield_value
    rows = (
        (
            *(person.pk, pks[case], as_json(tuple(answers.items())), *page, as_stored(at)),
            *(task, profile, json.dumps(shown) if shown else None, later),
        )
        for person, judgments in answered
        for case, answers, *page, at, task, profile, shown, later in judgments
    )
    _insert(Judgment, ["participant_id", "case_id", *CaseAnswers._fields[1:]], rows)


def save_comparisons(*, study: Study, compared: list[tuple[Participant, list[Compared]]]) -> None:
    pks = dict(study.case_set.cases.values_list("key", "pk").iterator())
    as_json = cache(lambda key, answer: json.dumps({key: answer}))
    as_stored = connection.ops.adapt_datetimefield_value
    rows = (
        (
            *(person.pk, None if anchor is None else pks[anchor], pks[left], pks[right]),
            as_json(question_of(anchor, answer), answer),
            *(*page, as_stored(at), json.dumps(shown) if shown else None),
        )
        for person, comparisons in compared
        for anchor, left, right, answer, *page, at, shown in comparisons
    )
    names = ["participant_id", "anchor_id", "left_id", "right_id", "answers"]
    _insert(Comparison, [*names, *Compared._fields[4:]], rows)


def _insert(model: type[Answer], names: list[str], rows: Iterable[tuple[Any, ...]]) -> None:
    # With bulk_create, a million rows would hold SQLite's lock for longer than participants wait.
    quote = connection.ops.quote_name
    statement = (
        f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, names))}) "
        f"VALUES ({', '.join(['%s'] * len(names))})"
    )
    rows = iter(rows)
    with connection.cursor() as cursor:
        while batch := list(islice(rows, BATCH_SIZE)):
            cursor.executemany(statement, batch)

"""Finding the holder of a resume link, which happens twice for every answer.

Only their progress is read each time. What was fixed at enrolment is kept in the process.
"""

from copy import copy
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, cast

from django.db import connection
from django.db.models import F

from survey.models import PageOrder, Participant, Protocol
from survey.rules.ordering import Page

# Written out, because the ORM takes longer to build it than the database takes to run it.
_PROGRESS = """
    SELECT public_id, status, pages_done, cases_judged, checks_failed, started_at, last_seen_at
    FROM survey_participant WHERE token = %s
"""


def find_participant(*, slug: str, token: str) -> Participant | None:
    """The holder of a resume link, with their order and protocol."""
    with connection.cursor() as cursor:
        cursor.execute(_PROGRESS, [token])
        row = cursor.fetchone()
    if row is None:
        return None
    public_id, *progress, started_at, last_seen_at = row
    person = copy(_as_enrolled(public_id))
    if person is None or person.protocol.study.slug != slug:
        return None
    person.status, person.pages_done, person.cases_judged, person.checks_failed = progress
    # Both databases give UTC, and only PostgreSQL says so.
    person.started_at = started_at.replace(tzinfo=UTC)
    person.last_seen_at = last_seen_at.replace(tzinfo=UTC)
    return person


@lru_cache(maxsize=10_000)
def _as_enrolled(public_id: str) -> Participant | None:
    fixed = Participant.objects.only(
        "public_id", "study", "protocol", "token", "origin", "condition"
    )
    person: Any = (
        fixed.filter(public_id=public_id)
        .annotate(planned=F("order__pages"), protocol_made=F("protocol__created_at"))
        .first()
    )
    if person:
        person.protocol = _protocol(person.protocol_id, person.protocol_made)
        pages = vars(person).pop("planned") or ()
        person.order = PageOrder(pages=[_page(**page) for page in pages])
    return person


# A protocol never changes. Its time is part of the key in case a row's number is used again.
@lru_cache(maxsize=32)
def _protocol(pk: int, made: datetime) -> Protocol:
    return Protocol.objects.select_related("study__case_set").get(pk=pk)


@lru_cache(maxsize=50_000)
def _page(**plan: Any) -> Page:
    """One copy of each page, which thousands of people's orders then share."""
    return cast(Page, plan)

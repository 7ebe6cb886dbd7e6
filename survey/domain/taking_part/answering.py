"""Finding the holder of a resume link, and storing their page.

A request works with two values: the `Enrolment`, which a process reads once, and the `Progress`,
which is read every time.
"""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from typing import Any

from django.db import transaction
from django.utils import timezone

from survey.domain.fieldwork.flagging import store_flags
from survey.domain.pay.earning import credit, earnings, screen_out_earnings
from survey.domain.taking_part.enrolment import has_returned
from survey.domain.taking_part.order import Order
from survey.domain.taking_part.page import Page
from survey.domain.taking_part.queries import read_progress
from survey.domain.taking_part.reading import words_to_read
from survey.domain.taking_part.storing import MODELS, Turn, store_answers
from survey.models import (
    LedgerEntry,
    Origin,
    Participant,
    Progress,
    Protocol,
    Status,
)
from survey.rules.questions import Question
from survey.rules.records import AdvisedAnswers
from survey.rules.signals import WORDS, signals_in
from survey.rules.slots import Slot


@dataclass(frozen=True)
class Enrolment(Order):
    """What was fixed when a participant started."""

    participant_id: int
    slug: str

    @property
    def is_preview(self) -> bool:
        return self.origin == Origin.PREVIEW


class Unanswered(Exception):
    """Some of the page's questions lack a valid answer, so nothing was stored."""

    def __init__(self, questions: list[Question]) -> None:
        super().__init__(", ".join(question.key for question in questions))
        self.questions = questions


def resume(*, slug: str, token: str) -> tuple[Enrolment, Progress] | None:
    if (found := read_progress(token)) is None:
        return None
    public_id, progress = found
    enrolment = _enrolment(public_id)
    return (enrolment, progress) if enrolment and enrolment.slug == slug else None


def record_page(
    *, enrolment: Enrolment, progress: Progress, position: int, answers: Mapping[str, str]
) -> bool:
    """Store one page's answers, or return False: any page but the current one changes nothing.

    A page's time runs from the submission before it, by the server's clock. If that has stepped
    back, the page's time is unknown, and so is the total.
    """
    if progress.status != Status.STARTED or position != progress.pages_done + 1:
        return False
    if is_given_up(enrolment, progress):
        return False
    page, now = enrolment.page_after(progress), timezone.now()
    signals, answers = signals_in(answers), _read_answers(page, answers)
    seconds = _seconds(progress.last_seen_at, now)
    stamp: dict[str, Any] = {"position": position, "seconds": seconds, "submitted_at": now}
    records = [record._replace(**stamp) for record in page.records(answers)]
    seen = progress._replace(last_seen_at=now, is_timed=progress.is_timed and seconds is not None)
    after = enrolment.turn(page, answers, seen, records)
    if after.status == Status.STARTED and not enrolment.has_more(after):
        signals[WORDS] = words_to_read(enrolment)
    if signals:
        after = after._replace(signals=json.dumps(signals + Counter(json.loads(after.signals))))
    store = partial(
        store_answers,
        case_set=enrolment.protocol.case_set,
        answered=[(enrolment.participant_id, records)],
        turn=Turn(progress, after),
    )
    if enrolment.has_more(after):
        return store()
    with transaction.atomic():
        if is_stored := store():
            _end(enrolment, now)
    return is_stored


def is_given_up(enrolment: Enrolment, progress: Progress) -> bool:
    """Whether someone unfinished has returned their submission. For most it takes no query."""
    is_in_doubt = progress.status == Status.STARTED and progress.is_replaced
    return is_in_doubt and has_returned(enrolment.participant_id)


def were_dropped(*, enrolment: Enrolment, position: int, answers: Mapping[str, str]) -> bool:
    """Whether a page that was not stored said anything new, which a double click does not."""
    given = {name: typed for name, typed in answers.items() if name[:1] != "_" and typed.strip()}
    if not (given and 0 < position <= len(enrolment.slots)):
        return bool(given)
    page = enrolment.page_at(position)
    read = dict[str, str]()
    for question in page.questions:
        if any(part.key in given for part in question.parts):
            if (own := question.read(given, page.instrument.wording.language)) is None:
                return True
            read |= own
    records = page.records(read)
    first = position - 1 if isinstance(records[0], AdvisedAnswers) else position
    stored = MODELS[type(records[0])]._default_manager.filter(
        participant=enrolment.participant_id, position=first
    )
    kept = {getattr(row, "profile", None): row.answers for row in stored}
    # A case's judgment may hold another page's answers too.
    return not all(
        one.answers.items() <= kept.get(getattr(one, "profile", None), {}).items()
        for one in records
    )


def is_unseen(page: Page, question: Question, submitted: Mapping[str, object]) -> bool:
    """Whether it was still hidden when the page was sent, as it is without a script."""
    return page.follows_here(question) and f"_seen_{question.key}" not in submitted


def _read_answers(page: Page, submitted: Mapping[str, str]) -> dict[str, str]:
    answers, unanswered = dict[str, str](), []
    for question in page.questions:
        if not page.is_shown(question, answers):
            continue
        own = question.read(submitted, page.instrument.wording.language)
        if own is None or (not own and is_unseen(page, question, submitted)):
            unanswered.append(question)
        else:
            answers |= own
    if unanswered:
        raise Unanswered(unanswered)
    return answers


def _seconds(start: datetime, end: datetime) -> float | None:
    return round((end - start).total_seconds(), 3) if start <= end else None


def _end(enrolment: Enrolment, now: datetime) -> None:
    person, protocol = Participant.objects.get(pk=enrolment.participant_id), enrolment.protocol
    if person.status == Status.SCREENED_OUT:
        earned = screen_out_earnings(participant=person, instrument=protocol.instrument)
    else:
        earned = _finish(person, protocol, now)
    if not enrolment.is_preview:
        credit(participant=person, earned=earned)


def _finish(person: Participant, protocol: Protocol, now: datetime) -> list[LedgerEntry]:
    person.status, person.finished_at = Status.FINISHED, now
    if person.is_timed and person.started_at:
        person.seconds = _seconds(person.started_at, now)
    person.save(update_fields=["status", "finished_at", "seconds"])
    store_flags([person], {protocol.pk: protocol.instrument})
    outcome = protocol.case_set.outcome
    firsts = person.judgments.filter(showing=1).values_list("answers", "case__values")
    judged = ((answers, values[outcome.name] if outcome else None) for answers, values in firsts)
    return earnings(participant=person, instrument=protocol.instrument, judged=judged)


@lru_cache(maxsize=10_000)
def _enrolment(public_id: str) -> Enrolment | None:
    fixed = ("pk", "study__slug", "origin", "condition", "protocol", "protocol__created_at")
    row = Participant.objects.filter(public_id=public_id).values_list(*fixed, "order__slots")
    for pk, slug, origin, condition, protocol, made, slots in row:
        shared = tuple(_slot(**slot) for slot in slots or ())
        return Enrolment(_protocol(protocol, made), condition, shared, origin, pk, public_id, slug)
    return None


# A protocol never changes. Its time is part of the key in case a row's number is used again.
@lru_cache(maxsize=32)
def _protocol(pk: int, made: datetime) -> Protocol:
    return Protocol.objects.get(pk=pk)


@lru_cache(maxsize=50_000)
def _slot(**slot: Any) -> Slot:
    """One copy of each slot, which thousands of people's orders then share."""
    return slot

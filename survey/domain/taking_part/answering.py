"""Finding the holder of a resume link, and storing their page.

A request works with two values: the `Enrolment`, which a process reads once, and the `Progress`,
which is read every time.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any, cast

from django.db import transaction
from django.utils import timezone

from survey.domain.pages import Page, page_for
from survey.domain.pay.earning import credit, earnings, screen_out_earnings
from survey.domain.taking_part.queries import read_progress, store_page
from survey.domain.taking_part.returns import has_returned
from survey.models import (
    Judgment,
    LedgerEntry,
    Origin,
    PageAnswer,
    Participant,
    Progress,
    Protocol,
    Status,
)
from survey.rules.questions import Option, Question
from survey.rules.slots import Slot


@dataclass(frozen=True)
class Enrolment:
    """What was fixed when a participant started."""

    participant_id: int
    slug: str
    is_preview: bool
    condition: str
    protocol: Protocol
    slots: tuple[Slot, ...]

    def page_after(self, progress: Progress) -> Page:
        """The first page that someone who is still at work has not submitted."""
        return self.page_at(progress.pages_done + 1, progress.filling)

    def page_at(self, position: int, filling: str = "") -> Page:
        slot, own = (
            self.slots[position - 1],
            {"participant": self.participant_id, "filling": filling},
        )
        return page_for(self.protocol, self.condition, slot, position, **own)

    def number_of(self, position: int) -> int:
        """As the participant counts pages, to whom a second try is no new page."""
        return position - sum(at <= position for at in self._retries)

    @cached_property
    def _retries(self) -> list[int]:
        return [at for at, slot in enumerate(self.slots, 1) if "retry" in slot]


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
    answers = _read_answers(page, answers)
    rows, seconds = page.rows(answers), _seconds(progress.last_seen_at, now)
    for row in rows:
        row.participant_id, row.position = enrolment.participant_id, position
        row.submitted_at, row.seconds = now, seconds
    is_timed = progress.is_timed and seconds is not None
    turned = progress._replace(pages_done=position, last_seen_at=now, is_timed=is_timed)
    after = page.advance(turned, answers)
    joins = page.first_position < position and isinstance(rows[0], Judgment)
    if after.status == Status.STARTED and after.pages_done < len(enrolment.slots):
        following = enrolment.page_at(after.pages_done + 1)
        if not following.is_filled_late or enrolment.is_preview:
            return store_page(rows, progress, after, joins)
        with transaction.atomic():
            return store_page(rows, progress, after._replace(filling=following.fill()), joins)
    with transaction.atomic():
        if is_stored := store_page(rows, progress, after, joins):
            _end(enrolment, now)
    return is_stored


def is_given_up(enrolment: Enrolment, progress: Progress) -> bool:
    """Whether someone unfinished has returned their submission. For most it takes no query."""
    is_in_doubt = progress.status == Status.STARTED and progress.is_replaced
    return is_in_doubt and has_returned(enrolment.participant_id)


def corrections(enrolment: Enrolment, progress: Progress) -> list[tuple[Question, list[Option]]]:
    """Straight after a failed second try, each question that was missed, with its right answers."""
    if not (progress.pages_done and "retry" in enrolment.slots[progress.pages_done - 1]):
        return []
    tried = PageAnswer.objects.filter(
        participant=enrolment.participant_id, position=progress.pages_done, passed=False
    ).first()
    if tried is None:
        return []
    questions = enrolment.protocol.instrument.comprehension_questions
    right = ((asked, [one for one in asked.options if one.is_right]) for asked in questions)
    return [
        (asked, own) for asked, own in right if asked.option(tried.answers[asked.key]) not in own
    ]


def were_dropped(*, enrolment: Enrolment, position: int, answers: Mapping[str, str]) -> bool:
    """Whether a page that was not stored said anything new, which a double click does not."""
    given = {name: typed for name, typed in answers.items() if name[:1] != "_" and typed.strip()}
    if not (given and 0 < position <= len(enrolment.slots)):
        return bool(given)
    page = enrolment.page_at(position)
    language = page.instrument.wording.language
    asked = (question for question in page.questions if question.key in given)
    rows = page.rows({q.key: q.read_answer(given[q.key], language) or "" for q in asked})
    stored = type(rows[0])._default_manager.filter(
        participant=enrolment.participant_id, position__in=(page.first_position, position)
    )
    kept = {getattr(row, "profile", None): row.answers for row in stored.order_by("position")}
    # A case's judgment may hold another page's answers too.
    return not all(
        row.answers.items() <= kept.get(getattr(row, "profile", None), {}).items() for row in rows
    )


def _read_answers(page: Page, submitted: Mapping[str, str]) -> dict[str, str]:
    answers, unanswered = {}, []
    for question in page.questions:
        typed = submitted.get(question.key, "")
        if (answer := question.read_answer(typed, page.instrument.wording.language)) is not None:
            answers[question.key] = answer
        elif question.required or typed.strip():
            unanswered.append(question)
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
        is_preview = origin == Origin.PREVIEW
        return Enrolment(pk, slug, is_preview, condition, _protocol(protocol, made), shared)
    return None


# A protocol never changes. Its time is part of the key in case a row's number is used again.
@lru_cache(maxsize=32)
def _protocol(pk: int, made: datetime) -> Protocol:
    return Protocol.objects.get(pk=pk)


@lru_cache(maxsize=50_000)
def _slot(**slot: Any) -> Slot:
    """One copy of each slot, which thousands of people's orders then share."""
    return cast(Slot, slot)

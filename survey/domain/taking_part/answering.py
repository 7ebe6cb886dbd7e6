"""Storing a participant's page."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils import timezone

from survey.domain.pay.earnings import earnings
from survey.domain.taking_part.pages import CHECK_KEY, CurrentPage, case_on, current_page
from survey.domain.taking_part.storing import store_page
from survey.models import Judgment, LedgerEntry, Origin, PageAnswer, Participant, Status
from survey.rules.questions import Question


class Unanswered(Exception):
    """Some of the page's questions lack a valid answer, so nothing was stored."""

    def __init__(self, questions: list[Question]) -> None:
        super().__init__(", ".join(question.key for question in questions))
        self.questions = questions


def record_page(*, participant: Participant, position: int, answers: Mapping[str, str]) -> None:
    """Store one page's answers. Posting any page but the current one changes nothing.

    A page's time runs from the submission before it, by the server's clock. `participant` is
    left as it was read.
    """
    if participant.status != Status.STARTED or position != participant.pages_done + 1:
        return
    page = current_page(participant)
    answer = _answer_to(participant, page, _read_answers(page, answers))
    progress = _progress_after(participant, page, answer)
    if progress.get("status") != Status.FINISHED or participant.origin == Origin.PREVIEW:
        store_page(participant, progress, answer)
        return
    with transaction.atomic():
        if store_page(participant, progress, answer):
            _record_earnings(participant)


def _read_answers(page: CurrentPage, submitted: Mapping[str, str]) -> dict[str, str]:
    answers, unanswered = {}, []
    for question in page.questions:
        typed = submitted.get(question.key, "")
        if (answer := question.read_answer(typed)) is not None:
            answers[question.key] = answer
        elif question.required or typed.strip():
            unanswered.append(question)
    if unanswered:
        raise Unanswered(unanswered)
    return answers


def _answer_to(
    participant: Participant, page: CurrentPage, answers: dict[str, str]
) -> Judgment | PageAnswer:
    now = timezone.now()
    fields = {
        "participant": participant,
        "position": page.number,
        "answers": answers,
        "seconds": round((now - (participant.last_seen_at or now)).total_seconds(), 3),
        "submitted_at": now,
    }
    kind, passed = page.plan["kind"], None
    if kind == "case":
        return Judgment(case=case_on(participant, page), showing=page.plan["showing"], **fields)
    if kind == "check":
        _, wanted = participant.protocol.instrument.attention_check(page.plan["check"])
        passed = answers[CHECK_KEY] == wanted.key
    if kind == "screening":
        chosen = (question.option(answers[question.key]) for question in page.questions)
        passed = not any(option and option.screens_out for option in chosen)
    return PageAnswer(kind=kind, passed=passed, **fields)


def _progress_after(
    participant: Participant, page: CurrentPage, answer: Judgment | PageAnswer
) -> dict[str, Any]:
    now = answer.submitted_at
    progress: dict[str, Any] = {"pages_done": page.number, "last_seen_at": now}
    if isinstance(answer, Judgment):
        progress["cases_judged"] = participant.cases_judged + 1
    elif answer.passed is False and answer.kind == "screening":
        return {**progress, "status": Status.SCREENED_OUT}
    elif answer.passed is False:
        progress["checks_failed"] = participant.checks_failed + 1
    if page.number == page.total and now and participant.started_at:
        seconds = round((now - participant.started_at).total_seconds(), 3)
        progress |= {"status": Status.FINISHED, "finished_at": now, "seconds": seconds}
    return progress


def _record_earnings(participant: Participant) -> None:
    outcome = participant.protocol.study.case_set.outcome
    firsts = participant.judgments.filter(showing=1).values_list("answers", "case__values")
    judged = ((answers, values[outcome.name] if outcome else None) for answers, values in firsts)
    LedgerEntry.objects.bulk_create(
        earnings(participant=participant, instrument=participant.protocol.instrument, judged=judged)
    )

"""Rehearsing a study with simulated participants, who are marked as such everywhere."""

from itertools import count as count_from
from itertools import islice
from random import Random

import numpy as np
from django.db import transaction

from survey.domain.activity import log_activity
from survey.domain.design.case_sets import case_frame
from survey.domain.locking import lock_study
from survey.domain.taking_part.allocation import Allocation
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.models import Origin, PageAnswer, PageOrder, Participant, Researcher, Study
from survey.rules.case_answers import CaseAnswers
from survey.rules.ordering import Page
from survey.rules.prose import counted
from survey.rules.raters import Panel, Rater
from survey.rules.refusal import Refusal

MAX_JUDGMENTS = 1_000_000
SECONDS_A_PAGE = 15


def simulate(*, study: Study, count: int, seed: int = 0) -> list[Participant]:
    """Add finishers who pass screening. The same seed on the same study gives the same people."""
    protocol = study.protocol
    if not protocol.instrument.questions:
        raise Refusal(
            "The study asks nothing about its cases yet, so there is nothing to simulate."
        )
    most = MAX_JUDGMENTS // max(protocol.cases_each, 100)
    if not 1 <= count <= most or seed < 0:
        raise Refusal(f"Simulate 1 to {most:,} participants at a time, with a seed of 0 or more.")

    panel = Panel(case_frame(study.case_set), study.case_set.columns, seed)
    allocation = Allocation(protocol, Origin.SIMULATED)
    taken = set(study.participants.values_list("key", flat=True))
    people = []
    for number in islice((n for n in count_from(1) if _key(n) not in taken), count):
        condition, pages = allocation.assign(Random(f"{seed} {number}"))
        rater = Rater(panel, np.random.default_rng([seed, number]))
        respondent = Respondent(key=_key(number), condition=condition)
        people.append((respondent, pages, _take_part(study, respondent, rater, pages)))

    with transaction.atomic():
        respondents = [respondent for respondent, _, _ in people]
        lock_study(study.pk)
        is_overtaken = study.participants.filter(key=respondents[0].key).exists()
        if is_overtaken or not study.protocols.filter(pk=protocol.pk).exists():
            raise Refusal("The study changed while these were simulated, so they were not added.")
        added = add_respondents(study=study, respondents=respondents, origin=Origin.SIMULATED)
        for participant, (_, pages, page_answers) in zip(added, people, strict=True):
            PageOrder.objects.create(participant=participant, pages=pages)
            for answer in page_answers:
                answer.participant = participant
            PageAnswer.objects.bulk_create(page_answers)
    return added


def rehearse(*, study: Study, user: Researcher, count: int, seed: int = 0) -> str:
    """Simulate at a researcher's request, and return the line that the study's log gains."""
    simulate(study=study, count=count, seed=seed)
    done = f"Added {counted(count, 'simulated participant')}."
    log_activity(study=study, actor=user, text=done)
    return done


def _key(number: int) -> str:
    return f"sim-{number:03}"


def _take_part(
    study: Study, respondent: Respondent, rater: Rater, pages: list[Page]
) -> list[PageAnswer]:
    """Fill in the respondent's judgments and time, and return their background answers."""
    instrument = study.protocol.instrument
    background = {
        "screening": instrument.screening_questions,
        "before": instrument.questions_before,
        "after": instrument.questions_after,
    }
    usual = (instrument.expected_minutes or 0) * 60 or SECONDS_A_PAGE * len(pages)
    least = (study.policy.min_minutes or 0) * 60 + 1
    respondent.seconds = round(max(usual * rater.random.lognormal(0, 0.2), least), 3)
    times = rater.random.dirichlet(np.full(len(pages), 5)) * respondent.seconds

    page_answers = []
    for position, (page, seconds) in enumerate(zip(pages, times.round(3).tolist(), strict=True), 1):
        if page["kind"] == "case":
            answers = rater.judge(page["case"], instrument)
            given = CaseAnswers(page["case"], answers, page["showing"], position, seconds)
            respondent.judgments.append(given)
        elif questions := background.get(page["kind"]):
            answers = {question.key: rater.guess(question) for question in questions}
            page_answers.append(
                PageAnswer(kind=page["kind"], position=position, answers=answers, seconds=seconds)
            )
    return page_answers

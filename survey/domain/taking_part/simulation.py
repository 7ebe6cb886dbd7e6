"""Rehearsing a study with simulated participants, who are marked as such everywhere."""

from itertools import count as count_from
from itertools import islice
from random import Random

import numpy as np
from django.db import transaction
from django.utils import timezone

from survey.domain.access import lock_study, log_activity
from survey.domain.design.case_sets import case_frame
from survey.domain.taking_part.allocation import Allocation
from survey.domain.taking_part.blocks import prepare_slots
from survey.domain.taking_part.order import Order
from survey.domain.taking_part.page import Page
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.models import Origin, Participant, Progress, Researcher, Status, Study
from survey.rules.prose import counted
from survey.rules.raters import Consensus, Rater
from survey.rules.records import Record
from survey.rules.refusal import Refusal

MAX_JUDGMENTS = 1_000_000
SECONDS_A_PAGE = 15


def simulate(*, study: Study, count: int, seed: int = 0) -> list[Participant]:
    """Add finishers who pass screening. The same seed on the same study gives the same people."""
    protocol = study.protocol
    instrument = protocol.instrument
    if not (instrument.questions or (instrument.comparisons and instrument.comparisons.pages)):
        raise Refusal(
            "The study asks nothing about its cases yet, so there is nothing to simulate."
        )
    most = MAX_JUDGMENTS // max(instrument.answers_for(protocol.cases_each), 100)
    if not 1 <= count <= most or seed < 0:
        raise Refusal(f"Simulate 1 to {most:,} participants at a time, with a seed of 0 or more.")

    # So that no column which nobody sees seems to matter.
    case_set, shown = study.case_set, instrument.columns_ever_shown
    columns = [one for one in case_set.columns if one.name in shown or one.is_hidden]
    features = [one for one in columns if one.role == "feature"]
    if features and not any(one.is_tabular for one in features):
        # They cannot read a text or see a picture, so they go by any details that describe it.
        details = (one for one in case_set.columns if one.role == "detail" and not one.protected)
        columns = [*(one.changed(role="feature") for one in details), *columns]
    consensus = Consensus(
        case_frame(case_set), columns, seed, instrument.factorial, instrument.with_role("decision")
    )
    allocation = Allocation.of_rehearsal(study, Origin.SIMULATED)
    taken = set(study.participants.values_list("key", flat=True))
    respondents = []
    for number in islice((n for n in count_from(1) if _key(n) not in taken), count):
        condition, slots = allocation.assign(Random(f"{seed} {number}"))
        order = Order(protocol, condition, slots, Origin.SIMULATED, None, "")
        rater = Rater(consensus, np.random.default_rng([seed, number]))
        records, seconds = _take_part(study, order, rater)
        respondents.append(
            Respondent(_key(number), records, condition=condition, seconds=seconds, slots=slots)
        )

    with transaction.atomic():
        lock_study(study.pk)
        is_overtaken = study.participants.filter(key=respondents[0].key).exists()
        if is_overtaken or not study.protocols.filter(pk=protocol.pk).exists():
            raise Refusal("The study changed while these were simulated, so they were not added.")
        prepare_slots([slot for one in respondents for slot in one.slots], protocol)
        return add_respondents(study=study, respondents=respondents, origin=Origin.SIMULATED)


def rehearse(*, study: Study, user: Researcher, count: int, seed: int = 0) -> str:
    """Simulate at a researcher's request, and return the line that the study's log gains."""
    simulate(study=study, count=count, seed=seed)
    done = f"Added {counted(count, 'simulated participant')}."
    log_activity(study=study, actor=user, text=done)
    return done


def _key(number: int) -> str:
    return f"sim-{number:03}"


def _take_part(study: Study, order: Order, rater: Rater) -> tuple[list[Record], float]:
    """Go through the pages as a person does. Gives the records, and the total time."""
    pages = order.number_of(len(order.slots))
    usual = (order.protocol.instrument.expected_minutes or 0) * 60 or SECONDS_A_PAGE * pages
    least = (study.policy.min_minutes or 0) * 60 + 1
    total = round(max(usual * rater.random.lognormal(0, 0.2), least), 3)
    shares = rater.random.dirichlet(np.full(pages, 5))

    progress = Progress(Status.STARTED, last_seen_at=timezone.now())
    records: list[Record] = []
    submitted = []
    while order.has_more(progress):
        page = order.page_after(progress)
        answers = _only_shown(page, page.simulate(rater))
        submitted.append((page.position, own := page.records(answers)))
        records += own
        progress = order.turn(page, answers, progress, records)
    if progress.status != Status.STARTED:
        raise Refusal("Nobody can finish this study without being screened out. See its checklist.")

    shares = np.resize(shares, len(submitted))  # since pages may have been passed over
    times = (shares / shares.sum() * total).round(3).tolist()
    return [
        record._replace(position=position, seconds=seconds)
        for (position, own), seconds in zip(submitted, times, strict=True)
        for record in own
    ], total


def _only_shown(page: Page, answers: dict[str, str]) -> dict[str, str]:
    for question in page.questions:
        if not page.is_shown(question, answers):
            hidden = {part.key for part in question.parts}
            answers = {key: answer for key, answer in answers.items() if key not in hidden}
    return answers

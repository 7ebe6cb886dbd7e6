"""Rehearsing a study with simulated participants, who are marked as such everywhere."""

from itertools import count as count_from
from itertools import islice
from random import Random

import numpy as np
from django.db import transaction

from survey.domain.access import lock_study, log_activity
from survey.domain.design.case_sets import case_frame
from survey.domain.design.profiles import store_profiles_in
from survey.domain.pages import page_for
from survey.domain.taking_part.allocation import Allocation
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.models import Origin, Participant, Researcher, Study
from survey.rules.prose import counted
from survey.rules.raters import Consensus, Rater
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
    columns = tuple(one for one in case_set.columns if one.name in shown or one.is_hidden)
    consensus = Consensus(
        case_frame(case_set), columns, seed, instrument.factorial, instrument.with_role("decision")
    )
    allocation = Allocation.of_rehearsal(study, Origin.SIMULATED)
    taken = set(study.participants.values_list("key", flat=True))
    respondents = []
    for number in islice((n for n in count_from(1) if _key(n) not in taken), count):
        condition, slots = allocation.assign(Random(f"{seed} {number}"))
        respondent = Respondent(key=_key(number), condition=condition, slots=slots)
        _take_part(study, respondent, Rater(consensus, np.random.default_rng([seed, number])))
        respondents.append(respondent)

    with transaction.atomic():
        lock_study(study.pk)
        is_overtaken = study.participants.filter(key=respondents[0].key).exists()
        if is_overtaken or not study.protocols.filter(pk=protocol.pk).exists():
            raise Refusal("The study changed while these were simulated, so they were not added.")
        store_profiles_in((slot for one in respondents for slot in one.slots), protocol)
        return add_respondents(study=study, respondents=respondents, origin=Origin.SIMULATED)


def rehearse(*, study: Study, user: Researcher, count: int, seed: int = 0) -> str:
    """Simulate at a researcher's request, and return the line that the study's log gains."""
    simulate(study=study, count=count, seed=seed)
    done = f"Added {counted(count, 'simulated participant')}."
    log_activity(study=study, actor=user, text=done)
    return done


def _key(number: int) -> str:
    return f"sim-{number:03}"


def _take_part(study: Study, respondent: Respondent, rater: Rater) -> None:
    """Fill in the respondent's answers and times."""
    protocol = study.protocol
    slots = {at: slot for at, slot in enumerate(respondent.slots, 1) if "retry" not in slot}
    usual = (protocol.instrument.expected_minutes or 0) * 60 or SECONDS_A_PAGE * len(slots)
    least = (study.policy.min_minutes or 0) * 60 + 1
    respondent.seconds = round(max(usual * rater.random.lognormal(0, 0.2), least), 3)
    times = rater.random.dirichlet(np.full(len(slots), 5)) * respondent.seconds
    for (position, slot), seconds in zip(slots.items(), times.round(3).tolist(), strict=True):
        page = page_for(protocol, respondent.condition, slot, position)
        page.simulate(rater, respondent, seconds)

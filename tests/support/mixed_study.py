"""A small study with a participant of every sort, and a small job of every kind."""

from datetime import timedelta

from django.db.models import F

from analysis.jobs.kinds import KINDS, find_kind
from survey.domain.fieldwork.erasure import withdraw
from survey.domain.pay.payouts import create_batch, mark_paid
from survey.domain.taking_part.simulation import simulate
from survey.models import Participant, Study
from tests.support import made_up
from tests.support.participants import take_part
from tests.support.raters import add_rater, by_priors_and_age

# The others need a study of their own design, or a language model.
BAIL_KINDS = [k for k in KINDS if k not in ("advice", "alignment", "comparisons", "outcomes")]
# A kind that is not listed runs with its defaults.
SMALL_JOBS = {
    "metrics": {"learners": "euclidean,ordinal", "repeats": 1, "bootstraps": 0},
    "sensitivity": {"repeats": 2, "sample_size": 30},
    "moew": {"repeats": 2, "budget": "quick"},
    "frontier": {"repeats": 2, "budget": "quick"},
    "planning": {"repeats": 2, "simulations": 0},
}
AGE = {"key": "own_age", "text": "How old are you?", "type": "number", "minimum": 18}
ARMS = [{"key": "plain", "label": "Plain"}, {"key": "warned", "label": "Warned"}]


def small_job(study, kind):
    """Parameters for a small job, which builds on the study's earlier ones where it can."""
    fields = find_kind(kind).form.base_fields
    needed = {"metric": "metrics", "audit": "audit", "training": "frontier"}
    earlier = {
        name: study.jobs.get(kind=needed[name]).public_id for name in needed if name in fields
    }
    return SMALL_JOBS.get(kind, {}) | (earlier if kind != "moew" else {})


def recruiter_id(number):
    return f"{number:02}".ljust(24, "f")


def careful_answers(case):
    rating = min(max(round(by_priors_and_age(case.values)), 1), 5)
    return {"likelihood": str(rating), "bail": "yes" if rating < 3 else "no", "confidence": "4"}


def took(participant, minutes):
    """Move a finisher's start back, since nobody in a test takes their time."""
    Participant.objects.filter(pk=participant.pk).update(
        seconds=minutes * 60, started_at=F("finished_at") - timedelta(minutes=minutes)
    )


def mixed_study(*, case_set, owner, cases=12):
    """Returns the study, and someone who is part of the way through it.

    Online, two are included, one failed a check, one was too fast, one withdrew and one is
    unfinished. Two more are imported and two simulated. One batch has been paid.
    """
    study = made_up.bail_study(
        slug="mixed",
        case_set=case_set,
        owner=owner,
        cases=cases,
        screening={"max_failed_checks": 0, "min_minutes": 5},
        conditions=ARMS,
        repeated_cases=1,
        questions_after=[AGE],
    )
    for number, (minutes, failures) in enumerate([(10, 0), (14, 0), (12, 1), (2, 0)]):
        took(take_part(study, recruiter_id(number), careful_answers, failures), minutes)
    mark_paid(batch=create_batch(study=study, user=owner), user=owner)
    withdraw(participant=take_part(study, recruiter_id(4), stop_after=3))
    unfinished = take_part(study, recruiter_id(5), stop_after=3)
    for key in ("007", "=Zoë"):
        add_rater(study, key, study.protocol.case_keys)
    simulate(study=study, count=2)
    return Study.objects.get(pk=study.pk), unfinished

"""A study whose participants answered a questionnaire, and judged no case."""

import numpy as np

from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.models import Origin
from survey.rules.records import PageAnswers
from tests.support.questionnaire import ALMOST_DONE, INCOME, JOB, ORDER, TRUST, USED, WHY

ARMS = [{"key": key, "label": key.capitalize()} for key in ("plain", "warned", "explained")]
AGE = {"key": "own_age", "text": "How old are you?", "type": "number", "minimum": 18}
MORE_ROWS = [{"key": "liked", "text": "I liked it"}, {"key": "trusted", "text": "I trusted it"}]
SCALE = TRUST | {"rows": [*TRUST["rows"], *MORE_ROWS]}
DESIGN = {
    "screening": {},
    "questions_before": [AGE],
    "questions_after": [JOB, SCALE, WHY, USED, ORDER, ALMOST_DONE, INCOME],
}


def answers_of(random, shift):
    """Someone whose trust, use of the record and rank for fairness all rise with `shift`."""
    view = 1.6 + shift + random.normal(0, 0.5)
    points = np.clip(np.round(view + random.normal(0, 0.4, 4)), 1, 3).astype(int)
    points[1] = 4 - points[1]
    answers = dict(zip(("relied", "doubted", "liked", "trusted"), points, strict=True))
    ticks = random.random(4) < [0.5, 0.1 + shift, 0, 0]
    answers |= {
        f"used_{one['key']}": int(tick) for one, tick in zip(USED["options"], ticks, strict=True)
    }
    places = (random.normal(size=3) - [0, 3 * shift, 0]).argsort().argsort() + 1
    answers |= {
        f"order_{one['key']}": place for one, place in zip(ORDER["options"], places, strict=True)
    }
    answers |= {
        "own_age": random.integers(18, 70),
        "job": random.choice(["work", "study", "other"]),
    }
    if answers["relied"] == 1:
        answers["why"] = "My secret"
    if answers["job"] == "other":
        answers["job_text"] = "secret agent"
    return {key: str(value) for key, value in answers.items()}


def add_people(study, answers, origin=Origin.SIMULATED, **facts):
    """`answers` has a list of people's answers for each condition."""
    start = study.participants.count()
    everyone = [(arm, one) for arm, own in answers.items() for one in own]
    people = [
        Respondent(f"person{number}", [PageAnswers("after", one)], condition=arm, **facts)
        for number, (arm, one) in enumerate(everyone, start)
    ]
    return add_respondents(study=study, respondents=people, origin=origin)


def surveyed(make_study, shifts=(0, 0, 0.8), size=30, origin=Origin.SIMULATED, **design):
    """The study, and the answers by condition. With one shift it has no conditions."""
    arms = ARMS[: len(shifts)] if len(shifts) > 1 else []
    study, random = make_study(**{**DESIGN, "conditions": arms, **design}), np.random.default_rng(0)
    answers = {
        arm: [answers_of(random, shift) for _ in range(size)]
        for arm, shift in zip(study.protocol.instrument.arms, shifts, strict=True)
    }
    add_people(study, answers, origin)
    return study, answers

"""How fieldwork is going, from participants' running totals and never their answers."""

import math
import statistics
from collections import Counter
from dataclasses import dataclass

from django.db.models import Count

from survey.domain.fieldwork.counts import stages
from survey.models import Status, Study
from survey.models.participant import IS_PERSON, IS_SIMULATED

STRETCHES = 8


@dataclass(frozen=True)
class Pace:
    median_seconds: float
    finishers: int
    simulated: bool

    @property
    def minutes(self) -> float:
        return self.median_seconds / 60

    def hourly_rate(self, base: int) -> int | None:
        """Minor units an hour, on the base pay alone."""
        return math.floor(base * 3600 / self.median_seconds) if self.median_seconds else None


def median_pace(study: Study) -> Pace | None:
    """Of real finishers, excluded ones too. Simulated ones count only while there are no others."""
    timed = study.participants.filter(status=Status.FINISHED, seconds__gte=0)
    for who in (IS_PERSON, IS_SIMULATED):
        times = timed.filter(who).values_list("seconds", flat=True)
        if count := times.count():
            middle = times.order_by("seconds")[(count - 1) // 2 : count // 2 + 1]
            median = statistics.fmean(seconds or 0 for seconds in middle)
            return Pace(median, count, simulated=who is IS_SIMULATED)
    return None


def dropout_places(study: Study) -> list[tuple[str, int]]:
    """How many people stopped in each stretch of the study. Empty if nobody did."""
    dropped = study.participants.without_models().filter(stages()["dropped_out"])
    by_cases = dict(dropped.values_list("cases_judged").annotate(Count("pk")))
    if not by_cases:
        return []
    most = max(study.protocol.instrument.answers_for(study.protocol.cases_each), *by_cases, 1)
    width = math.ceil(most / STRETCHES)
    people: Counter[int] = Counter()
    for judged, count in by_cases.items():
        people[math.ceil(judged / width)] += count
    return [("Before the first case", people[0])] + [
        (_name_stretch(first, min(first + width - 1, most)), people[stretch])
        for stretch, first in enumerate(range(1, most + 1, width), start=1)
    ]


def _name_stretch(first: int, last: int) -> str:
    if first < last:
        return f"After {first} to {last} cases"
    return "After 1 case" if first == 1 else f"After {first} cases"

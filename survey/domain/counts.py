from dataclasses import dataclass

from django.db.models import Count, Q, Sum

from survey.domain.screening import included
from survey.models import Origin, Participant, Status, Study
from survey.models.participant import active


@dataclass(frozen=True)
class Counts:
    started: int
    active: int
    dropped_out: int
    screened_out: int
    finished: int
    included: int
    excluded: int  # finishers who are out of the analysis
    simulated: int
    judgments: int


def count_participants(study: Study) -> Counts:
    """One query, which reads no answers."""
    finished, is_included = Q(status=Status.FINISHED), included(study.policy)
    everyone = Participant.objects.filter(study=study).counted()
    totals = everyone.aggregate(
        started=Count("pk"),
        active=Count("pk", filter=active()),
        dropped_out=Count("pk", filter=Q(status=Status.STARTED) & ~active()),
        screened_out=Count("pk", filter=Q(status=Status.SCREENED_OUT)),
        finished=Count("pk", filter=finished),
        included=Count("pk", filter=is_included),
        excluded=Count("pk", filter=finished & ~is_included),
        simulated=Count("pk", filter=Q(origin=Origin.SIMULATED)),
        judged=Sum("cases_judged", default=0),
    )
    return Counts(judgments=totals.pop("judged"), **totals)

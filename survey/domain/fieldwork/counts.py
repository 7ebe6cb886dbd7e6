from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields

from django.db.models import Aggregate, Count, Q, Sum
from django.utils import timezone

from survey.domain.fieldwork.screening import UNFINISHED_BY_HAND, excluded, included
from survey.models import Origin, Participant, Status, Study
from survey.models.participant import IS_SIMULATED, STALE_AFTER, active


@dataclass(frozen=True)
class Counts:
    started: int
    active: int
    dropped_out: int
    screened_out: int
    withdrawn: int
    finished: int
    included: int
    excluded: int
    unfinished_by_hand: int  # with the finishers, these are the included and the excluded
    imported: int
    simulated: int
    judgments: int


def stages() -> dict[str, Q]:
    """Filters for how far participants have got. Everyone meets exactly one."""
    return {
        "active": active(),
        "dropped_out": Q(status=Status.STARTED) & ~active(),
        "finished": Q(status=Status.FINISHED),
        "screened_out": Q(status=Status.SCREENED_OUT),
        "withdrawn": Q(status=Status.WITHDRAWN),
    }


def stage_of(participant: Participant) -> str:
    """The key of the one filter in `stages` that this participant meets."""
    if participant.status != Status.STARTED:
        return participant.status
    seen = participant.last_seen_at
    return "active" if seen and seen >= timezone.now() - STALE_AFTER else "dropped_out"


def count_participants(study: Study) -> Counts:
    """One query, which reads no answers."""
    people = Participant.objects.filter(study=study).without_models()
    return _counts(people.aggregate(**_tallies(study)))


def count_by_condition(study: Study) -> dict[str, Counts]:
    """The counts under each condition's key, with zeros for one that nobody has been given."""
    nobody = add_up([])
    rows = Participant.objects.filter(study=study).without_models().values("condition")
    return {condition.key: nobody for condition in study.protocol.instrument.conditions} | {
        row.pop("condition"): _counts(row)
        for row in rows.annotate(**_tallies(study)).order_by("condition")
    }


def add_up(parts: Iterable[Counts]) -> Counts:
    nobody = [0] * len(fields(Counts))
    return Counts(*map(sum, zip(nobody, *map(astuple, parts), strict=True)))


def _tallies(study: Study) -> dict[str, Aggregate]:
    filters = {
        **stages(),
        "included": included(study.policy),
        "excluded": excluded(study.policy),
        "unfinished_by_hand": UNFINISHED_BY_HAND,
        "imported": Q(origin=Origin.IMPORTED),
        "simulated": IS_SIMULATED,
    }
    return {
        "started": Count("pk"),
        "judged": Sum("cases_judged", default=0),
        **{name: Count("pk", filter=which) for name, which in filters.items()},
    }


def _counts(tallies: dict[str, int]) -> Counts:
    # An aggregate cannot be named "judgments", which is a relation of the model.
    return Counts(judgments=tallies.pop("judged"), **tallies)

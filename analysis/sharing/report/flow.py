"""What became of a study's participants, counted as a paper reports it."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, Self

from survey.domain.fieldwork.screening import exclusions
from survey.models import Origin, Participant, Status, Study
from survey.models.participant import ParticipantQuerySet
from survey.rules.screening import FLAGS, ScreeningPolicy

LABELS = {
    "screened_out": "Screened out as ineligible",
    "withdrawn": "Withdrew; answers erased",
    "consent_revoked": "Revoked their consent",
    "unfinished": "Did not finish",
    "failed_checks": "Excluded: attention checks",
    "too_fast": "Excluded: too fast",
    "flagged": "Excluded: flagged",
    "by_hand": "Excluded by hand",
}
# Every rule that is not listed here is an exclusion.
WAYS_OUT = {
    "screened_out": "Screened out",
    "withdrawn": "Dropped out",
    "consent_revoked": "Dropped out",
    "unfinished": "Dropped out",
}


class Departure(NamedTuple):
    way: str
    people: int
    reasons: list[tuple[str, int]]


@dataclass(frozen=True)
class Flow:
    """Each person is counted once, under the first rule that leaves them out."""

    started: int
    left_out: Counter[str]
    also_too_fast: int  # among those left out for their attention checks
    included: int
    included_by_hand: int  # who would otherwise be out

    @classmethod
    def of(cls, participants: ParticipantQuerySet, policy: ScreeningPolicy) -> Self:
        people = list(participants.defer("demographics"))
        broken = [[found.rule for found in exclusions(person, policy)] for person in people]
        return cls(
            started=len(people),
            left_out=Counter(
                "flagged" if own[0] in FLAGS else str(own[0]) for own in broken if own
            ),
            also_too_fast=sum(rules[:2] == ["failed_checks", "too_fast"] for rules in broken),
            included=broken.count([]),
            included_by_hand=sum(_is_reprieved(person, policy) for person in people),
        )

    @property
    def stages(self) -> dict[str, int]:
        left_out = {label: self.left_out[rule] for rule, label in LABELS.items()}
        return {"Started": self.started, **left_out, "Included": self.included}

    @property
    def departures(self) -> list[Departure]:
        """The ways by which anyone left, in the order in which they come."""
        ways: dict[str, list[tuple[str, int]]] = {}
        for rule, label in LABELS.items():
            if count := self.left_out[rule]:
                reason = label.removeprefix("Excluded").lstrip(": ")
                ways.setdefault(WAYS_OUT.get(rule, "Excluded"), []).append((reason, count))
        return [Departure(way, sum(n for _, n in own), own) for way, own in ways.items()]


def described_participants(study: Study) -> ParticipantQuerySet:
    """The real ones. Simulated ones are described only where there are no others."""
    everyone = Participant.objects.filter(study=study).without_models()
    real = everyone.exclude(origin=Origin.SIMULATED)
    return real if real.exists() else everyone


def flows_by_condition(study: Study, people: ParticipantQuerySet) -> list[tuple[str, Flow]]:
    """Under each one's label. A condition is drawn at the start, so everyone counts in theirs."""
    labels = {arm.key: arm.label for arm in study.protocol.instrument.conditions}
    used = set(people.order_by().values_list("condition", flat=True).distinct())
    return [
        (
            labels.get(key, key) or "No condition",
            Flow.of(people.filter(condition=key), study.policy),
        )
        for key in [*labels, *sorted(used - set(labels))]
    ]


def _is_reprieved(person: Participant, policy: ScreeningPolicy) -> bool:
    if person.has_revoked_consent:
        return False
    if not person.included_by_hand or person.status not in (Status.STARTED, Status.FINISHED):
        return False
    facts = Participant(
        status=person.status,
        checks_failed=person.checks_failed,
        seconds=person.seconds,
        flags=person.flags,
    )
    return bool(exclusions(facts, policy))

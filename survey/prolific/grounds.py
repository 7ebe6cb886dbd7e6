"""Whom Prolific's rules would allow a researcher to reject."""

from collections import defaultdict

from survey.models import Participant, Status, Study
from survey.models.participant import IS_LIVE
from survey.prolific.rules import rejection_grounds, speed_limit
from survey.rules.screening import is_known_time


def grounds_in(study: Study) -> dict[str, list[str]]:
    return {who: list(grounds.values()) for who, grounds in recorded_grounds(study).items()}


def recorded_grounds(study: Study) -> dict[str, dict[str, str]]:
    """By public id. Speed is judged among the live finishers of the same study on Prolific."""
    finishers = study.participants.filter(IS_LIVE, finished_at__isnull=False)
    groups: dict[str, list[Participant]] = defaultdict(list)
    for person in finishers.select_related("identity"):
        identity = getattr(person, "identity", None)
        groups[identity.recruiter_study_id if identity else ""].append(person)

    found = {}
    minutes = {one.pk: one.instrument.expected_minutes for one in study.protocols.all()}
    for people in groups.values():
        times = [total_seconds(person) for person in people]
        limit = speed_limit([time for time in times if time is not None])
        for person, time in zip(people, times, strict=True):
            if grounds := rejection_grounds(
                checks_failed=person.checks_failed,
                seconds=time,
                limit=limit,
                expected_minutes=minutes[person.protocol_id],
            ):
                found[person.public_id] = grounds
    return found


def decline_codes(study: Study) -> set[str]:
    return {one.instrument.codes.no_consent.casefold() for one in study.protocols.all()} - {""}


def total_seconds(person: Participant) -> float | None:
    """Withdrawing erases the measured time, but not the two dates that it lay between."""
    seconds, start, end = person.seconds, person.started_at, person.finished_at
    if person.status == Status.WITHDRAWN and person.is_timed and start and end:
        seconds = (end - start).total_seconds()
    return seconds if is_known_time(seconds) else None

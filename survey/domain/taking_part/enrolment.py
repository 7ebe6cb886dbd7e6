"""Admitting a participant, exactly once."""

import re
import secrets
from dataclasses import dataclass
from datetime import timedelta
from random import Random
from typing import Self

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from survey.domain.access import lock_study
from survey.domain.taking_part.allocation import Allocation, places_taken
from survey.models import Identity, Origin, PageOrder, Participant, Study
from survey.models.participant import IS_LIVE
from survey.models.public_id import new_public_id
from survey.rules.ordering import Slot
from survey.rules.refusal import Refusal

# For a whole study, not for an address: no address is stored, and a lab shares one.
MAX_ENROLMENTS_A_MINUTE = 1_200

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


@dataclass(frozen=True)
class Recruit:
    """The ids that the recruiter puts in the link."""

    recruiter_id: str
    study_id: str = ""
    submission_id: str = ""

    @classmethod
    def from_link(cls, *ids: str) -> Self | None:
        """None without a real participant id. An unreplaced placeholder counts as missing."""
        real = [text if _ID.fullmatch(text) else "" for text in map(str.strip, ids)]
        return cls(*real) if real[0] else None


def returning_participant(*, study: Study, recruit: Recruit | None) -> Participant | None:
    """Whoever enrolled with these ids. A participant id is no secret, so alone it is refused."""
    if recruit is None:
        return None
    identity = study.identities.filter(recruiter_id=recruit.recruiter_id).first()
    if identity is None:
        return None
    known = identity.submission_id
    if known and identity.participant.token and constant_time_compare(known, recruit.submission_id):
        return identity.participant
    raise Refusal(study.protocol.instrument.wording.already_started)


def require_place(*, study: Study, recruit: Recruit | None) -> None:
    """Refuse, in the study's own words, if a newcomer cannot start."""
    instrument = study.protocol.instrument
    if study.state != Study.State.OPEN:
        raise Refusal(instrument.wording.closed)
    if instrument.recruiter == "prolific" and recruit is None:
        raise Refusal(instrument.wording.bad_link)
    if study.quota is not None and places_taken(study) >= study.quota:
        raise Refusal(instrument.wording.full)


def enrol(
    *,
    study: Study,
    recruit: Recruit | None = None,
    ticket: str = "",
    preview: bool = False,
    condition: str = "",
) -> Participant:
    """Start someone who has consented, or return them if they have started.

    `ticket` identifies one showing of the consent page, so that a double click enrols one person
    even where the link carries no ids.
    """
    seed = f"{study.slug} {recruit} {ticket or secrets.token_hex()}"
    token = salted_hmac("enrolment", seed, algorithm="sha256").hexdigest()[:40]
    seen, is_flooded = study.protocol, _is_flooded(study)
    with transaction.atomic():
        # The lock orders enrolments, which the quota and the balance of conditions rely on.
        # A crowd queues for it, so whatever can be is read before.
        study = lock_study(study.pk)
        if study.protocols.values_list("pk", flat=True).latest("version") == seen.pk:
            study.protocol = seen
        if not preview:
            if known := _already_enrolled(study, recruit, token):
                return known
            require_place(study=study, recruit=recruit)
            if is_flooded:
                raise Refusal(study.protocol.instrument.wording.busy)
        return _admit(study, recruit, token, preview, condition)


def _is_flooded(study: Study) -> bool:
    # Bounded both ways, or a clock that stepped back an hour would count the hour's arrivals.
    minute = (timezone.now() - timedelta(minutes=1), timezone.now())
    just_started = study.participants.filter(IS_LIVE, started_at__range=minute)
    return just_started.count() >= MAX_ENROLMENTS_A_MINUTE


def _already_enrolled(study: Study, recruit: Recruit | None, token: str) -> Participant | None:
    same_click = study.participants.filter(token=token).first()
    return same_click or returning_participant(study=study, recruit=recruit)


def _admit(
    study: Study, recruit: Recruit | None, token: str, preview: bool, condition: str
) -> Participant:
    if preview:
        allocation = Allocation.of_rehearsal(study, Origin.PREVIEW)
        condition, slots = allocation.assign(Random(), condition)
        slots.insert(0, Slot(kind="consent"))
    else:
        allocation = Allocation.of_live(study)
        condition, slots = allocation.assign(Random(), condition)
        allocation.save()
    public_id, now = new_public_id(), timezone.now()
    participant = Participant.objects.create(
        study=study,
        protocol=study.protocol,
        public_id=public_id,
        key=public_id,
        token=token,
        origin=Origin.PREVIEW if preview else Origin.LIVE,
        is_tallied=not preview,
        condition=condition,
        started_at=now,
        last_seen_at=now,
    )
    PageOrder.objects.create(participant=participant, slots=slots)
    if recruit:
        Identity.objects.create(
            participant=participant,
            study=study,
            recruiter_id=recruit.recruiter_id,
            recruiter_study_id=recruit.study_id,
            submission_id=recruit.submission_id,
        )
    return participant

"""Admitting a participant, exactly once."""

import secrets
from datetime import timedelta
from random import Random

from django.db import transaction
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.fieldwork.traces import id_digest, link_digest, link_secret
from survey.domain.taking_part.allocation import Allocation, is_full
from survey.domain.taking_part.blocks import prepare_slots
from survey.models import Identity, Origin, PageOrder, Participant, Researcher, Role, Status, Study
from survey.models.participant import IS_LIVE
from survey.models.public_id import new_public_id
from survey.rules.recruiters import Recruit, recruiter_of
from survey.rules.refusal import Refusal

# For a whole study, not for an address: no address is stored, and a lab shares one.
MAX_ENROLMENTS_A_MINUTE = 1_200

# At the start of a preview's token, so that its link can be told from a wrong one once it is gone.
PREVIEW_MARK = "preview-"


class TurnedAway(Refusal):
    """This submission can go no further. Without a completion code, it should be returned."""

    def __init__(self, reason: str, completion_code: str = "") -> None:
        super().__init__(reason)
        self.completion_code = completion_code


class Busy(Refusal):
    """The same link will work in a moment."""


class TermsChanged(Exception):
    """The study was revised after the consent page was shown, so nobody was enrolled."""


def returning_participant(
    *, study: Study, recruit: Recruit | None, ticket: str = ""
) -> Participant | None:
    """Whoever enrolled by this link or consent page. A second attempt is refused."""
    instrument = study.protocol.instrument
    can_resume = recruit is not None and recruiter_of(instrument).can_resume(recruit)
    if ticket and not can_resume:
        holder = study.participants.filter(token=_token(study, recruit, ticket)).first()
        if holder:
            return holder
    if recruit is None:
        return None
    wording, proofs = instrument.wording, _proofs(recruit) if can_resume else set()
    same_id = study.identities.alias(id_=Lower("recruiter_id")).filter(
        id_=recruit.recruiter_id.lower()
    )
    earlier = list(same_id.filter(participant__is_erased=False).select_related("participant"))
    for one in earlier:
        known = link_secret(one.recruiter_study_id, one.submission_id).lower()
        if one.participant.token and any(constant_time_compare(known, own) for own in proofs):
            return one.participant
    if earlier and not can_resume:
        raise Refusal(wording.already_started)
    # A link that lost its submission on the way may still be theirs, but a new one never is.
    if not recruit.submission_id and any(o.participant.status == Status.STARTED for o in earlier):
        raise Refusal(wording.already_started)
    if earlier:
        raise TurnedAway(wording.already_taken_part)
    if trace := study.traces.filter(digest=id_digest(study, recruit.recruiter_id)).first():
        links = {link_digest(study, recruit.recruiter_id, own) for own in proofs}
        raise TurnedAway(wording.already_taken_part, trace.code if trace.link in links else "")
    return None


def _proofs(recruit: Recruit) -> set[str]:
    """A participant id is no secret, so a link must also match the first in one of these."""
    study, submission = recruit.study_id.lower(), recruit.submission_id.lower()
    return {link_secret(study, submission), link_secret(study, "")}


def give_link_again(*, participant: Participant, user: Researcher) -> str:
    """The path of their personal link. Its holder can answer as them, so this is logged."""
    require_role(study=participant.study, user=user, role=Role.OWNER)
    if not participant.token:
        raise Refusal("This participant has no personal link.")
    text = f"Looked up the personal link of participant {participant.public_id}."
    log_activity(study=participant.study, actor=user, text=text)
    return participant.resume_path


def has_returned(participant_id: int) -> bool:
    """Whether they gave up their submission at the recruiter, which then pays for no more work."""
    one = Identity.objects.filter(participant=participant_id).select_related("study").first()
    return one is not None and one.study.recruiter.is_returned(one.study, one.submission_id)


def require_place(*, study: Study, recruit: Recruit | None) -> None:
    """Refuse, in the study's own words, if a newcomer cannot start."""
    instrument = study.protocol.instrument
    recruiter = recruiter_of(instrument)
    if recruit and recruiter.is_returned(study, recruit.submission_id):
        raise Refusal(instrument.wording.was_returned)
    if study.state != Study.State.OPEN:
        raise TurnedAway(instrument.wording.closed)
    if recruiter.has_ids and recruit is None:
        raise Refusal(instrument.wording.bad_link)
    if is_full(study):
        raise TurnedAway(instrument.wording.full)


def enrol(
    *,
    study: Study,
    recruit: Recruit | None = None,
    ticket: str = "",
    preview: bool = False,
    condition: str = "",
) -> Participant:
    """Start someone who has consented, or return them if they have started.

    `ticket` identifies one showing of the consent page, with the terms of `study.protocol`. So a
    double click enrols one person even where the link carries no ids.
    """
    seen, is_flooded = study.protocol, _is_flooded(study)
    with transaction.atomic():
        # The lock orders enrolments, which the quota and the balance of conditions rely on.
        # A crowd queues for it, so whatever can be is read before.
        study = lock_study(study.pk)
        is_current = study.protocols.values_list("pk", flat=True).latest("version") == seen.pk
        if is_current:
            study.protocol = seen
        if not preview:
            if known := returning_participant(study=study, recruit=recruit, ticket=ticket):
                return known
            if ticket and not is_current:
                raise TermsChanged
            require_place(study=study, recruit=recruit)
            if is_flooded:
                raise Busy(study.protocol.instrument.wording.busy)
        token = _token(study, recruit, ticket or secrets.token_hex())
        return _admit(
            study, recruit, PREVIEW_MARK + token if preview else token, preview, condition
        )


def _token(study: Study, recruit: Recruit | None, ticket: str) -> str:
    seed = f"{study.slug} {recruit} {ticket}"
    return salted_hmac("enrolment", seed, algorithm="sha256").hexdigest()[:40]


def _is_flooded(study: Study) -> bool:
    # Bounded both ways, or a clock that stepped back an hour would count the hour's arrivals.
    minute = (timezone.now() - timedelta(minutes=1), timezone.now())
    just_started = study.participants.filter(IS_LIVE, started_at__range=minute)
    return just_started.count() >= MAX_ENROLMENTS_A_MINUTE


def _admit(
    study: Study, recruit: Recruit | None, token: str, preview: bool, condition: str
) -> Participant:
    if preview:
        allocation = Allocation.of_rehearsal(study, Origin.PREVIEW)
        condition, slots = allocation.assign(Random(), condition, is_preview=True)
    else:
        allocation = Allocation.of_live(study)
        condition, slots = allocation.assign(Random(), condition)
        allocation.save()
    prepare_slots(slots, study.protocol)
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

from django.db import transaction

from survey.domain.access import require_role
from survey.domain.activity import log_activity
from survey.models import Participant, Researcher, Role, Status
from survey.rules.refusal import Refusal

_DEEDS = {
    True: "Included participant {} by hand.",
    False: "Excluded participant {} by hand.",
    None: "Left participant {} to the screening thresholds.",
}


@transaction.atomic
def override_inclusion(
    *, participant: Participant, included: bool | None, reason: str, user: Researcher
) -> None:
    """Include or exclude someone whatever the thresholds say. None hands them back to those."""
    require_role(study=participant.study, user=user, role=Role.OWNER)
    if not reason.strip():
        raise Refusal("Give a reason, which is kept with the decision.")
    row = Participant.objects.filter(pk=participant.pk).counted()
    if not row.filter(status__in=[Status.STARTED, Status.FINISHED]).update(
        included_by_hand=included
    ):
        raise Refusal("Someone who withdrew or was screened out has no answers to analyse.")
    if included and not row.filter(cases_judged__gt=0).exists():
        raise Refusal("This participant has judged no case, so there is nothing to include.")
    participant.included_by_hand = included
    participant.overrides.create(included=included, reason=reason.strip(), author=user)
    # The reason stays out of the log, which an erasure does not reach.
    log_activity(
        study=participant.study, actor=user, text=_DEEDS[included].format(participant.public_id)
    )

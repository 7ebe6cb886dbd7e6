"""Who works on a study, and in what role."""

from django.contrib.auth import get_user_model
from django.db import transaction

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.pay.ledger import amount_owed
from survey.models import Researcher, Role, Study
from survey.models.participant import IS_LIVE, active
from survey.rules.refusal import Refusal


@transaction.atomic
def set_role(*, study: Study, user: Researcher, username: str, role: Role | None) -> None:
    """Give a researcher a role in the study, or with None take them off it."""
    # Under the lock, two owners cannot each remove the other.
    lock_study(study.pk)
    require_role(study=study, user=user, role=Role.OWNER)
    member = get_user_model().objects.filter(username=username).first()
    if member is None:
        raise Refusal(
            f"There is no researcher named “{username}”. "
            "An administrator can add one under Researchers."
        )
    membership = study.memberships.filter(user=member)
    if membership.values_list("role", flat=True).first() == role:
        return
    if role != Role.OWNER and not _has_other_owner(study, member):
        raise Refusal("A study needs an owner. Make someone else an owner first.")

    if role is None:
        membership.delete()
        text = f"Removed {username} from the team."
    else:
        study.memberships.update_or_create(user=member, defaults={"role": role})
        text = f"Gave {username} the role of {role}."
    log_activity(study=study, actor=user, text=text)


def studies_relying_on(user: Researcher) -> list[Study]:
    """Those with people to admit or to pay, and no other owner, locked until the commit."""
    owned = Study.objects.filter(memberships__user=user, memberships__role=Role.OWNER)
    return [
        study
        for study in map(lock_study, owned.order_by("pk").values_list("pk", flat=True))
        if not _has_other_owner(study, user) and _is_running(study)
    ]


def _is_running(study: Study) -> bool:
    is_answered = study.participants.filter(IS_LIVE, active()).exists()
    return study.state == Study.State.OPEN or is_answered or amount_owed(study) > 0


def _has_other_owner(study: Study, user: Researcher) -> bool:
    owners = study.memberships.filter(role=Role.OWNER, user__is_active=True)
    return owners.exclude(user=user).exists()

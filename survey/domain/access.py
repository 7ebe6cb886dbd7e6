"""What a researcher may see, and the steps of any change to a study: the role, the lock, the log.

Membership decides, for superusers too.
"""

from django.contrib.auth import get_user_model
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet

from survey.models import Activity, CaseSet, Membership, Researcher, Role, Study
from survey.rules.refusal import Refusal


def studies_of(user: Researcher) -> QuerySet[Study]:
    return Study.objects.filter(memberships__user=user).select_related("case_set")


def case_sets_of(user: Researcher, role: Role = Role.VIEWER) -> QuerySet[CaseSet]:
    """Their own case sets, the built-in ones, and those of studies where they have this role.

    Whoever starts a study on a case set keeps it for good, so that takes an owner.
    """
    roles = [held for held in Role if held.covers(role)]
    of_studies = Membership.objects.filter(user=user, role__in=roles).values("study__case_set")
    return CaseSet.objects.filter(Q(owner=user) | Q(owner=None) | Q(pk__in=of_studies))


def require_role(*, study: Study, user: Researcher, role: Role) -> Role:
    """Return the user's role in the study, provided that it covers `role`."""
    held = study.memberships.filter(user=user).values_list("role", flat=True).first()
    if held is None or not Role(held).covers(role):
        raise PermissionDenied(f"This needs the role of {role} in the study.")
    return Role(held)


def is_owner(*, study: Study, user: Researcher) -> bool:
    return study.memberships.filter(user=user, role=Role.OWNER).exists()


def lock_study(study_id: int) -> Study:
    """Take turns with the study's other enrolments, payouts and erasures, until the commit."""
    # A full lock would stop a finisher's ledger entries from committing, and deadlock with them.
    try:
        return Study.objects.select_for_update(no_key=True).get(pk=study_id)
    except Study.DoesNotExist:
        raise Refusal("The study has just been deleted.") from None


def lock_researcher(user: Researcher) -> None:
    """Take turns with their other requests, until the commit."""
    get_user_model().objects.select_for_update(no_key=True).get(pk=user.pk)


def log_activity(*, study: Study, actor: Researcher | None, text: str) -> None:
    """Add a line to the study's log, which owners read. It must hold no recruiter id."""
    Activity.objects.create(study=study, actor=actor, text=text)

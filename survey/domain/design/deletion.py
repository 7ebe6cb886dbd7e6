"""Deleting a study that nobody took here."""

from django.db import transaction

from survey import hooks
from survey.domain.access import lock_study, require_role
from survey.domain.design.profiles import drop_unused_profiles
from survey.domain.fieldwork.erasure import remove_unpaid
from survey.domain.fieldwork.purging import purge_on_commit
from survey.models import Researcher, Role, Study
from survey.models.participant import IS_LIVE
from survey.rules.refusal import Refusal
from work import errands
from work.models import Errand


def has_real_participants(study: Study) -> bool:
    """Of those who took it here. The erased count too, as long as the ledger holds their pay."""
    # A package's participants keep their origin, but were never given a link.
    real = study.participants.filter(IS_LIVE, token__isnull=False)
    return real.exists() or study.ledger.exists()


def require_deletable(study: Study) -> None:
    if has_real_participants(study):
        raise Refusal(
            "This study has real participants who took it here, so it cannot be deleted. "
            "Close it instead."
        )
    if (recruiter := study.recruiter).is_recruiting(study):
        raise Refusal(f"{recruiter.label} may still send people to this study. Close it first.")
    for check in hooks.study_deletion_checks:
        check(study=study)


@transaction.atomic
def delete_study(*, study: Study, user: Researcher) -> None:
    """Delete the study with its participants and results, and its cases only if it drew them."""
    require_role(study=study, user=user, role=Role.OWNER)
    # Enrolment takes the same lock, so nobody can start between the check and the deletion.
    lock_study(study.pk)
    require_deletable(study)
    for hook in hooks.before_study_deletion:
        hook(study=study)
    errands.forget(Errand.objects.about(study))
    study.delete()
    purge_on_commit()
    drop_unused_profiles()


@errands.register("deletion", "Deleting the study")
def delete_large_study(errand: Errand, study: Study) -> None:
    require_deletable(study)
    remove_unpaid(study, study.participants.filter(token=None), errand.report)
    delete_study(study=study, user=errand.user)

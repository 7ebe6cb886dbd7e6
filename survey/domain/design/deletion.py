"""Deleting a study that never had real participants."""

from django.db import transaction

from survey import hooks
from survey.domain.access import lock_study, require_role
from survey.models import Researcher, Role, Study
from survey.models.participant import IS_PERSON
from survey.rules.refusal import Refusal


def has_real_participants(study: Study) -> bool:
    """Those who were erased count too, for as long as the ledger holds their pay."""
    real = study.participants.filter(IS_PERSON)
    return real.exists() or study.ledger.filter(payable=True).exists()


def require_deletable(study: Study) -> None:
    if has_real_participants(study):
        raise Refusal(
            "This study has real participants, so it cannot be deleted. Close it instead."
        )


@transaction.atomic
def delete_study(*, study: Study, user: Researcher) -> None:
    """Delete the study with its previews, simulated participants and results, but not its cases."""
    require_role(study=study, user=user, role=Role.OWNER)
    # Enrolment takes the same lock, so nobody can start between the check and the deletion.
    lock_study(study.pk)
    require_deletable(study)
    for hook in hooks.before_study_deletion:
        hook(study=study)
    study.delete()

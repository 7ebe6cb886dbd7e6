"""Deleting a study that never had real participants."""

from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction

from survey.domain.access import require_role
from survey.domain.locking import lock_study
from survey.models import Origin, Researcher, Role, Study
from survey.rules.refusal import Refusal


def has_real_participants(study: Study) -> bool:
    """Those who were erased count too, for as long as the ledger holds their pay."""
    real = study.participants.filter(origin__in=[Origin.LIVE, Origin.IMPORTED])
    return real.exists() or study.ledger.filter(payable=True).exists()


@transaction.atomic
def delete_study(*, study: Study, user: Researcher) -> None:
    """Delete the study with its previews, simulated participants and results, but not its cases."""
    require_role(study=study, user=user, role=Role.OWNER)
    # Enrolment takes the same lock, so nobody can start between the check and the deletion.
    lock_study(study.pk)
    if has_real_participants(study):
        raise Refusal(
            "This study has real participants, so it cannot be deleted. Close it instead."
        )
    if study.jobs.filter(finished_at=None).exists():
        raise Refusal("An analysis of this study is running. Cancel it, or let it finish, first.")
    places = [*study.snapshots.values_list("file", flat=True)]
    for files in study.jobs.values_list("result_files", flat=True):
        places += files.values()
    study.delete()
    for place in filter(None, places):
        transaction.on_commit(partial(default_storage.delete, place))

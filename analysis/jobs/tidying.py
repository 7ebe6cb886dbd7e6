"""The errands that put results right: after an erasure, and once after an upgrade."""

from contextlib import suppress
from datetime import timedelta

from django.core.files.storage import default_storage
from django.db import transaction

from analysis.jobs.naming import fill_in_findings, name_unnamed_jobs
from analysis.jobs.removals import scrub_results, withdraw_snapshots
from analysis.models import Snapshot
from analysis.snapshots.freezing import FOLDER
from survey.domain.access import lock_study
from survey.models import Participant, Study
from survey.models.participant import IS_REVOKED
from work import errands
from work.files import delete_on_commit
from work.models import Errand


@errands.register("tidying_results", "Tidying results", every=timedelta(minutes=10))
def tidy(errand: Errand) -> None:
    scrub_results()  # in case an erasure was cut short
    fill_in_findings()


@errands.register("upgrading", "Upgrading")
def upgrade(errand: Errand) -> None:
    """A migration queues this, for repairs that need the stored files or today's code."""
    _withdraw_revoked()
    _delete_orphans()
    name_unnamed_jobs()  # release 1.0 stored neither names nor findings
    fill_in_findings()


def _withdraw_revoked() -> None:
    """Release 1.1 knew who had revoked their consent, and still froze their answers."""
    frozen = Participant.objects.filter(
        IS_REVOKED, snapshots__in=Snapshot.objects.filter(withdrawn_at=None)
    )
    for study in Study.objects.filter(participants__in=frozen).distinct():
        with transaction.atomic():
            people = lock_study(study.pk).participants.filter(IS_REVOKED)
            withdraw_snapshots(study=study, participants=people, since=None)


def _delete_orphans() -> None:
    """Snapshots' files that no row names, which release 1.0 left when a write was cut short."""
    with suppress(FileNotFoundError):
        names = default_storage.listdir(FOLDER)[1]
        of_that_release = {f"{FOLDER}/{name}" for name in names if "-" not in name}
        delete_on_commit(of_that_release - set(Snapshot.objects.values_list("file", flat=True)))

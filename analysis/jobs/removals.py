"""What an erasure or a study's deletion means for snapshots, jobs and their files."""

from contextlib import suppress
from datetime import datetime

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from analysis.jobs.ending import end_job
from analysis.jobs.scrubbing import scrub_results
from analysis.jobs.uploads import uploads_of
from analysis.models import Job, Snapshot
from survey.domain.access import lock_study
from survey.models import Participant, Study
from survey.models.participant import IS_PERSON, IS_PREVIEW, IS_REVOKED
from survey.rules.refusal import Refusal
from work.errands import recall_files
from work.files import delete_on_commit

NOTE = "Answers were erased while this analysis was using them. Run it again."
UNDONE = "An import was undone while this analysis was using its answers. Run it again."


def withdraw_snapshots(
    *, study: Study, participants: QuerySet[Participant], since: datetime | None
) -> None:
    """Delete the snapshots that hold these participants, and stop or mark all built on them.

    It runs inside the erasure's transaction, before the participants' rows go.
    """
    # It imports pandas, and every process imports this module as it starts.
    from analysis.snapshots.freezing import FOLDER

    holding = study.snapshots.filter(participants__in=participants, withdrawn_at=None)
    if since:
        holding = holding.filter(created_at__gte=since)
    places = dict(holding.values_list("pk", "file"))
    Snapshot.objects.filter(pk__in=places).update(withdrawn_at=timezone.now(), file="")
    delete_on_commit([*places.values(), *_strays(FOLDER)])
    if participants.exclude(IS_PREVIEW).exists():
        recall_files(study, "Answers were erased or taken back, so this file is gone. Ask again.")

    affected = _with_dependents(Job.objects.filter(snapshot__in=places))
    # Ended first, so that a job which finishes meanwhile is still marked below.
    for job in affected.filter(state__in=Job.UNFINISHED):
        end_job(job, Job.State.FAILED, note=UNDONE if since else NOTE)
    marks = {"used_erased_answers": True, "used_undone_import": since is not None}
    affected.filter(state=Job.State.DONE).update(**marks)

    # Also in a snapshot that an earlier erasure withdrew.
    people = participants.filter(IS_PERSON)
    naming = _with_dependents(study.jobs.filter(snapshot__participants__in=people))
    done = naming.filter(state=Job.State.DONE)
    if done.update(erasures_pending=F("erasures_pending") + 1, finding=""):
        transaction.on_commit(scrub_results, robust=True)


def withdraw_revoked() -> None:
    """Release 1.1 knew who had revoked their consent, and still froze their answers."""
    frozen = Participant.objects.filter(
        IS_REVOKED, snapshots__in=Snapshot.objects.filter(withdrawn_at=None)
    )
    for study in Study.objects.filter(participants__in=frozen).distinct():
        with transaction.atomic():
            people = lock_study(study.pk).participants.filter(IS_REVOKED)
            withdraw_snapshots(study=study, participants=people, since=None)


def _strays(folder: str) -> set[str]:
    """Snapshots' files that no row names, which release 1.0 left when a write was cut short."""
    with suppress(FileNotFoundError):
        names = default_storage.listdir(folder)[1]
        of_that_release = {f"{folder}/{name}" for name in names if "-" not in name}
        return of_that_release.difference(Snapshot.objects.values_list("file", flat=True))
    return set()


def _with_dependents(jobs: QuerySet[Job]) -> QuerySet[Job]:
    found: set[int] = set()
    while new := set(jobs.values_list("pk", flat=True)) - found:
        found |= new
        jobs = Job.objects.filter(sources__in=new)
    return Job.objects.filter(pk__in=found)


def require_idle(*, study: Study) -> None:
    if study.jobs.filter(state__in=Job.UNFINISHED).exists():
        raise Refusal("An analysis of this study is running. Cancel it, or let it finish, first.")


def discard_analyses(*, study: Study) -> None:
    """Delete the files of its snapshots and jobs, whose rows go with the study's."""
    delete_on_commit(study.snapshots.values_list("file", flat=True))
    for job in study.jobs.all():
        delete_on_commit([*job.result_files.values(), *uploads_of(job).values()])

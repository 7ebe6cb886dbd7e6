"""What an erasure or a study's deletion means for snapshots, jobs and their files."""

from contextlib import suppress
from datetime import datetime

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from analysis.jobs.ending import end_job
from analysis.jobs.files import MissingFile
from analysis.jobs.results import MAIN_FILE, Result
from analysis.jobs.uploads import uploads_of
from analysis.models import Job, Snapshot
from survey.models import Participant, Study
from survey.models.participant import IS_PERSON, IS_PREVIEW
from survey.rules.refusal import Refusal
from work.errands import recall_files
from work.files import delete_on_commit, dropping_unkept, keep, new_place, write_file

NOTE = "Answers were erased while this analysis was using them. Run it again."
UNDONE = "An import was undone while this analysis was using its answers. Run it again."


def withdraw_snapshots(
    *, study: Study, participants: QuerySet[Participant], since: datetime | None
) -> None:
    """Delete the snapshots that hold these participants, and stop or mark all built on them.

    It runs inside the erasure's transaction, before the participants' rows go.
    """
    holding = study.snapshots.filter(participants__in=participants, withdrawn_at=None)
    if since:
        holding = holding.filter(created_at__gte=since)
    places = dict(holding.values_list("pk", "file"))
    Snapshot.objects.filter(pk__in=places).update(withdrawn_at=timezone.now(), file="")
    delete_on_commit(places.values())
    if participants.exclude(IS_PREVIEW).exists():
        recall_files(study, "Answers were erased or taken back, so this file is gone. Ask again.")

    readers = Job.objects.filter(Q(snapshot__in=places) | Q(model_snapshot__in=places))
    affected = _with_dependents(readers)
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


def scrub_results() -> None:
    """Rewrite results without erased participants' rows. `Result` hides those from the first."""
    for job in Job.objects.filter(erasures_pending__gt=0):
        result, files = Result(job), job.result_files
        with suppress(MissingFile), dropping_unkept() as written:
            kept = {name: files[name] for name in result.file_names}
            place = new_place(f"results/{job.public_id}", MAIN_FILE)
            written.append(write_file(place, result.file(MAIN_FILE)))
            # After a further erasure meanwhile, it is left for that one's turn.
            as_read = Job.objects.filter(pk=job.pk, erasures_pending=job.erasures_pending)
            with transaction.atomic():
                if as_read.update(result_files={**kept, MAIN_FILE: place}, erasures_pending=0):
                    keep(written)
                    delete_on_commit(set(files.values()) - set(kept.values()))

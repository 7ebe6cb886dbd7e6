"""Jobs that another launched for itself: they are listed under it, and deleted with it."""

from collections.abc import Iterable
from operator import attrgetter

from django.db import transaction
from django.db.models import QuerySet

from analysis.jobs.uploads import uploads_of
from analysis.models import Job
from survey.domain.access import lock_study, log_activity, require_role
from survey.models import Researcher, Role
from survey.rules.prose import listed
from survey.rules.refusal import Refusal
from work.files import delete_on_commit


def asked_for(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """Those that sit under no other, with what a list of them reads."""
    heads = jobs.exclude(is_prerequisite=True, dependents__isnull=False)
    return heads.select_related("study", "snapshot", "case_set").prefetch_related(
        "sources__snapshot", "sources__dependents", "sources__sources__snapshot"
    )


def launched_by(job: Job) -> list[Job]:
    """Oldest first. One that later jobs use too stays under the first that was asked for."""
    own = (source for source in job.with_sources() if source != job and _head_of(source) == job)
    return sorted(own, key=attrgetter("pk"))


def deleted_with(*, job: Job, user: Researcher) -> list[Job]:
    """What it launched and no other job builds on. Refuses if the job itself must stay."""
    role = Role.ANALYST if job.created_by == user else Role.OWNER
    require_role(study=job.study, user=user, role=role)
    if not job.is_finished:
        raise Refusal("This analysis is still running. Cancel it first.")
    if needing := [f"“{other}”" for other in job.dependents.order_by("pk")]:
        raise Refusal(f"This analysis is needed by {listed(needing)}, which must be deleted first.")
    going = [job]
    for source in sorted(job.with_sources() - {job}, key=attrgetter("pk"), reverse=True):
        is_unneeded = set(source.dependents.all()) <= set(going)
        if source.is_prerequisite and source.is_finished and is_unneeded:
            going.append(source)
    return going[:0:-1]


@transaction.atomic
def delete_job(*, job: Job, user: Researcher) -> None:
    """An analyst may delete their own. Its snapshot stays, since a paper may cite the hash."""
    # Launching takes the same lock, so no job can come to need this one meanwhile.
    jobs = lock_study(job.study_id).jobs
    going = [job, *deleted_with(job=job, user=user)]
    log_activity(study=job.study, actor=user, text=f"Deleted the analysis “{job}”.")
    gone = jobs.filter(pk__in=[one.pk for one in going])
    results = [place for one in gone for place in one.result_files.values()]
    gone.delete()
    delete_on_commit([*results, *(_uploads(going) - _uploads(jobs.all()))])


def _head_of(job: Job) -> Job:
    above = job.dependents.all() if job.is_prerequisite else ()
    return min(map(_head_of, above), key=attrgetter("pk"), default=job)


def _uploads(jobs: Iterable[Job]) -> set[str]:
    return {place for job in jobs for place in uploads_of(job).values()}

"""The ways a job ends. Only the first of them to happen counts."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.utils import timezone

from analysis.models import Job
from survey.domain.access import log_activity
from survey.models import Researcher
from survey.rules.refusal import Refusal
from work.files import delete_on_commit


@transaction.atomic
def end_job(job: Job, state: Job.State, *, note: str = "", **fields: Any) -> bool:
    """End the job and drop its units, which voids every claim. False if it had already ended."""
    unfinished = Job.objects.filter(pk=job.pk, state__in=Job.UNFINISHED)
    if not unfinished.update(state=state, note=note, finished_at=timezone.now(), **fields):
        return False
    drop_units(job)
    return True


def drop_units(job: Job) -> None:
    delete_on_commit(job.units.select_for_update().values_list("output", flat=True))
    job.units.all().delete()


def cancel_job(*, job: Job, user: Researcher) -> None:
    if not stop_job(job):
        raise Refusal("This job has already ended.")
    log_activity(study=job.study, actor=user, text=f"Cancelled “{job}”.")
    job.refresh_from_db()


def stop_job(job: Job, note: str = "") -> bool:
    """Cancel the job, and those that were launched only for it. False if it had already ended."""
    if ended := end_job(job, Job.State.CANCELLED, note=note):
        abandon_prerequisites(job.sources.all())
    return ended


def abandon_prerequisites(jobs: Iterable[Job]) -> None:
    """Cancel those that nobody asked for by name, unless another job still waits for them."""
    for job in jobs:
        if job.is_prerequisite and not job.dependents.filter(state__in=Job.UNFINISHED).exists():
            stop_job(job, note="The analysis that needed it will not run.")

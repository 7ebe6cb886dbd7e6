"""The ways a job ends. Only the first of them to happen counts."""

from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from analysis.models import Job
from survey.domain.activity import log_activity
from survey.models import Researcher
from survey.rules.refusal import Refusal


@transaction.atomic
def end_job(job: Job, state: Job.State, *, note: str = "", **fields: Any) -> bool:
    """End the job and drop its units, which voids every claim. False if it had already ended."""
    unfinished = Job.objects.filter(pk=job.pk, state__in=Job.UNFINISHED)
    if not unfinished.update(state=state, note=note, finished_at=timezone.now(), **fields):
        return False
    for place in job.units.select_for_update().values_list("output", flat=True):
        if place:
            transaction.on_commit(partial(default_storage.delete, place))
    job.units.all().delete()
    return True


def cancel_job(*, job: Job, user: Researcher) -> None:
    if not end_job(job, Job.State.CANCELLED):
        raise Refusal("This job has already ended.")
    log_activity(study=job.study, actor=user, text=f"Cancelled the job {job}.")
    job.refresh_from_db()

"""Deciding which job's unit runs next."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import F, QuerySet, Subquery
from django.utils import timezone

from analysis.jobs.ending import end_job
from analysis.jobs.kinds import find_kind
from analysis.jobs.running import fail
from analysis.models import Job, Unit
from work.dispatching import BaseDispatcher, free_lapsed


@dataclass(frozen=True)
class Dispatcher(BaseDispatcher):
    only_jobs: Sequence[int] = ()

    def tick(self) -> bool:
        unfinished = Job.objects.filter(state__in=Job.UNFINISHED)
        if self.only_jobs:
            unfinished = unfinished.filter(pk__in=self.only_jobs)
        # They take turns. A new one goes first, so a short job never waits for the long ones.
        jobs = list(unfinished.order_by(F("served_at").asc(nulls_first=True), "pk"))
        if not jobs:
            return False
        free_lapsed(Unit.objects.select_related("job"), fail)
        flying = Unit.objects.filter(state__in=Unit.IN_FLIGHT)
        if (room := self.capacity - self.in_flight(Unit)) > 0:
            load = Counter(flying.values_list("job_id", flat=True))
            self._share(jobs, min(room, self.free_places()), load)
        return True

    def _share(self, jobs: list[Job], room: int, load: Counter[int]) -> None:
        while room > 0 and jobs:
            jobs.remove(job := min(jobs, key=lambda job: load[job.pk]))
            if _sources_are_done(job) and self.publish_first(_open_stage(job)):
                Job.objects.filter(pk=job.pk).update(served_at=timezone.now())
                jobs.append(job)
                load[job.pk] += 1
                room -= 1


def _sources_are_done(job: Job) -> bool:
    if job.state == Job.State.RUNNING:
        return True
    pending = list(job.sources.exclude(state=Job.State.DONE).order_by("pk"))
    if ended := next((source for source in pending if source.is_finished), None):
        note = f"This needs “{find_kind(ended.kind).title}”, which did not finish. {ended.note}"
        end_job(job, Job.State.FAILED, note=note.strip())
    return not pending


def _open_stage(job: Job) -> QuerySet[Unit]:
    """The units of the job's first unfinished stage."""
    first = job.units.exclude(state=Unit.State.DONE).order_by("stage").values("stage")[:1]
    return job.units.filter(stage=Subquery(first))

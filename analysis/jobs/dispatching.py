"""Deciding what runs next. Every worker does this, and conditional updates keep them apart."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet, Subquery
from django.db.models.functions import Now

from analysis.jobs.ending import end_job
from analysis.jobs.leases import lease_end
from analysis.models import Job, Unit

MAX_ATTEMPTS = 4
IN_FLIGHT = (Unit.State.PUBLISHED, Unit.State.RUNNING)


@dataclass(frozen=True)
class Dispatcher:
    name: str
    # How many units it keeps in flight. Few, so that a new job never waits behind a long queue.
    capacity: int
    publish: Callable[[int], object]
    only_jobs: Sequence[int] = ()

    def tick(self) -> bool:
        """Do one round, and say whether any job is unfinished."""
        unfinished = Job.objects.filter(state__in=Job.UNFINISHED).order_by("pk")
        jobs = list(unfinished.filter(pk__in=self.only_jobs) if self.only_jobs else unfinished)
        if jobs:
            _return_overdue(jobs)
            self._publish_fairly([job for job in jobs if _sources_are_done(job)])
        return bool(jobs)

    def _publish_fairly(self, jobs: list[Job]) -> None:
        flying = Unit.objects.filter(job__in=jobs, state__in=IN_FLIGHT)
        flights = list(flying.values_list("job_id", "publisher"))
        load = Counter(job_id for job_id, _ in flights)
        room = self.capacity - sum(publisher == self.name for _, publisher in flights)
        while room > 0 and jobs:
            # Among equals the newest goes first, or many long jobs would starve a short one.
            job = min(jobs, key=lambda job: (load[job.pk], -job.pk))
            waiting = _ready_units(job)
            unit_id = waiting.order_by("pk").values_list("pk", flat=True).first()
            if unit_id is None:
                jobs.remove(job)
            elif waiting.filter(pk=unit_id).update(
                state=Unit.State.PUBLISHED, publisher=self.name, due_at=lease_end()
            ):
                self.publish(unit_id)
                load[job.pk] += 1
                room -= 1


def _return_overdue(jobs: Sequence[Job]) -> None:
    """Free the units whose message was lost or whose worker died."""
    overdue = Unit.objects.filter(job__in=jobs, state__in=IN_FLIGHT, due_at__lt=Now())
    for unit in overdue.select_related("job"):
        if unit.attempt < MAX_ATTEMPTS:
            overdue.filter(pk=unit.pk).update(state=Unit.State.WAITING)
        else:
            note = (
                f"One step stopped its worker {MAX_ATTEMPTS} times, which usually means that it "
                "ran out of memory or time. Try a smaller job."
            )
            end_job(unit.job, Job.State.FAILED, note=note)


def _sources_are_done(job: Job) -> bool:
    if job.state == Job.State.RUNNING:
        return True
    pending = set(job.sources.exclude(state=Job.State.DONE).values_list("state", flat=True))
    if pending.difference(Job.UNFINISHED):
        end_job(job, Job.State.FAILED, note="An analysis that this one needs did not finish.")
    return not pending


def _ready_units(job: Job) -> QuerySet[Unit]:
    """The waiting units of the job's first unfinished stage."""
    open_stage = job.units.exclude(state=Unit.State.DONE).order_by("stage").values("stage")[:1]
    return job.units.filter(stage=Subquery(open_stage), state=Unit.State.WAITING)

"""Deciding what runs next. Every worker does this, and conditional updates keep them apart."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from django.db.models import F, QuerySet, Subquery
from django.db.models.functions import Now
from django.utils import timezone

from analysis.jobs.ending import end_job
from analysis.jobs.errands import ERRANDS
from analysis.jobs.kinds import find_kind
from analysis.jobs.leases import lease_end
from analysis.jobs.running import fail
from analysis.models import Errand, Job, Unit

MAX_ATTEMPTS = 4
# Places that only errands may take, so that none waits for an analysis's step to end.
SPARE_PLACES = 1
IN_FLIGHT = (Unit.State.PUBLISHED, Unit.State.RUNNING)


@dataclass(frozen=True)
class Dispatcher:
    name: str
    # How many of jobs' units it keeps in flight. Few, so that nothing waits behind a long queue.
    capacity: int
    publish: Callable[[int], object]
    only_jobs: Sequence[int] = ()
    # For each recurring errand: when to ask again whether it is wanted, and the last answer.
    _wanted: dict[str, tuple[float, bool]] = field(default_factory=dict)

    def tick(self) -> bool:
        """Do one round, and say whether any work is due or under way."""
        unfinished = Job.objects.filter(state__in=Job.UNFINISHED)
        errands = Unit.objects.filter(errand__isnull=False)
        if self.only_jobs:
            unfinished = unfinished.filter(pk__in=self.only_jobs)
            errands = errands.filter(errand__in=Errand.objects.filter(job__in=self.only_jobs))
        # They take turns. A new one goes first, so a short job never waits for the long ones.
        jobs = list(unfinished.order_by(F("served_at").asc(nulls_first=True), "pk"))
        due = errands.exclude(state=Unit.State.WAITING, due_at__gt=Now())
        due = due.exclude(state=Unit.State.WAITING, function__in=self._unwanted())
        if not jobs and not due.exists():
            return False
        flying = Unit.objects.filter(state__in=IN_FLIGHT)
        _return_overdue(flying)
        flights = list(flying.values_list("job_id", "publisher"))
        own = [job_id for job_id, publisher in flights if publisher == self.name]
        room = self.capacity + SPARE_PLACES - len(own)
        while room > 0 and self._publish_first(due.filter(state=Unit.State.WAITING)):
            room -= 1
        room = min(room, self.capacity - sum(job_id is not None for job_id in own))
        self._share(jobs, room, load=Counter(job_id for job_id, _ in flights))
        return True

    def _unwanted(self) -> list[str]:
        now = time.monotonic()
        for name, kind in ERRANDS.items():
            if kind.every and kind.is_wanted and now >= self._wanted.get(name, (now,))[0]:
                self._wanted[name] = now + kind.every.total_seconds(), kind.is_wanted()
        return [name for name, (_, is_wanted) in self._wanted.items() if not is_wanted]

    def _share(self, jobs: list[Job], room: int, load: Counter[int | None]) -> None:
        while room > 0 and jobs:
            jobs.remove(job := min(jobs, key=lambda job: load[job.pk]))
            if _sources_are_done(job) and self._publish_first(_ready_units(job)):
                Job.objects.filter(pk=job.pk).update(served_at=timezone.now())
                jobs.append(job)
                load[job.pk] += 1
                room -= 1

    def _publish_first(self, waiting: QuerySet[Unit]) -> bool:
        while (unit_id := waiting.order_by("pk").values_list("pk", flat=True).first()) is not None:
            if waiting.filter(pk=unit_id).update(
                state=Unit.State.PUBLISHED, publisher=self.name, due_at=lease_end()
            ):
                self.publish(unit_id)
                return True
        return False


def _return_overdue(flying: QuerySet[Unit]) -> None:
    """Free the units whose message was lost or whose worker died."""
    overdue = flying.filter(due_at__lt=Now())
    for unit in overdue.select_related("job", "errand"):
        if unit.attempt < MAX_ATTEMPTS:
            overdue.filter(pk=unit.pk).update(state=Unit.State.WAITING)
        else:
            fail(
                unit,
                f"One step stopped its worker {MAX_ATTEMPTS} times, which usually means that it "
                "ran out of memory or time. Try a smaller job.",
            )


def _sources_are_done(job: Job) -> bool:
    if job.state == Job.State.RUNNING:
        return True
    pending = list(job.sources.exclude(state=Job.State.DONE).order_by("pk"))
    if ended := next((source for source in pending if source.is_finished), None):
        note = f"This needs “{find_kind(ended.kind).title}”, which did not finish. {ended.note}"
        end_job(job, Job.State.FAILED, note=note.strip())
    return not pending


def _ready_units(job: Job) -> QuerySet[Unit]:
    """The waiting units of the job's first unfinished stage."""
    open_stage = job.units.exclude(state=Unit.State.DONE).order_by("stage").values("stage")[:1]
    return job.units.filter(stage=Subquery(open_stage), state=Unit.State.WAITING)

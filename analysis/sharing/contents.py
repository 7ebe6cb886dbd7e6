"""Which analyses a report or a package can hold, and what each leaves out of the study."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Self

from django.db.models import QuerySet

from analysis.jobs.kinds import KINDS
from analysis.models import Job, Snapshot
from survey.domain.fieldwork.screening import included_participants
from survey.models import Origin, Study
from survey.rules.prose import counted
from survey.rules.refusal import Refusal


def finished_jobs(study: Study) -> QuerySet[Job]:
    """Oldest first, so that a job comes after those that it builds on."""
    done = study.jobs.filter(state=Job.State.DONE, kind__in=KINDS)
    return done.order_by("pk").select_related("snapshot").prefetch_related("sources")


def find_jobs(study: Study, ids: Collection[str] | None) -> list[Job] | None:
    """None means that no choice was made, where an empty list is the choice of no analysis."""
    if ids is None:
        return None
    done = {job.public_id: job for job in finished_jobs(study)}
    if unknown := [name for name in ids if name not in done]:
        known = ", ".join(f"{job.public_id} ({job})" for job in list(done.values())[:-11:-1])
        hint = f"The latest are {known}." if known else "It has none yet."
        why = f"“{unknown[0]}” is not the id of a finished analysis of this study. {hint}"
        raise Refusal(why, code="unknown_job", field="job")
    return [job for name, job in done.items() if name in ids]


def reported_by_default(study: Study) -> list[Job]:
    """What researchers launched themselves, less any job that was run again or undone."""
    launched = list(finished_jobs(study).filter(is_prerequisite=False, used_undone_import=False))
    return [
        job
        for place, job in enumerate(launched, 1)
        if not any(_repeats(later, job) for later in launched[place:])
    ]


def _repeats(later: Job, earlier: Job) -> bool:
    """Whether it has the earlier job's settings. A newer release may have added others."""
    sources = {one.public_id: one for job in (later, earlier) for one in job.sources.all()}

    def agree(new: object, old: object) -> bool:
        if str(new) in sources and str(old) in sources:
            return _repeats(sources[str(new)], sources[str(old)])
        return new == old

    return later.kind == earlier.kind and all(
        agree(later.parameters.get(name), value) for name, value in earlier.parameters.items()
    )


@dataclass(frozen=True)
class Coverage:
    """How much of its study a snapshot holds. Equal answers share one, so it has no settings."""

    only_condition: str  # its label, if the study has others
    simulated_left_out: int

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        study, included = snapshot.study, included_participants(snapshot.study)
        labels = {arm.key: arm.label for arm in study.protocol.instrument.conditions}
        held, present = (
            set(people.order_by().values_list("condition", flat=True).distinct())
            for people in (snapshot.participants, included)
        )
        only = min(held) if len(held) == 1 and {*labels, *present} - held else ""
        simulated = included.filter(origin=Origin.SIMULATED)
        return cls(labels.get(only, only), 0 if snapshot.simulated_count else simulated.count())

    def notices(self) -> Iterator[str]:
        if self.only_condition:
            yield f"It covers only the condition “{self.only_condition}”, not the whole study."
        if self.simulated_left_out:
            left_out = counted(self.simulated_left_out, "simulated participant")
            yield f"It leaves out the study’s {left_out}."


def coverage_notices(job: Job) -> list[str]:
    """What is missing from the answers behind a job, or behind any that it builds on."""
    snapshots = {one.snapshot for one in job.with_sources() if one.snapshot}
    coverages = (Coverage.of(snapshot) for snapshot in snapshots)
    return sorted({notice for coverage in coverages for notice in coverage.notices()})

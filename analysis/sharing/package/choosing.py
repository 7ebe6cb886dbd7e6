"""Which snapshot a package is made from, and which jobs go with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Self

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from analysis.jobs.files import are_stored
from analysis.jobs.kinds import find_kind, superseded_notice
from analysis.jobs.uploads import uploads_of
from analysis.models import Job, Snapshot
from analysis.sharing.contents import Coverage, finished_jobs
from analysis.sharing.package.layout import MAX_JOBS
from analysis.snapshots.freezing import take_snapshot
from survey.domain.access import case_sets_of, is_owner
from survey.domain.fieldwork.screening import has_real_finishers, included_participants
from survey.models import Origin, Researcher, Role, Study
from survey.rules.refusal import Refusal

NOW = "now"
FOLLOWS_IDS = (
    "it is superseded, and its numbers could undo the pseudonyms. Run it again, or keep personal "
    "data"
)


def usable_snapshots(study: Study) -> QuerySet[Snapshot]:
    return study.snapshots.filter(withdrawn_at=None, of_models=False).order_by("-pk")


def default_snapshot(study: Study) -> Snapshot | None:
    """The latest to be analysed, but one condition's only if the whole study never was."""
    done = study.jobs.filter(state=Job.State.DONE, snapshot__in=usable_snapshots(study))
    latest_first = done.order_by("-pk").select_related("snapshot")
    analysed = list(dict.fromkeys(job.snapshot for job in latest_first if job.snapshot))
    whole = (snapshot for snapshot in analysed if not Coverage.of(snapshot).only_condition)
    return next(whole, analysed[0] if analysed else None)


def find_snapshot(
    *, study: Study, name: str = "", jobs: Sequence[Job] | None = None, may_freeze: bool = True
) -> Snapshot:
    """By the start of its hash, or `now` to freeze the included answers.

    With no name it is the one that `jobs` used, or else the default, or else `now`.
    """
    usable = usable_snapshots(study)
    if not name:
        behind = (one.snapshot for job in jobs or () for one in job.with_sources())
        used = {snapshot for snapshot in behind if snapshot and not snapshot.withdrawn_at}
        if len(used) > 1:
            raise Refusal(
                "A package holds one snapshot, and these analyses used several: "
                f"{', '.join(sorted(map(str, used)))}. Make a package for each.",
                code="several_snapshots",
                field="job",
            )
        if snapshot := used.pop() if used else default_snapshot(study):
            return snapshot
    if name in ("", NOW):
        if not may_freeze:
            raise PermissionDenied("This would freeze the answers. Name a snapshot that exists.")
        return _freeze(study)
    if len(found := usable.filter(digest__startswith=name)[:2]) == 1:
        return found[0]
    if not found and study.snapshots.filter(digest__startswith=name, of_models=False).exists():
        why = "That snapshot was withdrawn when one of its participants was erased."
        raise Refusal(why, code="withdrawn_snapshot", field="snapshot")
    known = ", ".join([NOW, *map(str, usable[:10])])
    why = f"“{name}” does not name one snapshot of this study. Choose from {known}."
    raise Refusal(why, code="unknown_snapshot", field="snapshot")


@dataclass(frozen=True)
class Selection:
    """Which finished jobs go into a snapshot's package. Each list has the oldest first."""

    offered: list[Job]  # all that the package could reproduce
    chosen: list[Job]
    jobs: list[Job]  # the chosen ones and all that they build on
    left_out: list[tuple[Job, str]]  # any that would have been chosen, and why it cannot be

    @property
    def model_snapshot(self) -> Snapshot | None:
        return _latest_models(self.jobs)

    @classmethod
    def of(
        cls,
        snapshot: Snapshot,
        user: Researcher,
        chosen: Sequence[Job] | None = None,
        *,
        with_personal_data: bool = False,
    ) -> Self:
        """With no choice made, it takes what researchers launched themselves."""
        offered, obstacles = _sort_out(snapshot, user, with_personal_data)
        if chosen is None:
            chosen = [job for job in offered if not job.is_prerequisite]
            left_out = [(job, why) for job, why in obstacles.items() if not job.is_prerequisite]
        else:
            left_out = []
            for job in chosen:
                if job not in offered:
                    why = "erased answers" if job.used_erased_answers else "another snapshot"
                    reason = obstacles.get(job, f"it used {why}")
                    raise Refusal(
                        f"The job {job} cannot go in this package, because {reason}.",
                        code="unshareable_job",
                        field="job",
                    )
        held: set[Job] = set()
        models = _latest_models(chosen)
        for job in chosen:
            if {one.model_snapshot for one in job.with_sources()} - {None, models}:
                left_out.append((job, "language models have given more answers since it ran"))
            elif len(more := held | job.with_sources()) > MAX_JOBS:
                left_out.append((job, f"a package holds up to {MAX_JOBS} analyses"))
            else:
                held = more
        jobs = [job for job in offered if job in held]
        return cls(offered, [job for job in jobs if job in chosen], jobs, left_out)


def _latest_models(jobs: Sequence[Job]) -> Snapshot | None:
    """A package holds one snapshot of language models' answers, as it does of people's."""
    read = (one for job in jobs for one in job.with_sources() if one.model_snapshot)
    latest = max(read, key=attrgetter("pk"), default=None)
    return latest.model_snapshot if latest else None


def _sort_out(
    snapshot: Snapshot, user: Researcher, with_personal_data: bool
) -> tuple[list[Job], dict[Job, str]]:
    """Of the jobs that used this snapshot or none, those that can be shared, and why not others."""
    study = snapshot.study
    usable = case_sets_of(user, Role.ANALYST).values_list("pk", flat=True)
    visible, with_pay = {study.case_set_id, *usable}, is_owner(study=study, user=user)
    offered: list[Job] = []
    obstacles = {}
    for job in finished_jobs(study).filter(used_erased_answers=False):
        if job.snapshot_id not in (None, snapshot.pk):
            continue
        if not set(job.sources.all()) <= set(offered):
            obstacles[job] = "it builds on an analysis that is not in this package"
        elif job.case_set_id not in visible:
            obstacles[job] = "it used another researcher’s private case set"
        elif not with_pay and find_kind(job.kind).without_pay:
            obstacles[job] = "it needs the pay terms, which only an owner’s package has"
        elif not are_stored([*job.result_files.values(), *uploads_of(job).values()]):
            obstacles[job] = "one of its files is missing"
        elif not with_personal_data and _may_follow_ids(job):
            obstacles[job] = FOLLOWS_IDS
        else:
            offered.append(job)
    return offered, obstacles


def _may_follow_ids(job: Job) -> bool:
    """Releases 1.0 and 1.1 drew by the order of the ids, and all such results are superseded."""
    if job.snapshot is None or not superseded_notice(job):
        return False
    return job.snapshot.participants.filter(origin=Origin.IMPORTED).exists()


def _freeze(study: Study) -> Snapshot:
    participants = included_participants(study)
    if has_real_finishers(study):
        participants = participants.exclude(origin=Origin.SIMULATED)
    # A study may have no answers and still have trained models on its cases.
    if not (participants.exists() or study.jobs.filter(state=Job.State.DONE, snapshot=None)):
        raise Refusal(
            "There is nothing to package: the study has no included participant yet.",
            code="no_participants",
        )
    return take_snapshot(study=study, participants=participants)[0]

"""Which snapshot a package is made from, and which jobs go with it."""

from dataclasses import dataclass
from typing import Self

from django.db.models import QuerySet

from analysis.jobs.files import are_stored
from analysis.jobs.kinds import KINDS, find_kind
from analysis.jobs.uploads import uploads_of
from analysis.models import Job, Snapshot
from analysis.sharing.package.layout import MAX_JOBS
from analysis.snapshots.freezing import take_snapshot
from survey.domain.access import case_sets_of, is_owner
from survey.domain.fieldwork.screening import included_participants
from survey.models import Researcher, Role, Study
from survey.rules.refusal import Refusal

NOW = "now"


def usable_snapshots(study: Study) -> QuerySet[Snapshot]:
    return study.snapshots.filter(withdrawn_at=None).order_by("-pk")


def find_snapshot(*, study: Study, name: str = "") -> Snapshot:
    """By the start of its hash, or `now` to freeze the included answers.

    With no name it is the one that the latest finished analysis used, if there is one.
    """
    usable = usable_snapshots(study)
    if not name:
        analysed = study.jobs.filter(state=Job.State.DONE, snapshot__in=usable).order_by("-pk")
        if (job := analysed.first()) and job.snapshot:
            return job.snapshot
    if name in ("", NOW):
        return _freeze(study)
    if len(found := usable.filter(digest__startswith=name)[:2]) == 1:
        return found[0]
    if not found and study.snapshots.filter(digest__startswith=name).exists():
        raise Refusal("That snapshot was withdrawn when one of its participants was erased.")
    known = ", ".join([NOW, *map(str, usable[:10])])
    raise Refusal(f"“{name}” does not name one snapshot of this study. Choose from {known}.")


@dataclass(frozen=True)
class Selection:
    """The finished jobs that a snapshot's package can reproduce, oldest first, and the rest."""

    jobs: list[Job]
    left_out: list[tuple[Job, str]]

    @classmethod
    def of(cls, snapshot: Snapshot, user: Researcher) -> Self:
        study = snapshot.study
        done = study.jobs.filter(state=Job.State.DONE, kind__in=KINDS, used_erased_answers=False)
        usable = case_sets_of(user, Role.ANALYST).values_list("pk", flat=True)
        visible, with_pay = {study.case_set_id, *usable}, is_owner(study=study, user=user)
        jobs: list[Job] = []
        left_out = []
        for job in done.order_by("pk").prefetch_related("sources"):
            if job.snapshot_id not in (None, snapshot.pk):
                continue
            if not set(job.sources.all()) <= set(jobs):
                left_out.append((job, "it builds on an analysis that is not in this package"))
            elif job.case_set_id not in visible:
                left_out.append((job, "it used another researcher’s private case set"))
            elif not with_pay and find_kind(job.kind).reads_pay:
                left_out.append((job, "it needs the pay terms, which only an owner’s package has"))
            elif not are_stored([*job.result_files.values(), *uploads_of(job).values()]):
                left_out.append((job, "one of its files is missing"))
            elif len(jobs) == MAX_JOBS:
                left_out.append((job, f"a package holds up to {MAX_JOBS} analyses"))
            else:
                jobs.append(job)
        return cls(jobs, left_out)


def _freeze(study: Study) -> Snapshot:
    participants = included_participants(study)
    # A study may have no answers and still have trained models on its cases.
    if not (participants.exists() or study.jobs.filter(state=Job.State.DONE, snapshot=None)):
        raise Refusal("There is nothing to package: the study has no included participant yet.")
    return take_snapshot(study=study, participants=participants)[0]
